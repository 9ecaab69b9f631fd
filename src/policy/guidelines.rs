//! The project's own rules for a reviewer: those that its author had, read from the target.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;

use super::Policy;
use super::imports::imports;
use crate::failure::Result;
use crate::git::Git;
use crate::git::stored::Committed;
use crate::ids::CommitId;
use crate::text::{fair_share, head};

/// Of each folder, Pi loads the first of these. After them, any letter case counts, as it does where the
/// disk ignores case.
const CONTEXT_FILES: [&str; 3] = ["AGENTS.override.md", "AGENTS.md", "CLAUDE.md"];

/// As deep as Claude Code follows them.
const MAX_IMPORT_DEPTH: usize = 5;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Guideline {
    pub path: String,
    pub text: GuidelineText,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GuidelineText {
    Whole(String),
    /// `size` is that of the whole file, in bytes.
    Cut {
        start: String,
        size: usize,
    },
    /// The policy names it, and the commit has no text file there.
    Unreadable,
}

impl Guideline {
    pub fn is_cut(&self) -> bool {
        matches!(self.text, GuidelineText::Cut { .. })
    }
}

/// As much of a text file as could be shown.
struct Opened {
    start: String,
    size: usize,
}

/// Whether the file is one that Pi could load as its folder's context.
pub fn is_context_file(path: &str) -> bool {
    precedence(split(path).1).is_some()
}

/// The context files of the top and of the folders above `changed`, the policy's own guidelines, and all that they
/// import. Together they get `max_bytes`.
pub fn load_guidelines(
    git: &Git,
    commit: Option<&CommitId>,
    policy: &Policy,
    changed: &[String],
    max_bytes: usize,
) -> Result<Vec<Guideline>> {
    let Some(commit) = commit.filter(|_| !policy.guidelines.is_empty()) else { return Ok(Vec::new()) };
    let open = |paths: &[&str]| -> Result<Vec<Option<Opened>>> {
        Ok(git.read_stored(commit, paths, max_bytes)?.into_iter().map(as_text).collect())
    };
    let contenders = context_files(git, commit, changed)?;
    let paths: Vec<&str> = contenders.iter().chain(&policy.guidelines).map(String::as_str).collect();
    let mut files: IndexMap<String, Option<Opened>> = IndexMap::new();
    let mut has_context = BTreeSet::new();
    for (place, (path, file)) in paths.iter().zip(open(&paths)?).enumerate() {
        let is_wanted = if place < contenders.len() {
            file.is_some() && has_context.insert(split(path).0)
        } else {
            file.is_some() || !policy.has_default_guidelines()
        };
        if is_wanted {
            files.insert((*path).to_owned(), file);
        }
    }

    let mut followed = 0;
    for _ in 0..MAX_IMPORT_DEPTH {
        let newest = files.iter().skip(followed).filter_map(|(path, file)| Some((split(path).0, file.as_ref()?)));
        let named: BTreeSet<String> = newest.flat_map(|(folder, file)| imports(folder, &file.start)).collect();
        let unread: Vec<&str> = named.iter().map(String::as_str).filter(|path| !files.contains_key(*path)).collect();
        followed = files.len();
        // What names no file is a mention, such as a package's scope.
        let imported = unread.iter().zip(open(&unread)?).filter(|(_, file)| file.is_some());
        files.extend(imported.map(|(path, file)| ((*path).to_owned(), file)));
    }

    let share = fair_share(files.values().flatten().map(|file| file.size).collect(), max_bytes);
    let masker = git.context.masker();
    let fit = |path: &str, Opened { start, size }| {
        // Before it is cut, which could leave half a secret.
        let start = masker.code(path, &start);
        if size <= share {
            GuidelineText::Whole(start)
        } else {
            GuidelineText::Cut { start: head(&start, share).to_owned(), size }
        }
    };
    let guideline = |(path, file): (String, Option<Opened>)| {
        let text = file.map_or(GuidelineText::Unreadable, |file| fit(&path, file));
        Guideline { path, text }
    };
    Ok(files.into_iter().map(guideline).collect())
}

/// Outer folders first, and each folder's in Pi's order.
fn context_files(git: &Git, commit: &CommitId, changed: &[String]) -> Result<Vec<String>> {
    let above = changed.iter().flat_map(|path| path.match_indices('/').map(|(end, _)| &path[..end]));
    let folders: BTreeSet<&str> = above.chain([""]).filter(|folder| !folder.contains(char::is_control)).collect();
    let listed = git.inside_folders(commit, &Vec::from_iter(folders))?;
    let mut ranked = BTreeMap::new();
    for path in &listed {
        let (folder, name) = split(path);
        ranked.extend(precedence(name).map(|rank| ((folder, rank, name), path.clone())));
    }
    Ok(ranked.into_values().collect())
}

fn precedence(name: &str) -> Option<(bool, usize)> {
    let place = CONTEXT_FILES.iter().position(|known| known.eq_ignore_ascii_case(name))?;
    Some((name != CONTEXT_FILES[place], place))
}

/// The folder and the name.
fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

fn as_text(committed: Committed) -> Option<Opened> {
    let Committed::File { start, size } = committed else { return None };
    let start = encoding_rs::UTF_8.decode(&start).0.replace("\r\n", "\n");
    (!start.contains('\0')).then_some(Opened { start, size })
}

#[cfg(test)]
#[cfg(unix)]
mod tests;

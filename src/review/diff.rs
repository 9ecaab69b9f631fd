//! Which of a change's files a reviewer is shown, and in what order.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::Path;
use std::slice;

use super::lock_file::Digest;
use super::reading::MAX_DIFF_BYTES;
use super::special::{self, Showing, Special};
use super::verdict::SignedReview;
use crate::failure::Result;
use crate::git::Git;
use crate::git::file::{ChangedFile, FileKind, FileStatus};
use crate::git::work::Delta;
use crate::ids::TreeId;
use crate::policy::{Policy, is_lock_file, is_ours};
use crate::secrets::Masker;

/// Endings of files that are read after the source and its tests.
const PROSE_AND_DATA: [&str; 9] = [".md", ".txt", ".rst", ".csv", ".tsv", ".json", ".jsonl", ".svg", ".snap"];

/// Why a file is named and not shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hidden {
    LockFile,
    Binary,
    Generated,
    Lfs,
}

/// Why git's own patch of a file is not shown. A lock file may be shown all the same, as a [`special`] one.
pub fn hidden(file: &ChangedFile, policy: &Policy) -> Option<Hidden> {
    if file.kind == FileKind::Binary {
        Some(Hidden::Binary)
    } else if is_lock_file(&file.path) {
        Some(Hidden::LockFile)
    } else {
        policy.is_generated(&file.path).then_some(Hidden::Generated)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct FilePatch {
    pub path: String,
    pub text: String,
}

impl From<(String, String)> for FilePatch {
    fn from((path, text): (String, String)) -> Self {
        Self { path, text }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Patch {
    File(FilePatch),
    /// In place of a lock file's diff that is too long.
    Digest {
        path: String,
        digest: Digest,
    },
    /// In an increment: a file that is as the base has it again.
    Undone(String),
    /// What has changed inside a submodule, unless that is not checked out here, or is past the limit.
    Submodule {
        path: String,
        inside: Option<Inside>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Inside {
    pub patches: Vec<FilePatch>,
    pub not_shown: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Diff {
    /// Source first.
    Whole(Vec<Patch>),
    /// What has changed since the last round.
    Increment(Vec<Patch>),
    /// With the files that add most to it.
    TooLarge(Vec<ChangedFile>),
}

impl Diff {
    /// As a reviewer may see it.
    pub fn masked(mut self, masker: &Masker) -> Self {
        let (Self::Whole(patches) | Self::Increment(patches)) = &mut self else { return self };
        for patch in patches {
            let files = match patch {
                Patch::File(file) => slice::from_mut(file),
                Patch::Submodule { inside: Some(inside), .. } => &mut inside.patches,
                _ => continue,
            };
            files.iter_mut().for_each(|file| file.text = masker.code(&file.path, &file.text));
        }
        self
    }

    /// The hidden files inside submodules, and a submodule's whole folder where none of it is shown.
    pub fn not_shown_in_submodules(&self) -> Vec<String> {
        let (Self::Whole(patches) | Self::Increment(patches)) = self else { return Vec::new() };
        let mut paths = Vec::new();
        for patch in patches {
            match patch {
                Patch::File(_) | Patch::Digest { .. } | Patch::Undone(_) => {}
                Patch::Submodule { path, inside: None } => paths.push(format!("{path}/")),
                Patch::Submodule { path, inside: Some(inside) } => {
                    paths.extend(inside.not_shown.iter().map(|file| format!("{path}/{file}")));
                }
            }
        }
        paths
    }
}

pub struct Presented {
    pub diff: Diff,
    pub not_shown: Vec<(ChangedFile, Hidden)>,
}

/// The diff of `files`, which are the change's. With `earlier`, the increment if that is the better thing to read.
pub fn present(
    git: &Git,
    delta: &Delta,
    files: &[ChangedFile],
    earlier: Option<&SignedReview>,
    policy: &Policy,
) -> Result<Presented> {
    let special = special::views(git, &delta.base_tree, &delta.tree, files, policy)?;
    let usual = without(files, &special);
    let not_shown = not_shown(&usual, &special, policy);
    if let Some(earlier) = earlier
        && let Some((from, changed)) = increment(git, earlier, delta)?
        && is_worth_reading(&changed, files, policy)
        && !leaves_a_gap(&earlier.review.not_shown, &without(&changed, &special), &usual, policy)
    {
        let is_news = |it: &&Special| {
            let was_hidden =
                !matches!(it.view, Showing::Hidden(..)) && earlier.review.not_shown.contains(&it.file.path);
            was_hidden || changed.iter().any(|file| file.path == it.file.path)
        };
        // What has left the change is only named. It may have been taken out because it is private.
        let in_change: HashSet<&str> = files.iter().map(|file| file.path.as_str()).collect();
        let (kept, undone): (Vec<_>, Vec<_>) =
            without(&changed, &special).into_iter().partition(|it| in_change.contains(&*it.path));
        if let Some(mut patches) = patches(git, [&from, &delta.tree], &kept, special.iter().filter(is_news), policy)? {
            patches.extend(undone.into_iter().map(|file| Patch::Undone(file.path)));
            return Ok(Presented { diff: Diff::Increment(patches), not_shown });
        }
    }
    let patches = patches(git, [&delta.base_tree, &delta.tree], &usual, special.iter(), policy)?;
    let diff = patches.map_or_else(|| Diff::TooLarge(largest(&usual, &special, policy)), Diff::Whole);
    Ok(Presented { diff, not_shown })
}

fn without(files: &[ChangedFile], special: &[Special]) -> Vec<ChangedFile> {
    let special: HashSet<&str> = special.iter().map(|it| it.file.path.as_str()).collect();
    files.iter().filter(|file| !special.contains(file.path.as_str())).cloned().collect()
}

fn not_shown(usual: &[ChangedFile], special: &[Special], policy: &Policy) -> Vec<(ChangedFile, Hidden)> {
    let usual = usual.iter().filter_map(|file| Some((file.clone(), hidden(file, policy)?)));
    let special = special.iter().filter_map(|Special { file, view }| match view {
        Showing::Hidden(why, _) => Some((file.clone(), *why)),
        _ => None,
    });
    let mut all: Vec<_> = usual.chain(special).collect();
    all.sort_by(|(one, _), (other, _)| one.path.cmp(&other.path));
    all
}

/// By an estimate, since no patch was made: an edited file adds only its changed lines.
fn largest(usual: &[ChangedFile], special: &[Special], policy: &Policy) -> Vec<ChangedFile> {
    const NAMED: usize = 5;
    const LONG_LINE_BYTES: u64 = 200;
    let mut shown: Vec<&ChangedFile> = usual.iter().filter(|file| hidden(file, policy).is_none()).collect();
    shown.sort_by_key(|file| match file.status {
        FileStatus::Modified => Reverse(file.bytes.min(file.added * LONG_LINE_BYTES) + file.removed),
        FileStatus::Added | FileStatus::Deleted => Reverse(file.bytes),
    });
    let moved = special.iter().filter(|it| matches!(it.view, Showing::TooLarge)).map(|it| &it.file);
    moved.chain(shown).take(NAMED).cloned().collect()
}

/// The tree that the increment starts from, and its files. Nothing if the earlier round conflicts with the new base,
/// or git has collected it.
fn increment(git: &Git, earlier: &SignedReview, now: &Delta) -> Result<Option<(TreeId, Vec<ChangedFile>)>> {
    let Some(earlier) = &earlier.delta else { return Ok(None) };
    let attempt = || -> Result<_> {
        let Some(from) = git.increment(earlier, now)? else { return Ok(None) };
        let files = git.changed_files(&from, &now.tree)?;
        Ok(Some((from, files)))
    };
    Ok(git.unless_collected(&earlier.trees(), attempt())?.flatten())
}

/// An increment that mostly undoes the last round is harder to read than the change itself.
fn is_worth_reading(increment: &[ChangedFile], whole: &[ChangedFile], policy: &Policy) -> bool {
    !increment.is_empty() && shown_lines(increment, policy) <= 2 * shown_lines(whole, policy)
}

/// Whether the last round or the increment hides a file that the sign-off would count as shown.
fn leaves_a_gap(hidden_before: &[String], increment: &[ChangedFile], whole: &[ChangedFile], policy: &Policy) -> bool {
    // The increment's files count too: it would show a file that was hidden and has moved since as a bare rename.
    let shown = whole.iter().chain(increment).filter(|file| hidden(file, policy).is_none());
    let shown: HashSet<&Path> = shown.map(|file| Path::new(&file.path)).collect();
    let hidden_now = increment.iter().filter(|file| hidden(file, policy).is_some()).map(|file| &file.path);
    // A file inside a submodule belongs to the submodule's own path.
    let counts_as_shown = |path: &String| Path::new(path).ancestors().any(|path| shown.contains(path));
    hidden_before.iter().chain(hidden_now).any(counts_as_shown)
}

fn shown_lines(files: &[ChangedFile], policy: &Policy) -> u64 {
    files.iter().filter(|file| hidden(file, policy).is_none()).map(|file| file.added + file.removed).sum()
}

/// None past the limit.
fn patches<'s>(
    git: &Git,
    [from, to]: [&TreeId; 2],
    files: &[ChangedFile],
    special: impl Iterator<Item = &'s Special>,
    policy: &Policy,
) -> Result<Option<Vec<Patch>>> {
    let shown: Vec<&ChangedFile> = files.iter().filter(|file| hidden(file, policy).is_none()).collect();
    let Some(mut patches) = git.patches(from, to, &shown, MAX_DIFF_BYTES)? else { return Ok(None) };
    patches.sort_by_key(|(path, _)| {
        let is_prose_or_data = PROSE_AND_DATA.iter().any(|ending| path.ends_with(ending));
        (!is_ours(path), is_prose_or_data, policy.is_test_file(path))
    });
    let mut room = MAX_DIFF_BYTES.saturating_sub(patches.iter().map(|(_, patch)| patch.len()).sum());
    let mut all: Vec<Patch> = patches.into_iter().map(|patch| Patch::File(patch.into())).collect();
    for Special { view, .. } in special {
        match view {
            Showing::Moved(patch) if patch.text.len() <= room => {
                room -= patch.text.len();
                all.push(Patch::File(patch.clone()));
            }
            Showing::Moved(_) | Showing::TooLarge => return Ok(None),
            Showing::Shown(patch) => all.push(Patch::File(patch.clone())),
            Showing::Hidden(_, digest) => all.extend(digest.clone()),
        }
    }
    for file in submodules(files) {
        let inside = inside_submodule(git, file, from, to, room)?;
        room = room.saturating_sub(inside.iter().flat_map(|inside| &inside.patches).map(|it| it.text.len()).sum());
        all.push(Patch::Submodule { path: file.path.clone(), inside });
    }
    Ok(Some(all))
}

/// Those that the change adds or moves to another commit.
fn submodules(files: &[ChangedFile]) -> impl Iterator<Item = &ChangedFile> {
    files.iter().filter(|file| file.kind == FileKind::Submodule && file.status != FileStatus::Deleted)
}

fn inside_submodule(git: &Git, file: &ChangedFile, from: &TreeId, to: &TreeId, room: usize) -> Result<Option<Inside>> {
    let Some((repo, [from, to])) = git.submodule_trees(&file.path, from, to)? else { return Ok(None) };
    let inner = Git { context: git.context, repo: &repo };
    let files = inner.changed_files(&from, &to)?;
    let no_policy = Policy::default();
    let special = special::views(&inner, &from, &to, &files, &no_policy)?;
    let usual = without(&files, &special);
    let shown: Vec<_> = usual.iter().filter(|file| hidden(file, &no_policy).is_none()).collect();
    let Some(patches) = inner.patches(&from, &to, &shown, room)? else { return Ok(None) };
    let mut patches: Vec<FilePatch> = patches.into_iter().map(FilePatch::from).collect();
    let mut not_shown: Vec<String> = not_shown(&usual, &[], &no_policy).into_iter().map(|(it, _)| it.path).collect();
    for Special { file, view } in special {
        match view {
            Showing::Shown(patch) => patches.push(patch),
            _ => not_shown.push(file.path),
        }
    }
    // Of a submodule inside this one, only the commits are shown.
    not_shown.extend(submodules(&files).map(|nested| format!("{}/", nested.path)));
    Ok(Some(Inside { patches, not_shown }))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(path: &str, kind: FileKind) -> ChangedFile {
        ChangedFile { path: path.into(), status: FileStatus::Modified, kind, added: 1, removed: 0, bytes: 1 }
    }

    #[test]
    fn an_increment_may_hide_only_what_the_whole_diff_hides() {
        let whole = [file("a.js", FileKind::Text), file("logo", FileKind::Binary), file("lib", FileKind::Submodule)];
        let has_gap = |hidden_before: &str, increment| {
            leaves_a_gap(&[hidden_before.to_owned()], &[increment], &whole, &Policy::default())
        };
        assert!(!has_gap("logo", file("logo", FileKind::Binary)));
        assert!(!has_gap("taken out since", file("a.js", FileKind::Text)));
        assert!(has_gap("logo", file("a.js", FileKind::Binary)));
        assert!(has_gap("moved since", file("moved since", FileKind::Text)));
        for hidden_before in ["a.js", "lib/", "lib/logo"] {
            assert!(has_gap(hidden_before, file("logo", FileKind::Binary)), "{hidden_before}");
        }
    }

    #[test]
    fn what_a_submodule_hides_is_named() {
        let inside = Some(Inside { patches: Vec::new(), not_shown: vec!["logo".into()] });
        let diff = Diff::Whole(vec![
            Patch::File(FilePatch { path: "a".into(), text: String::new() }),
            Patch::Submodule { path: "absent".into(), inside: None },
            Patch::Submodule { path: "lib".into(), inside },
        ]);
        assert_eq!(diff.not_shown_in_submodules(), ["absent/", "lib/logo"]);
    }
}

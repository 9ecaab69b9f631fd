//! What a change consists of, and what a reviewer found, in a few rows.

use super::diff::Hidden;
use super::lock_file::Digest;
use super::special::MAX_LOCK_DIFF_BYTES;
use crate::git::file::{ChangedFile, FileKind};
use crate::ids::CommitId;
use crate::text::{count, excerpt, first_of, list};

/// Oldest first, as they are read.
pub fn commits(outline: &Outline, most: usize) -> Vec<String> {
    let commits = outline.commits.iter().rev().map(|(id, subject)| format!("{} {}", id.short(), excerpt(subject)));
    let mut lines = first_of(commits.collect(), most);
    lines.extend(outline.has_uncommitted.then(|| "Uncommitted work".into()));
    lines
}

/// `2 files, +10 -3`
pub fn total(files: &[ChangedFile]) -> String {
    let added: u64 = files.iter().map(|file| file.added).sum();
    let removed: u64 = files.iter().map(|file| file.removed).sum();
    format!("{}, +{added} -{removed}", count(files.len(), "file"))
}

pub fn diffstat(files: &[ChangedFile], most: usize) -> Vec<String> {
    let size = |file: &ChangedFile| match file.kind {
        FileKind::Text => format!("+{} -{}", file.added, file.removed),
        FileKind::Binary => "binary".into(),
        FileKind::Submodule => "submodule".into(),
    };
    let width = files.iter().take(most + 1).map(|file| size(file).len()).max().unwrap_or_default();
    first_of(files.iter().map(|file| format!("{:<width$}  {}", size(file), excerpt(&file.path))).collect(), most)
}

pub fn why_hidden(why: Hidden) -> &'static str {
    match why {
        Hidden::LockFile => "a lock file",
        Hidden::Binary => "binary",
        Hidden::Generated => "generated",
        Hidden::Lfs => "in Git LFS",
    }
}

/// It takes no more room than the diff might have, and its sources come first.
pub fn digest(path: &str, Digest { new_sources, versions }: &Digest) -> String {
    let side = |versions: &[String]| if versions.is_empty() { "none".into() } else { list(versions) };
    let sources = new_sources.iter().map(|source| format!("New source: {}", excerpt(source)));
    let versions =
        versions.iter().map(|(name, [old, new])| excerpt(&format!("{name}: {} -> {}", side(old), side(new))));
    let lines: Vec<String> = sources.chain(versions).collect();
    let mut bytes = 0;
    let fitting = lines.iter().take_while(|line| {
        bytes += line.len() + 1;
        bytes <= MAX_LOCK_DIFF_BYTES
    });
    let fitting = fitting.count();
    let lines = if lines.is_empty() { vec!["None were found.".into()] } else { first_of(lines, fitting) };
    format!(
        "[The diff of the lock file {} is too long to show. Its new sources and changed versions:]\n{}\n",
        path.escape_debug(),
        lines.join("\n")
    )
}

/// What a change consists of, without its text.
pub struct Outline {
    /// With their subjects, newest first.
    pub commits: Vec<(CommitId, String)>,
    pub files: Vec<ChangedFile>,
    pub has_uncommitted: bool,
}

//! Which files may hold recent work. Nothing here hashes a file that it was not asked about.

use std::collections::BTreeSet;
use std::time::{SystemTime, UNIX_EPOCH};

use super::Git;
use super::parse::{escaped, records};
use super::status::{WorktreeStatus, is_signoff};
use crate::failure::Result;
use crate::ids::{CommitId, TreeId};

/// The caller's worktree at one moment.
pub struct Worktree(WorktreeStatus);

impl Worktree {
    pub fn head(&self) -> Option<&CommitId> {
        self.0.head.as_ref()
    }

    /// Changed, deleted and new files, without ignored ones.
    pub fn uncommitted(&self) -> BTreeSet<String> {
        self.0.changed.iter().chain(&self.0.untracked).map(|path| escaped(path)).collect()
    }

    /// Takes out of `paths` the untracked files that no submit would take.
    pub fn drop_left_out(&self, paths: &mut BTreeSet<String>) {
        for path in &self.0.untracked {
            let name = escaped(path);
            if paths.contains(&name) && self.0.why_left_out(path).is_some() {
                paths.remove(&name);
            }
        }
    }
}

impl Git<'_> {
    pub fn worktree(&self) -> Result<Worktree> {
        self.status_of(&self.repo.root).map(Worktree)
    }

    /// The files of the commits that were made since then. Those that a checkout or a pull brings are older.
    pub fn committed_since(&self, worktree: &Worktree, since: SystemTime) -> Result<BTreeSet<String>> {
        let Some(head) = &worktree.0.head else { return Ok(BTreeSet::new()) };
        let seconds = since.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        let list = ["rev-list", "--no-merges", &format!("--max-age={seconds}"), head.as_str(), "--"];
        let commits = self.command(&list)?.bytes()?;
        if commits.is_empty() {
            return Ok(BTreeSet::new());
        }
        let names = ["diff-tree", "--stdin", "--root", "-r", "-z", "--name-only", "--no-commit-id", "--no-renames"];
        let output = self.command(&names)?.stdin(commits).bytes()?;
        Ok(records(&output).filter(|path| !is_signoff(path)).map(escaped).collect())
    }

    /// The files that are not as `commit` has them, the untracked ones included.
    pub fn differing_from(&self, worktree: &Worktree, commit: &CommitId) -> Result<BTreeSet<String>> {
        let listed = self.command(&["diff", "-z", "--name-only", "--no-renames", commit.as_str(), "--"])?.bytes()?;
        Ok(records(&listed).chain(worktree.0.untracked.iter().map(Vec::as_slice)).map(escaped).collect())
    }

    /// The tree of the tracked files, and of the new ones among `paths`.
    pub fn tree_with(&self, worktree: &Worktree, paths: &BTreeSet<String>) -> Result<TreeId> {
        let mut new_files = worktree.0.untracked.clone();
        new_files.retain(|path| paths.contains(&escaped(path)));
        self.tree_on_disk(&worktree.0, &new_files)
    }
}

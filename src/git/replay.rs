//! Carrying a change onto another base, to tell a harmless rewrite from an edit.

use super::Git;
use super::failure::GitFailure;
use super::objects::private_commit;
use super::parse::unreadable;
use super::private::PrivateDir;
use super::work::Delta;
use crate::failure::Result;
use crate::ids::{CommitId, TreeId};

/// How a change compares with one that was signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likeness {
    Same,
    /// The same edits on another base.
    Replayed,
    Different,
    /// The bases differ, and this git cannot replay.
    GitTooOld,
}

/// Git's exit code for an option that it does not know.
const USAGE: i32 = 129;

#[derive(Clone)]
enum Merge {
    Clean(TreeId),
    Conflict,
    GitTooOld,
}

impl Merge {
    fn tree(self) -> Option<TreeId> {
        match self {
            Self::Clean(tree) => Some(tree),
            Self::Conflict | Self::GitTooOld => None,
        }
    }
}

impl Git<'_> {
    pub fn compare(&self, signed: &Delta, now: &Delta) -> Result<Likeness> {
        if signed.is_same_as(now) {
            return Ok(Likeness::Same);
        }
        Ok(match self.carry(signed, &now.base_tree)? {
            Merge::Clean(tree) if tree == now.tree => Likeness::Replayed,
            Merge::Clean(_) | Merge::Conflict => Likeness::Different,
            Merge::GitTooOld => Likeness::GitTooOld,
        })
    }

    /// The tree that `change` gives on top of `onto`. None on a conflict.
    pub fn replay(&self, delta: &Delta, onto: &TreeId) -> Result<Option<TreeId>> {
        match self.carry(delta, onto)? {
            Merge::GitTooOld => Err(GitFailure::GitTooOld.into()),
            merge => Ok(merge.tree()),
        }
    }

    /// The tree to diff `now.tree` against, so that only what changed since `earlier` shows.
    /// None on a conflict, or if git is too old: the whole change must then be shown.
    pub fn increment(&self, earlier: &Delta, now: &Delta) -> Result<Option<TreeId>> {
        self.replay_if_able(earlier, &now.base_tree)
    }

    /// As [`Self::replay`], but None if git is too old too.
    pub fn replay_if_able(&self, delta: &Delta, onto: &TreeId) -> Result<Option<TreeId>> {
        Ok(self.carry(delta, onto)?.tree())
    }

    /// The tree, without sign-offs, that merging two commits gives when nobody has a hand in it.
    pub(super) fn clean_merge(&self, ours: &CommitId, theirs: &CommitId) -> Result<Option<TreeId>> {
        let Some(base) = self.shared(ours, std::slice::from_ref(theirs))?.pop() else { return Ok(None) };
        let [base, ours, theirs] = [&base, ours, theirs].map(CommitId::as_str);
        let private = self.private_dir(ours)?;
        let merge = self.fetching(&[[base, ours], [base, theirs]], || self.merge_tree(&private, &[ours, theirs]))?;
        merge.tree().map(|tree| self.strip(tree.as_str())).transpose()
    }

    fn carry(&self, delta: &Delta, onto: &TreeId) -> Result<Merge> {
        if *onto == delta.base_tree {
            return Ok(Merge::Clean(delta.tree.clone()));
        }
        let trees = [&delta.base_tree, onto, &delta.tree].map(TreeId::as_str);
        self.once(format!("carry {trees:?}"), || self.merge_trees(trees))
    }

    fn merge_trees(&self, [base, onto, tree]: [&str; 3]) -> Result<Merge> {
        let private = self.private_dir(base)?;
        // Before 2.45, merge-tree takes only commits.
        let files = ["base", "onto", "tree"];
        for (file, tree) in files.into_iter().zip([base, onto, tree]) {
            private.write(file, &private_commit(tree, None))?;
        }
        let commits = self.private_command(&private, &["hash-object", "-t", "commit", "-w"])?.args(files).text()?;
        let [base_commit, ours, theirs] = commits.lines().collect::<Vec<_>>()[..] else {
            return Err(unreadable("hash-object", commits.as_bytes()));
        };
        let args = [&format!("--merge-base={base_commit}"), ours, theirs];
        self.fetching(&[[base, onto], [base, tree]], || self.merge_tree(&private, &args))
    }

    fn merge_tree(&self, private: &PrivateDir, args: &[&str]) -> Result<Merge> {
        let command = self.private_command(private, &["merge-tree", "--write-tree", "--no-messages"])?;
        let mut output = command.args(args).output()?;
        let tree = output.text()?.lines().next().and_then(TreeId::parse);
        match (output.code, tree) {
            (Some(0), Some(tree)) => Ok(Merge::Clean(tree)),
            (Some(1), Some(_)) => Ok(Merge::Conflict),
            (Some(USAGE), _) => Ok(Merge::GitTooOld),
            _ => Err(output.failure()),
        }
    }
}

//! A change: what checks, reviews and sign-offs are about.

use std::path::PathBuf;

use crate::ids::{CommitId, TreeId};

/// Sign-offs are committed beside the work that they sign, so their folder is no part of any change.
pub const SIGNOFF_DIR: &str = ".countersign/signoffs";

/// The two trees between which a change lies. Both lack [`SIGNOFF_DIR`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Delta {
    /// None when the change starts from the empty tree.
    pub base: Option<CommitId>,
    /// The tree of `base`, or the merge of [`Work::bases`] where there are two.
    pub base_tree: TreeId,
    pub tree: TreeId,
}

impl Delta {
    pub fn is_empty(&self) -> bool {
        self.base_tree == self.tree
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.base_tree == other.base_tree && self.tree == other.tree
    }
}

/// Where work was done.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Branch {
    Named(String),
    /// The directory of a worktree whose HEAD is on no branch.
    Detached(String),
}

/// The branch that work merges into. At least one of its copies exists.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub name: String,
    pub local: Option<CommitId>,
    pub remote: Option<CommitId>,
}

impl Target {
    pub fn is(&self, branch: Option<&Branch>) -> bool {
        matches!(branch, Some(Branch::Named(name)) if *name == self.name)
    }

    /// The copy that the team has: the remote one, where there is one.
    pub fn published(&self) -> Option<&CommitId> {
        self.remote.as_ref().or(self.local.as_ref())
    }

    /// The copies that work on `branch` is measured against. Work on the target itself has only the remote one.
    pub fn copies_for(&self, branch: Option<&Branch>) -> Vec<CommitId> {
        let local = self.local.iter().filter(|_| !self.is(branch));
        let mut copies: Vec<CommitId> = self.remote.iter().chain(local).cloned().collect();
        copies.dedup();
        copies
    }
}

/// What the caller knows about where work starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Start {
    Given(CommitId),
    Target,
    /// HEAD and its branch at a wave's first design.
    Design {
        head: Option<CommitId>,
        branch: Option<Branch>,
    },
}

/// The rule that first gave a unit's base. Later rounds follow that base and keep its origin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BaseOrigin {
    Given,
    Target,
    Design,
    /// The commit is older than its design and adds nothing to the target, so it stands alone.
    Parent,
}

/// A change, and where it stands in the repository.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Work {
    /// For a snapshot, a private commit on top of `head`.
    pub commit: CommitId,
    pub is_snapshot: bool,
    /// The newest commit of the user's own: `commit`, or HEAD under a snapshot. None before the first commit.
    pub head: Option<CommitId>,
    pub delta: Delta,
    /// The commits whose history is left out: `change.base`, and the target's commit if that was merged in.
    pub bases: Vec<CommitId>,
    pub branch: Option<Branch>,
    pub origin: BaseOrigin,
}

/// What the author should know about how their work was found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WorkNote {
    OlderThanDesign {
        commit: CommitId,
    },
    OnlyLastCommit {
        commit: CommitId,
    },
    DesignedElsewhere {
        designed_on: Branch,
        made_on: Branch,
    },
    /// Commits with their subjects, newest first, that lie before the base and that the target lacks.
    BeforeBase {
        commits: Vec<(CommitId, String)>,
    },
    /// The diff may hold more than the unit's own work.
    Widened(Widening),
    /// The given base is no ancestor of the work, so the diff starts where the two part.
    GivenBaseDiverged {
        given: CommitId,
        used: CommitId,
    },
    /// There is no target, so only uncommitted work can be told apart.
    NoTarget,
    LeftOut(Vec<LeftOut>),
}

/// The most that an untracked file may hold and still be taken unasked.
pub const MAX_UNTRACKED_BYTES: u64 = 5 * 1024 * 1024;

/// A file of the working tree that a snapshot did not take.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LeftOut {
    pub path: String,
    pub why: Unasked,
}

/// What a snapshot takes only when asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unasked {
    /// Untracked, and like a credential by its name or its content.
    Credential,
    /// Untracked, and past [`MAX_UNTRACKED_BYTES`].
    Large,
    /// An edit to a file marked assume-unchanged or skip-worktree.
    Overlooked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Widening {
    /// The commit that the work started from is no longer in its history, nor is a copy of it.
    StartRewritten,
    NoCommonAncestor,
    /// The start of the work and the merged target do not merge cleanly.
    BasesConflict,
}

/// The working tree as it stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot {
    /// HEAD itself when nothing differs from it.
    pub commit: CommitId,
    /// Without [`SIGNOFF_DIR`].
    pub tree: TreeId,
    pub head: Option<CommitId>,
    pub branch: Branch,
    pub is_dirty: bool,
    pub left_out: Vec<LeftOut>,
}

/// How a worktree compares with a change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Holding {
    /// The top of the worktree.
    pub dir: PathBuf,
    /// The files that are not as the change has them, but for the two kinds below.
    pub differs: Vec<String>,
    /// The untracked files that the change lacks, also those inside submodules.
    pub untracked: Vec<String>,
    /// The files, none of them the change's, with an edit that git is told to overlook.
    pub overlooked: Vec<String>,
}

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileStatus {
    Added,
    Modified,
    Deleted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// Also a symbolic link.
    Text,
    Binary,
    Submodule,
}

/// A moved file is two of these, so that a rule about paths sees both its names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChangedFile {
    /// A byte that is not UTF-8 is written as `\xNN`.
    pub path: String,
    pub status: FileStatus,
    pub kind: FileKind,
    pub added: u64,
    pub removed: u64,
    /// The file's size after the change, or before it if it was deleted.
    pub bytes: u64,
}

/// Where a unit's branch ends now.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BranchEnd {
    pub kind: End,
    pub commit: CommitId,
    /// Without [`SIGNOFF_DIR`]. Checks that ran on another tree say nothing about this one.
    pub tree: TreeId,
    pub branch: Branch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// The branch holds the work's commit or one with its tree, or is still at the commit under a snapshot.
    Continued,
    /// It holds neither, as after a rebase or an edit. The work must be recorded again and compared.
    Rewritten,
    /// The branch is gone and the target holds the change. The end is the target's tip.
    Merged,
}

//! A piece of work as git has it: its trees, its base and its branch.

use std::collections::BTreeSet;

use super::file::Edit;
use super::target::Target;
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
    pub fn trees(&self) -> [&str; 2] {
        [self.base_tree.as_str(), self.tree.as_str()]
    }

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

/// What the caller knows about where work starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Start {
    Given(CommitId),
    Target,
    /// The same, but on a target with no upstream the commits of this session are the work's.
    Session(Began),
    /// HEAD and its branch at a wave's first design.
    Design {
        head: Option<CommitId>,
        branch: Option<Branch>,
    },
}

/// When a session began, in seconds since 1970, and HEAD at that time.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Began {
    pub seconds: u64,
    pub head: Option<CommitId>,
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
    /// Outside the [`Scope`]: an edit to a tracked file, and an untracked file.
    OtherEdit,
    OtherFile,
}

/// Which uncommitted files belong to the work.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Scope {
    #[default]
    All,
    Only {
        paths: BTreeSet<String>,
        /// These files belong to it too, where they are just as one of these edits has left them.
        known: Vec<Edit>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Widening {
    /// The commit that the work started from is no longer in its history, nor is a copy of it.
    StartRewritten,
    NoCommonAncestor,
    /// The start of the work and the merged target do not merge cleanly.
    BasesConflict,
}

/// Work, and what is worth knowing about it.
pub type Found = (Work, Vec<WorkNote>);

impl Work {
    /// Whether it is on a named branch other than the target. Such a branch has one topic.
    pub fn is_on_topic_branch(&self, target: Option<&Target>) -> bool {
        matches!(self.branch, Some(Branch::Named(_))) && !target.is_some_and(|target| target.is(self.branch.as_ref()))
    }

    /// All that git must still have for the work to be followed.
    pub fn objects(&self) -> Vec<&str> {
        let commits = self.bases.iter().chain(&self.head).chain([&self.commit]);
        commits.map(CommitId::as_str).chain(self.delta.trees()).collect()
    }
}

//! Where a commit leaves the target, with no knowledge of how the work was done.

use std::slice;

use super::Git;
use super::failure::GitFailure;
use super::target::Target;
use crate::failure::Result;
use crate::ids::{CommitId, TreeId};

pub enum Fork {
    At(CommitId),
    /// The merge of two commits that are equally near, or the empty tree where the histories share nothing.
    /// It holds no sign-offs.
    Made(TreeId),
}

impl Fork {
    /// Its name for git.
    pub fn id(&self) -> &str {
        match self {
            Self::At(commit) => commit.as_str(),
            Self::Made(tree) => tree.as_str(),
        }
    }

    pub fn commit(&self) -> Option<&CommitId> {
        match self {
            Self::At(commit) => Some(commit),
            Self::Made(_) => None,
        }
    }
}

impl Git<'_> {
    /// The remote copy, unless the local one is ahead of it and does not hold `head` already.
    pub fn copy_to_judge<'t>(&self, target: &'t Target, head: &CommitId) -> Result<Option<&'t CommitId>> {
        if let (Some(local), Some(remote)) = (&target.local, &target.remote)
            && local != remote
            && self.contains(local, remote)?
            && !self.contains(local, head)?
        {
            return Ok(Some(local));
        }
        Ok(target.published())
    }

    pub fn fork(&self, head: &CommitId, target: &CommitId) -> Result<Fork> {
        match &self.shared(head, slice::from_ref(target))?[..] {
            [] if self.is_shallow()? => Err(GitFailure::Shallow.into()),
            [] => self.empty_tree().map(Fork::Made),
            [commit] => Ok(Fork::At(commit.clone())),
            [one, other] => self.clean_merge(one, other)?.map(Fork::Made).ok_or(GitFailure::SeveralForks.into()),
            _ => Err(GitFailure::SeveralForks.into()),
        }
    }

    /// Its tree without the folder of sign-offs.
    pub fn tree_at(&self, fork: &Fork) -> Result<TreeId> {
        self.strip(fork.id())
    }
}

//! Which commit stands for the target when sign-offs are verified or pruned.

use super::failure::SignOffFailure;
use crate::failure::Result;
use crate::git::failure::GitFailure;
use crate::git::{Git, Target};
use crate::ids::CommitId;
use crate::policy::settings::Settings;

/// One copy of the target, or a commit that was named in its place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tip {
    pub name: String,
    pub commit: CommitId,
}

#[derive(Clone)]
pub enum Named {
    Branch(Target),
    Commit(Tip),
}

impl Named {
    /// A plain branch name stands for its local and remote copies. Anything else means the one commit that it names.
    pub fn find(git: &Git, base: Option<&str>, settings: &Settings) -> Result<Self> {
        let Some(base) = base else {
            let target = git.target(settings.target_branch.as_deref())?;
            return Ok(Self::Branch(target.ok_or(SignOffFailure::NoTarget)?));
        };
        match git.target(Some(base)) {
            Ok(Some(target)) if target.name == base && base != "HEAD" => Ok(Self::Branch(target)),
            Err(failure) if !matches!(failure.problem(), Some(GitFailure::UnknownTarget { .. })) => Err(failure),
            _ => {
                let commit = git.find(base)?.ok_or_else(|| SignOffFailure::UnknownBase(base.into()))?;
                Ok(Self::Commit(Tip { name: base.into(), commit }))
            }
        }
    }

    /// The copy that `head` is measured against.
    pub fn tip_for(self, git: &Git, head: &CommitId) -> Result<Tip> {
        match self {
            Self::Commit(tip) => Ok(tip),
            Self::Branch(target) => {
                let commit = git.copy_to_judge(&target, head)?.ok_or(SignOffFailure::NoTarget)?.clone();
                Ok(Tip { name: target.name, commit })
            }
        }
    }

    /// See [`Target::published`].
    pub fn published(self) -> Result<Tip> {
        match self {
            Self::Commit(tip) => Ok(tip),
            Self::Branch(target) => {
                let commit = target.published().ok_or(SignOffFailure::NoTarget)?.clone();
                Ok(Tip { name: target.name, commit })
            }
        }
    }
}

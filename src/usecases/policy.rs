//! The policy that judges a piece of work. It comes from the target, never from the work.

use crate::checks;
use crate::git::Git;
use crate::model::change::{Start, Target, Work};
use crate::model::check::Check;
use crate::model::failure::Result;
use crate::model::ids::CommitId;
use crate::model::policy::Policy;

pub struct InForce {
    /// Where the policy and the guidelines are read.
    pub commit: Option<CommitId>,
    /// The default, where the project has none.
    pub policy: Policy,
    pub is_written: bool,
    /// What the work changes.
    pub paths: Vec<String>,
}

impl InForce {
    pub fn for_work(git: &Git, target: Option<&Target>, work: &Work) -> Result<Self> {
        let paths = git.changed_paths(&work.change.base_tree, &work.change.tree)?;
        Self::at(git, git.policy_commit(target, work)?, paths)
    }

    /// For a design, which has no work yet: the target's or, failing that, HEAD's.
    pub fn before_work(git: &Git, target: Option<&Target>) -> Result<Self> {
        let on_target = target.and_then(Target::published).cloned();
        Self::at(git, on_target.or_else(|| git.head()), Vec::new())
    }

    /// The one that would judge more work on the current branch.
    pub fn at_head(git: &Git, target: Option<&Target>) -> Result<Self> {
        let Some(head) = git.head() else { return Self::before_work(git, target) };
        let (work, _) = git.work(Some(&head), Start::Target, None, target)?;
        Self::at(git, git.policy_commit(target, &work)?, Vec::new())
    }

    fn at(git: &Git, commit: Option<CommitId>, paths: Vec<String>) -> Result<Self> {
        let policy = checks::load_policy(git, commit.as_ref())?;
        Ok(Self { commit, is_written: policy.is_some(), policy: policy.unwrap_or_default(), paths })
    }

    pub fn required_checks(&self) -> Vec<Check> {
        self.policy.checks_for(&self.paths).into_iter().cloned().collect()
    }

    pub fn is_exempt(&self) -> bool {
        self.paths.iter().all(|path| self.policy.is_exempt(path))
    }

    pub fn hash(&self) -> Option<String> {
        self.is_written.then(|| self.policy.hash().to_owned())
    }
}

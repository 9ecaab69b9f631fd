//! The policy that judges a piece of work. It comes from the target, never from the work.

use crate::failure::{Failure, Result};
use crate::git::work::Start;
use crate::git::{Git, Target};
use crate::ids::CommitId;
use crate::policy::failure::{PolicyFailure, PolicyFault};
use crate::policy::load::load_policy;
use crate::policy::{POLICY_FILE, Policy, is_ours};

#[derive(Clone)]
pub struct InForce {
    /// Where the policy and the guidelines are read.
    pub commit: Option<CommitId>,
    /// The default, where the project has none.
    pub policy: Policy,
    pub is_written: bool,
    /// The one in `commit` is invalid, and the work only mends it.
    pub is_being_mended: bool,
    /// What the work changes.
    pub paths: Vec<String>,
}

impl InForce {
    /// For the change to `paths` that ends at `head`. An invalid policy blocks all but its own mend, which the defaults judge.
    pub fn for_change(git: &Git, commit: Option<CommitId>, head: &CommitId, paths: Vec<String>) -> Result<Self> {
        let only_mends = paths.iter().any(|path| path == POLICY_FILE) && paths.iter().all(|path| is_ours(path));
        let failure = match Self::at(git, commit.clone(), paths.clone()) {
            Err(failure) if only_mends => failure,
            in_force => return in_force,
        };
        fault_of(failure)?;
        let mut policy = Policy::default();
        // A team that verifies in CI needs this change's record too.
        policy.share = load_policy(git, Some(head)).ok().flatten().is_some_and(|mended| mended.share);
        Ok(Self { commit, policy, is_written: false, is_being_mended: true, paths })
    }

    /// What is wrong with the policy as the change leaves it. A branch that is only behind a mend is not to blame.
    pub fn fault_left(&self, git: &Git, base: Option<&CommitId>, head: &CommitId) -> Result<Option<PolicyFault>> {
        let is_edited = self.paths.iter().any(|path| path == POLICY_FILE);
        // Where the policy is a link, an edit of any other file may be one of the policy.
        let fault = if is_edited || self.is_written { fault_in(git, Some(head))? } else { None };
        let was_there = fault.is_some() && !is_edited && fault_in(git, base)?.is_some();
        Ok(fault.filter(|_| !was_there))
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
        let policy = load_policy(git, commit.as_ref())?;
        Ok(Self {
            commit,
            is_written: policy.is_some(),
            is_being_mended: false,
            policy: policy.unwrap_or_default(),
            paths,
        })
    }

    pub fn hash(&self) -> Option<String> {
        self.is_written.then(|| self.policy.hash().to_owned())
    }
}

fn fault_in(git: &Git, commit: Option<&CommitId>) -> Result<Option<PolicyFault>> {
    load_policy(git, commit).err().map(fault_of).transpose()
}

/// Any other failure stays one.
fn fault_of(failure: Failure) -> Result<PolicyFault> {
    match failure.problem() {
        Some(PolicyFailure::BadPolicy { fault, .. }) => Ok(fault.clone()),
        _ => Err(failure),
    }
}

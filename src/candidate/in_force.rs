//! The policy that judges a piece of work. It comes from the target, never from the work.

use crate::failure::Result;
use crate::git::work::{Start, Work};
use crate::git::{Git, Target};
use crate::ids::CommitId;
use crate::policy::check::Check;
use crate::policy::failure::{PolicyFailure, PolicyFault};
use crate::policy::load::load_policy;
use crate::policy::{POLICY_FILE, Policy, is_ours};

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
    pub fn for_work(git: &Git, target: Option<&Target>, work: &Work) -> Result<Self> {
        let paths = git.changed_paths(&work.delta.base_tree, &work.delta.tree)?;
        Self::for_change(git, git.policy_commit(target, work)?, &work.commit, paths)
    }

    /// For the change to `paths` that ends at `head`. An invalid policy blocks all but its own mend, which the defaults judge.
    pub fn for_change(git: &Git, commit: Option<CommitId>, head: &CommitId, paths: Vec<String>) -> Result<Self> {
        let only_mends = paths.iter().any(|path| path == POLICY_FILE) && paths.iter().all(|path| is_ours(path));
        if !only_mends || fault_in(git, commit.as_ref())?.is_none() {
            return Self::at(git, commit, paths);
        }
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

    pub fn require_left_valid(&self, git: &Git, work: &Work) -> Result<()> {
        match self.fault_left(git, work.delta.base.as_ref(), &work.commit)? {
            Some(fault) => Err(PolicyFailure::LeavesBadPolicy(fault).into()),
            None => Ok(()),
        }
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

fn fault_in(git: &Git, commit: Option<&CommitId>) -> Result<Option<PolicyFault>> {
    let Err(failure) = load_policy(git, commit) else { return Ok(None) };
    match failure.problem() {
        Some(PolicyFailure::BadPolicy { fault, .. }) => Ok(Some(fault.clone())),
        _ => Err(failure),
    }
}

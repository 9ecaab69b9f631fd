//! Giving a project its first policy.

use crate::change::workspace::Workspace;
use crate::failure::Result;
use crate::policy::POLICY_FILE;
use crate::policy::failure::PolicyFailure;
use crate::policy::propose;
use crate::policy::propose::{Proposal, write_policy};
use crate::waves::state::State;

/// Nothing is written. A project that has a policy is told so before anybody is asked to confirm.
pub fn propose(workspace: &Workspace<State>) -> Result<Proposal> {
    workspace.git().common_dir()?;
    let path = workspace.repo.root.join(POLICY_FILE);
    if path.symlink_metadata().is_ok() {
        return Err(PolicyFailure::PolicyExists { path }.into());
    }
    Ok(propose::propose(&workspace.repo.root))
}

pub fn write(workspace: &Workspace<State>, proposal: &Proposal) -> Result<()> {
    write_policy(&workspace.repo.root, &proposal.text).map(drop)
}

//! Giving a project its first policy.

use super::Workspace;
use crate::checks::{self, Proposal};
use crate::model::failure::{CheckFailure, Result};
use crate::model::policy::POLICY_FILE;

/// Nothing is written. A project that has a policy is told so before anybody is asked to confirm.
pub fn propose(workspace: &Workspace) -> Result<Proposal> {
    workspace.git().common_dir()?;
    let path = workspace.repo.root.join(POLICY_FILE);
    if path.symlink_metadata().is_ok() {
        return Err(CheckFailure::PolicyExists { path }.into());
    }
    Ok(checks::propose(&workspace.repo.root))
}

pub fn write(workspace: &Workspace, proposal: &Proposal) -> Result<()> {
    checks::write_policy(&workspace.repo.root, &proposal.text).map(drop)
}

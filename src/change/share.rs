//! Under a policy with `share`, the project's records follow what becomes of a change's sign-off.

use std::path::{Path, PathBuf};

use super::chain;
use super::changes::Changes;
use super::signed::{self, Weighed};
use super::words::records;
use super::workspace::Workspace;
use crate::candidate::Candidate;
use crate::failure::{Result, Warning};
use crate::git::Git;
use crate::git::work::Work;
use crate::ids::UnitId;
use crate::verify::failure::SignOffFailure;
use crate::verify::sign_off::SignOff;
use crate::verify::{Record, folder};

/// The pass stands whether or not its record can be written, so a failure is only told.
pub fn publish(workspace: &Workspace<impl Changes>, candidate: &Candidate, weighed: &Weighed) -> Option<Warning> {
    let sign_off = weighed.sign_off.as_ref().filter(|_| candidate.policy().share)?;
    if weighed.counting().is_none() {
        return Some(records::would_not_count());
    }
    let git = workspace.git();
    let write = || -> Result<Warning> {
        let worktree = git.worktree_for(&candidate.work)?.ok_or(SignOffFailure::NoWorktree)?;
        let record = Record::new(sign_off.clone(), candidate.edits.clone()).for_others(&git);
        let (path, superseded) = chain::write(workspace, candidate, &worktree, record)?;
        let is_skipped = git.would_skip(&worktree, &path).unwrap_or(false);
        Ok(records::written(&shown_path(&git, &worktree, path), superseded, is_skipped))
    };
    Some(write().unwrap_or_else(|cause| records::not_written(&sign_off.unit, &cause)))
}

/// To be asked before a step that may overturn it.
pub fn standing(workspace: &Workspace<impl Changes>, id: &UnitId) -> Result<Option<SignOff>> {
    workspace.read_state(|state| Ok(state.find(id).and_then(|change| state.standing_sign_off(change))))
}

/// Removes the record of the sign-off that stood `before`, if that has been overturned.
pub fn withdraw(workspace: &Workspace<impl Changes>, work: &Work, before: Option<SignOff>) -> Option<Warning> {
    let (git, sign_off) = (workspace.git(), before?);
    let remove = || -> Result<Option<Warning>> {
        if workspace.read_state(|state| Ok(state.refutation(&sign_off)))?.is_none() {
            return Ok(None);
        }
        let Some(worktree) = git.worktree_for(work)? else { return Ok(None) };
        let removed = folder::remove_those_on(&worktree, &sign_off.delta)?;
        Ok(removed.into_iter().next().map(|path| records::removed(&shown_path(&git, &worktree, path))))
    };
    remove().unwrap_or_else(|failure| Some(failure.into()))
}

/// In full, unless it is in the caller's own directory.
fn shown_path(git: &Git, worktree: &Path, path: String) -> PathBuf {
    if worktree == git.context.cwd { path.into() } else { worktree.join(path) }
}

/// Both, after a step that seals nothing.
pub fn follow(
    workspace: &Workspace<impl Changes>,
    id: &UnitId,
    candidate: &Candidate,
    before: Option<SignOff>,
) -> Vec<Warning> {
    let weighed = signed::weigh(workspace, id, candidate);
    let published =
        weighed.map_or_else(|failure| Some(failure.into()), |weighed| publish(workspace, candidate, &weighed));
    withdraw(workspace, &candidate.work, before).into_iter().chain(published).collect()
}

//! Writing sign-offs into the project, and removing those of merged work.

use std::path::{Path, PathBuf};

use super::failure::SubmitFailure;
use super::secrets;
use super::words::records;
use super::workspace::Workspace;
use crate::candidate::in_force::InForce;
use crate::failure::{Failure, Result, Warning};
use crate::git::Git;
use crate::git::work::Work;
use crate::ids::UnitId;
use crate::policy::check::OWN_CHECK;
use crate::text::printable;
use crate::verify::branch::{Verification, verify_commit};
use crate::verify::failure::SignOffFailure;
use crate::verify::sign_off::{SignOff, shortfalls};
use crate::verify::tip::{Named, Tip};
use crate::verify::weigh::{Evidence, Source};
use crate::verify::{Record, folder};
use crate::waves::answer::Answer;
use crate::waves::names;

pub struct Export {
    /// Paths from the top of the worktree.
    pub written: Vec<String>,
    /// Of the working tree, as it was before.
    pub verification: Verification,
}

/// Writes the records of the ledger's sign-offs that cover the working tree's change.
pub fn export(workspace: &Workspace, base: Option<&str>) -> Result<Export> {
    secrets::learn(workspace)?;
    let git = workspace.git();
    let head = git.snapshot()?.commit;
    let verification =
        verify_commit(workspace, Named::find(&git, base, workspace.settings)?.tip_for(&git, &head)?, head)?;
    let local = verification.used.iter().filter(|evidence| evidence.source == Source::Ledger);
    let write =
        |evidence: &Evidence| folder::write(&git.repo.root, &record_of(&git, evidence.record.sign_off.clone())?);
    let written = local.map(write).collect::<Result<_>>()?;
    Ok(Export { written, verification: verification.masked(&workspace.context.masker()) })
}

/// Writes the record of one unit's sign-off, whatever the worktree holds, and gives its path.
pub fn export_unit(workspace: &Workspace, name: &str) -> Result<String> {
    workspace.ledger.require_sound(&workspace.context.cancel)?;
    secrets::learn(workspace)?;
    let id = &names::find_unit(workspace, name)?;
    let sign_off = workspace.read_state(|state| Ok(state.sign_off(state.unit(id)?)))?;
    let git = workspace.git();
    folder::write(&git.repo.root, &record_of(&git, sign_off.ok_or_else(|| SignOffFailure::NotSigned(id.clone()))?)?)
}

/// Takes a step on a unit. Where the policy has `share`, the project's records then follow what became of its sign-off.
pub fn keeping_records(workspace: &Workspace, id: &UnitId, step: impl FnOnce() -> Result<Answer>) -> Result<Answer> {
    let before = workspace.read_state(|state| Ok(state.get(id).and_then(|unit| state.sign_off(unit))))?;
    let mut result = step();
    // A red run is recorded too.
    let update = || update_record(workspace, id, before).unwrap_or_else(|failure| Some(failure.into()));
    match &mut result {
        Ok(answer) => answer.warnings.extend(update()),
        Err(failure) => {
            if let Some(mut red @ SubmitFailure::TestsFailed { .. }) = failure.problem().cloned() {
                if let SubmitFailure::TestsFailed { warnings, .. } = &mut red {
                    warnings.extend(update());
                }
                *failure = red.into();
            }
        }
    }
    result
}

/// Writes the record of the unit's sign-off, or removes that of the one `before` if it has been overturned.
fn update_record(workspace: &Workspace, id: &UnitId, before: Option<SignOff>) -> Result<Option<Warning>> {
    let (work, now, overturned) = workspace.read_state(|state| {
        let unit = state.unit(id)?;
        Ok((unit.work().cloned(), state.sign_off(unit), before.filter(|it| state.overturning(it).is_some())))
    })?;
    match (work, now, overturned) {
        (Some(work), Some(sign_off), _) => Ok(write_if_shared(workspace, &work, sign_off)),
        (Some(work), None, Some(sign_off)) => withdraw(workspace, &work, sign_off),
        _ => Ok(None),
    }
}

/// The pass stands whether or not its record can be written, so a failure is only told.
pub fn write_if_shared(workspace: &Workspace, work: &Work, sign_off: SignOff) -> Option<Warning> {
    let (git, unit) = (workspace.git(), sign_off.unit.clone());
    let write = || {
        let in_force = InForce::for_work(&git, workspace.target()?.as_ref(), work)?;
        if !in_force.policy.share {
            return Ok(None);
        }
        if !shortfalls(&sign_off, &Vec::from_iter(&in_force.required_checks())).is_empty() {
            return Ok(Some(records::would_not_count()));
        }
        let worktree = git.worktree_for(work)?.ok_or(SignOffFailure::NoWorktree)?;
        let path = folder::write(&worktree, &record_of(&git, sign_off)?)?;
        Ok(Some(records::written(&shown_path(&git, &worktree, path))))
    };
    write().unwrap_or_else(|cause: Failure| Some(records::not_written(&unit, &cause)))
}

fn withdraw(workspace: &Workspace, work: &Work, sign_off: SignOff) -> Result<Option<Warning>> {
    let git = workspace.git();
    let Some(worktree) = git.worktree_for(work)? else { return Ok(None) };
    let removed = folder::remove_those_on(&worktree, &sign_off.delta)?;
    Ok(removed.into_iter().next().map(|path| records::removed(&shown_path(&git, &worktree, path))))
}

/// In full, unless it is in the caller's own directory.
fn shown_path(git: &Git, worktree: &Path, path: String) -> PathBuf {
    if worktree == git.context.cwd { path.into() } else { worktree.join(path) }
}

fn record_of(git: &Git, mut sign_off: SignOff) -> Result<Record> {
    let edits = git.edits(sign_off.delta.base_tree.as_str(), sign_off.delta.tree.as_str())?;
    keep_private(git, &mut sign_off);
    Ok(Record { sign_off, edits })
}

/// Takes secrets and local paths out of what an agent wrote. The policy's commands are public already.
fn keep_private(git: &Git, sign_off: &mut SignOff) {
    let env = &git.context.env;
    let masker = git.context.masker();
    let (root, main) = (git.repo.root.to_string_lossy(), git.repo.main.to_string_lossy());
    let home = env.get("HOME").or(env.get("USERPROFILE")).unwrap_or_default();
    let places = [(&*root, "<project>"), (&*main, "<project>"), (home, "~")];

    let own_checks = sign_off.checks.iter_mut().filter(|check| check.name == OWN_CHECK);
    let signatures = sign_off.authors.iter_mut().chain([&mut sign_off.review.signature]);
    let words = signatures.filter_map(|signature| signature.model.as_mut()).chain([&mut sign_off.summary]);
    let without_places = |masked: String| {
        let places = places.iter().filter(|(path, _)| path.len() > 1);
        places.fold(masked, |text, (path, name)| text.replace(path, name))
    };
    own_checks.for_each(|check| check.command = without_places(masker.command(&printable(&check.command))));
    words.for_each(|text| *text = without_places(masker.text(&printable(text))));
}

pub struct Pruned {
    pub target: Tip,
    pub removed: Vec<String>,
}

/// Removes from the worktree the records that the target holds. Its remote copy decides, where there is one.
pub fn prune(workspace: &Workspace, base: Option<&str>) -> Result<Pruned> {
    let git = workspace.git();
    let target = Named::find(&git, base, workspace.settings)?.published()?;
    Ok(Pruned { removed: folder::remove_those_of(&git, &target.commit)?, target })
}

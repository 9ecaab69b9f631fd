//! The unit of a submitted change: the one that a submit continues, or a new one.

use super::rounds;
use super::work::{Found, given_start};
use super::workspace::Workspace;
use crate::actor::Caller;
use crate::failure::{Code, Result};
use crate::git::Target;
use crate::git::work::{Branch, Start, Work, WorkNote};
use crate::ids::{CommitId, UnitId};
use crate::store::event::{Event, Layer, Step};
use crate::waves::engine::EngineKind;
use crate::waves::rules;
use crate::waves::rules::refusal::Obstacle;
use crate::waves::state::State;
use crate::waves::steps::permit;
use crate::waves::unit::{Status, Unit};

const MAX_NAME_CHARS: usize = 32;

/// The work that a submit would record at `commit` or in the working tree, and the unit that it would continue.
/// A unit's base is followed, not found anew.
pub fn find(
    workspace: &Workspace,
    commit: Option<&CommitId>,
    base: Option<&str>,
    target: Option<&Target>,
) -> Result<(Option<Unit>, Found)> {
    let git = workspace.git();
    let start = given_start(&git, base)?.unwrap_or(Start::Target);
    let fresh = git.work(commit, start.clone(), None, target)?;
    let Some(unit) = candidate(workspace, &fresh.0, target)? else { return Ok((None, fresh)) };
    match continued(workspace, &unit, &fresh, start, target) {
        Ok(Some(found)) => Ok((Some(unit), found)),
        Ok(None) => Ok((None, fresh)),
        // Nothing keeps a closed unit's objects from `git gc`.
        Err(gone) if !unit.is_open() && gone.code() == Code::GitFailed => Ok((None, fresh)),
        Err(failure) => Err(failure),
    }
}

/// The newest unit on this branch, or else an open one whose work has come here: by a rename, or with a new branch.
fn candidate(workspace: &Workspace, work: &Work, target: Option<&Target>) -> Result<Option<Unit>> {
    let (on_branch, open) = workspace.read_state(|state| {
        let submitted = || state.units().rev().filter(|unit| unit.is_submitted());
        let on_branch = submitted()
            .find(|unit| unit.work().is_some_and(|own| own.branch == work.branch) && unit.status() != Status::Aborted);
        Ok((on_branch.cloned(), submitted().filter(|unit| unit.is_open()).cloned().collect::<Vec<_>>()))
    })?;
    if on_branch.as_ref().is_some_and(Unit::is_open) {
        return Ok(on_branch);
    }
    let has_come_here = |unit: &Unit| {
        let Some(earlier) = unit.work() else { return false };
        let ends_here = || {
            let Ok(end) = workspace.git().branch_end(earlier, target) else { return false };
            let is_on_target = target.is_some_and(|target| target.is(Some(&end.branch)));
            Some(&end.branch) == work.branch.as_ref() && !is_on_target
        };
        earlier.delta.is_same_as(&work.delta) || ends_here()
    };
    Ok(open.into_iter().find(has_come_here).or(on_branch))
}

/// Nothing if the unit is closed and its signed work lies behind the new work's base.
fn continued(
    workspace: &Workspace,
    unit: &Unit,
    fresh: &Found,
    start: Start,
    target: Option<&Target>,
) -> Result<Option<Found>> {
    let git = workspace.git();
    let (work, _) = fresh;
    let Some(earlier) = unit.work() else { return Ok(Some(fresh.clone())) };
    if earlier.bases == work.bases {
        return Ok(Some(fresh.clone()));
    }
    if !unit.is_open()
        && !work.delta.is_empty()
        && let Some(base) = &work.delta.base
        && git.has_work(base, earlier)?
    {
        return Ok(None);
    }
    let commit = if work.is_snapshot { None } else { Some(&work.commit) };
    let (work, mut notes) = git.work(commit, start, Some(earlier), target)?;
    // A working tree with nothing to take is its commit, which knows nothing of what was left out.
    if commit.is_some() {
        notes.extend(fresh.1.iter().filter(|note| matches!(note, WorkNote::LeftOut(_))).cloned());
    }
    Ok(Some((work, notes)))
}

pub fn require_rounds_left(workspace: &Workspace, work: &Work, target: Option<&Target>) -> Result<()> {
    workspace.read_state(|state| {
        for unit in state.open().filter(|unit| rounds::count_against(unit, work, target)) {
            let facts = workspace.facts(state, unit);
            if rounds::used_up(unit, &facts).is_some() {
                return Err(rules::refuse(unit, &facts, Obstacle::NeedsPerson));
            }
        }
        Ok(())
    })
}

pub fn create(
    workspace: &Workspace,
    caller: Caller,
    work: &Work,
    target: Option<&Target>,
    summary: &str,
) -> Result<UnitId> {
    let name = match &work.branch {
        Some(branch @ Branch::Named(name)) if !target.is_some_and(|target| target.is(Some(branch))) => {
            slug(name.rsplit('/').next().unwrap_or(name))
        }
        _ => slug(summary),
    };
    let mut id = UnitId::new(format!("change:{name}"));
    // A submit that was killed may have left this unit without any work.
    let is_unused = |unit: &&Unit| unit.is_open() && unit.commit.is_none() && unit.objective == summary;
    let unused = workspace.read_state(|state| {
        Ok(state.units().rev().filter(|unit| unit.is_submitted()).find(is_unused).map(|unit| unit.id.clone()))
    })?;
    if let Some(unused) = unused.filter(|unused| unused.as_str().starts_with(id.as_str())) {
        return Ok(unused);
    }
    permit::append(workspace, |state| {
        id = free_id(state, &name);
        let objective = summary.to_owned();
        let create = Step::Create { layer: Layer::Change, engine: EngineKind::Builtin, objective, parent: None };
        Ok(Event::new(&id, create, caller.signature()))
    })?;
    Ok(id)
}

fn free_id(state: &State, name: &str) -> UnitId {
    let mut id = UnitId::new(format!("change:{name}"));
    let mut number = 1;
    while state.get(&id).is_some() {
        number += 1;
        id = UnitId::new(format!("change:{name}-{number}"));
    }
    id
}

/// The first words that fit, in lower case.
fn slug(text: &str) -> String {
    let mut name = String::new();
    for word in text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        let longer = if name.is_empty() { word.to_lowercase() } else { format!("{name}-{}", word.to_lowercase()) };
        if longer.chars().count() > MAX_NAME_CHARS && !name.is_empty() {
            break;
        }
        name = longer.chars().take(MAX_NAME_CHARS).collect();
    }
    if name.is_empty() { "work".into() } else { name }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_a_few_plain_words() {
        assert_eq!(slug("Fix `parse('')`: an empty key no longer throws"), "fix-parse-an-empty-key-no-longer");
        assert_eq!(slug("修复 空键"), "修复-空键");
        assert_eq!(slug("?!"), "work");
    }
}

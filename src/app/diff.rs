//! A change as a person looks at it: a unit's, or the current branch's.

pub mod words;

use crate::candidate::in_force::InForce;
use crate::change::workspace::Workspace;
use crate::change::{find, work};
use crate::failure::Result;
use crate::git::Target;
use crate::git::file::ChangedFile;
use crate::git::work::{Work, WorkNote};
use crate::review::diff::{self, Diff, Hidden, Presented};
use crate::review::outline::Outline;
use crate::waves::names;
use crate::waves::unit::{Status, Unit};

pub fn outline(workspace: &Workspace, work: &Work) -> Result<Outline> {
    let git = workspace.git();
    let files = git.changed_files(&work.delta.base_tree, &work.delta.tree)?;
    Ok(Outline { commits: git.commits_of(work)?, files, has_uncommitted: work.is_snapshot })
}

/// What a person's submit is about.
pub struct Submittable {
    pub outline: Outline,
    /// The open unit that holds this very change.
    pub unchanged: Option<Unit>,
    pub notes: Vec<WorkNote>,
}

pub fn submittable(workspace: &Workspace, base: Option<&str>) -> Result<Submittable> {
    let (unit, (work, notes)) = find::find(workspace, None, base, workspace.target()?.as_ref())?;
    let is_unchanged = |unit: &Unit| unit.is_open() && unit.delta().is_some_and(|it| it.is_same_as(&work.delta));
    Ok(Submittable { outline: outline(workspace, &work)?, unchanged: unit.filter(is_unchanged), notes })
}

pub struct ShownChange {
    pub work: Work,
    pub outline: Outline,
    pub not_shown: Vec<(ChangedFile, Hidden)>,
    pub diff: Diff,
}

pub struct Viewed {
    pub unit: Option<Unit>,
    /// Nothing for a unit that has no code yet.
    pub change: Option<ShownChange>,
}

pub fn change(workspace: &Workspace, name: Option<&str>) -> Result<Viewed> {
    let target = workspace.target()?;
    let (unit, work) = match name {
        Some(name) => {
            let id = names::find_unit(workspace, name)?;
            let unit = workspace.read_state(|state| state.unit(&id).cloned())?;
            let work = work_of(workspace, &unit, target.as_ref())?;
            (Some(unit), work)
        }
        None => match find::find(workspace, None, None, target.as_ref())? {
            (Some(unit), (work, _)) => (Some(unit), Some(work)),
            (None, (work, _)) => match wave_holding(workspace, &work)? {
                // On a target with no upstream, only the wave knows where its commits start.
                Some(wave) if work.delta.is_empty() => (Some(wave.clone()), wave.work().cloned()),
                wave => (wave, Some(work)),
            },
        },
    };
    let change = work.map(|work| show(workspace, work, target.as_ref())).transpose()?;
    Ok(Viewed { unit, change })
}

/// For a unit that ended with only its commit on record, the work is found anew.
fn work_of(workspace: &Workspace, unit: &Unit, target: Option<&Target>) -> Result<Option<Work>> {
    let Some(commit) = &unit.commit else { return Ok(None) };
    workspace.git().require(commit)?;
    match unit.work() {
        Some(work) => Ok(Some(work.clone())),
        None => Ok(Some(workspace.git().work(Some(commit), work::start_of(unit), None, target)?.0)),
    }
}

/// The newest unit whose work ends in this tree.
fn wave_holding(workspace: &Workspace, work: &Work) -> Result<Option<Unit>> {
    let holds = |unit: &&Unit| unit.delta().is_some_and(|change| change.tree == work.delta.tree);
    workspace
        .read_state(|state| Ok(state.units().rev().filter(holds).find(|it| it.status() != Status::Aborted).cloned()))
}

fn show(workspace: &Workspace, work: Work, target: Option<&Target>) -> Result<ShownChange> {
    let git = workspace.git();
    let policy = InForce::for_work(&git, target, &work)?.policy;
    let outline = outline(workspace, &work)?;
    let Presented { diff, not_shown } = diff::present(&git, &work.delta, &outline.files, None, &policy)?;
    Ok(ShownChange { not_shown, work, outline, diff })
}

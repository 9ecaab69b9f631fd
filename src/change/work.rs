//! Finding a unit's work in git, and how it relates to earlier work.

use super::workspace::Workspace;
use crate::failure::{self, Result, Warning};
use crate::git::work::{LeftOut, Start, Work, WorkNote};
use crate::git::{Git, Likeness};
use crate::ids::CommitId;
use crate::review::verdict::Subject;
use crate::store::event::NewWork;
use crate::waves::unit::Unit;

/// How many of the newest units are asked whether they answer for a commit. One that none of them has is unsigned.
pub const RECENT_UNITS: usize = 50;

const GIT_CANNOT_REPLAY: &str =
    "The base has moved, and git before 2.40 cannot tell a clean rebase from an edit, so the verdict is void.";

/// Work, and what is worth knowing about it.
pub type Found = (Work, Vec<WorkNote>);

pub fn left_out(notes: &[WorkNote]) -> Option<Vec<LeftOut>> {
    notes.iter().find_map(|note| if let WorkNote::LeftOut(files) = note { Some(files.clone()) } else { None })
}

/// Where a unit's work starts, unless a base is given.
pub fn start_of(unit: &Unit) -> Start {
    if unit.is_submitted() {
        return Start::Target;
    }
    Start::Design { head: unit.designed_at.clone(), branch: unit.designed_on.clone() }
}

/// The base that the caller has named, if they have.
pub fn given_start(git: &Git, base: Option<&str>) -> Result<Option<Start>> {
    base.map(|base| git.expand(base).map(Start::Given)).transpose()
}

/// The unit's work at `commit`, or in the working tree.
pub fn find(workspace: &Workspace, unit: &Unit, commit: Option<&CommitId>, base: Option<&str>) -> Result<Found> {
    let git = workspace.git();
    let start = given_start(&git, base)?.unwrap_or_else(|| start_of(unit));
    git.work(commit, start, unit.work_to_follow(), workspace.target()?.as_ref())
}

/// New work as the unit's next code, with what its author should know about it.
pub fn as_code(workspace: &Workspace, unit: &Unit, (work, notes): Found) -> Result<(NewWork, Vec<Warning>)> {
    let mut warnings = Vec::new();
    let mut unsigned_before = 0;
    for mut note in notes {
        if let WorkNote::BeforeBase { commits } = &mut note {
            drop_signed(workspace, commits)?;
            unsigned_before = commits.len();
            if commits.is_empty() {
                continue;
            }
        }
        warnings.push(Warning::new(crate::git::words::note(&note)));
    }
    let likeness = likeness(workspace, unit, &work)?;
    if likeness == Likeness::GitTooOld {
        warnings.push(Warning::new(GIT_CANNOT_REPLAY));
    }
    Ok((
        NewWork { is_replay: likeness == Likeness::Replayed, unsigned_before, ..NewWork::of(Box::new(work)) },
        warnings,
    ))
}

/// Only a verdict is worth a replay. Earlier work that git has collected is like nothing.
fn likeness(workspace: &Workspace, unit: &Unit, work: &Work) -> Result<Likeness> {
    let Some(judged) = unit.current_review(Subject::Code).and(unit.delta()) else { return Ok(Likeness::Different) };
    match workspace.git().compare(judged, &work.delta) {
        Err(gone) if gone.code() == failure::Code::GitFailed => Ok(Likeness::Different),
        likeness => likeness,
    }
}

/// Leaves the commits that are in no approved unit's diff.
fn drop_signed(workspace: &Workspace, commits: &mut Vec<(CommitId, String)>) -> Result<()> {
    let signed: Vec<Work> = workspace.read_state(|state| {
        let approved = state.units().rev().filter(|unit| unit.is_approved(Subject::Code));
        Ok(approved.filter_map(Unit::work).take(RECENT_UNITS).cloned().collect())
    })?;
    for work in signed {
        let Some((newest, _)) = commits.first() else { break };
        let covered = workspace.git().covered_by(&work, newest)?;
        commits.retain(|(commit, _)| !covered.contains(commit));
    }
    Ok(())
}

//! Recording a unit's work, or creating a parent's children.

use super::permit::{self, Permit};
use crate::actor::Caller;
use crate::change::work;
use crate::change::workspace::Workspace;
use crate::failure::Result;
use crate::git::work::{Found, Scope, Work, WorkNote};
use crate::git::{Target, WorkTip};
use crate::store::event::{Recorded, Step, Submission};
use crate::waves::answer::Answer;
use crate::waves::call::Call;
use crate::waves::engine::refuse_commit_of_parent;
use crate::waves::inputs;
use crate::waves::state::State;
use crate::waves::unit::Unit;

pub fn execute(workspace: &Workspace<State>, caller: Caller, call: &Call) -> Result<Answer> {
    let (base, call) = &inputs::take_base(call)?;
    let permit = permit::begin(workspace, call.attempt(caller)?)?;
    let Some(revision) = &call.revision else { return record(workspace, &permit, call, None, Submission::default()) };
    let commit = workspace.git().expand(revision)?;
    if !permit.unit.engine.demands().parents_have_code {
        permit.act(|_, unit| refuse_commit_of_parent(unit))?;
    }
    let tip = workspace.git().work_tip(Some(&commit), &Scope::All)?;
    let (work, notes) = find(workspace, &permit.unit, tip, base.as_deref(), workspace.target()?.as_ref())?;
    record(workspace, &permit, call, Some((&work, &notes)), Submission::default())
}

/// The unit's work, up to `tip`.
pub fn find(
    workspace: &Workspace<State>,
    unit: &Unit,
    tip: WorkTip,
    base: Option<&str>,
    target: Option<&Target>,
) -> Result<Found> {
    let git = workspace.git();
    git.work_to(tip, work::start(&git, base, unit.start())?, unit.change.work_to_follow(), target)
}

pub fn record(
    workspace: &Workspace<State>,
    permit: &Permit,
    call: &Call,
    found: Option<(&Work, &[WorkNote])>,
    submission: Submission,
) -> Result<Answer> {
    let new = found.map(|(work, notes)| work::as_new(workspace, &permit.unit.change, work, notes)).transpose()?;
    let (code, warnings) = new.unzip();
    let (mut answer, children) =
        permit.act(|engine, unit| engine.execute(unit, call, found.map(|(work, _)| &work.commit)))?;
    answer.warnings.extend(warnings.into_iter().flatten());
    let answer = permit.record(Step::Work(Recorded { code, children, submission, inherited: Vec::new() }), answer)?;
    // Only now is the unit surely open, so that no other call takes these refs for an ended unit's.
    if let Some((work, _)) = found {
        workspace.git().pin(permit.unit.id.as_str(), work)?;
    }
    Ok(answer)
}

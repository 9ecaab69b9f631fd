//! The `test` step: finding the worktree that holds a unit's change, and recording its checks.

use super::permit::{self, Permit};
use crate::actor::Caller;
use crate::change::checks::Checking;
use crate::change::failure::SubmitFailure;
use crate::change::secrets;
use crate::change::workspace::Workspace;
use crate::failure::Result;
use crate::policy::check::Check;
use crate::store::event::Step;
use crate::waves::answer::Answer;
use crate::waves::call::Call;
use crate::waves::cw::guard;
use crate::waves::unit::{Status, Unit};

/// Stored as the reason.
const ABORTED_DURING_RUN: &str = "Aborted during its test run.";

pub fn test(workspace: &Workspace, caller: Caller, call: &Call) -> Result<Answer> {
    test_again(workspace, caller, call, None)
}

/// `given` runs even if it has passed on this tree before.
pub fn test_again(workspace: &Workspace, caller: Caller, call: &Call, given: Option<&Check>) -> Result<Answer> {
    let id = call.unit()?;
    let work =
        workspace.read_state(|state| Ok(state.get(id).filter(|unit| unit.is_open()).and_then(Unit::work).cloned()))?;
    // A Pi session cannot change its directory, but its shell can commit anywhere.
    let worktree = work.as_ref().map(|work| workspace.git().worktree_holding(work)).transpose();
    let mut context = guard::for_tests(workspace.context.clone(), &workspace.ledger)?;
    if let Some(elsewhere) = worktree.iter().flatten().map(|it| &it.dir).find(|dir| **dir != workspace.repo.root) {
        context.cwd.clone_from(elsewhere);
    }
    let workspace = &workspace.moved_to(&context)?;
    let mut permit = permit::begin(workspace, caller, call)?;
    // A worktree that was not found counts only now, so that the rules speak before git does.
    let holding = worktree?;
    let (work, holding) = permit.require_work(work.zip(holding))?;
    workspace.ledger.require_writable()?;
    secrets::learn(workspace)?;
    // No lock is held while tests run.
    permit.engine.unlock();

    let (answer, tested) = Checking::prepare(workspace, &permit, call, &work)?.run(holding, given)?;
    let passed = tested.passed();
    let answer = permit.record(Step::Checks(tested), answer).inspect_err(|_| repeat_abort(workspace, &permit))?;
    match answer.position {
        Some(position) if !passed => {
            Err(SubmitFailure::TestsFailed { position, is_submit: call.is_ours, warnings: answer.warnings }.into())
        }
        _ => Ok(answer),
    }
}

/// An engine may save a unit whole when its tests end, which undoes an abort that landed meanwhile.
fn repeat_abort(workspace: &Workspace, permit: &Permit) {
    if workspace.read_state(|state| Ok(state.unit(&permit.unit.id)?.status())) == Ok(Status::Aborted) {
        let _ = permit.engine.abort(&permit.unit, ABORTED_DURING_RUN);
    }
}

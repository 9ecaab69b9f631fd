//! Looking back on a unit, and closing it.

use super::permit;
use crate::actor::Caller;
use crate::candidate::in_force::InForce;
use crate::change::workspace::Workspace;
use crate::change::{branch_end, cleanup};
use crate::failure::{Result, Warning};
use crate::store::event::Step;
use crate::waves::answer::Answer;
use crate::waves::call::Call;
use crate::waves::next::{Next, Wait};
use crate::waves::roles::{Action, Role};
use crate::waves::rules::requirements::{Facts, GitFacts};
use crate::waves::unit::Unit;
use crate::waves::views::Position;

pub fn retrospect(workspace: &Workspace, caller: Caller, call: &Call) -> Result<Answer> {
    let permit = permit::begin(workspace, caller, call)?;
    let (answer, note) = permit.act(|engine, _| engine.retrospect(call))?;
    permit.record(Step::Retrospect { note }, answer)
}

pub fn close(workspace: &Workspace, caller: Caller, call: &Call) -> Result<Answer> {
    let permit = permit::begin(workspace, caller, call)?;
    permit.check_with(git_facts(workspace, &permit.unit)?)?;
    let answer = permit.act(|engine, unit| engine.closeout(unit, call))?;
    let answer = permit.record(Step::Close, answer)?;
    cleanup::release_ended(workspace);
    Ok(answer)
}

/// What closing needs to know from git: the checks that the policy wants now, and the branch's real end.
fn git_facts(workspace: &Workspace, unit: &Unit) -> Result<GitFacts> {
    let Some(work) = unit.work() else { return Ok(GitFacts::default()) };
    let target = workspace.target()?;
    let required_checks = InForce::for_work(&workspace.git(), target.as_ref(), work)?.required_checks();
    Ok(GitFacts { required_checks, ahead: branch_end::ahead(workspace, unit, target.as_ref())? })
}

/// For a unit that the ledger would let close, asks git too, so that nobody is sent to a closeout that is refused.
pub fn foresee(workspace: &Workspace, position: &mut Position) -> Option<Warning> {
    let is_due = matches!(position.next.wait, Wait::Step(Action::Closeout | Action::Retrospect));
    if !is_due || position.unit.work().is_none() {
        return None;
    }
    let foreseen = git_facts(workspace, &position.unit).and_then(|git| {
        workspace.read_state(|state| {
            let facts = Facts { git, ..workspace.facts(state, &position.unit) };
            Ok(Next::of(&position.unit, &facts))
        })
    });
    match foreseen {
        Ok(next) => position.next = next,
        Err(failure) => return Some(Warning::from(failure)),
    }
    None
}

/// A submitted change has no owner to close it, so it closes once it is signed. What stops that is a warning.
pub fn close_if_signed(workspace: &Workspace, caller: Caller, mut answer: Answer) -> Result<Answer> {
    let Some(Position { unit, next }) = answer.position.as_deref() else { return Ok(answer) };
    if !unit.is_submitted() || next.wait != Wait::Step(Action::Closeout) {
        return Ok(answer);
    }
    let call = Call::bare(Role::Wave, Action::Closeout, &unit.id);
    match close(workspace, caller, &call) {
        Ok(closed) => answer.position = closed.position,
        Err(failure) => {
            answer.warnings.push(Warning::because("The change is signed, and its unit stays open.", failure))
        }
    }
    Ok(answer)
}

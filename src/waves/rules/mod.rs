//! The countersign rules that need nothing but the ledger and a few facts, one file each, and the order in which a
//! step meets them.

pub mod refusal;
pub mod requirements;
pub mod whitelist;

use super::call::Call;
use super::next::Next;
use super::roles::Action;
use super::state::State;
use super::unit::{Status, Unit};
use crate::actor::Caller;
use crate::change::{person, rounds};
use crate::failure::{Failure, Result};
use crate::review::independence;
use crate::review::verdict::{Subject, Verdict};
use refusal::{Obstacle, Refusal};
use requirements::{Facts, Requirement, Unmet};

/// A step that someone wants to take.
#[derive(Clone, Copy)]
pub struct Attempt<'a> {
    pub call: &'a Call,
    pub caller: Caller<'a>,
    /// That of a review, where it is known.
    pub verdict: Option<Verdict>,
}

/// Whether the step may be taken. The answer is the same on every engine.
pub fn permit(state: &State, unit: &Unit, facts: &Facts, attempt: Attempt) -> Result<()> {
    check(state, unit, facts, attempt).map_err(|obstacle| refuse(unit, facts, obstacle))
}

/// A refusal, with the way forward.
pub fn refuse(unit: &Unit, facts: &Facts, obstacle: Obstacle) -> Failure {
    Refusal { obstacle, next: Next::of(unit, facts) }.into()
}

fn check(state: &State, unit: &Unit, facts: &Facts, attempt: Attempt) -> Result<(), Obstacle> {
    let Attempt { call, caller, .. } = attempt;
    // A submitted change goes on after its sign-off.
    let goes_on = unit.is_submitted() && unit.status() == Status::Closed && call.action == Action::Execute;
    if !unit.is_open() && !goes_on {
        return Err(Obstacle::Ended(unit.status()));
    }
    if call.action == Action::Execute && !whitelist::may_execute(call.role, !unit.is_parent()) {
        return Err(Obstacle::WrongExecutor(call.role));
    }
    if let Caller::Agent(actor) = caller {
        let subject = Subject::of(call.action);
        if subject.is_some() {
            independence::require_clean_record(state, unit, actor).map_err(Obstacle::NotIndependent)?;
        }
        if call.action != Action::Abort && !goes_on && rounds::used_up(unit, facts).is_some() {
            return Err(Obstacle::NeedsPerson);
        }
        if let Some(subject) = subject.filter(|subject| person::has_vetoed(unit, facts, *subject)) {
            return Err(Obstacle::Vetoed(subject));
        }
    }
    let unmet = requirements::unmet(unit, facts);
    for needed in requirements::needed_for(unit, attempt) {
        if let Some(unmet) = unmet.iter().find(|unmet| Requirement::from(*unmet) == *needed) {
            return Err(Obstacle::Unmet(Unmet::clone(unmet)));
        }
    }
    check_sense(unit, attempt)
}

/// Steps that lack nothing, and still make no sense for this unit.
fn check_sense(unit: &Unit, Attempt { call, caller, .. }: Attempt) -> Result<(), Obstacle> {
    let is_settled = unit.is_executed && unit.is_approved(Subject::Design);
    match call.action {
        Action::Design | Action::Replan | Action::DesignReview if unit.is_submitted() => Err(Obstacle::HasNoDesign),
        Action::Design if unit.is_executed => Err(Obstacle::NeedsReplan),
        Action::DesignReview if is_settled && !caller.is_person() => Err(Obstacle::DesignIsSettled),
        Action::Execute if call.revision.is_none() && !unit.is_parent() => Err(Obstacle::NoCommitGiven),
        Action::Execute if call.revision.is_none() && unit.is_executed => Err(Obstacle::ChildrenExist),
        Action::Test | Action::ExecReview if unit.commit.is_none() => Err(Obstacle::ParentHasNoCode),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests;

//! What a unit waits for: its first unmet requirement, as an action to take.

use super::roles::Action;
use super::rules::requirements::{self, Surroundings, Unmet};
use super::state::{Item, State};
use super::unit::Unit;
use super::words::next::{WAYS, advice, hints, waits_for};
use crate::change::next::{Next, Position, Wait};
use crate::change::requirements::{Facts, Lack, lacks};
use crate::review::verdict::Subject;

/// What comes next, and the action that moves it on, if an agent can take one.
pub fn next_of(state: &State, item: &Item, facts: &Facts) -> (Next, Option<Action>) {
    match item {
        Item::Unit(unit) => next_of_unit(state, unit, facts),
        Item::Change(change) => {
            let next = Next::of(change, facts);
            let step = match lacks(change, facts).first() {
                Some(Lack::Work) => Action::Execute,
                Some(_) => Action::Test,
                None => Action::Closeout,
            };
            let action = action_for(&next.wait, step);
            (next, action)
        }
    }
}

pub fn position_of(state: &State, unit: &Unit, facts: &Facts) -> Position {
    let (next, action) = next_of_unit(state, unit, facts);
    Position {
        change: unit.change.clone(),
        status: unit.status(),
        subject: unit.subject(),
        next,
        hints: hints(unit, action),
    }
}

fn next_of_unit(state: &State, unit: &Unit, facts: &Facts) -> (Next, Option<Action>) {
    let needs_replan = unit.is_executed || (unit.has_begun && unit.engine.demands().replan_once_begun);
    let mut step = Action::Closeout;
    let wait = Wait::of(&unit.change, facts, || {
        for unmet in requirements::unmet(unit, facts, Surroundings::of(state, unit)) {
            let for_lack = |lack| Wait::for_lack(&unit.change, facts, lack);
            let wait;
            (wait, step) = match unmet {
                Unmet::Design => (Wait::Step, Action::Design),
                Unmet::DesignApproval(lack) => {
                    (for_lack(lack), if needs_replan { Action::Replan } else { Action::Design })
                }
                Unmet::Dependencies(ids) if !unit.is_executed => (Wait::Others(ids), step),
                Unmet::AncestorApproval(..) | Unmet::Dependencies(_) => continue,
                Unmet::Execution => (Wait::Step, Action::Execute),
                Unmet::Tests(lack) | Unmet::CodeApproval(lack) | Unmet::BranchEnd(lack) => {
                    (for_lack(lack), Action::Test)
                }
                Unmet::Children(ids) => (Wait::Others(ids), step),
                Unmet::Retrospective => (Wait::Step, Action::Retrospect),
            };
            return wait;
        }
        Wait::Step
    });
    let action = action_for(&wait, step);
    let (waits_for, advice) = (waits_for(unit, &wait, action), advice(unit, &wait, action));
    (Next { id: unit.id.clone(), wait, waits_for, advice, ways: &WAYS }, action)
}

/// `step` is the author's next one on the design, or before the review of the code.
fn action_for(wait: &Wait, step: Action) -> Option<Action> {
    match wait {
        Wait::Step | Wait::Rework(Subject::Design) => Some(step),
        Wait::Review(subject) => Some(Action::reviewing(*subject)),
        Wait::Rework(Subject::Code) | Wait::RedChecks | Wait::BranchEnd(_) => Some(Action::Execute),
        Wait::Others(_) | Wait::Person(_) | Wait::Nothing => None,
    }
}

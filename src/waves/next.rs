//! What a unit waits for: its first unmet requirement, as something to do.

use super::roles::Action;
use super::rules::requirements::{self, Facts, Unapproved, Unmet};
use super::unit::Unit;
use crate::change::content::Ahead;
use crate::change::person;
use crate::change::rounds::{self, UsedUp};
use crate::ids::UnitId;
use crate::review::verdict::Subject;
use crate::store::event::Layer;
use crate::verify::sign_off::Shortfall;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Wait {
    /// An author's ordinary next step.
    Step(Action),
    Review(Subject),
    /// A reviewer said no.
    Rework(Subject),
    RedTests,
    Unsigned(Subject),
    /// Dependencies or children that are still open.
    Units(Vec<UnitId>),
    /// The branch has gone past the work that was signed.
    BranchEnd(Box<Ahead>),
    Person(UsedUp),
    Nothing,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Next {
    pub unit: UnitId,
    pub layer: Layer,
    pub wait: Wait,
    /// The action that moves the unit on, if an agent can take one.
    pub action: Option<Action>,
}

impl Next {
    pub fn of(unit: &Unit, facts: &Facts) -> Self {
        let wait = wait(unit, facts);
        Self { unit: unit.id.clone(), layer: unit.layer, action: action(unit, &wait), wait }
    }
}

fn wait(unit: &Unit, facts: &Facts) -> Wait {
    if !unit.is_open() {
        return Wait::Nothing;
    }
    if let Some(used_up) = rounds::used_up(unit, facts) {
        return Wait::Person(used_up);
    }
    let first = requirements::unmet(unit, facts).into_iter().find_map(|unmet| wait_for(unit, facts, unmet));
    first.unwrap_or(Wait::Step(Action::Closeout))
}

fn wait_for(unit: &Unit, facts: &Facts, unmet: Unmet) -> Option<Wait> {
    Some(match unmet {
        Unmet::Design => Wait::Step(Action::Design),
        Unmet::DesignApproval(why) => wait_for_approval(unit, facts, Subject::Design, &why),
        Unmet::Dependencies(units) if !unit.is_executed => Wait::Units(units),
        Unmet::Execution => Wait::Step(Action::Execute),
        Unmet::Tests { shortfalls, .. } if shortfalls.iter().any(|it| matches!(it, Shortfall::CheckFailed(_))) => {
            Wait::RedTests
        }
        Unmet::Tests { .. } => Wait::Step(Action::Test),
        Unmet::CodeApproval(why) => wait_for_approval(unit, facts, Subject::Code, &why),
        Unmet::Children(units) => Wait::Units(units),
        Unmet::BranchEnd(ahead) => Wait::BranchEnd(ahead),
        Unmet::Retrospective => Wait::Step(Action::Retrospect),
        Unmet::AncestorApproval(_) | Unmet::Dependencies(_) => return None,
    })
}

fn wait_for_approval(unit: &Unit, facts: &Facts, subject: Subject, why: &Unapproved) -> Wait {
    match why {
        _ if person::has_vetoed(unit, facts, subject) => Wait::Rework(subject),
        Unapproved::Unsigned => Wait::Unsigned(subject),
        Unapproved::Rejected => Wait::Rework(subject),
        Unapproved::Unreviewed | Unapproved::Voided(_) => Wait::Review(subject),
    }
}

fn action(unit: &Unit, wait: &Wait) -> Option<Action> {
    let needs_replan = unit.is_executed || (unit.has_begun && unit.engine.demands().replan_once_begun);
    match wait {
        Wait::Step(action) => Some(*action),
        Wait::Review(subject) | Wait::Unsigned(subject) => Some(subject.action()),
        Wait::Rework(Subject::Design) if needs_replan => Some(Action::Replan),
        Wait::Rework(Subject::Design) => Some(Action::Design),
        Wait::Rework(Subject::Code) | Wait::RedTests | Wait::BranchEnd(_) => Some(Action::Execute),
        Wait::Units(_) | Wait::Person(_) | Wait::Nothing => None,
    }
}

//! What a change waits for: its first lack, as something to do.

use super::content::Ahead;
use super::person;
use super::requirements::{Facts, Lack, Unapproved, lacks};
use super::rounds::{self, UsedUp};
use super::state::{Change, Status};
use super::words::next::{WAYS, advice, waits_for};
use crate::ids::UnitId;
use crate::review::verdict::Subject;
use crate::verify::sign_off::Shortfall;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Wait {
    /// Its author's ordinary next step.
    Step,
    Review(Subject),
    /// A reviewer said no.
    Rework(Subject),
    RedChecks,
    /// The branch has gone past the work that was signed.
    BranchEnd(Box<Ahead>),
    Person(UsedUp),
    /// Other work that must close first.
    Others(Vec<UnitId>),
    Nothing,
}

impl Wait {
    /// `otherwise` is asked only about an open change that has rounds left.
    pub fn of(change: &Change, facts: &Facts, otherwise: impl FnOnce() -> Self) -> Self {
        if !change.is_open() {
            return Self::Nothing;
        }
        rounds::used_up(change, facts.limits).map_or_else(otherwise, Self::Person)
    }

    pub fn for_lack(change: &Change, facts: &Facts, lack: Lack) -> Self {
        match lack {
            Lack::Checks { shortfall: Some(Shortfall::CheckFailed(_)), .. } => Self::RedChecks,
            Lack::Work | Lack::Checks { .. } => Self::Step,
            Lack::Approval(subject, Unapproved::Rejected) => Self::Rework(subject),
            Lack::Approval(subject, _) if person::has_vetoed(change, facts, subject) => Self::Rework(subject),
            Lack::Approval(subject, _) => Self::Review(subject),
            Lack::BranchEnd(ahead) => Self::BranchEnd(ahead),
        }
    }
}

/// A wait, in the words of whoever has the change.
#[derive(Clone, Debug, PartialEq)]
pub struct Next {
    pub id: UnitId,
    pub wait: Wait,
    /// Completes "waits for …".
    pub waits_for: String,
    /// Tells an agent what to do.
    pub advice: String,
    pub ways: &'static Ways,
}

/// How an agent goes on from a refusal.
#[derive(Debug, PartialEq)]
pub struct Ways {
    /// Completes "if there is newer work, …".
    pub to_record: &'static str,
    /// A sentence, for a change that has ended.
    pub after_end: &'static str,
}

impl Next {
    /// For a change that stands alone.
    pub fn of(change: &Change, facts: &Facts) -> Self {
        let first_lack = || lacks(change, facts).into_iter().next();
        let wait =
            Wait::of(change, facts, || first_lack().map_or(Wait::Step, |lack| Wait::for_lack(change, facts, lack)));
        let (waits_for, advice) = (waits_for(&wait), advice(&change.id, &wait));
        Self { id: change.id.clone(), wait, waits_for, advice, ways: &WAYS }
    }
}

/// A change at one moment, with what comes next.
#[derive(Clone, Debug, PartialEq)]
pub struct Position {
    pub change: Change,
    pub status: Status,
    /// What a review that starts now would be about.
    pub subject: Subject,
    pub next: Next,
    /// What an agent should know beside the advice, a line each.
    pub hints: Vec<String>,
}

impl Position {
    pub fn alone(change: &Change, facts: &Facts) -> Self {
        let (status, next) = (super::requirements::status(change), Next::of(change, facts));
        Self { change: change.clone(), status, subject: Subject::Code, next, hints: Vec::new() }
    }
}

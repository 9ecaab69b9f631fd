//! What each step of a change needs. These are pure, and are asked twice: before the step, and under the ledger's lock.

use super::content::Drift;
use super::independence::{self, Involvement};
use super::requirements::{Facts, Lack, lacks};
use super::state::{Change, Status};
use super::{person, rounds};
use crate::actor::Caller;
use crate::review::finding::Finding;
use crate::review::verdict::{Subject, Verdict};

/// What stands in the way of a step.
#[derive(Clone, Debug, PartialEq)]
pub enum Obstacle {
    Ended(Status),
    NotIndependent(Involvement),
    NeedsPerson,
    Vetoed(Subject),
    Drift(Drift),
    Lacks(Lack),
    ApprovedAlready(Subject),
    /// Rejected work came back unchanged, with nothing said about these blockers.
    Unanswered(Vec<Finding>),
}

pub fn require_open(change: &Change) -> Result<(), Obstacle> {
    change.end.map_or(Ok(()), |end| Err(Obstacle::Ended(end)))
}

/// For a change that is named. Only work that still holds its rejected edit takes an aborted one up again.
pub fn require_not_aborted(change: &Change) -> Result<(), Obstacle> {
    if change.is_aborted() { Err(Obstacle::Ended(Status::Aborted)) } else { Ok(()) }
}

/// Refuses for the first lack that `matters`.
fn require(change: &Change, facts: &Facts, matters: impl Fn(&Lack) -> bool) -> Result<(), Obstacle> {
    lacks(change, facts).into_iter().find(matters).map_or(Ok(()), |lack| Err(Obstacle::Lacks(lack)))
}

/// Only a person ends a change that waits for one.
pub fn may_abort(change: &Change, facts: &Facts, caller: Caller) -> Result<(), Obstacle> {
    require_open(change)?;
    rounds::require_rounds_left(change, facts, caller)
}

pub fn may_run_checks(change: &Change, facts: &Facts, caller: Caller) -> Result<(), Obstacle> {
    require_open(change)?;
    rounds::require_rounds_left(change, facts, caller)?;
    require(change, facts, |lack| *lack == Lack::Work)
}

/// What any review asks of its reviewer.
pub fn require_fit_reviewer(change: &Change, facts: &Facts, caller: Caller, subject: Subject) -> Result<(), Obstacle> {
    let Caller::Agent(reviewer) = caller else { return Ok(()) };
    independence::require_clean_record([change], reviewer)?;
    rounds::require_rounds_left(change, facts, caller)?;
    person::require_no_veto(change, facts, subject)
}

/// A person may say no to code that has not passed its checks.
pub fn may_judge(change: &Change, facts: &Facts, caller: Caller, verdict: Verdict) -> Result<(), Obstacle> {
    require_open(change)?;
    require_fit_reviewer(change, facts, caller, Subject::Code)?;
    let is_veto = caller.is_person() && verdict == Verdict::Fail;
    require(change, facts, |lack| *lack == Lack::Work || (!is_veto && matches!(lack, Lack::Checks { .. })))
}

pub fn may_close(change: &Change, facts: &Facts) -> Result<(), Obstacle> {
    require_open(change)?;
    require(change, facts, |lack| matches!(lack, Lack::Approval(..)))?;
    require(change, facts, |_| true)
}

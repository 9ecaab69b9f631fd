//! A person's decision: the question that they confirm, and its record.

use super::content::{Ahead, Content, Drift};
use super::person::Decision;
use super::workspace::Workspace;
use super::{branch_end, share, work};
use crate::actor::Caller;
use crate::app::diff;
use crate::app::roles::perform;
use crate::failure::{Result, Warning};
use crate::ids::UnitId;
use crate::review::outline::Outline;
use crate::review::reading::Reading;
use crate::review::verdict::Subject;
use crate::waves::answer::Answer;
use crate::waves::call::Call;
use crate::waves::roles::{Action, Role};
use crate::waves::rules::refusal::Obstacle;
use crate::waves::rules::requirements::Facts;
use crate::waves::rules::{self, Attempt};
use crate::waves::steps::{close, read, review, run_tests};
use crate::waves::unit::Unit;

/// What a person is asked to confirm.
pub struct Question {
    pub decision: Decision,
    pub unit: Unit,
    /// The open units that an abort would take with it.
    pub open_below: usize,
    /// What an approval would accept along with the unit's own work.
    pub ahead: Option<Ahead>,
    /// For a verdict on code. Work that git has collected can still be decided on.
    pub outline: Option<Result<Outline>>,
}

/// The decision that follows holds for this content only.
pub fn propose(workspace: &Workspace, decision: Decision, id: &UnitId) -> Result<Question> {
    let unit = current_unit(workspace, id)?;
    let open_below = workspace.read_state(|state| {
        let call = &decision.as_call(&unit, "", None);
        let attempt = Attempt { call, caller: Caller::Person, verdict: decision.verdict() };
        rules::permit(state, &unit, &workspace.facts(state, &unit), attempt)?;
        Ok(state.subtree(&unit).iter().skip(1).filter(|(_, unit)| unit.is_open()).count())
    })?;
    let ahead = to_accept(workspace, decision, &unit)?;
    let mut reading = Reading::new(Content::of(&unit), Vec::new());
    reading.branch_end = ahead.as_ref().map(|ahead| ahead.end.clone());
    workspace.readings.keep(Caller::Person, id, reading);
    let judged = unit.work().filter(|_| decision != Decision::Abort && unit.subject() == Subject::Code);
    let outline = judged.map(|work| diff::outline(workspace, work));
    Ok(Question { decision, unit, open_below, ahead, outline })
}

/// With `about`, the decision is about that content and nothing later.
pub fn decide(
    workspace: &Workspace,
    decision: Decision,
    id: &UnitId,
    comment: &str,
    about: Option<&str>,
) -> Result<Answer> {
    let unit = current_unit(workspace, id)?;
    workspace.context.cancel.check()?;
    let call = decision.as_call(&unit, comment, about);
    let ahead = if about.is_none() { to_accept(workspace, decision, &unit)? } else { None };
    match ahead {
        Some(ahead) => share::keeping_records(workspace, id, || accept_later_work(workspace, &unit, &call, &ahead)),
        None => perform(workspace, Caller::Person, &call),
    }
}

/// Where the branch's end cannot be found, the approval is of the recorded work, and closing says what is wrong.
fn to_accept(workspace: &Workspace, decision: Decision, unit: &Unit) -> Result<Option<Ahead>> {
    if decision != Decision::Approve || unit.subject() != Subject::Code || !unit.is_open() {
        return Ok(None);
    }
    Ok(branch_end::ahead(workspace, unit, workspace.target()?.as_ref()).unwrap_or_default())
}

/// The unit moves on to its branch's end, which must still pass its checks.
fn accept_later_work(workspace: &Workspace, unit: &Unit, call: &Call, ahead: &Ahead) -> Result<Answer> {
    let asked_about = workspace.readings.get(Caller::Person, &unit.id).map(|reading| reading.branch_end);
    if asked_about.is_some_and(|end| end.as_ref() != Some(&ahead.end)) {
        return Err(rules::refuse(unit, &Facts::default(), Obstacle::Drift(Drift::SinceShown)));
    }
    let (later, _) = work::find(workspace, unit, Some(&ahead.end), None)?;
    workspace.git().pin(unit.id.as_str(), &later)?;
    let mut answer = review::review_accepting(workspace, Caller::Person, call, Subject::Code, Some(Box::new(later)))?;
    match run_tests::test(workspace, Caller::Person, &Call::bare(Role::Dev, Action::Test, &unit.id)) {
        Ok(tested) => answer.position = tested.position,
        Err(failure) => answer.warnings.push(Warning::because(
            "The approval is recorded, but the unit cannot close until its checks pass.",
            failure,
        )),
    }
    close::close_if_signed(workspace, Caller::Person, answer)
}

fn current_unit(workspace: &Workspace, id: &UnitId) -> Result<Unit> {
    workspace.ledger.require_sound(&workspace.context.cancel)?;
    // Reading brings the ledger up to date with the engine. If it fails, the write that follows says why.
    let _ = read::read(workspace, Caller::Person, &Call::bare(Role::Lead, Action::Status, id));
    workspace.read_state(|state| state.unit(id).cloned())
}

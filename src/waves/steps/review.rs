//! Giving a verdict on a unit's design or code.

use super::permit::{self, Permit};
use crate::actor::{Actor, Caller};
use crate::candidate::Candidate;
use crate::change::dossier::Docket;
use crate::change::review as change_review;
use crate::change::review::{Reviewed, Reviewer};
use crate::change::share;
use crate::change::workspace::Workspace;
use crate::failure::Result;
use crate::git::work::Work;
use crate::ids::UnitId;
use crate::review::judgment::Judgment;
use crate::review::reading::Reading;
use crate::review::verdict::Subject;
use crate::store::event::Step;
use crate::waves::answer::Answer;
use crate::waves::call::Call;
use crate::waves::roles::Action;
use crate::waves::rules::Attempt;
use crate::waves::state::State;

/// A call of `cw_review`.
pub fn by_hand(workspace: &Workspace<State>, caller: Caller, call: &Call) -> Result<Answer> {
    let id = call.unit()?;
    let permit = permit::begin(workspace, call.attempt(caller)?)?;
    let judgment = permit.act(|engine, _| engine.judgment(call))?;
    workspace.readings.with(caller, id, |reading| give(&Docket::new(workspace, id), &permit, &judgment, reading, None))
}

/// With `later`, a person's pass moves the unit on to that work.
pub fn give(
    docket: &Docket<State>,
    permit: &Permit,
    judgment: &Judgment,
    reading: &mut Reading,
    later: Option<&Work>,
) -> Result<Answer> {
    let Docket { workspace, id, known, .. } = *docket;
    let change = &permit.unit.change;
    let subject = permit.attempt.action.subject().unwrap_or(Subject::Code);
    let standing = share::standing(workspace, id)?;
    let review = docket.review(change, subject, permit.attempt.caller, judgment, reading)?.accepting(later);
    let (answer, receipt) = permit.act(|engine, unit| engine.review(unit, subject, judgment))?;
    let mut answer = permit.record_with_receipt(Step::Review(review), receipt, answer)?;
    *reading = Reading::default();
    if subject == Subject::Code {
        match workspace.candidate_now(change, known) {
            Ok(candidate) => answer
                .warnings
                .extend(candidate.iter().flat_map(|it| share::follow(workspace, id, it, standing.clone()))),
            Err(failure) => answer.warnings.push(failure.into()),
        }
    }
    Ok(answer)
}

/// Has a reviewer that we start judge what is due. It refuses before a model is paid for a verdict that the rules would
/// refuse, or that nobody needs.
pub fn started(
    workspace: &Workspace<State>,
    reviewer: Reviewer,
    id: &UnitId,
    known: Option<&Candidate>,
) -> Result<Reviewed> {
    let action = require_due(workspace, id, known)?;
    change_review::review(workspace, reviewer, id, known, |docket, caller, judgment, reading| {
        let permit = permit::begin(workspace, Attempt::new(caller, id, action))?;
        Ok(give(docket, &permit, judgment, reading, None)?.judge_stderr(workspace.settings)?.warnings)
    })
}

pub fn require_due(workspace: &Workspace<State>, id: &UnitId, known: Option<&Candidate>) -> Result<Action> {
    let subject = workspace.position(id, Vec::new())?.subject;
    let action = Action::reviewing(subject);
    let unit = permit::ask(workspace, Attempt::new(Caller::Agent(&Actor::stranger()), id, action))?;
    change_review::require_wanted(workspace, &unit.change, subject, known).map(|()| action)
}

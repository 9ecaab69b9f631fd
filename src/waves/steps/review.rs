//! Giving a verdict on a design or on code.

use super::{close, permit};
use crate::actor::Caller;
use crate::change::dossier;
use crate::change::workspace::Workspace;
use crate::failure::{Failure, Result};
use crate::git::work::Work;
use crate::review::failure::ReviewFailure;
use crate::review::reading::Reading;
use crate::review::require_places;
use crate::review::verdict::{ContentId, Review, Subject, Verdict};
use crate::store::event::Step;
use crate::waves::answer::Answer;
use crate::waves::call::Call;
use crate::waves::failure::BadCall;
use crate::waves::unit::Unit;

pub fn review(workspace: &Workspace, caller: Caller, call: &Call, subject: Subject) -> Result<Answer> {
    review_accepting(workspace, caller, call, subject, None)
}

/// With `accepted`, a person's pass moves the unit on to that later work, and is about that.
pub fn review_accepting(
    workspace: &Workspace,
    caller: Caller,
    call: &Call,
    subject: Subject,
    accepted: Option<Box<Work>>,
) -> Result<Answer> {
    let permit = permit::begin(workspace, caller, call)?;
    let unit = &permit.unit;
    let judgment = permit.act(|engine, _| engine.judgment(call))?;
    judgment.require_consistent(&unit.open_blockers(subject))?;
    require_places(&workspace.git(), unit.delta().filter(|_| subject == Subject::Code), &judgment.remarks)?;

    let reading = workspace.readings.get(caller, &unit.id);
    let is_seen = caller.is_person() || reading.as_ref().is_some_and(|reading| reading.is_complete(caller.turn()));
    if judgment.verdict == Verdict::Pass && !is_seen {
        return Err(undelivered(workspace, caller, unit, reading)?);
    }

    let (answer, receipt) = permit.act(|engine, unit| engine.review(unit, subject, &judgment))?;
    let about = match &accepted {
        Some(work) => ContentId::Code(work.commit.clone()),
        None => unit.content_id(subject).ok_or(BadCall::NoUnitId(call.action))?,
    };
    let not_shown = match reading {
        Some(reading) if subject == Subject::Code => reading.not_shown,
        _ => Vec::new(),
    };
    let review = Review {
        about,
        verdict: judgment.verdict,
        comment: judgment.comment,
        is_seen,
        remarks: judgment.remarks,
        resolved: judgment.resolved,
        not_shown,
        accepted,
    };
    let answer = permit.record_with_receipt(Step::Review(review), receipt, answer)?;
    drop(permit);
    close::close_if_signed(workspace, caller, answer)
}

/// The refusal of a pass. For a model it carries the next page.
fn undelivered(workspace: &Workspace, caller: Caller, unit: &Unit, reading: Option<Reading>) -> Result<Failure> {
    let mut reading = match reading {
        Some(reading) => reading,
        None => dossier::open(workspace, &unit.id, &dossier::Wanted::default())?,
    };
    if let Some(largest) = reading.too_large {
        return Ok(ReviewFailure::TooLarge { id: unit.id.clone(), largest }.into());
    }
    let Some(turn) = caller.turn() else { return Ok(ReviewFailure::Undelivered(None).into()) };
    let page = reading.deliver(reading.next_page(turn), turn)?;
    workspace.readings.keep(caller, &unit.id, reading);
    Ok(ReviewFailure::Undelivered(Some(page)).into())
}

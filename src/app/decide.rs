//! A person's decision: the question that they confirm, and its record.

pub mod words;

use crate::actor::Caller;
use crate::change::content::Ahead;
use crate::change::decide::to_accept;
use crate::change::next::Position;
use crate::change::person::{Decision, Ruling};
use crate::change::state::Change;
use crate::change::workspace::Workspace;
use crate::change::{self, waive};
use crate::failure::{Audience, Result};
use crate::ids::UnitId;
use crate::review::outline::Outline;
use crate::review::reading::Reading;
use crate::review::verdict::Subject;
use crate::store::event::{Step, Waiver};
use crate::view::View;
use crate::waves;
use crate::waves::answer::Answer;
use crate::waves::cw::guard;
use crate::waves::state::{Item, State};
use crate::waves::steps::{permit, with_ledger};

/// What a person is asked to confirm.
pub struct Question {
    pub decision: Decision,
    pub position: Position,
    /// The summary in its design.
    pub design: Option<String>,
    /// The open units that an abort would take with it.
    pub open_below: usize,
    /// What an approval would accept along with its own work.
    pub ahead: Option<Ahead>,
    /// For a verdict on code. Work that git has collected can still be decided on.
    pub outline: Option<Result<Outline>>,
}

/// The decision that follows holds for this content only.
pub fn propose(workspace: &Workspace<State>, decision: Decision, id: &UnitId) -> Result<Question> {
    let item = current(workspace, id)?;
    match (item.unit(), decision.verdict()) {
        (Some(unit), _) => permit::ask(workspace, waves::decide::attempt(unit, decision)).map(drop)?,
        (None, Some(verdict)) => {
            workspace.ask(id, |it, facts| change::rules::may_judge(it, facts, Caller::Person, verdict)).map(drop)?
        }
        (None, None) => workspace.ask(id, |it, facts| change::rules::may_abort(it, facts, Caller::Person)).map(drop)?,
    }
    let position = workspace.position(id, Vec::new())?;
    let ahead = to_accept(workspace, &position, decision)?;
    let asked = Reading::of_person(position.change.content(), ahead.as_ref().map(|ahead| ahead.end.clone()));
    workspace.readings.with(Caller::Person, id, |reading| *reading = asked);
    let judged = position.change.work().filter(|_| decision != Decision::Abort && position.subject == Subject::Code);
    Ok(Question {
        decision,
        design: item.unit().and_then(|unit| unit.design_value()["summary"].as_str().map(str::to_owned)),
        open_below: workspace.read_state(|state| {
            Ok(state.subtree(&item).iter().skip(1).filter(|(_, it)| it.change().is_open()).count())
        })?,
        outline: judged.map(|work| super::diff::outline(workspace, work)),
        ahead,
        position,
    })
}

pub fn decide(workspace: &Workspace<State>, id: &UnitId, ruling: &Ruling) -> Result<Answer> {
    let item = current(workspace, id)?;
    workspace.context.cancel.check()?;
    // Giving up needs no git. A run of the checks asks again, and then fails.
    let _ = change::secrets::learn(workspace);
    let decide = |reading: &mut Reading| {
        if let Some(unit) = item.unit() {
            return waves::decide::decide(workspace, unit, ruling, reading);
        }
        let context = &guard::for_tests(workspace.context.clone(), &workspace.ledger)?;
        let (step, warnings) = change::decide::decide(&workspace.moved_to(context)?, id, ruling, reading)?;
        Ok(Answer { warnings, ..Answer::default() }.of_step(step, workspace.position(id, Vec::new())?))
    };
    with_ledger(workspace, || workspace.readings.with(Caller::Person, id, decide))
}

/// The units as they stand after a decision, and what there is to say about it.
pub fn outcome(workspace: &Workspace<State>, answer: &Answer) -> Result<View> {
    let mut view = super::board::words::board(&super::board::board(workspace)?);
    answer.warnings.iter().for_each(|warning| view.remark(warning.is_news, &warning.words(Audience::Person)));
    Ok(view)
}

/// What a person who has typed `<check> <reason>` is asked to confirm.
pub fn propose_waiver(workspace: &Workspace<State>, typed: &str) -> Result<(Change, Waiver)> {
    workspace.require_sound_ledger()?;
    let (id, waiver) = waive::from_words(workspace, typed)?;
    Ok((workspace.change(&id)?, waiver))
}

pub fn waive(
    workspace: &Workspace<State>,
    id: &UnitId,
    check: &str,
    reason: &str,
    about: Option<&str>,
) -> Result<Answer> {
    let waiver = waive::waiver(current(workspace, id)?.change(), check, reason)?;
    change::secrets::learn(workspace)?;
    waive::waive(workspace, id, waiver.clone(), about)?;
    // A pass that stood before the check failed counts again.
    let sealed =
        workspace.stands_alone(id)?.then(|| change::seal::seal(workspace, Caller::Person, id, None)).transpose()?;
    let warnings = sealed.map(|it| it.warnings).unwrap_or_default();
    Ok(Answer { warnings, ..Answer::default() }.of_step(Step::Waive(waiver), workspace.position(id, Vec::new())?))
}

fn current(workspace: &Workspace<State>, id: &UnitId) -> Result<Item> {
    workspace.require_sound_ledger()?;
    // If this fails, the write that follows says why.
    let _ = workspace.catch_up(id);
    workspace.read_state(|state| state.item(id).cloned())
}

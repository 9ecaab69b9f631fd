//! What every step on a unit shares: asking the rules before it, and recording it afterwards.

use crate::actor::Caller;
use crate::change::content::{self, Drift};
use crate::change::workspace::Workspace;
use crate::failure::{Code, Failure, Result};
use crate::git::failure::GitFailure;
use crate::git::work::Work;
use crate::ids::UnitId;
use crate::process::Cancel;
use crate::review::verdict::Subject;
use crate::store::event::{Event, Layer, Receipt, Step};
use crate::waves::answer::{Answer, Body};
use crate::waves::call::Call;
use crate::waves::engine::{Engine, EngineKind};
use crate::waves::roles::Action;
use crate::waves::rules::refusal::Obstacle;
use crate::waves::rules::requirements::{Facts, GitFacts};
use crate::waves::rules::{self, Attempt};
use crate::waves::state::State;
use crate::waves::unit::Unit;
use crate::waves::views::Position;
use crate::waves::words::examples;

/// A step that the rules allow. Its engine stays locked for as long as this lives.
pub struct Permit<'a> {
    workspace: &'a Workspace<'a>,
    attempt: Attempt<'a>,
    pub engine: Box<dyn Engine + 'a>,
    /// As it stood when the step began.
    pub unit: Unit,
}

/// Begins a step on the engine of the call's unit.
pub fn begin<'a>(workspace: &'a Workspace, caller: Caller<'a>, call: &'a Call) -> Result<Permit<'a>> {
    let id = call.unit()?;
    workspace.ledger.require_sound(&workspace.context.cancel)?;
    let (engine, _) = workspace.engine(Some(id))?;
    begin_on(engine, workspace, caller, call)
}

pub fn begin_on<'a>(
    mut engine: Box<dyn Engine + 'a>,
    workspace: &'a Workspace,
    caller: Caller<'a>,
    call: &'a Call,
) -> Result<Permit<'a>> {
    engine.lock()?;
    engine.catch_up(call.unit()?, call.action)?;
    let judgment = Subject::of(call.action).and_then(|_| engine.judgment(call).ok());
    let attempt = Attempt { call, caller, verdict: judgment.as_ref().map(|judgment| judgment.verdict) };
    let about = judgment.and_then(|judgment| judgment.about);
    let unit = workspace.read_state(|state| ask_rules(workspace, state, attempt, about.as_deref()).cloned())?;
    let needs_work = matches!(call.action, Action::Test | Action::ExecReview | Action::Closeout);
    if let Some(commit) = unit.commit.as_ref().filter(|_| needs_work && unit.work().is_none()) {
        return Err(GitFailure::CommitIsGone(commit.clone()).into());
    }
    Ok(Permit { workspace, attempt, engine, unit })
}

/// The unit, if the rules allow the attempt on it. `about` is the content that a verdict says it judged.
fn ask_rules<'s>(workspace: &Workspace, state: &'s State, attempt: Attempt, about: Option<&str>) -> Result<&'s Unit> {
    let unit = state.unit(attempt.call.unit()?)?;
    let facts = workspace.facts(state, unit);
    rules::permit(state, unit, &facts, attempt)?;
    if Subject::of(attempt.call.action).is_some() {
        let shown = workspace.readings.get(attempt.caller, &unit.id).map(|reading| reading.content);
        content::require_as_shown(unit, shown.as_ref(), about)
            .map_err(|obstacle| rules::refuse(unit, &facts, obstacle))?;
    }
    Ok(unit)
}

impl Permit<'_> {
    /// Lets the engine act. A complaint about the input gains an example of a right one.
    pub fn act<T>(&self, act: impl FnOnce(&dyn Engine, &Unit) -> Result<T>) -> Result<T> {
        let kind = self.engine.kind();
        let action = self.attempt.call.action;
        act(&*self.engine, &self.unit).map_err(|failure| with_example(failure, kind, action, self.unit.layer))
    }

    /// Asks the rules again, with what git has told since.
    pub fn check_with(&self, git: GitFacts) -> Result<()> {
        self.workspace.read_state(|state| {
            let facts = Facts { git, ..self.workspace.facts(state, &self.unit) };
            rules::permit(state, &self.unit, &facts, self.attempt)
        })
    }

    /// The unit's work, if that is still the one that the caller prepared for before the step began.
    pub fn require_work<T>(&self, prepared: Option<(Work, T)>) -> Result<(Work, T)> {
        let is_current = |(work, _): &(Work, T)| self.unit.delta().is_some_and(|delta| delta.is_same_as(&work.delta));

        let moved_on = Obstacle::Drift(Drift::WhileRunning(self.attempt.call.action));
        prepared.filter(is_current).ok_or_else(|| rules::refuse(&self.unit, &Facts::default(), moved_on))
    }

    pub fn record(&self, step: Step, answer: Answer) -> Result<Answer> {
        self.record_with_receipt(step, Receipt::default(), answer)
    }

    /// Appends the step, if the rules still allow it under the ledger's lock.
    pub fn record_with_receipt(&self, step: Step, receipt: Receipt, answer: Answer) -> Result<Answer> {
        let Self { workspace, attempt, unit, .. } = self;
        append(workspace, |state| {
            let now = state.unit(&unit.id)?;
            content::require_as_begun(unit, now, attempt.call.action)
                .map_err(|obstacle| rules::refuse(now, &workspace.facts(state, now), obstacle))?;
            ask_rules(workspace, state, *attempt, None)?;
            Ok(Event { receipt, ..Event::new(&unit.id, step.clone(), attempt.caller.signature()) })
        })?;
        workspace.readings.forget(attempt.caller, &unit.id);
        conclude(workspace, &unit.id, step, answer)
    }
}

pub fn with_example(failure: Failure, engine: EngineKind, action: Action, layer: Layer) -> Failure {
    let is_about_input = matches!(failure.code(), Code::BadInput | Code::CwFailed | Code::GateFailed);
    match examples::input(engine, action, layer).filter(|_| is_about_input) {
        Some(example) => failure.advise(format!("A right input for {action}: {example}")),
        None => failure,
    }
}

/// Once an engine has acted, an abort comes too late: the ledger must hear of the step.
pub fn append(workspace: &Workspace, decide: impl FnOnce(&State) -> Result<Event>) -> Result<()> {
    let masker = workspace.context.masker();
    workspace.ledger.append(&Cancel::default(), |state| Ok(masker.event(decide(state)?)))
}

/// Where a unit stands. This too outlasts an abort.
pub fn position(workspace: &Workspace, id: &UnitId) -> Result<Box<Position>> {
    let settings = workspace.settings;
    workspace.ledger.read(&Cancel::default(), |state| Ok(Box::new(Position::of(state, state.unit(id)?, settings))))?
}

/// The answer to a step that is in the ledger.
pub fn conclude(workspace: &Workspace, id: &UnitId, step: Step, mut answer: Answer) -> Result<Answer> {
    if answer.printed().is_none_or(|printed| printed.stdout.is_empty()) {
        answer.body = Body::Recorded(Box::new(step));
    }
    Ok(Answer { unit_id: Some(id.clone()), position: Some(position(workspace, id)?), ..answer })
}

//! What every step on a unit shares: asking the rules before it, and recording it afterwards.

use crate::change::changes::Changes;
use crate::change::content;
use crate::change::workspace::Workspace;
use crate::failure::{Code, Failure, Result};
use crate::store::event::{EngineKind, Event, Layer, Receipt, Step};
use crate::waves::answer::Answer;
use crate::waves::engine::Engine;
use crate::waves::roles::Action;
use crate::waves::rules::{self, Attempt};
use crate::waves::state::State;
use crate::waves::unit::Unit;
use crate::waves::words::examples;

/// A step that the rules allow. Its engine stays locked for as long as this lives.
pub struct Permit<'a> {
    workspace: &'a Workspace<'a, State>,
    pub attempt: Attempt<'a>,
    pub engine: Box<dyn Engine + 'a>,
    /// As it stood when the step began.
    pub unit: Unit,
}

/// Begins a step on the unit's engine.
pub fn begin<'a>(workspace: &'a Workspace<State>, attempt: Attempt<'a>) -> Result<Permit<'a>> {
    workspace.require_sound_ledger()?;
    begin_on(workspace.engine(Some(attempt.id))?.0, workspace, attempt)
}

pub fn begin_on<'a>(
    mut engine: Box<dyn Engine + 'a>,
    workspace: &'a Workspace<State>,
    attempt: Attempt<'a>,
) -> Result<Permit<'a>> {
    engine.lock()?;
    engine.catch_up(attempt.id, attempt.action)?;
    Ok(Permit { workspace, attempt, engine, unit: ask(workspace, attempt)? })
}

/// The unit, if the rules allow the attempt on it.
pub fn ask(workspace: &Workspace<State>, attempt: Attempt) -> Result<Unit> {
    workspace.read_state(|state| {
        let unit = state.unit(attempt.id)?;
        rules::permit(state, unit, &state.facts(&unit.change, workspace.settings), attempt).map(|()| unit.clone())
    })
}

impl Permit<'_> {
    /// Lets the engine act. A complaint about the input gains an example of a right one.
    pub fn act<T>(&self, act: impl FnOnce(&dyn Engine, &Unit) -> Result<T>) -> Result<T> {
        let (kind, action) = (self.engine.kind(), self.attempt.action);
        act(&*self.engine, &self.unit).map_err(|failure| with_example(failure, kind, action, self.unit.layer))
    }

    pub fn record(&self, step: Step, answer: Answer) -> Result<Answer> {
        self.record_with_receipt(step, Receipt::default(), answer)
    }

    /// Appends the step, if the rules still allow it under the ledger's lock.
    pub fn record_with_receipt(&self, step: Step, receipt: Receipt, answer: Answer) -> Result<Answer> {
        let Self { workspace, attempt, unit, .. } = self;
        let needs_no_content = attempt.action == Action::Abort || (attempt.action == Action::Design && unit.is_wave());
        workspace.append(|state| {
            let now = state.unit(&unit.id)?;
            let facts = &state.facts(&now.change, workspace.settings);
            if !needs_no_content {
                let as_begun = content::require_as_begun(&unit.change, &now.change, attempt.action.into());
                as_begun.map_err(|obstacle| state.refuse(&now.change, facts, obstacle))?;
            }
            rules::permit(state, now, facts, *attempt)?;
            Ok(Event { receipt, ..Event::new(&unit.id, step.clone(), attempt.caller.signature()) })
        })?;
        Ok(answer.of_step(step, workspace.position(&unit.id, Vec::new())?))
    }
}

pub fn with_example(failure: Failure, engine: EngineKind, action: Action, layer: Layer) -> Failure {
    let is_about_input = matches!(failure.code(), Code::BadInput | Code::CwFailed | Code::GateFailed);
    match examples::input(engine, action, layer).filter(|_| is_about_input) {
        Some(example) => failure.advise(format!("A right input for {action}: {example}")),
        None => failure,
    }
}

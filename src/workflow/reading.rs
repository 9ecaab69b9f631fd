//! Reads: the engine's answer, and what the ledger has to add to it.

use super::job::Job;
use crate::call::{Call, Outcome};
use crate::engine::Engine;
use crate::failure::{Code, Result};
use crate::ledger::{EngineKind, State, Subject, Unit};
use crate::report::briefing;
use crate::roles::{Action, Role};
use crate::text::{list_by, some_of};

impl Job<'_> {
    pub fn read(&self, mut call: Call) -> Result<Outcome> {
        let (engine, warning) = self.engine(call.unit_id.as_deref())?;
        let kind = engine.kind();
        let needs_unit = call.action == Action::Handoff
            || kind == EngineKind::Cw1 && matches!(call.action, Action::Status | Action::Frontier);
        if needs_unit && call.unit_id.is_none() {
            call.unit_id = Some(self.look(|state| only_open_root(state, call.action))??);
            return self.read(call);
        }
        let Some(id) = &call.unit_id else {
            let mut outcome = engine.read(&call)?;
            outcome.warnings.extend(warning.into_iter().chain(self.look(|state| open_elsewhere(state, kind))?));
            return Ok(outcome);
        };

        let events = self.event_count(id)?;
        let mut outcome = engine.read(&call).map_err(|failure| self.explain_loss(failure, id))?;
        if call.action == Action::Status {
            self.check_against_ledger(&mut outcome, &*engine, id, events);
        }
        let under_review = self.look(|state| {
            let unit = state.get(id)?;
            if call.role == Role::Review {
                outcome.dossier = Some(briefing::dossier(state, unit, self.context.settings.max_review_rounds));
            }
            self.annotate(&mut outcome, &*engine, state, unit);
            if kind != EngineKind::Builtin {
                // cw does not hold every verdict, commit and test run.
                let held = match call.action {
                    Action::Handoff => Some(briefing::record(state, unit)),
                    _ => briefing::open_findings(unit),
                };
                outcome.next = Some(list_by(held.into_iter().chain(outcome.next.take()), "\n\n"));
            }
            outcome.dossier.is_some().then(|| unit.clone())
        })?;
        if let (Some(unit), Some(dossier)) = (under_review, &mut outcome.dossier) {
            dossier.push_str(&self.code_of(&unit)?);
            self.note_shown(&unit);
        }
        outcome.unit_id = call.unit_id;
        Ok(outcome)
    }

    pub fn note_shown(&self, unit: &Unit) {
        self.workflow.shown().insert((self.caller.signature().session, unit.id.clone()), unit.content());
    }

    /// Rule 5, from the answer that cw has just given: a read starts no second process.
    fn check_against_ledger(&self, outcome: &mut Outcome, engine: &dyn Engine, id: &str, events: usize) {
        let Some(observed) = engine.interpret(outcome) else { return };
        if let Err(failure) = self.reconcile_read(engine, id, &observed, events) {
            outcome.warnings.push(failure.message);
        }
        let unsigned = self.look(|state| {
            let is_unsigned = |subject: &Subject| match state.get(id) {
                Some(unit) => unit.is_open() && unit.standing(*subject).unsigned,
                None => observed.reviews[*subject as usize] > 0,
            };
            Subject::BOTH.into_iter().filter(is_unsigned).collect::<Vec<_>>()
        });
        for subject in unsigned.unwrap_or_default() {
            outcome.warnings.push(format!("cw shows an unsigned {subject} review of {id}, which does not count."));
        }
    }
}

fn only_open_root(state: &State, action: Action) -> Result<String> {
    match state.roots().filter(|root| root.is_open()).collect::<Vec<_>>()[..] {
        [root] => Ok(root.id.clone()),
        _ => Err(Code::BadInput.because(format!("{action} needs unitId. {}", state.name_open_units()))),
    }
}

/// An overview comes from one engine, and must not hide work that began on another.
fn open_elsewhere(state: &State, kind: EngineKind) -> Option<String> {
    let others: Vec<&str> = state.open().filter(|unit| unit.engine != kind).map(|unit| &*unit.id).collect();
    (!others.is_empty()).then(|| format!("Also open, on another engine (read them by unitId): {}.", some_of(&others)))
}

//! Reads: the engine's answer, and what the ledger has to add to it.

use super::close;
use crate::actor::Caller;
use crate::change::content::Content;
use crate::change::dossier;
use crate::change::workspace::Workspace;
use crate::failure::{Result, Warning};
use crate::ids::UnitId;
use crate::text::some_of;
use crate::waves::answer::{Answer, Body, Supplement};
use crate::waves::call::Call;
use crate::waves::engine::{Engine, EngineKind};
use crate::waves::failure::BadCall;
use crate::waves::roles::{Action, Role};
use crate::waves::state::State;
use crate::waves::views::{Briefing, Position};

pub fn read(workspace: &Workspace, caller: Caller, call: &Call) -> Result<Answer> {
    let (engine, passed_over) = workspace.engine(call.unit_id.as_ref())?;
    if let Some(id) = &call.unit_id {
        return read_unit(workspace, &*engine, caller, call, id);
    }
    if engine.read_needs_unit(call.action) {
        let id = workspace.read_state(|state| only_open_root(state, call.action))?;
        return read(workspace, caller, &Call { unit_id: Some(id), ..call.clone() });
    }
    let mut answer = engine.read(call)?;
    answer.warnings.extend(passed_over);
    answer.warnings.extend(workspace.read_state(|state| Ok(open_elsewhere(state, engine.kind())))?);
    Ok(answer)
}

fn read_unit(workspace: &Workspace, engine: &dyn Engine, caller: Caller, call: &Call, id: &UnitId) -> Result<Answer> {
    let mut answer = Answer { unit_id: Some(id.clone()), ..engine.read(call)? };
    let settings = workspace.settings;
    let position = workspace.read_state(|state| {
        // An engine may know units that have not entered the ledger.
        let Some(unit) = state.get(id) else { return Ok(None) };
        if answer.printed().is_some() {
            answer.supplement = Some(match call.action {
                Action::Handoff => Supplement::Record(Box::new(Briefing::of(state, unit, settings))),
                _ => Supplement::OpenFindings,
            });
        }
        Ok(Some(Position::of(state, unit, settings)))
    })?;
    let Some(mut position) = position else { return Ok(answer) };
    if call.role == Role::Review {
        // A failure carries no page, so it must come before one counts as delivered.
        answer.accept_stderr(settings)?;
        dossier::deliver(workspace, caller, &position.unit, &call.input, &mut answer)?;
    } else if !call.is_ours {
        answer.warnings.extend(close::foresee(workspace, &mut position));
        answer.about = Some(Content::of(&position.unit));
        if let Body::Status(briefing) | Body::Handoff(briefing) = &mut answer.body {
            briefing.summary.next = position.next.clone();
        }
    }
    Ok(Answer { position: Some(Box::new(position)), ..answer })
}

fn only_open_root(state: &State, action: Action) -> Result<UnitId> {
    match state.roots().filter(|root| root.is_open()).collect::<Vec<_>>()[..] {
        [root] => Ok(root.id.clone()),
        _ => Err(BadCall::WhichUnit { action, open: state.open_ids() }.into()),
    }
}

fn open_elsewhere(state: &State, kind: EngineKind) -> Option<Warning> {
    let others: Vec<UnitId> = state.open().filter(|unit| unit.engine != kind).map(|unit| unit.id.clone()).collect();
    (!others.is_empty())
        .then(|| Warning::new(format!("Also open, on another engine (read them by unitId): {}.", some_of(&others))))
}

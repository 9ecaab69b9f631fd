//! Reads: the engine's answer, and what the ledger has to add to it.

use super::close;
use crate::actor::Caller;
use crate::change::changes::Changes;
use crate::change::dossier::Docket;
use crate::change::state::Change;
use crate::change::workspace::Workspace;
use crate::failure::{Failure, Result, Warning};
use crate::git::work::Work;
use crate::ids::UnitId;
use crate::input::Object;
use crate::review::page_request::PageRequest;
use crate::store::event::EngineKind;
use crate::text::some_of;
use crate::waves::answer::{Answer, Body, Supplement};
use crate::waves::call::Call;
use crate::waves::engine::Engine;
use crate::waves::failure::BadCall;
use crate::waves::roles::{Action, Role};
use crate::waves::state::State;
use crate::waves::views::{Briefing, Summary};

pub fn read(workspace: &Workspace<State>, caller: Caller, call: &Call) -> Result<Answer> {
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

fn read_unit(
    workspace: &Workspace<State>,
    engine: &dyn Engine,
    caller: Caller,
    call: &Call,
    id: &UnitId,
) -> Result<Answer> {
    let mut answer = Answer { unit_id: Some(id.clone()), ..engine.read(call)? };
    // An engine may know units that have not entered the ledger.
    let Some(item) = workspace.read_state(|state| Ok(state.item(id).ok().cloned()))? else { return Ok(answer) };
    let (facts, doubt) = close::foresee(workspace, &item)?;
    answer.warnings.extend(doubt);
    workspace.read_state(|state| {
        let briefing = || Box::new(Briefing::of(state, &item, &facts));
        match &mut answer.body {
            Body::Printed(_) if call.action == Action::Handoff => {
                answer.supplement = Some(Supplement::Record(briefing()))
            }
            Body::Printed(_) => answer.supplement = Some(Supplement::OpenFindings),
            Body::Status(own) | Body::Handoff(own) => own.summary = Summary::of(state, &item, &facts),
            _ => {}
        }
        answer.position = Some(Box::new(state.position(item.change(), &facts)));
        Ok(())
    })?;
    answer.about = Some(item.change().content());
    if call.role == Role::Review {
        // A failure carries no page, so it must come before one counts as delivered.
        answer.accept_stderr(workspace.settings)?;
        deliver(workspace, caller, item.change(), &call.input, &mut answer)?;
    }
    Ok(answer)
}

/// Adds to a reviewer's `status` the page that it asks for or, for a program, all of them.
fn deliver(
    workspace: &Workspace<State>,
    caller: Caller,
    change: &Change,
    input: &Object,
    answer: &mut Answer,
) -> Result<()> {
    let request = PageRequest::parse(input, caller.turn().is_some())?;
    workspace.readings.with(caller, &change.id, |reading| {
        answer.dossier = Some(reading.page(&Docket::new(workspace, &change.id), request, caller.turn())?);
        answer.about.clone_from(&reading.content);
        Ok::<_, Failure>(())
    })?;
    answer
        .warnings
        .extend(change.work().filter(|_| request.page == 1).and_then(|work| warn_if_worktree_differs(workspace, work)));
    Ok(())
}

/// A reviewer that we did not start reads files from its own directory.
fn warn_if_worktree_differs(workspace: &Workspace<State>, work: &Work) -> Option<Warning> {
    match workspace.git().differences(&workspace.repo.root, work) {
        Ok(files) if files.is_empty() => None,
        Ok(files) => Some(Warning::new(format!(
            "Your working directory is not the change under review: {} differ. Judge those from the diff alone.",
            some_of(&files)
        ))),
        Err(failure) => Some(failure.into()),
    }
}

fn only_open_root(state: &State, action: Action) -> Result<UnitId> {
    match state.roots().filter(|root| root.change().is_open()).collect::<Vec<_>>()[..] {
        [root] => Ok(root.change().id.clone()),
        _ => Err(BadCall::WhichUnit { action, open: state.open_ids() }.into()),
    }
}

fn open_elsewhere(state: &State, kind: EngineKind) -> Option<Warning> {
    let others: Vec<UnitId> =
        state.open().filter(|item| item.engine() != kind).map(|item| item.change().id.clone()).collect();
    (!others.is_empty())
        .then(|| Warning::new(format!("Also open, on another engine (read them by unitId): {}.", some_of(&others))))
}

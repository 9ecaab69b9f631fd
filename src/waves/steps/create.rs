//! Starting a unit.

use super::permit;
use crate::actor::Caller;
use crate::change::workspace::Workspace;
use crate::failure::Result;
use crate::ids::UnitId;
use crate::store::event::{EngineKind, Event, Layer, Step};
use crate::waves::answer::Answer;
use crate::waves::call::Call;
use crate::waves::failure::BadCall;
use crate::waves::inputs::NewUnit;
use crate::waves::roles::Action;
use crate::waves::state::State;

pub fn create(workspace: &Workspace<State>, caller: Caller, call: &Call) -> Result<Answer> {
    workspace.require_sound_ledger()?;
    let with_example = |failure| permit::with_example(failure, EngineKind::Builtin, Action::Create, Layer::Wave);
    let new = NewUnit::parse(&call.input).map_err(with_example)?;
    let (mut engine, warning) = workspace.engine(new.parent.as_ref())?;
    let id = engine.id_for(&new).map_err(with_example)?;

    engine.lock()?;
    workspace.read_state(|state| require_free(state, &id))?;
    let mut answer = engine.create(&new)?;
    answer.warnings.extend(warning);

    let created =
        Step::Create { layer: new.layer, engine: engine.kind(), objective: new.objective, parent: new.parent };
    workspace.append(|state| {
        require_free(state, &id)?;
        Ok(Event::new(&id, created.clone(), caller.signature()))
    })?;
    Ok(answer.of_step(created, workspace.position(&id, Vec::new())?))
}

fn require_free(state: &State, id: &UnitId) -> Result<()> {
    state.item(id).map_or(Ok(()), |item| Err(BadCall::UnitExists { id: id.clone(), status: item.status() }.into()))
}

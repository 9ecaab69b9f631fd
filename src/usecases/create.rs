//! Starting a unit.

use super::{Workspace, step};
use crate::actor::Caller;
use crate::ids::UnitId;
use crate::model::answer::Answer;
use crate::model::call::Call;
use crate::model::engine::EngineKind;
use crate::model::failure::{BadCall, Result};
use crate::model::inputs::NewUnit;
use crate::model::roles::Action;
use crate::model::state::State;
use crate::store::event::{Event, Layer, Step};

pub fn create(workspace: &Workspace, caller: Caller, call: &Call) -> Result<Answer> {
    workspace.ledger.require_sound(&workspace.context.cancel)?;
    let with_example = |failure| step::with_example(failure, EngineKind::Builtin, Action::Create, Layer::Wave);
    let new = NewUnit::parse(&call.input).map_err(with_example)?;
    let (mut engine, warning) = workspace.engine(new.parent.as_ref())?;
    let id = engine.id_for(&new).map_err(with_example)?;

    engine.lock()?;
    workspace.read_state(|state| require_free(state, &id))?;
    let mut answer = engine.create(&new)?;
    answer.warnings.extend(warning);

    let created =
        Step::Create { layer: new.layer, engine: engine.kind(), objective: new.objective, parent: new.parent };
    step::append(workspace, |state| {
        require_free(state, &id)?;
        Ok(Event::new(&id, created.clone(), caller.signature()))
    })?;
    step::conclude(workspace, &id, created, answer)
}

fn require_free(state: &State, id: &UnitId) -> Result<()> {
    match state.get(id) {
        Some(unit) => Err(BadCall::UnitExists { id: id.clone(), status: unit.status() }.into()),
        None => Ok(()),
    }
}

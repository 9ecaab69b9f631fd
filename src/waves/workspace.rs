//! The engine for a unit.

use super::builtin::Builtin;
use super::call::Call;
use super::cw::{self, Choice, Cw};
use super::engine::Engine;
use super::roles::{Action, Role};
use super::state::{Item, State};
use crate::change::workspace::Workspace;
use crate::failure::{Result, Warning};
use crate::ids::UnitId;
use crate::store::event::EngineKind;

impl Workspace<'_, State> {
    pub fn stands_alone(&self, id: &UnitId) -> Result<bool> {
        self.read_state(|state| Ok(state.stands_alone(id)))
    }

    pub fn builtin(&self) -> Box<dyn Engine + '_> {
        Box::new(Builtin { context: self.context, settings: self.settings, ledger: &self.ledger })
    }

    /// The engine that a unit was created on, or else the one for new work.
    pub fn engine(&self, id: Option<&UnitId>) -> Result<(Box<dyn Engine + '_>, Option<Warning>)> {
        let created_on = self.read_state(|state| Ok(id.and_then(|id| state.item(id).ok()).map(Item::engine)))?;
        let choice = match id.zip(created_on) {
            Some((_, EngineKind::Builtin)) => Choice::Builtin(None),
            Some((id, kind)) => Choice::Cw(Cw::resolve_for(self.context, id, kind)?),
            None => cw::choose(self.context, &self.repo, self.settings.engine)?,
        };
        let passed_over = |cause| Warning::because("The built-in engine is used, because", cause);
        Ok(match choice {
            Choice::Cw(cw) => (cw.engine(self.context, &self.repo, &self.ledger), None),
            Choice::Builtin(problem) => (self.builtin(), problem.map(passed_over)),
        })
    }

    /// Brings the ledger up to date with a unit's engine.
    pub fn catch_up(&self, id: &UnitId) -> Result<()> {
        self.engine(Some(id))?.0.read(&Call::bare(Role::Lead, Action::Status, id)).map(drop)
    }
}

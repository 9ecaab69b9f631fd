//! Rule 1: each role keeps to its actions.

use crate::failure::Result;
use crate::ids::UnitId;
use crate::waves::failure::BadCall;
use crate::waves::roles::{Action, Role};

/// The action of that name, if the role has it.
pub fn allow(role: Role, name: &str) -> Result<Action> {
    let action = name.parse().ok().filter(|action| role.has(*action));
    action.ok_or_else(|| BadCall::NotOnWhitelist { role, action: name.to_owned() }.into())
}

/// `execute` is on two whitelists, each for its own kind of unit.
pub fn allow_execute(role: Role, unit: &UnitId, is_wave: bool) -> Result<()> {
    if role == Role::executing(is_wave) {
        return Ok(());
    }
    Err(BadCall::WrongExecutor { role, unit: unit.clone(), is_wave }.into())
}

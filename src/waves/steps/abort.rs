//! Giving up a unit and all that is open below it.

use super::permit;
use crate::actor::Caller;
use crate::change::cleanup;
use crate::change::workspace::Workspace;
use crate::failure::{Code, Result, Warning};
use crate::ids::UnitId;
use crate::store::event::Step;
use crate::waves::answer::Answer;
use crate::waves::roles::Action;
use crate::waves::rules::Attempt;
use crate::waves::state::State;

pub fn abort(
    workspace: &Workspace<State>,
    caller: Caller,
    id: &UnitId,
    reason: impl FnOnce() -> Result<String>,
) -> Result<Answer> {
    let attempt = Attempt::new(caller, id, Action::Abort);
    let (permit, gone) = match permit::begin(workspace, attempt) {
        // Giving up must stay possible when the engine has gone, or has lost the unit.
        Err(gone) if matches!(gone.code(), Code::CwMissing | Code::CwUnusable | Code::UnknownUnit) => {
            (permit::begin_on(workspace.builtin(), workspace, attempt)?, Some(gone))
        }
        permit => (permit?, None),
    };
    let reason = permit.act(|_, _| reason())?;
    let mut answer = permit.act(|engine, unit| engine.abort(unit, &reason))?;
    answer.warnings.extend(gone.map(|gone| Warning::because("Only the ledger records this.", gone)));
    let answer = permit.record(Step::Abort { reason }, answer)?;
    drop(permit);
    cleanup::release_ended(workspace);
    Ok(answer)
}

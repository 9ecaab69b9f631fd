//! Giving up a unit and all that is open below it.

use super::permit::{self, Permit};
use crate::actor::Caller;
use crate::change::cleanup;
use crate::change::workspace::Workspace;
use crate::failure::{Code, Result, Warning};
use crate::store::event::Step;
use crate::waves::answer::Answer;
use crate::waves::call::Call;
use crate::waves::inputs::abort_reason;

pub fn abort(workspace: &Workspace, caller: Caller, call: &Call) -> Result<Answer> {
    let answer = match permit::begin(workspace, caller, call) {
        // Giving up must stay possible when the engine has gone, or has lost the unit.
        Err(gone) if matches!(gone.code(), Code::CwMissing | Code::CwUnusable | Code::UnknownUnit) => {
            let permit = permit::begin_on(workspace.builtin(), workspace, caller, call)?;
            give_up(&permit, call)?.warn(Warning::because("Only the ledger records this.", gone))
        }
        permit => give_up(&permit?, call)?,
    };
    cleanup::release_ended(workspace);
    Ok(answer)
}

fn give_up(permit: &Permit, call: &Call) -> Result<Answer> {
    let reason = permit.act(|_, _| abort_reason(&call.input))?;
    let answer = permit.act(|engine, unit| engine.abort(unit, &reason))?;
    permit.record(Step::Abort { reason }, answer)
}

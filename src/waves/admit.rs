//! A tool's arguments become a call: the whitelist, the limits, and the input as JSON.

use std::io;
use std::path::Path;

use super::call::{Arguments, Call};
use super::failure::BadCall;
use super::roles::{Action, Role};
use super::rules::whitelist;
use crate::failure::Result;
use crate::ids::UnitId;
use crate::input::arguments::{given, json_text, one_line};
use crate::input::failure::InputFailure;
use crate::input::{self, Object};
use crate::process::read_file;

fn read_input(arguments: &Arguments, cwd: &Path) -> Result<Object, InputFailure> {
    let Some(file) = given(&arguments.input_file) else { return json_text(&arguments.input) };
    if given(&arguments.input).is_some() {
        return Err(InputFailure::TwoInputs);
    }
    let unreadable = |error: io::Error| InputFailure::UnreadableFile { file: file.into(), cause: error.to_string() };
    let text = read_file(&cwd.join(file)).map_err(unreadable)?;
    input::parse_object(&text).map_err(|problem| InputFailure::Unparsable { file: Some(file.into()), problem })
}

pub fn admit(role: Role, arguments: &Arguments, cwd: &Path) -> Result<Call> {
    let action = whitelist::allow(role, &arguments.action)?;
    let call = Call {
        role,
        action,
        unit_id: one_line("unitId", &arguments.unit_id)?.map(UnitId::new),
        revision: one_line("commitHash", &arguments.commit_hash)?,
        input: read_input(arguments, cwd)?,
    };
    if call.revision.is_some() && action != Action::Execute && !action.is_read() {
        return Err(BadCall::TakesNoCommit(action).into());
    }
    Ok(call)
}

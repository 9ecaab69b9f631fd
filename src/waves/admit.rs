//! A tool's arguments become a call: the whitelist, the limits, and the input as JSON.

use std::path::Path;

use super::call::{Arguments, Call};
use super::failure::BadCall;
use super::roles::{Action, Role};
use super::rules::whitelist;
use crate::failure::Result;
use crate::ids::UnitId;
use crate::input::failure::InputFailure;
use crate::input::{self, Object};
use crate::process::read_file;
use crate::text::MAX_INPUT_BYTES;

/// Longer than any id that an engine makes, and short enough for a command line.
const MAX_NAME_BYTES: usize = 1024;

/// Models often fill the parameters that they do not need with empty text.
pub fn given(value: &Option<String>) -> Option<&str> {
    value.as_deref().map(str::trim).filter(|value| !value.is_empty())
}

pub fn name(parameter: &'static str, value: &Option<String>) -> Result<Option<String>> {
    match given(value) {
        Some(name) if name.len() > MAX_NAME_BYTES || name.contains(char::is_control) => {
            Err(InputFailure::NotOneLine { parameter, given: name.into(), max_bytes: MAX_NAME_BYTES }.into())
        }
        name => Ok(name.map(str::to_owned)),
    }
}

fn read_input(arguments: &Arguments, cwd: &Path) -> Result<Object, InputFailure> {
    match (given(&arguments.input), given(&arguments.input_file)) {
        (None, None) => Ok(Object::new()),
        (Some(_), Some(_)) => Err(InputFailure::TwoInputs),
        (Some(text), None) if text.len() > MAX_INPUT_BYTES => Err(InputFailure::InputTooLarge),
        (Some(text), None) => {
            input::parse_object(text).map_err(|problem| InputFailure::Unparsable { file: None, problem })
        }
        (None, Some(file)) => {
            let text = read_file(&cwd.join(file))
                .map_err(|error| InputFailure::UnreadableFile { file: file.into(), cause: error.to_string() })?;
            input::parse_object(&text).map_err(|problem| InputFailure::Unparsable { file: Some(file.into()), problem })
        }
    }
}

pub fn admit(role: Role, arguments: &Arguments, cwd: &Path) -> Result<Call> {
    let action = whitelist::allow(role, &arguments.action)?;
    let call = Call {
        role,
        action,
        unit_id: name("unitId", &arguments.unit_id)?.map(UnitId::new),
        revision: name("commitHash", &arguments.commit_hash)?,
        input: read_input(arguments, cwd)?,
        is_ours: false,
    };
    if call.revision.is_some() && action != Action::Execute && !action.is_read() {
        return Err(BadCall::TakesNoCommit(action).into());
    }
    Ok(call)
}

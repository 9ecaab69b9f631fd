//! A tool's own parameters, which are all text.

use super::Object;
use super::failure::InputFailure;
use crate::failure::Result;
use crate::text::MAX_INPUT_BYTES;

/// Longer than any id that an engine makes, and short enough for a command line.
const MAX_NAME_BYTES: usize = 1024;

/// Models often fill the parameters that they do not need with empty text.
pub fn given(value: &Option<String>) -> Option<&str> {
    value.as_deref().map(str::trim).filter(|value| !value.is_empty())
}

/// An id or a revision.
pub fn one_line(parameter: &'static str, value: &Option<String>) -> Result<Option<String>> {
    match given(value) {
        Some(name) if name.len() > MAX_NAME_BYTES || name.contains(char::is_control) => {
            Err(InputFailure::NotOneLine { parameter, given: name.into(), max_bytes: MAX_NAME_BYTES }.into())
        }
        name => Ok(name.map(str::to_owned)),
    }
}

/// The parameter `input`. Without one, the input is empty.
pub fn json_text(text: &Option<String>) -> Result<Object, InputFailure> {
    match given(text) {
        None => Ok(Object::new()),
        Some(text) if text.len() > MAX_INPUT_BYTES => Err(InputFailure::InputTooLarge),
        Some(text) => super::parse_object(text).map_err(|problem| InputFailure::Unparsable { file: None, problem }),
    }
}

//! A call as it comes in, and what it gives back.

use std::path::Path;

use serde_json::Value;

use crate::failure::{Code, Result};
use crate::input::{self, Object};
use crate::ledger::Status;
use crate::roles::{Action, Role};
use crate::settings::Settings;
use crate::text::{self, MAX_INPUT_BYTES, excerpt};

/// A tool's arguments, unchecked.
#[derive(Clone, Debug, Default)]
pub struct Arguments {
    pub action: String,
    pub unit_id: Option<String>,
    pub input: Option<String>,
    pub input_file: Option<String>,
    pub commit_hash: Option<String>,
}

/// A call that has passed the whitelist and the limits.
#[derive(Clone, Debug)]
pub struct Call {
    pub role: Role,
    pub action: Action,
    pub unit_id: Option<String>,
    pub input: Object,
    pub commit: Option<String>,
}

/// Longer than any id that an engine makes, and short enough for a command line.
const MAX_NAME_BYTES: usize = 1024;

/// Models often fill the parameters that they do not need with empty text.
fn given(value: &Option<String>) -> Option<&str> {
    value.as_deref().map(str::trim).filter(|value| !value.is_empty())
}

fn name(parameter: &str, value: &Option<String>) -> Result<Option<String>> {
    match given(value) {
        Some(name) if name.len() > MAX_NAME_BYTES || name.contains(char::is_control) => Err(Code::BadInput.because(
            format!("{parameter} must be one line of at most {MAX_NAME_BYTES} bytes: \"{}\".", excerpt(name)),
        )),
        name => Ok(name.map(str::to_owned)),
    }
}

fn read_input(arguments: &Arguments, cwd: &Path) -> Result<Object, String> {
    match (given(&arguments.input), given(&arguments.input_file)) {
        (None, None) => Ok(Object::new()),
        (Some(_), Some(_)) => Err("Give input or inputFile, not both".into()),
        (Some(text), None) if text.len() > MAX_INPUT_BYTES => Err("input is larger than the limit of 10 MB".into()),
        (Some(text), None) => input::parse_object(text).map_err(|problem| format!("input {problem}")),
        (None, Some(file)) => text::read_file(&cwd.join(file))
            .map_err(|error| format!("cannot be read: {error}"))
            .and_then(|text| input::parse_object(&text))
            .map_err(|problem| format!("inputFile {} {problem}", excerpt(file))),
    }
}

impl Call {
    pub fn admit(role: Role, arguments: &Arguments, cwd: &Path) -> Result<Self> {
        let action = role.allow(&arguments.action)?;
        let call = Self {
            role,
            action,
            unit_id: name("unitId", &arguments.unit_id)?,
            commit: name("commitHash", &arguments.commit_hash)?,
            input: read_input(arguments, cwd).map_err(|problem| Code::BadInput.because(problem + "."))?,
        };
        if call.commit.is_some() && action != Action::Execute && !action.is_read() {
            return Err(Code::BadInput.because(format!("{action} takes no commitHash. Only execute records one.")));
        }
        Ok(call)
    }

    /// A call without input, made by the package itself.
    pub fn bare(role: Role, action: Action, unit_id: &str) -> Self {
        Self { role, action, unit_id: Some(unit_id.to_owned()), input: Object::new(), commit: None }
    }

    pub fn unit(&self) -> Result<&str> {
        let missing = || format!("{} needs unitId: the id that create gave, such as wave:add.", self.action);
        self.unit_id.as_deref().ok_or_else(|| Code::BadInput.because(missing()))
    }
}

/// What a call that succeeded gives back.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    pub unit_id: Option<String>,
    pub stdout: String,
    /// `stdout`, if that is JSON.
    pub data: Option<Value>,
    /// What cw wrote to stderr although it succeeded.
    pub stderr: String,
    pub warnings: Vec<String>,
    /// The unit's status in the ledger, which cw's own can lag or overstate.
    pub status: Option<Status>,
    /// What comes next, and who does it.
    pub next: Option<String>,
    /// For a reviewer: all that there is to judge.
    pub dossier: Option<String>,
}

impl Outcome {
    pub fn text(stdout: String) -> Self {
        Self { stdout, ..Self::default() }
    }

    pub fn json(data: Value) -> Self {
        Self { stdout: data.to_string(), data: Some(data), ..Self::default() }
    }

    pub fn warn(mut self, warning: impl Into<String>) -> Self {
        self.warnings.push(warning.into());
        self
    }

    /// cw prints notices on stderr after a write that took effect, so stderr alone fails only on request.
    pub fn judge_stderr(mut self, settings: &Settings) -> Result<Self> {
        let stderr = std::mem::take(&mut self.stderr);
        match stderr.trim() {
            "" => Ok(self),
            notice if settings.fail_on_stderr => Err(Code::Stderr.because(format!(
                "cw wrote to stderr, and failOnStderr is on. The call itself took effect: read status before you \
                 repeat it.\n{notice}"
            ))),
            notice => Ok(self.warn(notice)),
        }
    }
}

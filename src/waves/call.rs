//! A call of a role's tool.

use super::failure::BadCall;
use super::roles::{Action, Role};
use super::rules::Attempt;
use crate::actor::Caller;
use crate::failure::Result;
use crate::ids::UnitId;
use crate::input::Object;

/// A tool's arguments, unchecked. Its schema is closed, because a `verdict` beside `input` must be an error and not a
/// verdict lost.
#[derive(Clone, Debug, Default, schemars::JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Arguments {
    pub action: String,
    pub unit_id: Option<String>,
    /// JSON
    pub input: Option<String>,
    pub input_file: Option<String>,
    pub commit_hash: Option<String>,
}

/// A call that has passed the whitelist and the limits.
#[derive(Clone, Debug)]
pub struct Call {
    pub role: Role,
    pub action: Action,
    pub unit_id: Option<UnitId>,
    pub input: Object,
    /// Whatever the caller typed to name a commit, such as `HEAD`.
    pub revision: Option<String>,
}

impl Call {
    /// With no input.
    pub fn bare(role: Role, action: Action, unit_id: &UnitId) -> Self {
        Self { role, action, unit_id: Some(unit_id.clone()), input: Object::new(), revision: None }
    }

    pub fn attempt<'a>(&'a self, caller: Caller<'a>) -> Result<Attempt<'a>> {
        let executor = (self.action == Action::Execute).then_some((self.role, self.revision.is_some()));
        Ok(Attempt { executor, ..Attempt::new(caller, self.unit()?, self.action) })
    }

    pub fn unit(&self) -> Result<&UnitId> {
        Ok(self.unit_id.as_ref().ok_or(BadCall::NoUnitId(self.action))?)
    }
}

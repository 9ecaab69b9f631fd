//! A call of a role's tool.

use super::failure::BadCall;
use super::roles::{Action, Role};
use crate::failure::Result;
use crate::ids::UnitId;
use crate::input::Object;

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
    pub unit_id: Option<UnitId>,
    pub input: Object,
    /// Whatever the caller typed to name a commit, such as `HEAD`.
    pub revision: Option<String>,
    /// The package made the call itself, as a step of a larger one.
    pub is_ours: bool,
}

impl Call {
    /// A call without input, made by the package itself.
    pub fn bare(role: Role, action: Action, unit_id: &UnitId) -> Self {
        Self { role, action, unit_id: Some(unit_id.clone()), input: Object::new(), revision: None, is_ours: true }
    }

    pub fn unit(&self) -> Result<&UnitId> {
        Ok(self.unit_id.as_ref().ok_or(BadCall::NoUnitId(self.action))?)
    }
}

//! Roles and calls, as `runCw` and `Workflow` take them.

use napi::bindgen_prelude::*;
use napi_derive::napi;

use super::convert;
use crate::waves::call::Arguments;
use crate::waves::roles;

fn role(name: &str) -> Result<roles::Role> {
    convert::word("role", name, "planning, wave, dev, review or lead")
}

#[napi(object, object_from_js = false)]
pub struct RoleActions {
    /// The Pi tool that has this role.
    pub tool: &'static str,
    pub writes: Vec<String>,
    pub reads: Vec<String>,
}

/// A role's whitelist.
#[napi(catch_unwind, strict, ts_args_type = "role: Call['role']")]
pub fn role_actions(name: String) -> Result<RoleActions> {
    let row = role(&name)?.whitelist();
    let names = |actions: &[roles::Action]| actions.iter().map(ToString::to_string).collect();
    Ok(RoleActions { tool: row.tool, writes: names(row.writes), reads: names(row.reads) })
}

/// One action of one role: a tool's parameters, and the role of that tool.
#[napi(object, object_to_js = false)]
pub struct Call {
    #[napi(ts_type = "'planning' | 'wave' | 'dev' | 'review' | 'lead'")]
    pub role: String,
    /// An action outside the role's whitelist gives the failure `not_allowed`.
    pub action: String,
    /// Needed by every write but `create`.
    pub unit_id: Option<String>,
    /// A JSON object, as text.
    pub input: Option<String>,
    /// A file that holds the input, relative to `cwd`. Excludes `input`.
    pub input_file: Option<String>,
    /// For `execute`: anything that git resolves to a commit.
    pub commit_hash: Option<String>,
}

impl Call {
    pub(super) fn split(self) -> Result<(roles::Role, Arguments)> {
        let Self { role: name, action, unit_id, input, input_file, commit_hash } = self;
        Ok((role(&name)?, Arguments { action, unit_id, input, input_file, commit_hash }))
    }
}

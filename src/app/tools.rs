//! The tools as a model sees them. They are sent with every request, so every byte counts.

use crate::tool::parameters;
use serde_json::json;
use strum::VariantArray;

use super::submit::SubmitArguments;
use crate::tool::Tool;
use crate::waves::call::Arguments;
use crate::waves::roles::{REQUEST_REVIEW, Role, SUBMIT};

fn purpose(role: Role) -> &'static str {
    match role {
        Role::Planning => "Own an epic, feature or slice. execute creates its children.",
        Role::Wave => "Own a wave: one change, tested and reviewed.",
        Role::Dev => "Develop a wave. execute records commitHash; test runs its tests.",
        Role::Review => "Review work you had no hand in. Read status first.",
        Role::Lead => "Start or abort reviewed work. create input: {layer:wave|slice|feature|epic,slug,objective}",
    }
}

fn of_role(role: Role) -> Tool {
    let mut parameters = parameters::<Arguments>();
    parameters["properties"]["action"]["enum"] = role.actions().map(|action| json!(action)).collect();
    if let (Role::Lead, Some(properties)) = (role, parameters["properties"].as_object_mut()) {
        properties.remove("commitHash");
    }
    Tool::new(role.whitelist().tool, purpose(role), parameters)
}

#[derive(schemars::JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RequestArguments {
    pub unit_id: String,
}

pub fn all() -> Vec<Tool> {
    let request = Tool::new(
        REQUEST_REVIEW,
        "Have an independent reviewer judge a unit's design or tested code.",
        parameters::<RequestArguments>(),
    );
    Role::VARIANTS.iter().copied().map(of_role).chain([request, submit()]).collect()
}

pub fn submit() -> Tool {
    Tool::new(
        SUBMIT,
        "Sign off a change: runs its checks and an independent review. Needs no commit or design.",
        parameters::<SubmitArguments>(),
    )
}

/// Whether what is written during a call of that tool is the agent's work. Ours run long, and write none of it.
pub fn may_write(tool: &str) -> bool {
    !["read", "grep", "find", "ls", SUBMIT, REQUEST_REVIEW].contains(&tool) && Role::of_tool(tool).is_none()
}

//! The tools as a model sees them. They are sent with every request, so every byte counts.

use serde_json::json;
use strum::VariantArray;

use crate::tool::{Tool, closed_object};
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

pub fn of_role(role: Role) -> Tool {
    let text = json!({ "type": "string" });
    let mut properties = json!({
        "action": { "type": "string", "enum": role.actions().collect::<Vec<_>>() },
        "unitId": text,
        "input": { "type": "string", "description": "JSON" },
        "inputFile": text,
    });
    if role != Role::Lead {
        properties["commitHash"] = text;
    }
    Tool { name: role.whitelist().tool, description: purpose(role), parameters: closed_object(properties, &["action"]) }
}

pub fn all() -> Vec<Tool> {
    let request = Tool {
        name: REQUEST_REVIEW,
        description: "Have an independent reviewer judge a unit's design or tested code.",
        parameters: closed_object(json!({ "unitId": { "type": "string" } }), &["unitId"]),
    };
    Role::VARIANTS.iter().copied().map(of_role).chain([request, submit()]).collect()
}

fn submit() -> Tool {
    let text = json!({ "type": "string" });
    let properties = json!({
        "summary": { "type": "string", "description": "What the user asked for" },
        "testCommand": text,
        "commitHash": { "type": "string", "description": "Default: the working tree" },
        "base": text,
        "unitId": { "type": "string", "description": "Only for a wave" },
    });
    Tool {
        name: SUBMIT,
        description: "Sign off a change: runs its checks and an independent review. Needs no commit or design.",
        parameters: closed_object(properties, &[]),
    }
}

/// It has one unit, and no file of the working directory.
pub fn for_started_reviewer() -> Tool {
    let properties = json!({
        "action": { "type": "string", "enum": Role::Review.actions().collect::<Vec<_>>() },
        "unitId": { "type": "string", "description": "Optional" },
        "input": { "type": "string", "description": "JSON" },
    });
    Tool {
        name: Role::Review.whitelist().tool,
        description: "Record your verdict, or get another page of the dossier with status.",
        parameters: closed_object(properties, &["action"]),
    }
}

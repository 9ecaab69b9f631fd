//! The one table of roles and actions. Schemas, descriptions and refusals are rendered from it.

use serde::Serialize;
use serde_json::{Value, json};
use strum::{Display, EnumString, VariantArray};

use crate::failure::{Code, Result};
use crate::text::{excerpt, list};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, Serialize)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Create,
    Design,
    DesignReview,
    Execute,
    Test,
    ExecReview,
    Replan,
    Retrospect,
    Closeout,
    Abort,
    Status,
    Handoff,
    List,
    Tree,
    Frontier,
}

impl Action {
    pub fn is_read(self) -> bool {
        Role::VARIANTS.iter().any(|role| role.row().reads.contains(&self))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    Planning,
    Wave,
    Dev,
    Review,
    Lead,
}

pub struct Row {
    pub tool: &'static str,
    /// Sent with every model request, so every byte counts.
    pub purpose: &'static str,
    pub writes: &'static [Action],
    pub reads: &'static [Action],
}

/// The tool with which any author starts a reviewer. It has no actions, so it is no role.
pub const REQUEST_REVIEW: &str = "cw_request_review";

impl Role {
    pub fn row(self) -> Row {
        use Action::*;
        match self {
            Self::Planning => Row {
                tool: "cw_planning",
                purpose: "Own an epic, feature or slice. execute creates its children.",
                writes: &[Design, Execute, Replan, Retrospect, Closeout],
                reads: &[Status, Handoff, List, Tree, Frontier],
            },
            Self::Wave => Row {
                tool: "cw_wave",
                purpose: "Own a wave: one change, tested and reviewed.",
                writes: &[Design, Replan, Retrospect, Closeout],
                reads: &[Status, Handoff, List, Tree, Frontier],
            },
            Self::Dev => Row {
                tool: "cw_dev",
                purpose: "Develop a wave. execute records commitHash; test runs its tests.",
                writes: &[Execute, Test],
                reads: &[Status, Handoff],
            },
            Self::Review => Row {
                tool: "cw_review",
                purpose: "Review work you had no hand in. Read status first.",
                writes: &[DesignReview, ExecReview],
                reads: &[Status],
            },
            Self::Lead => Row {
                tool: "cw_lead",
                purpose: "Start or abort reviewed work. create input: {layer:wave|slice|feature|epic,slug,objective}",
                writes: &[Create, Abort],
                reads: &[Status, List, Tree],
            },
        }
    }

    pub fn of_tool(tool: &str) -> Option<Self> {
        Self::VARIANTS.iter().copied().find(|role| role.row().tool == tool)
    }

    fn actions(self) -> impl Iterator<Item = Action> {
        let row = self.row();
        row.writes.iter().chain(row.reads).copied()
    }

    /// The whitelist.
    pub fn allow(self, name: &str) -> Result<Action> {
        let wanted = name.parse().ok();
        self.actions().find(|action| Some(*action) == wanted).ok_or_else(|| {
            let others = Self::VARIANTS.iter().filter(|role| role.actions().any(|action| Some(action) == wanted));
            let others = list(others.map(|role| role.row().tool));
            let route = if others.is_empty() { others } else { format!(" That action belongs to {others}.") };
            let (tool, name, own) = (self.row().tool, excerpt(name), list(self.actions()));
            Code::NotAllowed.because(format!("{tool} cannot \"{name}\". It can: {own}.{route}"))
        })
    }

    /// The role that executes a unit: a developer for a wave, the owner for a parent.
    pub fn executing(is_wave: bool) -> Self {
        if is_wave { Self::Dev } else { Self::Planning }
    }

    /// `execute` is on two whitelists, each for its own kind of unit.
    pub fn allow_execute(self, unit: &str, is_wave: bool) -> Result<()> {
        let right = Self::executing(is_wave);
        if self == right {
            return Ok(());
        }
        let kind = if is_wave { "a wave" } else { "a parent" };
        let (tool, right) = (self.row().tool, right.row().tool);
        Err(Code::NotAllowed.because(format!("{tool} cannot execute {unit}, which is {kind}. Use {right}.")))
    }

    fn schema(self) -> Value {
        let text = json!({ "type": "string" });
        let mut properties = json!({
            "action": { "type": "string", "enum": self.actions().collect::<Vec<_>>() },
            "unitId": text,
            "input": { "type": "string", "description": "JSON" },
            "inputFile": text,
        });
        if self != Self::Lead {
            properties["commitHash"] = text;
        }
        closed_object(properties, "action")
    }
}

/// Closed, because a `verdict` beside `input` must be an error and not a verdict lost.
fn closed_object(properties: Value, required: &str) -> Value {
    json!({ "type": "object", "properties": properties, "required": [required], "additionalProperties": false })
}

/// A tool as the model sees it.
#[derive(Serialize)]
pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub parameters: Value,
}

pub fn tools() -> Vec<Tool> {
    let by_role = Role::VARIANTS.iter().map(|role| Tool {
        name: role.row().tool,
        description: role.row().purpose,
        parameters: role.schema(),
    });
    let request = Tool {
        name: REQUEST_REVIEW,
        description: "Have an independent reviewer judge a unit's design or tested code.",
        parameters: closed_object(json!({ "unitId": { "type": "string" } }), "unitId"),
    };
    by_role.chain([request]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_names_the_rule_and_the_right_tool() {
        assert_eq!(
            Role::Dev.allow("exec-review").unwrap_err().message,
            "Refused by rule 1 (each role keeps to its actions): cw_dev cannot \"exec-review\". \
             It can: execute, test, status, handoff. That action belongs to cw_review."
        );
    }

    #[test]
    fn the_readme_shows_this_table() {
        let readme = include_str!("../README.md");
        for row in Role::VARIANTS.iter().map(|role| role.row()) {
            let line = readme.lines().find(|line| line.starts_with(&format!("| `{}`", row.tool))).unwrap();
            let cells: Vec<_> = line.split('|').map(str::trim).collect();
            assert_eq!(cells[3..5], [list(row.writes), list(row.reads)]);
        }
    }
}

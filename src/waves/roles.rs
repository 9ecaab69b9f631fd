//! The one table of roles and actions. Schemas, descriptions and refusals are rendered from it.

use serde::Serialize;
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use crate::review::verdict::Subject;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr, Serialize)]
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
    pub fn reviewing(subject: Subject) -> Self {
        match subject {
            Subject::Design => Self::DesignReview,
            Subject::Code => Self::ExecReview,
        }
    }

    /// What it judges, if it is a review.
    pub fn subject(self) -> Option<Subject> {
        Subject::BOTH.into_iter().find(|subject| Self::reviewing(*subject) == self)
    }

    pub fn is_read(self) -> bool {
        Role::VARIANTS.iter().any(|role| role.whitelist().reads.contains(&self))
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

pub struct Whitelist {
    pub tool: &'static str,
    pub writes: &'static [Action],
    pub reads: &'static [Action],
}

/// The tool with which any author starts a reviewer. It has no actions, so it is no role.
pub const REQUEST_REVIEW: &str = "cw_request_review";

/// The tool with which any author has a change checked and reviewed.
pub const SUBMIT: &str = "cw_submit";

/// Other packages' tools for keeping a checklist, best first.
pub const TODO_TOOLS: &[&str] =
    &["todo", "todos", "todo_write", "todowrite", "manage_todo_list", "task_create", "taskcreate", "update_plan"];

impl Role {
    pub fn whitelist(self) -> Whitelist {
        use Action::*;
        match self {
            Self::Planning => Whitelist {
                tool: "cw_planning",
                writes: &[Design, Execute, Replan, Retrospect, Closeout],
                reads: &[Status, Handoff, List, Tree, Frontier],
            },
            Self::Wave => Whitelist {
                tool: "cw_wave",
                writes: &[Design, Replan, Retrospect, Closeout],
                reads: &[Status, Handoff, List, Tree, Frontier],
            },
            Self::Dev => Whitelist { tool: "cw_dev", writes: &[Execute, Test], reads: &[Status, Handoff] },
            Self::Review => Whitelist { tool: "cw_review", writes: &[DesignReview, ExecReview], reads: &[Status] },
            Self::Lead => Whitelist { tool: "cw_lead", writes: &[Create, Abort], reads: &[Status, List, Tree] },
        }
    }

    pub fn of_tool(tool: &str) -> Option<Self> {
        Self::VARIANTS.iter().copied().find(|role| role.whitelist().tool == tool)
    }

    pub fn actions(self) -> impl Iterator<Item = Action> {
        let row = self.whitelist();
        row.writes.iter().chain(row.reads).copied()
    }

    pub fn has(self, action: Action) -> bool {
        self.actions().any(|own| own == action)
    }

    /// The role that executes a unit: a developer for a wave, the owner for a parent.
    pub fn executing(is_wave: bool) -> Self {
        if is_wave { Self::Dev } else { Self::Planning }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::list;

    #[test]
    fn the_manual_shows_this_table() {
        let manual = include_str!("../../docs/workflow.md");
        for row in Role::VARIANTS.iter().map(|role| role.whitelist()) {
            let line = manual.lines().find(|line| line.starts_with(&format!("| `{}`", row.tool))).unwrap();
            let cells: Vec<_> = line.split('|').map(str::trim).collect();
            assert_eq!(cells[3..5], [list(row.writes), list(row.reads)]);
        }
    }
}

//! Rule 2: a reviewer has a clean record.

use super::verdict::Subject;
use crate::actor::{Actor, PastCall};
use crate::ids::UnitId;
use crate::waves::roles::{Role, TODO_TOOLS};
use crate::waves::rules::whitelist;
use crate::waves::state::State;
use crate::waves::unit::Unit;

/// Tools that cannot shape the work. Any other might, so an unknown tool counts against a reviewer.
const HARMLESS: [&str; 7] = ["read", "grep", "find", "ls", "tool_search", "contact_supervisor", "structured_output"];

/// How a session had a hand in the work.
#[derive(Clone, Debug, PartialEq)]
pub enum Involvement {
    Author(UnitId),
    CopyOfAuthor(UnitId),
    Call(PastCall),
}

fn could_shape_work(call: &PastCall) -> bool {
    let Some(role) = Role::of_tool(&call.tool) else {
        let is_todo = TODO_TOOLS.iter().any(|tool| tool.eq_ignore_ascii_case(&call.tool));
        return !call.read_only && !is_todo && !HARMLESS.contains(&call.tool.as_str());
    };
    // An action outside the role's list was refused before it could do anything.
    let action = call.action.as_ref().and_then(|name| whitelist::allow(role, name).ok());
    action.is_some_and(|action| !action.is_read() && Subject::of(action).is_none())
}

pub fn require_clean_record(state: &State, unit: &Unit, actor: &Actor) -> Result<(), Involvement> {
    for owned in state.lineage(unit) {
        for author in owned.authors.iter().filter_map(|author| author.session.as_ref()) {
            if *author == actor.session {
                return Err(Involvement::Author(owned.id.clone()));
            }
            if actor.ancestors.contains(author) {
                return Err(Involvement::CopyOfAuthor(owned.id.clone()));
            }
        }
    }
    match actor.history.iter().find(|call| could_shape_work(call)) {
        Some(call) => Err(Involvement::Call(call.clone())),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shapes(call: &str) -> bool {
        let (tool, action) = call.split_once(' ').map_or((call, None), |(tool, action)| (tool, Some(action.into())));
        could_shape_work(&PastCall { tool: tool.into(), action, read_only: tool == "mcp__fs__get" })
    }

    #[test]
    fn whatever_can_change_something_counts() {
        for call in ["write", "edit", "bash", "powershell", "subagent", "codemode", "mcp__fs__put", "cw_request_review"]
        {
            assert!(shapes(call), "{call}");
        }
        for call in ["cw_wave design", "cw_dev test", "cw_lead create", "cw_planning closeout"] {
            assert!(shapes(call), "{call}");
        }
    }

    #[test]
    fn reading_and_reviewing_do_not() {
        for call in ["read", "mcp__fs__get", "todo add", "cw_wave status", "cw_review exec-review", "cw_review design"]
        {
            assert!(!shapes(call), "{call}");
        }
    }
}

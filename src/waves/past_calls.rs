//! Which of a session's earlier tool calls bar it from reviewing.

use super::roles::{Role, TODO_TOOLS};
use super::rules::whitelist;

/// Tools that cannot shape the work. Any other might, so an unknown tool counts against a reviewer.
const HARMLESS: [&str; 7] = ["read", "grep", "find", "ls", "tool_search", "contact_supervisor", "structured_output"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PastCall {
    pub tool: String,
    pub action: Option<String>,
    /// The host vouches that the tool changes nothing.
    pub read_only: bool,
}

/// `history` is every tool call of a session and of those that it was forked from, on any branch, compacted or not.
pub fn shaping_call(history: &[PastCall]) -> Option<String> {
    let PastCall { tool, action, .. } = history.iter().find(|call| could_shape_work(call))?;
    Some(format!("{tool} {}", action.as_deref().unwrap_or_default()))
}

fn could_shape_work(call: &PastCall) -> bool {
    let Some(role) = Role::of_tool(&call.tool) else {
        let is_todo = TODO_TOOLS.iter().any(|tool| tool.eq_ignore_ascii_case(&call.tool));
        return !call.read_only && !is_todo && !HARMLESS.contains(&call.tool.as_str());
    };
    // An action outside the role's list was refused before it could do anything.
    let action = call.action.as_ref().and_then(|name| whitelist::allow(role, name).ok());
    action.is_some_and(|action| !action.is_read() && action.subject().is_none())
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

//! Rule 2: a reviewer has a clean record.

use crate::bootstrap::todo_tool;
use crate::failure::{Code, Result};
use crate::ledger::{By, Signature, State, Subject, Unit};
use crate::roles::Role;
use crate::text::excerpt;

/// Tools that cannot shape the work. Any other might, so an unknown tool counts against a reviewer.
const HARMLESS: [&str; 7] = ["read", "grep", "find", "ls", "tool_search", "contact_supervisor", "structured_output"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PastCall {
    pub tool: String,
    pub action: Option<String>,
    /// The host vouches that the tool changes nothing.
    pub read_only: bool,
}

/// An agent's session as its host reports it, never as a model describes it.
#[derive(Clone, Debug, Default)]
pub struct Actor {
    pub session: String,
    pub model: Option<String>,
    /// The sessions that this one was forked or cloned from.
    pub ancestors: Vec<String>,
    /// Every tool call of this session and those, on any branch, compacted or not.
    pub history: Vec<PastCall>,
}

#[derive(Clone, Copy, Debug)]
pub enum Caller<'a> {
    Agent(&'a Actor),
    Person,
}

impl Caller<'_> {
    pub fn signature(self) -> Signature {
        match self {
            Self::Agent(actor) => {
                Signature { by: By::Agent, session: Some(actor.session.clone()), model: actor.model.clone() }
            }
            Self::Person => Signature { by: By::Person, session: None, model: None },
        }
    }
}

impl PastCall {
    fn could_shape_work(&self) -> bool {
        match Role::of_tool(&self.tool) {
            // An action outside the role's list was refused before it could do anything.
            Some(role) => (self.action.as_ref().and_then(|action| role.allow(action).ok()))
                .is_some_and(|action| !action.is_read() && Subject::of(action).is_none()),
            None if self.read_only => false,
            None => !HARMLESS.contains(&&*self.tool) && todo_tool(std::slice::from_ref(&self.tool)).is_none(),
        }
    }
}

pub fn require_clean_record(state: &State, unit: &Unit, actor: &Actor) -> Result<()> {
    let refuse = |finding: String| {
        let route = "Call cw_request_review, or ask a fresh session or a person to review it.";
        Err(Code::NotIndependent.because(format!("{finding}, so it cannot review {}. {route}", unit.id)))
    };
    for owned in state.lineage(unit) {
        for session in owned.authors.iter().filter_map(|author| author.session.as_ref()) {
            if *session == actor.session {
                return refuse(format!("this session is an author of {}", owned.id));
            }
            if actor.ancestors.contains(session) {
                return refuse(format!("this session is a fork or clone of an author of {}", owned.id));
            }
        }
    }
    match actor.history.iter().find(|call| call.could_shape_work()) {
        Some(PastCall { tool, action, .. }) => {
            let call = excerpt(&format!("{tool} {}", action.as_deref().unwrap_or_default()));
            refuse(format!("this session's history holds a call that could have shaped the work ({call})"))
        }
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shapes(call: &str) -> bool {
        let (tool, action) = call.split_once(' ').map_or((call, None), |(tool, action)| (tool, Some(action.into())));
        PastCall { tool: tool.into(), action, read_only: tool == "mcp__fs__get" }.could_shape_work()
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

//! The table that maps the actions which skills name to the tools which a session really has.

use crate::process::leave::trust::SHELL_TOOLS;
use crate::waves::roles::{REQUEST_REVIEW, SUBMIT, TODO_TOOLS};

/// What Pi switches on unless told otherwise.
pub const DEFAULT_TOOLS: [&str; 4] = ["read", "bash", "edit", "write"];

const NO_INVENTED_CALLS: &str = "Call only tools you were given. Never invent `Task`, `Skill` or `TodoWrite` calls.";

struct MappingRow {
    action: &'static str,
    /// The tools that can do it, best first.
    tools: &'static [&'static str],
    fallback: &'static str,
}

const DELEGATE: MappingRow = MappingRow {
    action: "Delegate",
    tools: &["subagent", "spawn_agent", "delegate", "agent"],
    fallback: "no subagent tool is installed; do the steps yourself, in sequence",
};

const TRACK: MappingRow = MappingRow {
    action: "Track tasks",
    tools: TODO_TOOLS,
    fallback: "no todo tool is installed; keep a checklist in the plan file or `TODO.md`",
};

const SUBMIT_CHANGE: MappingRow = MappingRow {
    action: "Submit a change",
    tools: &[SUBMIT],
    fallback: "run the suite, ask for a review, and call the work unsigned",
};

const ROWS: [MappingRow; 7] = [
    MappingRow {
        action: "Load a skill's SKILL.md",
        tools: &["read", "bash"],
        fallback: "ask the user for `/skill:name`",
    },
    MappingRow { action: "Change files", tools: &["edit", "write", "bash"], fallback: "show the change" },
    MappingRow { action: "Run commands", tools: SHELL_TOOLS, fallback: "ask the user to run them" },
    DELEGATE,
    TRACK,
    SUBMIT_CHANGE,
    MappingRow { action: "Get a workflow unit reviewed", tools: &[REQUEST_REVIEW], fallback: "ask the user" },
];

/// On some models pi-subagents shows only this tool until it has been called.
const SUBAGENT_LOADER: &str = "subagents_enable";

impl MappingRow {
    fn find<'a>(&self, active: &'a [String]) -> Option<&'a str> {
        let named = |wanted: &&str| active.iter().find(|tool| tool.eq_ignore_ascii_case(wanted));
        self.tools.iter().find_map(named).map(String::as_str)
    }

    fn advice(&self, active: &[String]) -> String {
        match self.find(active) {
            // The same words before and after loading, so that loading leaves the cached prefix alone.
            _ if self.action == DELEGATE.action && active.iter().any(|tool| tool == SUBAGENT_LOADER) => {
                format!("`subagent` (if unlisted, call `{SUBAGENT_LOADER}` first)")
            }
            Some(tool) => format!("`{tool}`"),
            None => self.fallback.into(),
        }
    }
}

pub fn subagent_tool(active: &[String]) -> Option<&str> {
    DELEGATE.find(active).or_else(|| active.iter().map(String::as_str).find(|tool| *tool == SUBAGENT_LOADER))
}

pub fn todo_tool(active: &[String]) -> Option<&str> {
    TRACK.find(active)
}

/// The `## Pi tool mapping` section of the bootstrap.
pub fn tool_mapping(active: &[String]) -> String {
    let rows: String = ROWS.iter().map(|row| format!("- {}: {}\n", row.action, row.advice(active))).collect();
    format!("## Pi tool mapping\n{rows}{NO_INVENTED_CALLS}")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::list;

    fn line(action: &str, active: &[&str]) -> String {
        let active: Vec<String> = active.iter().map(|tool| tool.to_string()).collect();
        tool_mapping(&active).lines().find(|line| line.contains(action)).unwrap().into()
    }

    #[test]
    fn it_names_an_active_tool_or_gives_the_fallback() {
        assert_eq!(line("Delegate", &["subagent"]), "- Delegate: `subagent`");
        assert_eq!(line("Delegate", &DEFAULT_TOOLS), format!("- Delegate: {}", DELEGATE.fallback));
        assert_eq!(line("Submit", &[SUBMIT]), "- Submit a change: `cw_submit`");
        assert_eq!(line("Submit", &DEFAULT_TOOLS), format!("- Submit a change: {}", SUBMIT_CHANGE.fallback));
        assert_eq!(line("Track", &["TodoWrite"]), "- Track tasks: `TodoWrite`");
        assert_eq!(line("Track", &["mastodon"]), format!("- Track tasks: {}", TRACK.fallback));
    }

    #[test]
    fn loading_the_subagent_tool_changes_no_byte() {
        assert_eq!(line("Delegate", &[SUBAGENT_LOADER]), line("Delegate", &[SUBAGENT_LOADER, "subagent"]));
    }

    #[test]
    fn the_reference_page_holds_every_row() {
        let page = include_str!("../../skills/using-superpowers/references/pi-tools.md");
        for row in ROWS {
            let tools = list(row.tools.iter().map(|tool| format!("`{tool}`")));
            let expected = format!("| {} | {tools} | {} |", row.action, row.fallback);
            assert!(page.lines().any(|line| line == expected), "pi-tools.md needs the row:\n{expected}");
        }
    }
}

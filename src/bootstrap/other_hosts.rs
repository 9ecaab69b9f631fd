//! The tool mappings of Claude Code and Codex. Neither tells a hook which tools a session has, so each is the table
//! of that host's page in the skill.

pub struct Mapping {
    host: &'static str,
    page: &'static str,
}

pub const CLAUDE: Mapping =
    Mapping { host: "Claude Code", page: include_str!("../../skills/using-superpowers/references/claude-tools.md") };
pub const CODEX: Mapping =
    Mapping { host: "Codex", page: include_str!("../../skills/using-superpowers/references/codex-tools.md") };

impl Mapping {
    pub(super) fn text(&self, skills_dir: &str) -> String {
        let rows = self.page.lines().filter_map(|line| line.strip_prefix("| ")?.strip_suffix(" |")?.split_once(" | "));
        let rows: String = rows.skip(1).map(|(action, tool)| format!("- {action}: {tool}\n")).collect();
        format!("## {} tool mapping\n{rows}SKILLS is {skills_dir}. Call only tools you were given.", self.host)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_host_maps_every_action_but_those_of_waves() {
        for mapping in [CLAUDE, CODEX] {
            let text = mapping.text("/skills");
            let actions: Vec<_> =
                text.lines().filter_map(|line| Some(line.strip_prefix("- ")?.split_once(':')?.0)).collect();
            assert_eq!(
                actions,
                ["Load a skill", "Change files", "Run commands", "Delegate", "Track tasks", "Submit a change"]
            );
        }
    }
}

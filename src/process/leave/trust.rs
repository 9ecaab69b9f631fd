//! A command runs only with leave: that of a trusted project, of an agent that has a shell anyway, or of a person.

/// The host's tools with which an agent can run any command.
pub const SHELL_TOOLS: &[&str] = &["bash", "powershell"];

/// Whose commands run without a question.
#[derive(Clone, Copy, Debug)]
pub struct Trust {
    pub is_project_trusted: bool,
    pub has_shell: bool,
}

/// A command that a person has to allow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unallowed {
    pub command: String,
    pub is_policys: bool,
}

impl Trust {
    /// A command that is both the policy's and the author's needs only one of them to stand for it.
    pub fn unallowed(self, of_policy: &[String], of_author: &[String]) -> Vec<Unallowed> {
        let mut unallowed = Vec::new();
        for command in of_policy.iter().chain(of_author) {
            let is_policys = of_policy.contains(command);
            let is_allowed = (is_policys && self.is_project_trusted) || (self.has_shell && of_author.contains(command));
            let it = Unallowed { command: command.clone(), is_policys };
            if !is_allowed && !unallowed.contains(&it) {
                unallowed.push(it);
            }
        }
        unallowed
    }
}

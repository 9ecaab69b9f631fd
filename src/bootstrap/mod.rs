//! The message that tells an agent about its skills: its text, and where and when it goes into a request.

mod lifecycle;
mod mapping;

use std::io;
use std::path::{Path, PathBuf};

pub use lifecycle::{Hook, Lifecycle, is_delegated};
pub use mapping::{DEFAULT_TOOLS, subagent_tool, todo_tool, tool_mapping};

use crate::text::{self, markdown_body};

const OPEN: &str = "<EXTREMELY_IMPORTANT>";
const CLOSE: &str = "</EXTREMELY_IMPORTANT>";

/// Shared with Superpowers, so that each package can tell that the other has already injected.
const MARKER: &str = "superpowers:using-superpowers bootstrap for pi";

/// Injected messages are never stored, so another package's bootstrap can only be among the first few.
const HEAD_MESSAGES: usize = 3;

#[derive(Debug, thiserror::Error)]
#[error("The bootstrap skill {} cannot be read: {source}. Restore the file or reinstall pi-countersign.", path.display())]
pub struct UnreadableSkill {
    path: PathBuf,
    source: io::Error,
}

/// The body of the `using-superpowers` skill.
pub struct Skill(String);

impl Skill {
    pub fn shipped() -> Self {
        Self(markdown_body(include_str!("../../skills/using-superpowers/SKILL.md")))
    }

    pub fn read(path: &Path) -> Result<Self, UnreadableSkill> {
        let body = text::read_file(path).map(|text| markdown_body(&text));
        let body = body.and_then(|body| if body.is_empty() { Err(io::Error::other("it is empty")) } else { Ok(body) });
        body.map(Self).map_err(|source| UnreadableSkill { path: path.to_owned(), source })
    }

    /// The whole bootstrap for a session in which `tools` are active.
    pub fn bootstrap(&self, tools: &[String]) -> String {
        format!("{OPEN}\n{MARKER}\nYou have superpowers.\n\n{}\n\n{}\n{CLOSE}", self.0, tool_mapping(tools))
    }
}

/// A message list that is read one message at a time, so that a long one costs no more than a short one.
pub trait Transcript {
    /// `None` past the end.
    fn role(&self, index: usize) -> Option<String>;
    fn text(&self, index: usize) -> Option<String>;
}

/// Where the bootstrap belongs, or `None` if one is there already.
pub fn insertion_point(transcript: &impl Transcript) -> Option<usize> {
    let mut start = 0;
    while matches!(transcript.role(start).as_deref(), Some("system" | "compactionSummary")) {
        start += 1;
    }
    let mut head = (start..start + HEAD_MESSAGES)
        .take_while(|&index| transcript.role(index).is_some_and(|role| role != "assistant"))
        .filter_map(|index| transcript.text(index));
    (!head.any(|text| is_bootstrap(text.trim()))).then_some(start)
}

fn is_bootstrap(text: &str) -> bool {
    text.starts_with(OPEN) && text.ends_with(CLOSE) && text.contains(MARKER)
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Transcript for Vec<(&str, &str)> {
        fn role(&self, index: usize) -> Option<String> {
            self.get(index).map(|message| message.0.into())
        }
        fn text(&self, index: usize) -> Option<String> {
            self.get(index).map(|message| message.1.into())
        }
    }

    #[test]
    fn it_goes_after_leading_system_messages_and_summaries() {
        assert_eq!(insertion_point(&vec![]), Some(0));
        assert_eq!(
            insertion_point(&vec![("system", ""), ("compactionSummary", ""), ("user", ""), ("system", "")]),
            Some(2)
        );
    }

    #[test]
    fn only_a_real_bootstrap_at_the_head_counts() {
        let bootstrap = Skill::shipped().bootstrap(&[]);
        let quoted = format!("What does this mean? {bootstrap}");
        assert_eq!(insertion_point(&vec![("system", ""), ("user", bootstrap.as_str())]), None);
        assert_eq!(insertion_point(&vec![("user", quoted.as_str())]), Some(0));
        assert_eq!(
            insertion_point(&vec![("user", ""), ("assistant", ""), ("toolResult", bootstrap.as_str())]),
            Some(0)
        );
    }

    #[test]
    fn it_stays_within_1800_bytes_whichever_tools_are_active() {
        let all = ["read", "write", "edit", "bash", "subagent", "subagents_enable", "todo", "cw_request_review"];
        for chosen in 0..1 << all.len() {
            let tools = all.iter().enumerate().filter(|(bit, _)| chosen >> bit & 1 == 1);
            let tools: Vec<String> = tools.map(|(_, tool)| tool.to_string()).collect();
            assert!(Skill::shipped().bootstrap(&tools).len() <= 1800, "too long with {tools:?}");
        }
    }
}

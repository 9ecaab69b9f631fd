//! The message that tells an agent about its skills: its text, and where and when it goes into a request.

mod lifecycle;
mod mapping;
pub mod other_hosts;

use std::io;
use std::path::{Path, PathBuf};

use crate::process::read_file;
use crate::text::markdown_body;

pub use lifecycle::{Hook, Lifecycle, is_delegated};
pub use mapping::{DEFAULT_TOOLS, subagent_tool, todo_tool, tool_mapping};

const OPEN: &str = "<EXTREMELY_IMPORTANT>";
const CLOSE: &str = "</EXTREMELY_IMPORTANT>";

/// Shared with Superpowers, so that each package can tell that the other has already injected.
const MARKER: &str = "superpowers:using-superpowers bootstrap for pi";

/// The skill's last section. It links to a page for each host, and a message has no folder to resolve links from.
const HOST_PAGES: &str = "\n\n## Platform Adaptation\n";

/// A session's mapping never changes, but its tools can.
const LATER_TOOLS: &str = "A tool that you gain later overrides this list.";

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
        let unreadable = |source| UnreadableSkill { path: path.to_owned(), source };
        let body = markdown_body(&read_file(path).map_err(unreadable)?);
        if body.is_empty() {
            return Err(unreadable(io::Error::other("it is empty")));
        }
        Ok(Self(body))
    }

    /// The bootstrap for a Pi session that starts with `tools`. The mapping takes the place of the pages for each host.
    pub fn bootstrap(&self, tools: &[String]) -> String {
        envelop(self.routing(), &format!("{} {LATER_TOOLS}", tool_mapping(tools)))
    }

    /// The bootstrap for another host, in whose package the skills lie in `skills_dir`.
    pub fn bootstrap_for(&self, mapping: &other_hosts::Mapping, skills_dir: &str) -> String {
        format!("{OPEN}\n{}\n\n{}\n{CLOSE}", self.routing(), mapping.text(skills_dir))
    }

    fn routing(&self) -> &str {
        self.0.split_once(HOST_PAGES).map_or(self.0.as_str(), |(routing, _)| routing)
    }

    /// The bootstrap with all of the skill, for a program that sends it itself.
    pub fn unabridged_bootstrap(&self, tools: &[String]) -> String {
        envelop(&self.0, &tool_mapping(tools))
    }
}

fn envelop(skill: &str, mapping: &str) -> String {
    format!("{OPEN}\n{MARKER}\nYou have superpowers.\n\n{skill}\n\n{mapping}\n{CLOSE}")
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

/// How the bootstrap goes into a conversation, by the index of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    OwnMessage(usize),
    StartOfPrompt(usize),
    EndOfSummary(usize),
}

/// A place that adds no turn, since some chat templates refuse two user messages in a row.
/// `None` if a bootstrap is there already.
pub fn shared_placement(transcript: &impl Transcript) -> Option<Placement> {
    let start = insertion_point(transcript)?;
    for index in start.. {
        match transcript.role(index).as_deref() {
            // Pi sends an extension's custom message as the user's.
            Some("user" | "custom") => return Some(Placement::StartOfPrompt(index)),
            Some("assistant") | None => break,
            Some(_) => {}
        }
    }
    // A compaction in the middle of a turn leaves the summary as the only user message before the assistant's.
    let summary = (0..start).rfind(|&index| transcript.role(index).as_deref() == Some("compactionSummary"));
    Some(summary.map_or(Placement::OwnMessage(start), Placement::EndOfSummary))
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
    fn it_shares_the_first_prompt_or_else_the_summary() {
        let place = |roles: &[&str]| shared_placement(&roles.iter().map(|role| (*role, "")).collect::<Vec<_>>());
        assert_eq!(place(&["system", "user", "assistant", "user"]), Some(Placement::StartOfPrompt(1)));
        assert_eq!(place(&["system", "custom", "assistant"]), Some(Placement::StartOfPrompt(1)));
        assert_eq!(place(&["system", "bashExecution", "user"]), Some(Placement::StartOfPrompt(2)));
        assert_eq!(place(&["system", "compactionSummary", "user"]), Some(Placement::StartOfPrompt(2)));
        assert_eq!(place(&["system", "compactionSummary", "assistant", "user"]), Some(Placement::EndOfSummary(1)));
        assert_eq!(place(&["system", "compactionSummary"]), Some(Placement::EndOfSummary(1)));
        assert_eq!(place(&["system", "assistant", "user"]), Some(Placement::OwnMessage(1)));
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
        let all =
            ["read", "write", "edit", "bash", "subagent", "subagents_enable", "todo", "cw_request_review", "cw_submit"];
        for chosen in 0..1 << all.len() {
            let tools = all.iter().enumerate().filter(|(bit, _)| chosen >> bit & 1 == 1);
            let tools: Vec<String> = tools.map(|(_, tool)| tool.to_string()).collect();
            for text in [Skill::shipped().bootstrap(&tools), Skill::shipped().unabridged_bootstrap(&tools)] {
                assert!(text.len() <= 1800, "{} bytes with {tools:?}", text.len());
            }
        }
    }
}

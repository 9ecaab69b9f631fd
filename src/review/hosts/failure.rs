//! Why no reviewer can be started, and how to get one.

use crate::failure::{Audience, Code, Problem};
use crate::policy::settings::reviewer::HostName;
use crate::text::{excerpt, list_by, printable};

#[derive(Clone, Debug, PartialEq)]
pub enum ReviewerFailure {
    /// With the hosts that are installed: none, or several.
    NotChosen(Vec<HostName>),
    NotInstalled(HostName),
    /// With what the host said.
    NoModel(HostName, String),
    /// It did not answer as the versions that we know do. With what it said.
    NoAnswer(HostName, String),
    NoSuchProgram(String),
    /// A word of the command would name a file of the change.
    FromTheChange(String),
    /// An agent could have written the settings that give it.
    CommandForAgent,
}

pub const SETTINGS: &str = "~/.pi/agent/countersign.json";

pub fn install(host: HostName) -> &'static str {
    match host {
        HostName::Pi => "npm install --global @earendil-works/pi-coding-agent",
        HostName::Claude => "npm install --global @anthropic-ai/claude-code",
        HostName::Codex => "npm install --global @openai/codex",
    }
}

fn log_in(host: HostName) -> &'static str {
    match host {
        HostName::Pi => {
            "Start pi and use /login, or set your provider's key, such as ANTHROPIC_API_KEY, or name another model"
        }
        HostName::Claude => "Run claude auth login, or set ANTHROPIC_API_KEY",
        HostName::Codex => "Run codex login, or set CODEX_API_KEY",
    }
}

impl Problem for ReviewerFailure {
    fn code(&self) -> Code {
        Code::NoVerdict
    }

    fn describe(&self, _: Audience) -> String {
        match self {
            Self::NotChosen(several) if several.is_empty() => format!(
                "There is no reviewer, so nothing was run. Install a coding agent, and log in to it:\n{}\n\
                 Or set \"reviewer\" in {SETTINGS} to a command of your own, as a list of words.",
                list_by(
                    <HostName as strum::VariantArray>::VARIANTS.iter().map(|host| format!("  {}", install(*host))),
                    "\n"
                )
            ),
            Self::NotChosen(several) => format!(
                "Nothing was run, as {} could each review. Choose one as \"reviewer\" in {SETTINGS}, or in a shell with --reviewer.",
                list_by(several, " and ")
            ),
            Self::NotInstalled(host) => format!(
                "The reviewer is {host}, which is not on PATH outside this project, so nothing was run. Name another as \"reviewer\" in {SETTINGS}, or install it: {}",
                install(*host)
            ),
            Self::NoModel(host, said) => format!(
                "The reviewer, {host}, has no model that it can use, so nothing was run. {}.\n{}",
                log_in(*host),
                printable(said)
            )
            .trim_end()
            .into(),
            Self::NoAnswer(host, said) => format!(
                "{host} did not answer as expected. Check that it starts by itself, or update it: {}\n{}",
                install(*host),
                printable(said)
            )
            .trim_end()
            .into(),
            Self::NoSuchProgram(program) => format!(
                "The reviewer's program, {}, was not found, so nothing was run. In {SETTINGS}, give its full path or its \
                 name on PATH. It must lie outside this project.",
                excerpt(program)
            ),
            Self::FromTheChange(word) => format!(
                "The reviewer's command has the word \"{}\", which names a file of the change. A change must not supply \
                 its own reviewer: give the full path of a copy outside this project.",
                excerpt(word)
            ),
            Self::CommandForAgent => {
                "From an agent's shell, the reviewer cannot be a command. Use your submit tool, give \
                --reviewer with a host's name, or have the user run this in their own terminal."
                    .into()
            }
        }
    }
}

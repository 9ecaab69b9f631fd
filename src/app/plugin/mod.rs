//! Our place in Claude Code and Codex: their hooks, the `submit` tool, and their set-up.
//!
//! Each hook is a process of its own, and the MCP server is another. They meet in the [`folder`].

mod calls;
mod claude;
pub mod codex;
pub mod event;
pub mod failure;
mod folder;
pub mod health;
pub mod hooks;
mod notes;
pub mod setup;
pub mod submit;
mod transcript;

use std::path::{Path, PathBuf};

use strum::{Display, EnumString, VariantArray};

use crate::git::Git;
use crate::policy::settings::Settings;
use crate::policy::settings::layers::{self, Sources};
use crate::policy::settings::reviewer::HostName;
use crate::policy::words::settings_problem;
use crate::process::{Context, Program};
use crate::review::hosts::without_project;

/// The name of our plugin, of our MCP server, and of the link to our skills.
const NAME: &str = "countersign";
const TOOL: &str = "submit";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantArray, clap::ValueEnum)]
#[strum(serialize_all = "lowercase")]
pub enum Host {
    Claude,
    Codex,
}

impl Host {
    pub fn title(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
        }
    }

    fn as_reviewer(self) -> HostName {
        match self {
            Self::Claude => HostName::Claude,
            Self::Codex => HostName::Codex,
        }
    }

    fn program(self, git: &Git) -> Option<PathBuf> {
        without_project(git).env.programs(&self.to_string()).next()
    }
}

/// What only the process that we run in can tell.
pub struct Installation {
    pub program: Program,
    pub agent_dir: PathBuf,
}

/// The user's own, with what is wrong with them. Only Pi can say that a project's file is trusted.
fn settings(agent_dir: &Path, context: &Context) -> (Settings, Vec<String>) {
    let (settings, problems) = layers::load(&Sources { agent_dir, project: &[], env: &context.env, flag: None });
    (settings, problems.iter().map(settings_problem).collect())
}

//! Reviewers that are programs of their own: a coding agent with no screen, or a command of the user's.

pub mod app_server;
mod bridge;
pub mod claude;
pub mod codex;
mod command;
pub mod failure;
pub mod headless;
mod pi;

use std::path::{Path, PathBuf};

use strum::VariantArray;

use super::session::Driver;
use crate::failure::{Failure, Result};
use crate::git::Git;
use crate::policy::settings::Settings;
use crate::policy::settings::reviewer::{HostName, ReviewerChoice};
use crate::process::scratch::Scratch;
use crate::process::{Context, Environment, Program};
use failure::ReviewerFailure;

pub struct Found {
    pub driver: Box<dyn Driver>,
    /// Which program, and which model, for `doctor`.
    pub description: String,
}

/// Neither Claude Code nor Codex tells its model's window before it starts. None of their own models has less.
const LEAST_WINDOW_TOKENS: u64 = 200_000;

/// The package's file that serves a review's tools over MCP.
const TOOL_SERVER: &str = "cli/mcp/reviewer.js";

/// The host whose shell this is, by the variables that each sets for its commands.
fn of_shell(env: &Environment) -> Option<HostName> {
    let signs =
        [("PI_CODING_AGENT", HostName::Pi), ("CLAUDECODE", HostName::Claude), ("CODEX_THREAD_ID", HostName::Codex)];
    signs.into_iter().find_map(|(variable, host)| env.get(variable).map(|_| host))
}

/// The one that the settings name. Only Pi takes a model as `provider/id`.
pub fn chosen(settings: &Settings) -> Option<ReviewerChoice> {
    let by_model = settings.reviewer_model.as_ref().filter(|model| model.contains('/'));
    settings.reviewer.clone().or(by_model.map(|_| ReviewerChoice::Host(HostName::Pi)))
}

/// The reviewer that the settings name, else that of the host whose shell this is, else the only one that is installed.
/// It fails now, before anything has run, if there is none that could answer.
pub fn find(git: &Git, settings: &Settings, ours: &Program) -> Result<Found> {
    let context = &without_project(git);
    let is_installed = |host: &HostName| context.env.programs(&host.to_string()).next().is_some();
    let installed: Vec<HostName> = HostName::VARIANTS.iter().copied().filter(is_installed).collect();
    let host = match (chosen(settings), of_shell(&context.env), &installed[..]) {
        (Some(ReviewerChoice::Command(words)), ..) => return command::find(context, git.repo, &words, settings),
        (Some(ReviewerChoice::Host(host)), ..) | (None, Some(host), _) | (None, None, &[host]) => host,
        (None, None, _) => return Err(ReviewerFailure::NotChosen(installed).into()),
    };
    of_host(host, git, ours, settings.reviewer_model.clone(), None)
}

/// Only Codex takes a `provider`.
pub fn of_host(
    host: HostName,
    git: &Git,
    ours: &Program,
    model: Option<String>,
    provider: Option<String>,
) -> Result<Found> {
    let context = without_project(git);
    let program = context.env.programs(&host.to_string()).next().ok_or(ReviewerFailure::NotInstalled(host))?;
    let launch = Launch { context, program, model, ours: ours.clone() };
    match host {
        HostName::Pi => pi::find(launch),
        HostName::Claude => claude::find(launch),
        HostName::Codex => codex::find(launch, provider),
    }
}

/// What it takes to start a host.
#[derive(Clone)]
pub struct Launch {
    context: Context,
    program: PathBuf,
    model: Option<String>,
    ours: Program,
}

/// `npx` and `npm run` put the project's own programs first on PATH, and a change must not supply its reviewer.
pub fn without_project(git: &Git) -> Context {
    let mut context = git.context.clone();
    context.env.retain_path(|dir| dir.is_absolute() && !is_inside(dir, &git.repo.root));
    context
}

fn is_inside(path: &Path, root: &Path) -> bool {
    path.starts_with(root) || dunce::canonicalize(path).is_ok_and(|real| real.starts_with(root))
}

/// An empty folder, in which a reviewer finds nobody's instructions.
pub fn empty_folder() -> Result<Scratch> {
    Scratch::create_in(&std::env::temp_dir()).map_err(|error| Failure::io("make a folder for the reviewer", error))
}

/// Gives the path of the new file.
fn written(dir: &Path, name: &str, text: &str) -> Result<String> {
    let file = dir.join(name);
    std::fs::write(&file, text).map_err(|error| Failure::io("write a file for the reviewer", error))?;
    Ok(file.to_string_lossy().into_owned())
}

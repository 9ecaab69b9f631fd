//! Reviewers that are programs of their own: a coding agent with no screen, or a command of the user's.

mod bridge;
mod command;
pub mod failure;
mod headless;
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

/// The host whose shell this is, by the variables that each sets for its commands.
fn asking(env: &Environment) -> Option<HostName> {
    env.get("PI_CODING_AGENT").map(|_| HostName::Pi)
}

/// The reviewer that the settings name, else that of the host which asks, else the only one that is installed.
/// It fails now, before anything has run, if there is none that could answer.
pub fn find(git: &Git, settings: &Settings, ours: &Program) -> Result<Found> {
    let context = &without_project(git);
    let program_of = |name: &str| context.env.programs(name).next();
    let installed = || HostName::VARIANTS.iter().copied().filter(|host| program_of(&host.to_string()).is_some());
    let host = match &settings.reviewer {
        Some(ReviewerChoice::Command(words)) => return command::find(context, git.repo, words, settings),
        Some(ReviewerChoice::Host(host)) => *host,
        None => {
            match (installed().find(|host| Some(*host) == asking(&context.env)), &Vec::from_iter(installed())[..]) {
                (Some(host), _) | (None, &[host]) => host,
                (None, several) => return Err(ReviewerFailure::NotChosen(several.to_vec()).into()),
            }
        }
    };
    let program = program_of(&host.to_string()).ok_or(ReviewerFailure::NotInstalled(host))?;
    let launch =
        Launch { context: context.clone(), program, model: settings.reviewer_model.clone(), ours: ours.clone() };
    match host {
        HostName::Pi => pi::find(launch),
    }
}

/// What it takes to start a host.
#[derive(Clone)]
struct Launch {
    context: Context,
    program: PathBuf,
    model: Option<String>,
    ours: Program,
}

/// `npx` and `npm run` put the project's own programs first on PATH, and a change must not supply its reviewer.
fn without_project(git: &Git) -> Context {
    let mut context = git.context.clone();
    context.env.retain_path(|dir| dir.is_absolute() && !is_inside(dir, &git.repo.root));
    context
}

fn is_inside(path: &Path, root: &Path) -> bool {
    path.starts_with(root) || dunce::canonicalize(path).is_ok_and(|real| real.starts_with(root))
}

/// An empty folder, in which a reviewer finds nobody's instructions.
fn empty_folder() -> Result<Scratch> {
    Scratch::create_in(&std::env::temp_dir()).map_err(|error| Failure::io("make a folder for the reviewer", error))
}

/// Gives the path of the new file.
fn written(dir: &Path, name: &str, text: &str) -> Result<String> {
    let file = dir.join(name);
    std::fs::write(&file, text).map_err(|error| Failure::io("write a file for the reviewer", error))?;
    Ok(file.to_string_lossy().into_owned())
}

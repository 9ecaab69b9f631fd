//! `countersign setup`: a plan that is shown first, and then carried out.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::failure::{PluginFailure, TRUST_HOOKS};
use super::{Host, claude, codex};
use crate::failure::{Failure, Result};
use crate::git::Git;
use crate::process::{Context, Program, link, remove_any};
use crate::text::list_by;

pub enum Step {
    /// A command of Claude Code's own.
    Run { program: PathBuf, args: Vec<String> },
    /// With no text, the file is removed.
    Write { file: PathBuf, text: Option<String>, summary: String },
    /// With no target, the link is removed.
    Link { at: PathBuf, target: Option<PathBuf> },
}

/// Empty if all is as it should be. With no `ours`, it takes us out.
pub fn plan(host: Host, git: &Git, ours: Option<&Program>) -> Result<Vec<Step>> {
    if ours.is_some_and(|ours| Path::new(&ours.cli).iter().any(|part| part == "_npx")) {
        return Err(PluginFailure::Fleeting(host).into());
    }
    match host {
        Host::Claude => claude::plan(git.context, &host.program(git).ok_or(PluginFailure::NotInstalled(host))?, ours),
        Host::Codex => codex::plan(&git.context.env, ours),
    }
}

/// What is left to the user, once the host is set up.
pub fn next_step(host: Host) -> String {
    match host {
        Host::Claude => "Start claude again. Its own permissions decide whether a submit may run.".into(),
        Host::Codex => format!("Codex skips a hook until you trust it. {TRUST_HOOKS}"),
    }
}

impl Step {
    pub fn describe(&self) -> String {
        match self {
            Self::Run { args, .. } => format!("Run claude {}", list_by(args, " ")),
            Self::Write { file, summary, .. } => format!("In {}, {summary}", file.display()),
            Self::Link { at, target: Some(target) } => format!("Link {} to {}", at.display(), target.display()),
            Self::Link { at, target: None } => format!("Remove the link {}", at.display()),
        }
    }

    pub fn take(&self, context: &Context) -> Result<()> {
        let (path, changed) = match self {
            Self::Run { program, args } => return claude::run(context, program, args).map(drop),
            Self::Write { file, text: Some(text), .. } => (file, replace(file, text)),
            Self::Write { file, text: None, .. } => (file, fs::remove_file(file)),
            Self::Link { at, target } => (at, relink(at, target.as_deref())),
        };
        changed.map_err(|error| Failure::io(&format!("change {}", path.display()), error))
    }
}

fn parent_of(path: &Path) -> io::Result<&Path> {
    let dir = path.parent().unwrap_or(path);
    fs::create_dir_all(dir).map(|()| dir)
}

/// All at once. The file keeps its rights, and a link to it stays a link.
fn replace(file: &Path, text: &str) -> io::Result<()> {
    let linked = || Ok::<_, io::Error>(file.with_file_name("").join(file.read_link()?));
    let file = dunce::canonicalize(file).or_else(|_| linked()).unwrap_or_else(|_| file.to_owned());
    let mut new = tempfile::NamedTempFile::new_in(parent_of(&file)?)?;
    new.write_all(text.as_bytes())?;
    if let Ok(old) = file.metadata() {
        new.as_file().set_permissions(old.permissions())?;
    }
    Ok(new.persist(file).map(drop)?)
}

fn relink(at: &Path, target: Option<&Path>) -> io::Result<()> {
    remove_any(at);
    target.map_or(Ok(()), |target| parent_of(at).and_then(|_| link(target, at, true)))
}

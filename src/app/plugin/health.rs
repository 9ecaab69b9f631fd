//! What `doctor` says of Claude Code and Codex.

use strum::VariantArray;

use super::{Host, claude, codex};
use crate::failure::{Audience, Failure, Result};
use crate::git::Git;
use crate::process::Spawn;
use crate::review::hosts::failure::install;
use crate::text::{excerpt, is_older, list_by};

pub struct Health {
    pub host: Host,
    pub state: String,
    pub problem: Option<String>,
}

/// The oldest that `npm run test:hosts` has passed on.
fn oldest(host: Host) -> [u32; 3] {
    match host {
        Host::Claude => [2, 1, 300],
        Host::Codex => [0, 169, 0],
    }
}

/// Of those that are installed or set up.
pub fn of_each(git: &Git) -> Vec<Health> {
    let of = |host: Host| {
        let unknown = |cause: Failure| Some(("has a problem: see below".into(), Some(cause.words(Audience::Person))));
        let (state, problem) = examine(host, git).unwrap_or_else(unknown)?;
        Some(Health { host, state, problem })
    };
    Host::VARIANTS.iter().copied().filter_map(of).collect()
}

fn examine(host: Host, git: &Git) -> Result<Option<(String, Option<String>)>> {
    let (context, title) = (git.context, host.title());
    let is_set_up = match host {
        Host::Claude => claude::is_set_up(&context.env),
        Host::Codex => codex::is_set_up(&context.env),
    };
    let Some(program) = host.program(git) else {
        return Ok(is_set_up.then(|| (format!("set up, but not checked: {host} is not on PATH"), None)));
    };
    let printed = Spawn::new(context, &program).args(["--version"]).run()?.stdout;
    let version = printed.split_whitespace().find(|word| word.starts_with(|c: char| c.is_ascii_digit()));
    let version = excerpt(version.unwrap_or("of unknown version"));
    let (state, problem) = if is_older(&version, &oldest(host)) {
        let (oldest, install) = (list_by(oldest(host), "."), install(host.as_reviewer()));
        (
            "too old".into(),
            Some(format!(
                "{title} {version} is too old: its hooks or its reviews may fail. Update it to {oldest} or later: {install}"
            )),
        )
    } else if !is_set_up {
        (format!("not set up (optional: countersign setup {host})"), None)
    } else {
        let fault = match host {
            Host::Claude => claude::fault(git, &program)?,
            Host::Codex => codex::fault(context, &program)?,
        };
        let state = if fault.is_some() { "set up, but not active" } else { "set up, and its hooks are active" };
        (state.to_owned(), fault.map(|fault| format!("countersign is not active in {title}. {fault}")))
    };
    Ok(Some((format!("{version}, {state}"), problem)))
}

//! The `cw` command line as an engine, in both of its major versions.

mod resolve;
mod v1;
mod v2;

use std::path::PathBuf;

use serde_json::Value;

pub use resolve::{INSTALL, STAND_IN_MARKER, candidates};
use v1::V1;
use v2::V2;

use super::Engine;
use crate::call::{Arguments, Call, Outcome};
use crate::context::Context;
use crate::failure::{Code, Result};
use crate::ledger::EngineKind;
use crate::process::Finished;
use crate::repo::{Repo, git::Git};
use crate::roles::{Action, Role};
use crate::text::head;

/// A `cw` that has been recognised.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cw {
    pub path: PathBuf,
    pub version: String,
    pub kind: EngineKind,
}

impl Cw {
    pub fn engine<'a>(self, context: &'a Context, repo: &'a Repo) -> Box<dyn Engine + 'a> {
        match self.kind {
            EngineKind::Cw2 => Box::new(V2 { cw: self, context, repo }),
            _ => Box::new(V1 { cw: self, context, repo }),
        }
    }
}

/// One whitelisted call of the real cw, with no ledger and so no rule but the first.
pub fn run(context: &Context, role: Role, arguments: &Arguments) -> Result<Outcome> {
    let mut call = Call::admit(role, arguments, &context.cwd)?;
    if !call.action.is_read() && call.action != Action::Create {
        call.unit()?;
    }
    let repo = &Repo::around(&context.cwd)?;
    let cw = Cw::resolve(context)?;
    if call.action == Action::Execute {
        call.commit = call.commit.map(|commit| Git { context, repo }.expand(&commit)).transpose()?;
    }
    let mut outcome = match cw.kind {
        EngineKind::Cw2 => V2 { cw, context, repo }.send(&call),
        _ => V1 { cw, context, repo }.send(&call),
    }?;
    outcome.unit_id = outcome.unit_id.or(call.unit_id);
    outcome.judge_stderr(&context.settings)
}

/// `--name=value`, the only form in which cw's parser keeps a value that starts with `-`.
fn flag(name: &str, value: &str) -> String {
    format!("--{name}={value}")
}

/// A flag that carries prose. It is cut to fit a command line; the ledger keeps the whole.
fn prose_flag(name: &str, text: &str) -> String {
    const MAX_BYTES: usize = 4000;
    // A `.cmd` shim cannot carry a line break.
    let unfit: &[char] = if cfg!(windows) { &['\0', '\r', '\n'] } else { &['\0'] };
    let text = head(text, MAX_BYTES).replace(unfit, " ");
    // cw turns what looks like a number into one, and then misses it. A space prevents that.
    let is_numeric = text.starts_with("0x") || text.parse::<f64>().is_ok();
    flag(name, &if is_numeric { text + " " } else { text })
}

/// The outcome of a cw that exited with 0.
fn succeeded(finished: Finished) -> Result<Outcome> {
    let status = finished.status("cw")?;
    if !status.success() {
        let said = format!("{}\n{}", finished.stderr.trim(), finished.stdout.trim());
        let is_unknown = said.contains("unit not found")
            || said.contains("无此 UnitCreated")
            || said.contains("无其 UnitCreated 事件）。恢复动作：先创建该");
        return Err(match is_unknown {
            true => Code::UnknownUnit.because(format!("cw has no such unit; list shows the ids.\n{}", said.trim())),
            false => Code::CwFailed.because(format!("cw ended with {status}.\n{}", said.trim())),
        });
    }
    let Finished { stdout, stderr, cut, .. } = finished;
    let data = serde_json::from_str(&stdout).ok().filter(Value::is_object);
    let outcome = Outcome { stdout, data, stderr, ..Outcome::default() };
    Ok(if cut { outcome.warn("cw's output was cut at 16 MB.") } else { outcome })
}

fn unreadable(outcome: &Outcome) -> crate::failure::Failure {
    let said = head(outcome.stdout.trim(), 2000);
    Code::CwFailed.because(format!("cw exited with 0 but its answer cannot be read. Run /countersign doctor.\n{said}"))
}

fn items(value: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn texts(value: &Value) -> impl Iterator<Item = &str> {
    items(value).filter_map(Value::as_str)
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_stays_prose() {
        assert_eq!(prose_flag("comment", "- first"), "--comment=- first");
        assert_eq!(prose_flag("objective", "12e4"), "--objective=12e4 ");
        assert_eq!(prose_flag("objective", "a\0b"), "--objective=a b");
    }
}

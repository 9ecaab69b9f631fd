//! The commands of `countersign`, which `/countersign` also offers in Pi.

use napi::bindgen_prelude::*;
use napi_derive::napi;
use serde_json::Value;

use super::pi::views::Report;
use super::{convert, task};
use crate::app::cli::{self, Reply, Request};
use crate::process::Context;

/// @internal
#[napi(object, object_to_js = false)]
pub struct CommandLine {
    /// The command and its arguments.
    pub words: Vec<String>,
    pub base: Option<String>,
    pub head: Option<String>,
    /// The answer to a question. Without one, the question is asked.
    pub yes: Option<bool>,
    /// Why the line could not be parsed.
    pub unparsed: Option<String>,
    /// The standard input, for `hook run`.
    pub input: Option<String>,
    pub cwd: String,
    pub agent_dir: String,
    /// The folders whose settings file applies.
    pub trusted_dirs: Vec<String>,
    /// How the hook starts this command.
    pub node: String,
    pub cli: String,
}

/// @internal
#[napi(object, object_from_js = false)]
pub struct CommandResult {
    pub exit_code: u32,
    pub report: Report,
    /// Whether the report says why the command could not do its work.
    pub is_error: bool,
    /// What `--json` prints.
    pub json: Value,
    /// To be asked about the report. The command is then run again, with `yes`.
    pub question: Option<&'static str>,
    /// What is wrong with the settings.
    pub warnings: Vec<String>,
}

impl From<Reply> for CommandResult {
    fn from(Reply { exit_code, view, is_error, json, question, warnings }: Reply) -> Self {
        Self { exit_code, report: view.into(), is_error, json, question, warnings }
    }
}

/// @internal
#[napi(catch_unwind, ts_return_type = "Promise<CommandResult>")]
pub fn run_command<'env>(
    env: &'env Env,
    line: CommandLine,
    #[napi(ts_arg_type = "AbortSignal")] signal: Option<Object>,
) -> Result<Object<'env>> {
    let CommandLine { words, base, head, yes, unparsed, input, cwd, agent_dir, trusted_dirs, node, cli } = line;
    let request = Request { words, base, head, yes, unparsed, input, agent_dir, trusted_dirs, node, cli };
    let (context, _) = convert::context(env, Some(cwd), None, Value::Null)?;
    task::spawn(env, signal, move |cancel| CommandResult::from(cli::run(&request, Context { cancel, ..context })))
}

//! The `countersign` command's way into [`cli`], which `/countersign` also takes in Pi.

use napi::bindgen_prelude::*;
use napi_derive::napi;
use serde_json::Value;

use super::pi::views::Report;
use super::{convert, task};
use crate::app::cli::{self, CliOutcome, Output, Request};
use crate::process::Context;
use crate::process::Program;

/// @internal
#[napi(object, object_from_js = false)]
pub struct CommandQuestion {
    pub question: String,
    pub memo: String,
}

/// @internal
#[napi(object, object_to_js = false)]
pub struct CommandAnswer {
    pub question: String,
    pub memo: String,
    pub is_yes: bool,
}

/// @internal
#[napi(object, object_to_js = false)]
pub struct CommandLine {
    /// The arguments, without the program's name.
    pub args: Vec<String>,
    /// Standard input, once the command has asked for it.
    pub input: Option<String>,
    /// Whether a person is there to answer a question.
    pub can_ask: bool,
    /// Otherwise it is `/countersign`, in Pi.
    pub is_shell: bool,
    /// To the questions that the command has asked so far.
    pub answers: Vec<CommandAnswer>,
    pub cwd: String,
    pub agent_dir: String,
    /// The folders whose settings file applies.
    pub trusted_dirs: Vec<String>,
    /// How the hook starts this command.
    pub node: String,
    pub cli: String,
}

/// @internal
#[napi(discriminant = "kind", object_from_js = false)]
pub enum CommandResult {
    /// Nothing has been done. Run the command again, with `input`.
    NeedsInput,
    /// Start the MCP server.
    Serve,
    /// The fields of [`Output`].
    Output { exit_code: u32, report: Report, is_error: bool, question: Option<CommandQuestion>, warnings: Vec<String> },
}

impl From<CommandLine> for Request {
    fn from(line: CommandLine) -> Self {
        Self {
            args: line.args,
            input: line.input,
            can_ask: line.can_ask,
            is_shell: line.is_shell,
            problems: Vec::new(),
            answers: line
                .answers
                .into_iter()
                .map(|CommandAnswer { question, memo, is_yes }| cli::Response { question, memo, is_yes })
                .collect(),
            agent_dir: line.agent_dir.into(),
            trusted_dirs: line.trusted_dirs.into_iter().map(Into::into).collect(),
            program: Program { node: line.node, cli: line.cli },
        }
    }
}

impl From<CliOutcome> for CommandResult {
    fn from(outcome: CliOutcome) -> Self {
        match outcome {
            CliOutcome::NeedsInput => Self::NeedsInput,
            CliOutcome::Serve => Self::Serve,
            CliOutcome::Output(Output { exit, view, is_error, question, warnings }) => Self::Output {
                exit_code: exit as u32,
                report: view.into(),
                is_error,
                question: question.map(|(question, memo)| CommandQuestion { question, memo }),
                warnings,
            },
        }
    }
}

/// @internal
#[napi(catch_unwind, ts_return_type = "Promise<CommandResult>")]
pub fn run_command<'env>(
    env: &'env Env,
    line: CommandLine,
    #[napi(ts_arg_type = "AbortSignal")] signal: Option<Object>,
    #[napi(ts_arg_type = "(text: string) => void")] on_progress: Option<task::Listener>,
) -> Result<Object<'env>> {
    let (context, _) = convert::context(env, Some(line.cwd.clone()), None, Value::Null)?;
    let context = Context { progress: task::progress(on_progress), ..context };
    task::spawn(env, signal, move |cancel| CommandResult::from(cli::run(line.into(), Context { cancel, ..context })))
}

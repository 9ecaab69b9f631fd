//! The commands of `countersign`, which `/countersign` also offers in Pi.
//!
//! Nothing here prints, reads standard input or asks: the host does that, as the [`CliOutcome`] tells it to.

mod args;
mod commands;
mod init;
mod person;
mod printout;
mod setup;
mod verifying;
pub mod words;

use std::path::PathBuf;

use crate::policy::settings::layers::{self, Sources};
use crate::policy::words::settings_problem;
use crate::process::{Context, Program};
use crate::text::printable;
use args::{Cli, Command, HookCommand, SubmitOptions, VerifyOptions};
use printout::Printout;

pub use self::printout::{Exit, Output};

/// A command line, and the facts that only the host knows.
pub struct Request {
    /// The arguments, without the program's name.
    pub args: Vec<String>,
    /// Standard input, once the command has asked for it.
    pub input: Option<String>,
    /// Whether a person is there to answer a question.
    pub can_ask: bool,
    /// Otherwise it is `/countersign`, in Pi.
    pub is_shell: bool,
    /// What is wrong with the settings, once they are read.
    pub problems: Vec<String>,
    /// To the questions that the command has asked so far.
    pub answers: Vec<Response>,
    pub agent_dir: PathBuf,
    /// The folders whose settings file applies.
    pub trusted_dirs: Vec<PathBuf>,
    /// How the hook starts this command.
    pub program: Program,
}

impl Request {
    fn answer_to(&self, question: &str) -> Option<&Response> {
        self.answers.iter().find(|answer| answer.question == question)
    }
}

pub struct Response {
    pub question: String,
    /// What came with the question.
    pub memo: String,
    pub is_yes: bool,
}

pub enum CliOutcome {
    /// Nothing has been done. The host repeats the request, with `input`.
    NeedsInput,
    /// The host starts the MCP server.
    Serve,
    Output(Output),
}

pub fn run(request: Request, context: Context) -> CliOutcome {
    let Cli { command, json } = match args::parse(&request.args) {
        Ok(cli) => cli,
        Err(error) => return CliOutcome::Output(Printout::from(error).into_output(args::mention_json(&request.args))),
    };
    if matches!(command, Command::Hook(HookCommand::Run { .. })) && request.input.is_none() {
        return CliOutcome::NeedsInput;
    }
    if command == Command::Mcp && request.is_shell {
        return CliOutcome::Serve;
    }

    let sources =
        Sources { agent_dir: &request.agent_dir, project: &request.trusted_dirs, env: &context.env, flag: None };
    let (mut settings, problems) = layers::load(&sources);
    if let Command::Submit(SubmitOptions { who, .. })
    | Command::Verify(VerifyOptions { who, .. })
    | Command::Doctor(who) = &command
    {
        who.apply_to(&mut settings);
    }
    let problems = problems.iter().map(|problem| printable(&settings_problem(problem))).collect();
    let request = Request { can_ask: request.can_ask && !json, problems, ..request };

    let context = Context { timeout: settings.timeout(), ..context };
    let reply = commands::run(&command, &request, &context, settings);
    // These quote a change at length, which stays as it is.
    let quotes = matches!(command, Command::Diff { .. } | Command::Verify(_) | Command::Summary(_));
    let again = if let Command::Submit(options) = &command { options.again() } else { Vec::new() };
    let reply = if request.is_shell && !quotes { reply.in_shell(&again) } else { reply };
    let warnings = if matches!(command, Command::Doctor(_)) { Vec::new() } else { request.problems };
    CliOutcome::Output(Output { warnings, ..reply.into_output(json) })
}

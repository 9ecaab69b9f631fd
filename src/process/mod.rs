//! Supervised child processes: bounded output, and a whole tree that ends with the run.
//!
//! A run blocks its thread. The bindings give each call a thread of its own.

mod cancel;
mod context;
mod environment;
pub mod failure;
mod files;
pub mod leave;
mod output;
mod program;
mod progress;
pub mod scratch;
mod secrets;
mod shell;
mod supervise;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod tree;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::mpsc::SyncSender;
use std::thread;
use std::time::Duration;

use crate::failure::Result;
use crate::text::last_lines;
use failure::{ProcessFailure, StartProblem, Stop};
use output::Pipe;

pub use cancel::Cancel;
pub use context::{Context, Progress};
pub use environment::Environment;
pub use files::{
    is_dependency_dir, keep_to_owner, link, read_file, remove_any, unless_missing, wait_for_lock, without_parent_steps,
};
pub use output::{Capture, MAX_OUTPUT_BYTES};
pub use program::Program;
pub use progress::Tail;
pub use secrets::{Learned, is_credential, secrets_on_disk, small_text};
pub use shell::{Shell, is_variable_name, shell_word};

/// How soon a cancellation or a deadline is noticed.
const TICK: Duration = Duration::from_millis(20);

enum ChildEvent {
    Output(Pipe, Vec<u8>),
    Closed,
    Exited(io::Result<ExitStatus>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Termination {
    Exited(ExitStatus),
    /// `forced` says that the child outlasted the polite signal.
    TimedOut {
        forced: bool,
    },
    Cancelled {
        forced: bool,
    },
}

#[derive(Debug)]
pub struct Finished {
    pub ending: Termination,
    pub stdout: String,
    pub stderr: String,
    /// Whether output past [`MAX_OUTPUT_BYTES`] was thrown away.
    pub cut: bool,
    pub duration: Duration,
}

impl Finished {
    /// The exit status, or the failure of a run that was stopped. `program` names the run.
    pub fn status(&self, program: &str) -> Result<ExitStatus> {
        let (why, forced) = match self.ending {
            Termination::Exited(status) => return Ok(status),
            Termination::Cancelled { forced } => (Stop::Aborted, forced),
            Termination::TimedOut { forced } => (Stop::TimedOut(self.duration), forced),
        };
        let last_output = format!("{}\n{}", last_lines(&self.stdout, 10), last_lines(&self.stderr, 10)).trim().into();
        Err(ProcessFailure::Stopped { program: program.into(), why, forced, last_output }.into())
    }
}

/// A program to run, in the caller's directory and environment.
pub struct Spawn<'a> {
    command: Command,
    cwd: PathBuf,
    stdin: Vec<u8>,
    keeps_stdin_open: bool,
    stdout: Option<File>,
    capture: Capture,
    timeout: Duration,
    cancel: &'a Cancel,
    /// Whether it runs without the host's controlling terminal.
    is_detached: bool,
}

impl<'a> Spawn<'a> {
    /// `program` must be absolute: searching PATH would make Rust fork, which stalls a host with a large heap.
    pub fn new(context: &'a Context, program: &Path) -> Self {
        let mut command = Command::new(program);
        command.env_clear().envs(context.env.without_git_redirections());
        Self {
            command,
            cwd: context.cwd.clone(),
            stdin: Vec::new(),
            keeps_stdin_open: false,
            stdout: None,
            capture: Capture::Pipes,
            timeout: context.timeout,
            cancel: &context.cancel,
            is_detached: false,
        }
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<std::ffi::OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<std::ffi::OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn without_env(mut self, names: &[&str]) -> Self {
        for name in names {
            self.command.env_remove(name);
        }
        self
    }

    pub fn cwd(self, cwd: PathBuf) -> Self {
        Self { cwd, ..self }
    }

    pub fn stdin(self, stdin: impl Into<Vec<u8>>) -> Self {
        Self { stdin: stdin.into(), ..self }
    }

    /// For a server that would stop at the end of its input, before it has answered.
    pub fn keeping_stdin_open(self) -> Self {
        Self { keeps_stdin_open: true, ..self }
    }

    /// Stdout goes to `file` alone, byte for byte and never cut.
    pub fn stdout_to(self, file: File) -> Self {
        Self { stdout: Some(file), ..self }
    }

    pub fn capture(self, capture: Capture) -> Self {
        Self { capture, ..self }
    }

    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    pub fn run(self) -> Result<Finished> {
        self.watch(|_| {})
    }

    /// Runs to the end. `watcher` gets what the [`Capture`] sends it, and an empty chunk on each quiet tick.
    pub fn watch(self, watcher: impl FnMut(&[u8])) -> Result<Finished> {
        self.cancel.check()?;
        let program = PathBuf::from(self.command.get_program());
        let cwd = self.cwd.clone();
        self.supervise(watcher).map_err(|error| {
            let problem = match error.kind() {
                _ if !cwd.is_dir() => StartProblem::NoDirectory(cwd),
                io::ErrorKind::InvalidInput | io::ErrorKind::ArgumentListTooLong => StartProblem::BadArgument,
                _ => StartProblem::NotExecutable,
            };
            ProcessFailure::NotStarted { program, cause: error.to_string(), problem }.into()
        })
    }
}

/// Starts a thread that ends by itself when its pipe closes or its child exits.
fn helper(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    thread::Builder::new().name("countersign-io".into()).stack_size(256 * 1024).spawn(work).map(drop)
}

/// Reports the exit, unless the supervisor has stopped listening.
fn report_exit(
    events: SyncSender<ChildEvent>,
    wait: impl FnOnce() -> io::Result<ExitStatus> + Send + 'static,
) -> io::Result<()> {
    helper(move || drop(events.send(ChildEvent::Exited(wait()))))
}

#[cfg(test)]
#[cfg(unix)]
mod tests;

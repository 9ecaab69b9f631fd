//! Supervised child processes: no shell, bounded output, and a whole tree that ends with the run.
//!
//! A run blocks its thread. The bindings give each call a thread of its own.

mod cancel;
mod environment;
mod output;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod tree;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{RecvTimeoutError, SyncSender, sync_channel};
use std::thread;
use std::time::{Duration, Instant};

pub use cancel::Cancel;
pub use environment::Environment;
pub use output::{Capture, MAX_OUTPUT_BYTES};
use output::{Sink, Stream};
use tree::Tree;

use crate::context::Context;
use crate::failure::{Code, Result};
use crate::text::last_lines;

/// How long a tree has between the polite signal and the forced one.
const GRACE: Duration = Duration::from_secs(1);

/// How long output is awaited once the tree has ended. Only a process that left the tree can still hold a pipe.
const DRAIN: Duration = Duration::from_millis(250);

/// How soon a cancellation or a deadline is noticed.
const TICK: Duration = Duration::from_millis(20);

/// Chunks that may wait for the supervisor. A child that writes faster is held up, not buffered.
const BACKLOG: usize = 16;

enum Event {
    Output(Stream, Vec<u8>),
    Closed,
    Exited(io::Result<ExitStatus>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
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
    pub ending: Ending,
    pub stdout: String,
    pub stderr: String,
    /// Whether output past [`MAX_OUTPUT_BYTES`] was thrown away.
    pub cut: bool,
    pub duration: Duration,
}

impl Finished {
    /// The exit status, or the failure of a run that was stopped. `what` names the run.
    pub fn status(&self, what: &str) -> Result<ExitStatus> {
        let seconds = self.duration.as_secs_f64();
        let (failure, forced) = match self.ending {
            Ending::Exited(status) => return Ok(status),
            Ending::Cancelled { forced } => (Code::Aborted.because(format!("{what} was aborted.")), forced),
            Ending::TimedOut { forced } => {
                let advice = "Raise timeoutSeconds if it needs longer.";
                (Code::Timeout.because(format!("{what} timed out after {seconds:.1} s. {advice}")), forced)
            }
        };
        let failure = if forced { failure.advise("It ignored the request to stop and was killed.") } else { failure };
        let output = format!("{}\n{}", last_lines(&self.stdout, 10), last_lines(&self.stderr, 10));
        Err(if output.trim().is_empty() {
            failure
        } else {
            failure.advise(format!("Its last output:\n{}", output.trim()))
        })
    }
}

/// A program to run, in the caller's directory and environment.
pub struct Spawn<'a> {
    command: Command,
    cwd: PathBuf,
    stdin: Vec<u8>,
    capture: Capture,
    timeout: Duration,
    cancel: &'a Cancel,
}

impl<'a> Spawn<'a> {
    /// `program` must be absolute: searching PATH would make Rust fork, which stalls a host with a large heap.
    pub fn new(context: &'a Context, program: &Path) -> Self {
        let mut command = Command::new(program);
        command.env_clear().envs(context.env.iter());
        Self {
            command,
            cwd: context.cwd.clone(),
            stdin: Vec::new(),
            capture: Capture::Pipes,
            timeout: context.settings.timeout(),
            cancel: &context.cancel,
        }
    }

    /// A command line for the system's shell. Only a design's test command runs this way.
    pub fn shell(context: &'a Context, line: &str) -> Self {
        let mut spawn = Self::new(context, &tree::shell(&context.env));
        tree::pass_line(&mut spawn.command, line);
        spawn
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

    pub fn capture(self, capture: Capture) -> Self {
        Self { capture, ..self }
    }

    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    pub fn run(self) -> Result<Finished> {
        self.watch(|_| {})
    }

    /// Runs to the end. `watcher` gets each chunk of stdout, and an empty one on each quiet tick.
    pub fn watch(self, watcher: impl FnMut(&[u8])) -> Result<Finished> {
        self.cancel.check()?;
        let (program, cwd) = (PathBuf::from(self.command.get_program()), self.cwd.clone());
        self.supervise(watcher).map_err(|error| {
            let advice = match error.kind() {
                _ if !cwd.is_dir() => format!("The directory {} does not exist.", cwd.display()),
                io::ErrorKind::InvalidInput | io::ErrorKind::ArgumentListTooLong => {
                    "An argument is too long or holds a character that a command line cannot carry.".into()
                }
                _ => "Check that it and its interpreter are installed and executable.".into(),
            };
            Code::SpawnFailed.because(format!("Could not start {}: {error}. {advice}", program.display()))
        })
    }

    fn supervise(mut self, mut watcher: impl FnMut(&[u8])) -> io::Result<Finished> {
        let started = Instant::now();
        let (events, inbox) = sync_channel(BACKLOG);
        self.command.current_dir(&self.cwd);
        feed(&mut self.command, self.stdin)?;
        let mut sink = Sink::attach(&mut self.command, self.capture, &events)?;
        let mut tree = Tree::spawn(self.command, events)?;

        // Until the child exits. A stop asks politely first.
        let mut stop: Option<(bool, Instant)> = None;
        let status = loop {
            match inbox.recv_timeout(TICK) {
                Ok(Event::Exited(status)) => break Some(status?),
                Ok(event) => sink.take(event, &mut watcher),
                Err(RecvTimeoutError::Timeout) => watcher(&[]),
                Err(RecvTimeoutError::Disconnected) => return Err(io::Error::other("its exit went unreported")),
            }
            match stop {
                Some((_, since)) if since.elapsed() >= GRACE => break None,
                None if self.cancel.is_set() || started.elapsed() >= self.timeout => {
                    tree.ask_to_stop();
                    stop = Some((self.cancel.is_set(), Instant::now()));
                }
                _ => {}
            }
        };
        drop(tree);

        let deadline = Instant::now() + DRAIN;
        while sink.is_open() {
            let left = deadline.checked_duration_since(Instant::now());
            let Some(Ok(event)) = left.map(|left| inbox.recv_timeout(left)) else { break };
            sink.take(event, &mut watcher);
        }

        let forced = status.is_none();
        let ending = match (stop, status) {
            (None, Some(status)) => Ending::Exited(status),
            (Some((true, _)), _) => Ending::Cancelled { forced },
            _ => Ending::TimedOut { forced },
        };
        let (stdout, stderr, cut) = sink.finish()?;
        Ok(Finished { ending, stdout, stderr, cut, duration: started.elapsed() })
    }
}

/// Gives the child its stdin and then closes it. The child need not read it.
fn feed(command: &mut Command, bytes: Vec<u8>) -> io::Result<()> {
    if bytes.is_empty() {
        command.stdin(Stdio::null());
        return Ok(());
    }
    let (reader, mut writer) = io::pipe()?;
    command.stdin(reader);
    helper(move || drop(writer.write_all(&bytes)))
}

/// Starts a thread that ends by itself when its pipe closes or its child exits.
fn helper(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    thread::Builder::new().name("countersign-io".into()).stack_size(256 * 1024).spawn(work).map(drop)
}

/// Reports the exit, unless the supervisor has stopped listening.
fn report_exit(
    events: SyncSender<Event>,
    wait: impl FnOnce() -> io::Result<ExitStatus> + Send + 'static,
) -> io::Result<()> {
    helper(move || drop(events.send(Event::Exited(wait()))))
}

#[cfg(test)]
#[cfg(unix)]
mod tests;

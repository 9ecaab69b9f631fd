//! What goes wrong with a child process or a lock.

use std::path::PathBuf;
use std::time::Duration;

use super::leave::trust::Unallowed;
use super::leave::words;
use crate::failure::{Audience, Code, Problem};
use crate::text::list_by;

#[derive(Clone, Debug, PartialEq)]
pub enum ProcessFailure {
    Aborted,
    /// `forced` says that the child outlasted the polite signal.
    Stopped {
        program: String,
        why: Stop,
        forced: bool,
        last_output: String,
    },
    NotStarted {
        program: PathBuf,
        cause: String,
        problem: StartProblem,
    },
    LockNotFreed {
        lock: String,
    },
    NoWorkingDirectory(PathBuf),
    /// `was_asked` says that a person said no.
    NoLeave {
        commands: Vec<Unallowed>,
        was_asked: bool,
    },
}

impl Problem for ProcessFailure {
    fn code(&self) -> Code {
        match self {
            Self::Aborted | Self::Stopped { why: Stop::Aborted, .. } => Code::Aborted,
            Self::Stopped { why: Stop::TimedOut(_), .. } | Self::LockNotFreed { .. } => Code::Timeout,
            Self::NotStarted { .. } => Code::SpawnFailed,
            Self::NoWorkingDirectory(_) => Code::Io,
            Self::NoLeave { .. } => Code::NeedsLeave,
        }
    }

    fn describe(&self, _: Audience) -> String {
        match self {
            Self::Aborted => "The call was aborted.".into(),
            Self::Stopped { program, why, forced, last_output } => {
                let mut lines = vec![match why {
                    Stop::Aborted => format!("{program} was aborted."),
                    Stop::TimedOut(after) => format!(
                        "{program} timed out after {:.1} s. Raise timeoutSeconds if it needs longer.",
                        after.as_secs_f64()
                    ),
                }];
                if *forced {
                    lines.push("It ignored the request to stop and was killed.".into());
                }
                if !last_output.is_empty() {
                    lines.push(format!("Its last output:\n{last_output}"));
                }
                list_by(lines, "\n")
            }
            Self::NotStarted { program, cause, problem } => {
                let advice = match problem {
                    StartProblem::NoDirectory(dir) => format!("The directory {} does not exist.", dir.display()),
                    StartProblem::BadArgument => {
                        "An argument is too long or holds a character that a command line cannot carry.".into()
                    }
                    StartProblem::NotExecutable => {
                        "Check that it and its interpreter are installed and executable.".into()
                    }
                };
                format!("Could not start {}: {cause}. {advice}", program.display())
            }
            Self::LockNotFreed { lock } => format!(
                "Timed out waiting for {lock}. Another call holds it: let that finish, or end a Pi that is suspended, and \
             try again."
            ),
            Self::NoWorkingDirectory(dir) => format!(
                "The working directory {} does not exist. Start again from a directory that exists; the ledger stays in \
             the repository.",
                dir.display()
            ),
            Self::NoLeave { commands, was_asked } => words::refusal(commands, *was_asked),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    Aborted,
    TimedOut(Duration),
}

#[derive(Clone, Debug, PartialEq)]
pub enum StartProblem {
    NoDirectory(PathBuf),
    BadArgument,
    NotExecutable,
}

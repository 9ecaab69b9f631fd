//! Why work on a bench ends early.

use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

use crate::evidence::outcome::Broken;
use crate::evidence::red::RedReason;
use crate::evidence::signs;
use crate::failure::{Audience, Failure};
use crate::git::failure::GitFailure;
use crate::process::Cancel;
use crate::process::failure::ProcessFailure;
use crate::text::excerpt;

#[derive(Debug)]
pub struct Inconclusive {
    pub reason: RedReason,
    pub output: String,
}

impl From<RedReason> for Inconclusive {
    fn from(reason: RedReason) -> Self {
        Self { reason, output: String::new() }
    }
}

impl From<io::Error> for Inconclusive {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => RedReason::DiskFull.into(),
            _ => RedReason::NoCopy { error: error.to_string() }.into(),
        }
    }
}

impl From<Failure> for Inconclusive {
    fn from(failure: Failure) -> Self {
        let error = if let Some(GitFailure::GitFailed { command, stderr }) = failure.problem() {
            format!("git {command}: {}", stderr.trim())
        } else if let Some(ProcessFailure::NotStarted { program, cause, .. }) = failure.problem() {
            format!("{}: {cause}", program.display())
        } else {
            failure.words(Audience::Agent)
        };
        match signs::broken(&error) {
            Some(Broken::DiskFull) => RedReason::DiskFull.into(),
            _ => RedReason::NoCopy { error: excerpt(&error) }.into(),
        }
    }
}

/// The time that a bench's user has.
pub struct Clock {
    cancel: Cancel,
    started: Instant,
    allowed: Duration,
}

impl Clock {
    pub fn start(cancel: Cancel, allowed: Duration) -> Self {
        Self { cancel, started: Instant::now(), allowed }
    }

    pub fn left(&self) -> Duration {
        self.allowed.saturating_sub(self.started.elapsed())
    }

    pub fn out_of_time(&self) -> RedReason {
        RedReason::OutOfTime { seconds: self.allowed.as_secs() }
    }

    /// The caller tells an abort from the deadline.
    pub fn check(&self) -> Result<(), Inconclusive> {
        if self.cancel.is_set() || self.left().is_zero() { Err(self.out_of_time().into()) } else { Ok(()) }
    }
}

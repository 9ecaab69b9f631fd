//! What the runs of a change's checks showed.

use std::path::PathBuf;
use std::time::Duration;

use super::red::{Red, RedReason};
use crate::ids::CommitId;
use crate::policy::check::{Check, OWN_CHECK};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited {
        code: i32,
    },
    Signalled,
    TimedOut {
        seconds: u64,
    },
    NotStarted,
    /// Another program ran it, and tells only whether it passed.
    Untold,
}

/// Why a command could not do its work, as opposed to finding a fault in the change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Broken {
    NoDirectory,
    NotFound,
    NotExecutable,
    /// The runner has no such script, target or project here.
    NoScript,
    Syntax,
    /// A later command of a pipeline, such as `head`, stopped reading.
    PipeClosed,
    DiskFull,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CheckRun {
    pub name: String,
    pub command: String,
    /// Relative to the top of the worktree, which is `.`.
    pub cwd: String,
    pub passed: bool,
    pub ending: Ending,
    pub broken: Option<Broken>,
    /// The command has a pipeline, and the shell reports only its last command.
    pub lacks_pipefail: bool,
    pub duration_ms: u64,
    /// The first failure and the end, masked, in at most 4 KB.
    pub output: String,
    /// Absent if the log could not be written. Old logs are removed.
    pub log: Option<PathBuf>,
    /// The reason for which a person has let it fail.
    pub waiver: Option<String>,
}

/// How a check that has failed does without the change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OnBase {
    Passes,
    FailsAlike,
    FailsOtherwise,
    Untold(RedReason),
}

/// A duration as runs and red evidence store it.
pub fn milliseconds(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}

impl CheckRun {
    /// A run of an author's own command that we did not watch ourselves.
    pub fn reported(command: String, passed: bool, duration_ms: u64, output: String) -> Self {
        Self {
            name: OWN_CHECK.into(),
            command,
            cwd: ".".into(),
            passed,
            ending: Ending::Untold,
            broken: None,
            lacks_pipefail: false,
            duration_ms,
            output,
            log: None,
            waiver: None,
        }
    }

    /// Whether it stands in the way of a sign-off.
    pub fn blocks(&self) -> bool {
        !self.passed && self.waiver.is_none()
    }

    pub fn is_of(&self, check: &Check) -> bool {
        check.is_run_by(&self.command, &self.cwd)
    }
}

/// One run of all a change's checks.
#[derive(Clone, Debug, PartialEq)]
pub struct Tested {
    pub commit: CommitId,
    pub runs: Vec<CheckRun>,
    /// That there is nothing to try. Other red evidence is a step of its own, but for older lines of the ledger.
    pub red: Option<Box<Red>>,
    /// The hash of the policy in force, if there was one.
    pub policy: Option<String>,
    /// Some of the files that were there and are not in the change, and how many there were.
    pub untracked: Vec<String>,
    pub untracked_count: usize,
    /// Files that had an edit which git is told to overlook, and which is not in the change.
    pub overlooked: Vec<String>,
    /// A command that failed on this change since its pass has been replaced, which a reviewer has to see.
    pub voids_review: bool,
}

impl Tested {
    /// A waived run counts as passed.
    pub fn passed(&self) -> bool {
        !self.runs.iter().any(CheckRun::blocks)
    }
}

//! What goes wrong with child processes, git and the ledger's file.

use std::path::PathBuf;
use std::time::Duration;

use super::Code;
use crate::ids::{CommitId, UnitId};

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

impl ProcessFailure {
    pub fn code(&self) -> Code {
        match self {
            Self::Aborted | Self::Stopped { why: Stop::Aborted, .. } => Code::Aborted,
            Self::Stopped { why: Stop::TimedOut(_), .. } | Self::LockNotFreed { .. } => Code::Timeout,
            Self::NotStarted { .. } => Code::SpawnFailed,
            Self::NoWorkingDirectory(_) => Code::Io,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum GitFailure {
    UnexpectedOutput {
        name: String,
    },
    NoCommitYet,
    UnknownRevision(String),
    /// A recorded commit has been rewritten and collected since.
    CommitIsGone(CommitId),
    /// The checks ran, but not surely on the change.
    ChangedDuringRun {
        worktree: PathBuf,
        files: Vec<String>,
    },
}

impl GitFailure {
    pub fn code(&self) -> Code {
        match self {
            Self::ChangedDuringRun { .. } => Code::Unproven,
            _ => Code::GitFailed,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LedgerFlaw {
    /// A writer died in the middle of the last line. Its step was never acknowledged.
    Torn { path: PathBuf, line: usize },
    Damaged {
        path: PathBuf,
        line: usize,
        problem: LineProblem,
        /// The first line that is in doubt. A line that was changed shows only in the hash that the next one holds.
        from: usize,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LineProblem {
    /// With the parser's complaint.
    NotAnEvent(String),
    NewerVersion(u32),
    BrokenChain,
    CreatesAgain(UnitId),
    NeverCreated(UnitId),
}

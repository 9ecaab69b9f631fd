//! How the policy and its checks fail a call.

use std::path::PathBuf;

use super::Code;
use crate::evidence::outcome::{CheckRun, Ending};
use crate::evidence::tests_exist::SignOfTests;
use crate::ids::CommitId;
use crate::process::leave::trust::Unallowed;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CheckFailure {
    /// The policy in that commit cannot be used, and nothing but its mend is signed.
    BadPolicy {
        commit: CommitId,
        fault: PolicyFault,
    },
    /// The change would make the policy one that cannot be used.
    LeavesBadPolicy(PolicyFault),
    /// The project has tests, and nothing would run them.
    NoTestCommand(SignOfTests),
    /// `was_asked` says that a person said no.
    NoLeave {
        commands: Vec<Unallowed>,
        was_asked: bool,
    },
    /// The engine would run the tests without these variables, which choose their database.
    DatabaseWithheld(Vec<String>),
    /// On work that needs no review.
    GivenCommandFailed(Box<CheckRun>),
    PolicyExists {
        path: PathBuf,
    },
    PolicyNotWritten {
        path: PathBuf,
        error: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PolicyFault {
    TooLarge,
    /// A folder, a link that leads to no file in the repository, or bytes that are not text.
    NotText,
    Invalid {
        problems: Vec<String>,
    },
}

impl CheckFailure {
    pub fn code(&self) -> Code {
        match self {
            Self::BadPolicy { .. } | Self::LeavesBadPolicy(_) => Code::BadInput,
            Self::GivenCommandFailed(run) if matches!(run.ending, Ending::TimedOut { .. }) => Code::Timeout,
            Self::GivenCommandFailed(_) => Code::TestsFailed,
            Self::NoTestCommand(_) | Self::DatabaseWithheld(_) => Code::Unproven,
            Self::NoLeave { .. } => Code::NeedsLeave,
            Self::PolicyExists { .. } => Code::OutOfOrder,
            Self::PolicyNotWritten { .. } => Code::Io,
        }
    }
}

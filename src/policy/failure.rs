//! A policy that cannot be used or written.

use std::path::PathBuf;

use super::words;
use crate::failure::{Audience, Code, Problem};
use crate::ids::CommitId;

#[derive(Clone, Debug, PartialEq)]
pub enum PolicyFailure {
    /// The policy in that commit cannot be used, and nothing but its mend is signed.
    BadPolicy {
        commit: CommitId,
        fault: PolicyFault,
    },
    /// The change would make the policy one that cannot be used.
    LeavesBadPolicy(PolicyFault),
    PolicyExists {
        path: PathBuf,
    },
    PolicyNotWritten {
        path: PathBuf,
        error: String,
    },
}

impl Problem for PolicyFailure {
    fn code(&self) -> Code {
        match self {
            Self::BadPolicy { .. } | Self::LeavesBadPolicy(_) => Code::BadInput,
            Self::PolicyExists { .. } => Code::OutOfOrder,
            Self::PolicyNotWritten { .. } => Code::Io,
        }
    }

    fn describe(&self, audience: Audience) -> String {
        match self {
            Self::BadPolicy { commit, fault } if audience == Audience::Submitter => words::fault(commit, fault),
            Self::BadPolicy { commit, fault } => {
                format!("{} Tell the user.", super::words::fault(commit, fault))
            }
            Self::LeavesBadPolicy(fault) => super::words::left_invalid(fault),
            Self::PolicyExists { path } => {
                format!("{} exists already, and was left as it is. Edit it to change the policy.", path.display())
            }
            Self::PolicyNotWritten { path, error } => {
                format!(
                    "Could not write {}: {error}. Check permissions and free space, then try again.",
                    path.display()
                )
            }
        }
    }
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

//! Why sign-offs cannot be verified or shared, or the hook cannot be installed.

use std::path::PathBuf;

use super::Code;
use crate::ids::UnitId;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SignOffFailure {
    NoTarget,
    UnknownBase(String),
    UnknownHead(String),
    /// The clone lacks the history that would decide.
    Shallow,
    /// The head and the target part at several commits, which do not merge cleanly.
    SeveralForks,
    NewerRecord {
        path: String,
        version: u64,
    },
    /// The head adds more bytes of records than are read.
    TooManyRecords {
        limit: u64,
    },
    RecordTooLarge {
        unit: UnitId,
        limit: u64,
    },
    NotSigned(UnitId),
    /// No worktree has the signed work, so its record has nowhere to go.
    NoWorktree,
    /// A link or a file stands where a folder of ours belongs.
    NotAFolder(PathBuf),
    HookIsLink(PathBuf),
    HookIsDisabled(PathBuf),
    /// A line that git would not give to a pre-push hook.
    NotAPush(String),
    /// The hook got none, and HEAD adds nothing to the target.
    NoRefs,
}

impl SignOffFailure {
    pub fn code(&self) -> Code {
        match self {
            Self::Shallow | Self::SeveralForks | Self::NotSigned(_) => Code::Unproven,
            Self::NewerRecord { .. } | Self::HookIsLink(_) | Self::HookIsDisabled(_) => Code::Unsupported,
            Self::NoWorktree | Self::NotAFolder(_) => Code::Io,
            Self::NoTarget
            | Self::UnknownBase(_)
            | Self::UnknownHead(_)
            | Self::TooManyRecords { .. }
            | Self::RecordTooLarge { .. }
            | Self::NoRefs
            | Self::NotAPush(_) => Code::BadInput,
        }
    }
}

//! Why a change cannot be found, shown or checked.

use std::path::PathBuf;

use super::Code;
use crate::git::work::Branch;
use crate::ids::CommitId;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ChangeFailure {
    NoRepository {
        dir: PathBuf,
    },
    /// Only `GIT_DIR` says where the repository is.
    RepositoryByVariable {
        git_dir: String,
    },
    GitMissing,
    GitFailed {
        command: String,
        stderr: String,
    },
    GitTooOld,
    TemporaryFile {
        error: String,
    },
    /// A partial clone lacks objects and could not fetch them.
    NotFetched {
        stderr: String,
    },
    ObjectGone {
        id: String,
    },
    UnknownTarget {
        setting: String,
    },
    /// A shallow clone ends before the work's start.
    ShallowHistory,
    MergeUnfinished,
    DirtySubmodules {
        paths: Vec<String>,
    },
    NestedRepositories {
        paths: Vec<String>,
    },
    /// The change moves this file into LFS, and the clone lacks its content.
    LfsAbsent {
        path: String,
    },
    /// Files of the change have further edits, which git is told to overlook.
    OverlookedInChange {
        paths: Vec<String>,
    },
    /// No worktree holds the change. `differs` is about the caller's, in `dir`.
    NotCheckedOut {
        dir: PathBuf,
        commit: CommitId,
        is_snapshot: bool,
        differs: Vec<String>,
    },
    EndNotFound {
        branch: Option<Branch>,
        commit: CommitId,
    },
    SeveralEnds {
        branches: Vec<Branch>,
        commit: CommitId,
    },
}

impl ChangeFailure {
    pub fn code(&self) -> Code {
        match self {
            Self::NoRepository { .. }
            | Self::RepositoryByVariable { .. }
            | Self::GitMissing
            | Self::GitFailed { .. }
            | Self::GitTooOld
            | Self::NotFetched { .. }
            | Self::ObjectGone { .. } => Code::GitFailed,
            Self::TemporaryFile { .. } => Code::Io,
            Self::UnknownTarget { .. } => Code::BadInput,
            Self::ShallowHistory
            | Self::MergeUnfinished
            | Self::DirtySubmodules { .. }
            | Self::NestedRepositories { .. }
            | Self::LfsAbsent { .. }
            | Self::OverlookedInChange { .. }
            | Self::NotCheckedOut { .. } => Code::Unproven,
            Self::EndNotFound { .. } | Self::SeveralEnds { .. } => Code::ContentChanged,
        }
    }
}

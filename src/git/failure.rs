//! Why work cannot be found, followed or shown.

use std::path::PathBuf;

use super::words::{self, TAKE_OVERLOOKED};
use super::work::Branch;
use crate::failure::{Audience, Code, Problem, SUBMIT_AGAIN};
use crate::ids::CommitId;
use crate::text::{excerpt, last_lines, printable, some_files, some_of};

#[derive(Clone, Debug, PartialEq)]
pub enum GitFailure {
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
    /// With git's words.
    BadPathspec(String),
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
    /// No worktree holds the change, and its checks can run nowhere else. `differs` is about the caller's.
    NotCheckedOut {
        differs: Vec<String>,
        why_no_bench: String,
    },
    EndNotFound {
        branch: Option<Branch>,
        commit: CommitId,
    },
    SeveralEnds {
        branches: Vec<Branch>,
        commit: CommitId,
    },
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
    /// The clone lacks the history that would decide.
    Shallow,
    /// The head and the target part at several commits, which do not merge cleanly.
    SeveralForks,
}

impl Problem for GitFailure {
    fn code(&self) -> Code {
        match self {
            Self::NoRepository { .. }
            | Self::RepositoryByVariable { .. }
            | Self::GitMissing
            | Self::GitFailed { .. }
            | Self::GitTooOld
            | Self::NotFetched { .. }
            | Self::ObjectGone { .. }
            | Self::UnexpectedOutput { .. }
            | Self::NoCommitYet
            | Self::UnknownRevision(_)
            | Self::CommitIsGone(_) => Code::GitFailed,
            Self::TemporaryFile { .. } => Code::Io,
            Self::UnknownTarget { .. } | Self::BadPathspec(_) => Code::BadInput,
            Self::ShallowHistory
            | Self::MergeUnfinished
            | Self::DirtySubmodules { .. }
            | Self::NestedRepositories { .. }
            | Self::LfsAbsent { .. }
            | Self::OverlookedInChange { .. }
            | Self::NotCheckedOut { .. }
            | Self::ChangedDuringRun { .. }
            | Self::Shallow
            | Self::SeveralForks => Code::Unproven,
            Self::EndNotFound { .. } | Self::SeveralEnds { .. } => Code::ContentChanged,
        }
    }

    fn describe(&self, audience: Audience) -> String {
        match self {
            Self::MergeUnfinished if audience == Audience::Submitter => {
                format!("A merge or a conflict is unfinished in the working tree. Finish it, then {SUBMIT_AGAIN}.")
            }
            Self::DirtySubmodules { paths } if audience == Audience::Submitter => format!(
                "A reviewer would not see the uncommitted files inside these submodules: {}. Commit or stash them there, \
             then {SUBMIT_AGAIN}.",
                some_files(paths)
            ),
            Self::NestedRepositories { paths } if audience == Audience::Submitter => format!(
                "A reviewer would not see inside these nested git repositories: {}. Make them submodules or plain \
             directories, or have git ignore them, then {SUBMIT_AGAIN}.",
                some_files(paths)
            ),
            Self::ChangedDuringRun { files, .. } if audience == Audience::Submitter => {
                format!(
                    "These files changed while the work was being checked: {}. If a check writes them, keep them in the change \
             or have git ignore them. Then {SUBMIT_AGAIN}.",
                    some_files(files)
                )
            }
            Self::NoRepository { dir } => {
                format!("{} is not in a git repository. Run git init and commit.", dir.display())
            }
            Self::RepositoryByVariable { git_dir } => format!(
                "This repository is given only by GIT_DIR, and pi-countersign does not follow GIT_DIR or GIT_WORK_TREE. \
             Work in a checkout that has a .git, or put a file named .git at the top of this one, holding: gitdir: {}",
                printable(git_dir)
            ),
            Self::GitMissing => "git is not on PATH. Install it, or start your agent with a PATH that has it.".into(),
            Self::GitFailed { command, stderr } => format!("git {command} failed: {}", git_said(stderr)),
            Self::GitTooOld => "Following a change onto another base needs git 2.40 or later. Upgrade git.".into(),
            Self::TemporaryFile { error } => {
                format!("Could not use a temporary file: {error}. Check permissions and free space, then try again.")
            }
            Self::NotFetched { stderr } => format!(
                "This partial clone lacks files of the change and could not fetch them. Try again when its remote can be \
             reached. git said: {}",
                git_said(stderr)
            ),
            Self::ObjectGone { id } => format!(
                "{} is no longer in the repository. If it was rebased or amended, record its successor.",
                excerpt(id)
            ),
            Self::UnknownTarget { setting } => format!(
                "The setting targetBranch is \"{}\", which names no local or remote branch. Fetch that branch, or correct \
             the setting.",
                excerpt(setting)
            ),
            Self::ShallowHistory => {
                "this shallow clone ends before the start of the work, so the diff could miss some of it. \
                           Give the commit before the work as base, or run git fetch --unshallow."
                    .into()
            }
            Self::MergeUnfinished => {
                "a merge or a conflict is unfinished in the working tree, so the work cannot be told from \
                            what is being merged. Try again once it is finished, or give a commitHash."
                    .into()
            }
            Self::DirtySubmodules { paths } => format!(
                "a reviewer would not see the uncommitted files inside these submodules: {}. If they are your work, commit \
             them in the submodule. If not, leave them and give a commitHash.",
                some_files(paths)
            ),
            Self::NestedRepositories { paths } => format!(
                "a reviewer would not see inside these nested git repositories: {}. If they are your work, make them \
             submodules or plain directories. If not, have git ignore them, or give a commitHash.",
                some_files(paths)
            ),
            Self::LfsAbsent { path } => format!(
                "the change moves {} into Git LFS, and this clone lacks its content, so no reviewer can see it. Run git \
             lfs fetch, or keep the file in git itself.",
                excerpt(path)
            ),
            Self::OverlookedInChange { paths } => format!(
                "the checks would not run on the change, because these of its files have further edits that git is told to \
             overlook: {}. {TAKE_OVERLOOKED} To keep them out, commit the work and run git worktree add --detach <new \
             directory>, so that the checks run there.",
                some_files(paths)
            ),
            Self::NotCheckedOut { differs, why_no_bench } => format!(
                "the tests cannot run in the worktree, where these files differ from the change: {}. Nor can they run on \
                 the bench: {why_no_bench}. If the files are part of the work, submit it with them, or record its newest \
                 commit. Otherwise commit the work and run git worktree add --detach <new directory> <its commit>, so that \
                 the tests run there.",
                some_files(differs)
            ),
            Self::BadPathspec(said) => format!(
                "Each of paths must name a file that git does not ignore, from this directory. Git says: {}",
                excerpt(said.lines().next().unwrap_or_default())
            ),
            Self::EndNotFound { branch: place, commit } => format!(
                "the work at {} was on {}, whose end cannot be found, and the target does not hold it. Check the work out \
             on a branch and try again.",
                commit.short(),
                place.as_ref().map_or_else(|| "a branch".into(), words::branch)
            ),
            Self::SeveralEnds { branches, commit } => format!(
                "the work at {} goes on in several places: {}. Record the newest commit of the one that will be merged.",
                commit.short(),
                some_of(&branches.iter().map(words::branch).collect::<Vec<_>>())
            ),
            Self::UnexpectedOutput { name } => format!("git {name} gave unexpected output. Check with git fsck."),
            Self::NoCommitYet => "This repository has no commit yet. Commit the work, then give that hash.".into(),
            Self::UnknownRevision(revision) => {
                format!("\"{}\" names no commit here. Give the hash that git log shows.", excerpt(revision))
            }
            Self::CommitIsGone(commit) => format!(
                "Commit {} is no longer in the repository. If it was rebased or amended, record its successor with cw_dev \
             execute.",
                commit.short()
            ),
            Self::ChangedDuringRun { worktree, files } => format!(
                "these files changed in {} while the checks ran, so a passing run does not count: {}. If a check writes \
             them, they belong in the change, or in .gitignore. Record the work as it should be, and check it again.",
                worktree.display(),
                some_of(files)
            ),
            Self::Shallow => "This clone is too shallow to tell. Run: git fetch --unshallow".into(),
            Self::SeveralForks => {
                "The branch and the target part at several commits, which do not merge cleanly. Merge the \
                         target into the branch, or rebase it."
                    .into()
            }
        }
    }
}

fn git_said(stderr: &str) -> String {
    printable(&last_lines(stderr, 10))
}

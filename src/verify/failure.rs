//! Why sign-offs cannot be verified or shared, or the hook cannot be installed.

use std::path::PathBuf;

use crate::failure::{Audience, Code, Problem};
use crate::ids::UnitId;
use crate::review::session::{Round, stall};
use crate::text::{excerpt, some_files};

#[derive(Clone, Debug, PartialEq)]
pub enum SignOffFailure {
    NoTarget,
    UnknownBase(String),
    UnknownHead(String),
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
    /// Records name these files, and whether they give them could not be worked out.
    Undecided(Vec<String>),
    /// A review on the spot has ended so, with these last words.
    NoVerdict {
        happened: String,
        quoted: String,
    },
    TooLargeToReview,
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
    pub fn no_verdict(Round { stall, ending, duration, cause, .. }: Round) -> Self {
        let quoted = stall::quoted(stall.as_ref(), cause.as_deref(), Audience::Person);
        Self::NoVerdict { happened: stall::happened(stall.as_ref(), ending, duration), quoted }
    }
}

impl Problem for SignOffFailure {
    fn code(&self) -> Code {
        match self {
            Self::NotSigned(_) | Self::TooLargeToReview => Code::Unproven,
            Self::NoVerdict { .. } => Code::NoVerdict,
            Self::NewerRecord { .. } | Self::Undecided(_) | Self::HookIsLink(_) | Self::HookIsDisabled(_) => {
                Code::Unsupported
            }
            Self::NoWorktree | Self::NotAFolder(_) => Code::Io,
            _ => Code::BadInput,
        }
    }

    fn describe(&self, _: Audience) -> String {
        match self {
            Self::NoTarget => {
                format!("No target branch was found. Name it with --base. If this clone lacks it, run: {FETCH}")
            }
            Self::UnknownBase(name) => {
                format!("The base \"{}\" names no commit here. If this clone lacks it, run: {FETCH}", excerpt(name))
            }
            Self::UnknownHead(name) => {
                format!("The head \"{}\" names no commit here. Commit or fetch it.", excerpt(name))
            }
            Self::NewerRecord { path, version } => {
                format!("{} has format version {version}. Update pi-countersign to read it.", excerpt(path))
            }
            Self::TooManyRecords { limit } => format!(
                "The branch adds more than {} MB of records, which is the limit. Merge it in parts.",
                megabytes(*limit)
            ),
            Self::RecordTooLarge { unit, limit } => format!(
                "The record of {} would pass the limit of {} MB. Split the change.",
                excerpt(unit.as_str()),
                megabytes(*limit)
            ),
            Self::Undecided(files) => format!(
                "Cannot tell whether the sign-offs cover {}: this clone lacks versions that were signed, or there are \
                 too many ways to combine them. Fetch the branches on which they were signed, or have the work \
                 reviewed as it stands, with `countersign submit` or `countersign verify --review`.",
                some_files(files)
            ),
            Self::NoVerdict { happened, quoted } => {
                format!("The reviewer gave no verdict. {happened} Try again, or name another --model.{quoted}")
            }
            Self::TooLargeToReview => "The unsigned work is too large for this reviewer, so none was started. Split it, name a \
                --model with a larger window, or have a person sign it with `countersign submit` and `countersign approve`."
                .into(),
            Self::NotSigned(unit) => {
                format!("{} has no sign-off. Its code needs a passing review.", excerpt(unit.as_str()))
            }
            Self::NoWorktree => "The work is not checked out anywhere. Switch to its branch.".into(),
            Self::NotAFolder(path) => format!("{} is a link or a file. Make it a plain folder.", path.display()),
            Self::HookIsLink(path) => {
                format!("{} is a link, so it was left alone. To verify pushes, {CALL_IT_YOURSELF}.", path.display())
            }
            Self::HookIsDisabled(path) => format!(
                "{} is not executable, and installing would switch it on. Remove it or make it executable, then try again.",
                path.display()
            ),
            Self::NotAPush(line) => format!("\"{}\" is not a line that git gives a pre-push hook.", excerpt(line)),
            Self::NoRefs => format!(
                "No refs came on standard input, and HEAD adds nothing to the target, so there is nothing to verify in their place. Unless there was nothing to push, {CALL_IT_YOURSELF}."
            ),
        }
    }
}

const FETCH: &str = "git fetch origin '+refs/heads/*:refs/remotes/origin/*'";

const CALL_IT_YOURSELF: &str = "have your hook run `countersign hook run` with the standard input that git gives it";

fn megabytes(bytes: u64) -> u64 {
    bytes / (1024 * 1024)
}

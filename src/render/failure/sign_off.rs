//! Why sign-offs cannot be verified or shared.

use crate::model::failure::SignOffFailure;
use crate::text::excerpt;

const FETCH: &str = "git fetch origin '+refs/heads/*:refs/remotes/origin/*'";
const CALL_IT_YOURSELF: &str = "have your hook run `countersign hook run` with the standard input that git gives it";

fn megabytes(bytes: u64) -> u64 {
    bytes / (1024 * 1024)
}

pub fn describe(failure: &SignOffFailure) -> String {
    use SignOffFailure::*;
    match failure {
        NoTarget => format!("No target branch was found. Name it with --base. If this clone lacks it, run: {FETCH}"),
        UnknownBase(name) => {
            format!("The base \"{}\" names no commit here. If this clone lacks it, run: {FETCH}", excerpt(name))
        }
        UnknownHead(name) => format!("The head \"{}\" names no commit here. Commit or fetch it.", excerpt(name)),
        Shallow => "This clone is too shallow to tell. Run: git fetch --unshallow".into(),
        SeveralForks => "The branch and the target part at several commits, which do not merge cleanly. Merge the \
                         target into the branch, or rebase it."
            .into(),
        NewerRecord { path, version } => {
            format!("{} has format version {version}. Update pi-countersign to read it.", excerpt(path))
        }
        TooManyRecords { limit } => format!(
            "The branch adds more than {} MB of records, which is the limit. Merge it in parts.",
            megabytes(*limit)
        ),
        RecordTooLarge { unit, limit } => format!(
            "The record of {} would pass the limit of {} MB. Split the change.",
            excerpt(unit.as_str()),
            megabytes(*limit)
        ),
        NotSigned(unit) => format!("{} has no sign-off. Its code needs a passing review.", excerpt(unit.as_str())),
        NoWorktree => "The work is not checked out anywhere.".into(),
        NotAFolder(path) => format!("{} is a link or a file. Make it a plain folder.", path.display()),
        HookIsLink(path) => {
            format!("{} is a link, so it was left alone. To verify pushes, {CALL_IT_YOURSELF}.", path.display())
        }
        HookIsDisabled(path) => format!(
            "{} is not executable, and installing would switch it on. Remove it or make it executable, then try again.",
            path.display()
        ),
        NoRefs => format!(
            "No refs came on standard input, and HEAD adds nothing to the target, so there is nothing to verify in their place. Unless there was nothing to push, {CALL_IT_YOURSELF}."
        ),
        NotAPush(line) => format!("\"{}\" is not a line that git gives a pre-push hook.", excerpt(line)),
    }
}

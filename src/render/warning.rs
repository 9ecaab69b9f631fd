//! Warnings in words.

use super::failure::{failure, ledger_flaw};
use crate::model::warning::Warning;
use crate::text::{excerpt, some_of};

pub fn warning(warning: &Warning) -> String {
    match warning {
        Warning::Failed(cause) => failure(cause),
        Warning::Ledger(flaw) => ledger_flaw(flaw),
        Warning::InputIgnored(action) => format!("{action} takes no input on this engine, so it was ignored."),
        Warning::Work(note) => crate::git::words::note(note),
        Warning::GitCannotReplay => {
            "The base has moved, and git before 2.40 cannot tell a clean rebase from an edit, so the verdict is void."
                .into()
        }
        Warning::PolicyIsBeingMended => {
            "The target's policy is invalid, so its mend is judged under the defaults.".into()
        }
        Warning::TestsRunAtTheTop(folder) => format!(
            "The test command will run at the top of the worktree, not in {}. To run it there, give that as testCwd.",
            excerpt(folder)
        ),
        Warning::WorktreeDiffers(files) => format!(
            "Your working directory is not the change under review: {} differ. Judge those from the diff alone.",
            some_of(files)
        ),
        Warning::ReviewerReadsHead(cause) => {
            format!("The reviewer reads HEAD, without uncommitted work. {}", failure(cause))
        }
        Warning::SignedButOpen(cause) => format!("The change is signed, and its unit stays open. {}", failure(cause)),
        Warning::AcceptedButUnchecked(cause) => {
            format!("The approval is recorded, but the unit cannot close until its checks pass. {}", failure(cause))
        }
        Warning::RecordWritten(path) => format!(
            "The sign-off's record is {}. The author should commit it with the work, or the team cannot verify it.",
            path.display()
        ),
        Warning::RecordNotWritten { unit, cause } => format!(
            "The sign-off's record was not written. {} Then run `countersign export {unit}` on the work's branch.",
            failure(cause)
        ),
        Warning::RecordWouldNotCount => {
            "No record was written, because this pass would not count for the team. `countersign verify` says why."
                .into()
        }
        Warning::RecordRemoved(path) => {
            format!("The record {} is removed, as its pass no longer stands. Commit that too.", path.display())
        }
        Warning::OpenOnAnotherEngine(units) => {
            format!("Also open, on another engine (read them by unitId): {}.", some_of(units))
        }
        Warning::CwPassedOver(cause) => format!("The built-in engine is used, because {}", failure(cause)),
        Warning::AbortedInLedgerOnly(cause) => format!("Only the ledger records this. {}", failure(cause)),
        Warning::UnsignedReview { unit, subject } => {
            format!("cw shows an unsigned {subject} review of {unit}, which does not count.")
        }
        Warning::CwNotice(notice) => notice.clone(),
        Warning::CwOutputCut => "cw's output was cut at 16 MB.".into(),
        Warning::CwShowsEveryUnit => "cw 2.x shows every unit here, not just one.".into(),
        Warning::CwHasNoAbort => "cw 2.x has no abort. The ledger records it, and cw goes on listing the unit.".into(),
    }
}

//! What is worth knowing about a call that succeeded.

use std::path::PathBuf;

use super::failure::{Failure, LedgerFlaw};
use crate::git::work::WorkNote;
use crate::ids::UnitId;
use crate::review::verdict::Subject;
use crate::waves::roles::Action;

#[derive(Clone, Debug, PartialEq)]
pub enum Warning {
    /// A side task failed, and the call went on without it.
    Failed(Failure),
    Ledger(LedgerFlaw),
    InputIgnored(Action),
    Work(WorkNote),
    GitCannotReplay,
    PolicyIsBeingMended,
    /// The session works in this folder, and the design's command will run at the top.
    TestsRunAtTheTop(String),
    /// These files in the reviewer's directory are not as the change has them.
    WorktreeDiffers(Vec<String>),
    /// The working tree could not be snapshotted for a design's reviewer.
    ReviewerReadsHead(Failure),
    SignedButOpen(Failure),
    AcceptedButUnchecked(Failure),
    RecordWritten(PathBuf),
    RecordNotWritten {
        unit: UnitId,
        cause: Failure,
    },
    /// The pass falls short of what a team's `verify` asks.
    RecordWouldNotCount,
    RecordRemoved(PathBuf),
    /// An overview comes from one engine, and must not hide work that began on another.
    OpenOnAnotherEngine(Vec<UnitId>),
    CwPassedOver(Failure),
    AbortedInLedgerOnly(Failure),
    UnsignedReview {
        unit: UnitId,
        subject: Subject,
    },
    CwNotice(String),
    CwOutputCut,
    CwShowsEveryUnit,
    CwHasNoAbort,
}

//! The ways in which a call fails, as data. `render/failure/` puts them into words.

mod browse;
mod call;
pub mod change;
mod check;
mod cw;
mod refusal;
mod sign_off;
mod system;

use std::fmt::Display;

use strum::{IntoStaticStr, VariantArray};

use super::warning::Warning;
use crate::evidence::outcome::Ending;
use crate::git::file::ChangedFile;
use crate::ids::UnitId;
use crate::review::reading::Page;
use crate::review::verdict::{ReviewEnding, Spent};
use crate::store::event::Layer;
use crate::waves::engine::EngineKind;
use crate::waves::next::Next;
use crate::waves::roles::Action;
use crate::waves::views::Position;

pub use browse::BrowseFailure;
pub use call::BadCall;
pub use change::ChangeFailure;
pub use check::{CheckFailure, PolicyFault};
pub use cw::{CwFailure, CwLacks, Unusable};
pub use refusal::{Obstacle, Refusal};
pub use sign_off::SignOffFailure;
pub use system::{GitFailure, LedgerFlaw, LineProblem, ProcessFailure, StartProblem, Stop};

/// Why a call failed. Callers branch on this, never on the wording.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Code {
    NotAllowed,
    NotIndependent,
    ContentChanged,
    Unproven,
    UnsignedReview,
    NeedsPerson,
    NeedsLeave,
    OutOfOrder,
    BadInput,
    UnknownUnit,
    TestsFailed,
    NoVerdict,
    GateFailed,
    CwFailed,
    CwMissing,
    CwUnusable,
    Stderr,
    Unsupported,
    SpawnFailed,
    Timeout,
    Aborted,
    GitFailed,
    LedgerDamaged,
    Io,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Failure {
    Refused(Box<Refusal>),
    Browse(BrowseFailure),
    Call(BadCall),
    Change(ChangeFailure),
    Check(CheckFailure),
    Cw(CwFailure),
    Git(GitFailure),
    Process(ProcessFailure),
    SignOff(SignOffFailure),
    LedgerDamaged(LedgerFlaw),
    /// A step that the ledger could not read back.
    Senseless(LineProblem),
    /// A red run is recorded, and is a failure all the same.
    TestsFailed {
        position: Box<Position>,
        is_submit: bool,
        warnings: Vec<Warning>,
    },
    /// A pass came before the whole dossier. A model gets the next page with the refusal.
    Undelivered(Option<Page>),
    TooLargeToReview {
        id: UnitId,
        largest: Vec<ChangedFile>,
    },
    NoVerdict {
        next: Box<Next>,
        spent: Spent,
        cause: Option<String>,
    },
    /// A file operation, such as `create a temporary file`, and the system's reason.
    Io {
        operation: String,
        cause: String,
    },
    Advised(Box<Failure>, Advice),
}

/// Something more that an outer step knows about a failure.
#[derive(Clone, Debug, PartialEq)]
pub enum Advice {
    RightInput { engine: EngineKind, action: Action, layer: Layer },
    StaysOnItsEngine { unit: UnitId, engine: EngineKind },
    NothingRecorded,
}

impl Failure {
    pub fn code(&self) -> Code {
        match self {
            Self::Refused(refusal) => refusal.obstacle.code(),
            Self::Browse(_) => Code::BadInput,
            Self::Call(failure) => failure.code(),
            Self::Change(failure) => failure.code(),
            Self::Check(failure) => failure.code(),
            Self::Cw(failure) => failure.code(),
            Self::Git(failure) => failure.code(),
            Self::Process(failure) => failure.code(),
            Self::SignOff(failure) => failure.code(),
            Self::LedgerDamaged(_) => Code::LedgerDamaged,
            Self::Senseless(_) => Code::BadInput,
            Self::TestsFailed { position, .. } if has_timed_out(position) => Code::Timeout,
            Self::TestsFailed { .. } => Code::TestsFailed,
            Self::Undelivered(_) | Self::TooLargeToReview { .. } => Code::Unproven,
            Self::NoVerdict { spent, .. } => match spent.ending {
                ReviewEnding::Timeout => Code::Timeout,
                ReviewEnding::Aborted => Code::Aborted,
                ReviewEnding::Tokens => Code::NeedsPerson,
                _ => Code::NoVerdict,
            },
            Self::Io { .. } => Code::Io,
            Self::Advised(failure, _) => failure.code(),
        }
    }

    pub fn advise(self, advice: Advice) -> Self {
        Self::Advised(Box::new(self), advice)
    }

    pub fn io(operation: &str, cause: impl Display) -> Self {
        Self::Io { operation: operation.to_owned(), cause: cause.to_string() }
    }
}

fn has_timed_out(position: &Position) -> bool {
    let first_failure = position.unit.test.iter().flat_map(|tested| &tested.runs).find(|run| !run.passed);
    first_failure.is_some_and(|run| matches!(run.ending, Ending::TimedOut { .. }))
}

/// Lets `?` turn an area's failure into a [`Failure`].
macro_rules! areas {
    ($($variant:ident($area:ty)),* $(,)?) => {$(
        impl From<$area> for Failure {
            fn from(failure: $area) -> Self {
                Self::$variant(failure)
            }
        }
    )*};
}

areas! {
    Browse(BrowseFailure),
    Call(BadCall),
    Change(ChangeFailure),
    Check(CheckFailure),
    Cw(CwFailure),
    Git(GitFailure),
    Process(ProcessFailure),
    SignOff(SignOffFailure),
}

pub type Result<T, E = Failure> = std::result::Result<T, E>;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_code_is_typed_and_documented() {
        let (types, manual) = (include_str!("../../../index.d.ts"), include_str!("../../../docs/workflow.md"));
        for code in Code::VARIANTS.iter().map(<&str>::from) {
            assert!(types.contains(&format!("'{code}'")), "{code} is missing from index.d.ts");
            assert!(manual.contains(&format!("`{code}`")), "{code} is missing from docs/workflow.md");
        }
    }
}

//! What goes wrong with the `cw` command line.

use std::path::PathBuf;

use super::{Code, Failure};
use crate::ids::UnitId;
use crate::waves::engine::EngineKind;
use crate::waves::roles::Action;
use crate::waves::unit::Status;

#[derive(Clone, Debug, PartialEq)]
pub enum CwFailure {
    Missing,
    Unusable {
        path: PathBuf,
        why: Unusable,
    },
    /// The cw on PATH is not the one that the unit was created on.
    OtherVersion {
        found: String,
        unit: UnitId,
        wanted: EngineKind,
    },
    Exited {
        status: String,
        said: String,
    },
    Unreadable {
        said: String,
    },
    Gate {
        said: String,
    },
    WroteToStderr(String),
    NoSuchUnit {
        said: String,
    },
    NoUnitNamed(UnitId),
    /// The ledger holds the unit, and cw does not.
    LostUnit(UnitId),
    UnitExists(UnitId),
    UnitHasEnded(UnitId, Status),
    ParentNotExecuted {
        unit: UnitId,
        parent: UnitId,
    },
    NotInSplit {
        unit: UnitId,
        parent: UnitId,
    },
    IllegalId(String),
    ChildNeedsObjective(UnitId),
    NeedsRetrospective,
    NeedsPassingRun,
    Lacks(CwLacks),
}

/// Why a program called `cw` cannot be used.
#[derive(Clone, Debug, PartialEq)]
pub enum Unusable {
    Foreign { version: String },
    UnknownMajor(String),
    LacksTypescript,
    LacksSha256,
    Crashes { status: String, said: String },
    DoesNotRun(Box<Failure>),
}

/// What one of cw's versions cannot do.
#[derive(Clone, Debug, PartialEq)]
pub enum CwLacks {
    Reject,
    DesignAfterExecute,
    ThirdLevel,
    ExecuteWithoutCommit,
    /// A step that only a ledger can keep.
    Step(Action),
    Closeout {
        status: String,
    },
}

impl CwFailure {
    pub fn code(&self) -> Code {
        match self {
            Self::Missing => Code::CwMissing,
            Self::Unusable { .. } | Self::OtherVersion { .. } => Code::CwUnusable,
            Self::Exited { .. } | Self::Unreadable { .. } => Code::CwFailed,
            Self::Gate { .. } => Code::GateFailed,
            Self::WroteToStderr(_) => Code::Stderr,
            Self::NoSuchUnit { .. } | Self::NoUnitNamed(_) | Self::LostUnit(_) => Code::UnknownUnit,
            Self::UnitExists(_)
            | Self::UnitHasEnded(..)
            | Self::ParentNotExecuted { .. }
            | Self::NotInSplit { .. }
            | Self::NeedsRetrospective => Code::OutOfOrder,
            Self::IllegalId(_) | Self::ChildNeedsObjective(_) => Code::BadInput,
            Self::NeedsPassingRun => Code::Unproven,
            Self::Lacks(_) => Code::Unsupported,
        }
    }
}

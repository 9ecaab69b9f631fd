//! A call that is wrong in itself.

use super::Code;
use crate::git::work::LeftOut;
use crate::ids::UnitId;
use crate::review::finding::FindingId;
use crate::waves::roles::{Action, Role};
use crate::waves::unit::Status;

#[derive(Clone, Debug, PartialEq)]
pub enum BadCall {
    NotOnWhitelist {
        role: Role,
        action: String,
    },
    /// From a call that reaches cw with no ledger.
    WrongExecutor {
        role: Role,
        unit: UnitId,
        is_wave: bool,
    },
    NotOneLine {
        parameter: &'static str,
        given: String,
        max_bytes: usize,
    },
    TooLong {
        parameter: &'static str,
        max_bytes: usize,
    },
    TwoInputs,
    InputTooLarge,
    /// The parser's complaint, about the input itself or about this file.
    Unparsable {
        file: Option<String>,
        problem: String,
    },
    UnreadableFile {
        file: String,
        cause: String,
    },
    /// A complaint for each field that is wrong.
    Fields(Vec<String>),
    TakesNoCommit(Action),
    ParentTakesNoCommit(UnitId),
    TakesNoParent,
    NoSummary,
    EmptyChange {
        left_out: Vec<LeftOut>,
    },
    /// A command that would run in its masked form.
    MaskedCommand(String),
    SecretInDesign,
    PassWithBlocker,
    FailWithoutBlocker,
    NotOpenBlockers(Vec<FindingId>),
    /// `lines` is how many the file has, if it exists.
    NoSuchPlace {
        file: String,
        line: Option<u32>,
        lines: Option<u64>,
    },
    NoSuchPage {
        page: usize,
        of: usize,
    },
    /// A started reviewer named another unit than this.
    NotAssigned(UnitId),
    NoUnitId(Action),
    /// A read that could have meant any of these.
    WhichUnit {
        action: Action,
        open: Vec<UnitId>,
    },
    UnknownUnit {
        id: UnitId,
        open: Vec<UnitId>,
    },
    /// A short name that fits each of these.
    AmbiguousUnit {
        name: String,
        fitting: Vec<UnitId>,
    },
    UnitExists {
        id: UnitId,
        status: Status,
    },
}

impl BadCall {
    pub fn code(&self) -> Code {
        match self {
            Self::NotOnWhitelist { .. } | Self::WrongExecutor { .. } => Code::NotAllowed,
            Self::UnknownUnit { .. } => Code::UnknownUnit,
            Self::UnitExists { .. } => Code::OutOfOrder,
            _ => Code::BadInput,
        }
    }
}

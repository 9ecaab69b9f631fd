//! A step that the rules do not allow.

use super::Code;
use crate::change::content::Drift;
use crate::review::finding::Finding;
use crate::review::independence::Involvement;
use crate::review::verdict::Subject;
use crate::waves::next::Next;
use crate::waves::roles::Role;
use crate::waves::rules::requirements::{Unapproved, Unmet};
use crate::waves::unit::Status;

#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    pub obstacle: Obstacle,
    /// The remedy: what the unit waits for.
    pub next: Next,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Obstacle {
    WrongExecutor(Role),
    NotIndependent(Involvement),
    Drift(Drift),
    Unmet(Unmet),
    NeedsPerson,
    Vetoed(Subject),
    Ended(Status),
    NeedsReplan,
    DesignIsSettled,
    ApprovedAlready(Subject),
    NoCommitGiven,
    ChildrenExist,
    ParentHasNoCode,
    HasNoDesign,
    /// Rejected work came back unchanged, with nothing said about these blockers.
    Unanswered(Vec<Finding>),
}

impl Obstacle {
    pub fn code(&self) -> Code {
        match self {
            Self::WrongExecutor(_) => Code::NotAllowed,
            Self::NotIndependent(_) => Code::NotIndependent,
            Self::Drift(_) => Code::ContentChanged,
            Self::Unmet(unmet) => code_of_unmet(unmet),
            Self::NeedsPerson => Code::NeedsPerson,
            Self::NoCommitGiven => Code::BadInput,
            Self::Vetoed(_)
            | Self::Ended(_)
            | Self::NeedsReplan
            | Self::DesignIsSettled
            | Self::ApprovedAlready(_)
            | Self::ChildrenExist
            | Self::HasNoDesign
            | Self::Unanswered(_)
            | Self::ParentHasNoCode => Code::OutOfOrder,
        }
    }
}

fn code_of_unmet(unmet: &Unmet) -> Code {
    match unmet {
        Unmet::DesignApproval(why) | Unmet::CodeApproval(why) => code_of_unapproved(why),
        Unmet::AncestorApproval(ancestor) => code_of_unapproved(&ancestor.why),
        Unmet::Design | Unmet::Dependencies(_) | Unmet::Retrospective => Code::OutOfOrder,
        Unmet::Execution | Unmet::Tests { .. } | Unmet::Children(_) => Code::Unproven,
        Unmet::BranchEnd(_) => Code::ContentChanged,
    }
}

fn code_of_unapproved(why: &Unapproved) -> Code {
    match why {
        Unapproved::Unreviewed | Unapproved::Rejected => Code::Unproven,
        Unapproved::Voided(_) => Code::ContentChanged,
        Unapproved::Unsigned => Code::UnsignedReview,
    }
}

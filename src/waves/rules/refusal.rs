//! A step that comes out of turn for a wave or a parent.

use crate::change::next::Next;
use crate::change::refusal::way_on;
use crate::failure::{Audience, Code, Problem};
use crate::ids::UnitId;
use crate::text::some_of;

#[derive(Clone, Debug, PartialEq)]
pub enum OutOfTurn {
    NoDesign,
    Dependencies(Vec<UnitId>),
    NotExecuted,
    OpenChildren,
    NoRetrospective,
    NeedsReplan,
    DesignIsSettled,
    NoCommitGiven,
    ChildrenExist,
    ParentHasNoCode,
    /// A step that only a wave has, on a change that stands alone.
    NoWave,
}

#[derive(Clone, Debug, PartialEq)]
pub struct UnitRefusal {
    pub why: OutOfTurn,
    pub next: Next,
}

impl Problem for UnitRefusal {
    fn code(&self) -> Code {
        match self.why {
            OutOfTurn::NotExecuted | OutOfTurn::OpenChildren => Code::Unproven,
            OutOfTurn::NoCommitGiven => Code::BadInput,
            _ => Code::OutOfOrder,
        }
    }

    fn describe(&self, audience: Audience) -> String {
        let (id, advice) = (&self.next.id, way_on(&self.next, audience));
        match &self.why {
            OutOfTurn::NoDesign => format!("{id} has no design yet. {advice}"),
            OutOfTurn::Dependencies(ids) => format!("{id} depends on {}. Close that first.", some_of(ids)),
            OutOfTurn::NotExecuted => format!("{id} has not been executed. {advice}"),
            OutOfTurn::OpenChildren => format!("{id} has children that are still open. {advice}"),
            OutOfTurn::NoRetrospective => format!("{id} has no retrospective yet. {advice}"),
            OutOfTurn::NeedsReplan => format!("{id} has been executed. Change its design with replan."),
            OutOfTurn::DesignIsSettled => format!("The design of {id} is approved and has been executed. {advice}"),
            OutOfTurn::NoCommitGiven => {
                "execute needs the parameter commitHash, beside action and not in input. Commit the work first.".into()
            }
            OutOfTurn::ChildrenExist => format!("The children of {id} exist already. {advice}"),
            OutOfTurn::ParentHasNoCode => format!("{id} is a parent: its code is in its waves. {advice}"),
            OutOfTurn::NoWave => format!("{id} is a submitted change, which has no design. {advice}"),
        }
    }
}

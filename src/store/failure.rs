//! What can be wrong with the ledger's file.

use std::path::PathBuf;

use crate::failure::{Audience, Code, Problem};
use crate::ids::UnitId;
use crate::text::excerpt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LedgerFlaw {
    /// A writer died in the middle of the last line. Its step was never acknowledged.
    Torn { path: PathBuf, line: usize },
    Damaged {
        path: PathBuf,
        line: usize,
        problem: LineProblem,
        /// The first line that is in doubt. A line that was changed shows only in the hash that the next one holds.
        from: usize,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LineProblem {
    /// With the parser's complaint.
    NotAnEvent(String),
    NewerVersion(u32),
    BrokenChain,
    CreatesAgain(UnitId),
    NeverCreated(UnitId),
}

impl Problem for LedgerFlaw {
    fn code(&self) -> Code {
        Code::LedgerDamaged
    }

    fn describe(&self, _: Audience) -> String {
        ledger_flaw(self)
    }
}

/// A step that the ledger could not read back.
impl Problem for LineProblem {
    fn code(&self) -> Code {
        Code::BadInput
    }

    fn describe(&self, _: Audience) -> String {
        format!("This step {}.", line_problem(self))
    }
}

pub fn ledger_flaw(flaw: &LedgerFlaw) -> String {
    match flaw {
        LedgerFlaw::Torn { path, line } => format!(
            "The last line ({line}) of {} was cut short by an interrupted write and is dropped. That step never \
             succeeded; the next write clears it away.",
            path.display()
        ),
        LedgerFlaw::Damaged { path, line, problem, from } => format!(
            "The ledger is damaged: line {line} of {} {}. Writes are blocked and nothing was deleted. Ask a person to \
             restore it, or to move line {from} and all after it to another file.",
            path.display(),
            line_problem(problem)
        ),
    }
}

/// Completes a sentence about the line.
fn line_problem(problem: &LineProblem) -> String {
    match problem {
        LineProblem::NotAnEvent(complaint) => format!("is not an event ({})", excerpt(complaint)),
        LineProblem::NewerVersion(version) => {
            format!("has format version {version}, which needs a newer pi-countersign")
        }
        LineProblem::BrokenChain => {
            "does not follow the line before it: one of the two was changed, or a line is missing".into()
        }
        LineProblem::CreatesAgain(id) => format!("creates {}, which already exists", excerpt(id.as_str())),
        LineProblem::NeverCreated(id) => format!("is about {}, which was never created", excerpt(id.as_str())),
    }
}

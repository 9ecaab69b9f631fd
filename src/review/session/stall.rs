//! How a reviewer fails to get to a verdict, and what it is told on the way.

use crate::failure::Failure;
use crate::secrets::Masker;

/// Answers in a row of which every call was refused.
pub const MAX_REFUSALS: u32 = 5;
/// Beyond one for each page of the dossier. A retry or a summary counts.
pub const SPARE_REQUESTS: usize = 40;
/// A reviewer is told once it has only so many left.
const FEW_REQUESTS: usize = 3;

pub const REMINDER: &str =
    "Nothing is recorded: only a call of the verdict tool counts. Call it now, with your findings.";
pub const REMINDER_AFTER_CUT: &str =
    "Your answer was cut at the limit on its length, and nothing is recorded. Call the verdict tool now, and be brief.";
pub const DOSSIER_FIRST: &str =
    "Not run: it would leave no room for the dossier. Call dossier for its other pages first.";
pub const TOO_MUCH_AT_ONCE: &str = "Not run: the answers before it fill your context for now. Call it again.";

#[derive(Clone, Debug, PartialEq)]
pub enum Stall {
    /// After its reminder too. With the last that it said, which may be nothing.
    Prose(String),
    /// After its reminder too, its answer met the limit on its length. With what it said.
    Cut(String),
    /// With the last refusal.
    Refusals(String),
    /// With how many it made.
    Requests(usize),
    /// Its verdict came, and could not be recorded.
    Overtaken(Failure),
}

pub fn running_out(requests_left: usize) -> Option<String> {
    (requests_left <= FEW_REQUESTS)
        .then(|| format!("\n[Answers that you have left: {requests_left}. Call verdict by then.]"))
}

impl Stall {
    /// Before its words are cut, which could leave half a secret.
    pub fn masked(self, masker: &Masker) -> Self {
        match self {
            Self::Prose(said) => Self::Prose(masker.text(said.trim())),
            Self::Cut(said) => Self::Cut(masker.text(said.trim())),
            Self::Refusals(last) => Self::Refusals(masker.text(&last)),
            other => other,
        }
    }
}

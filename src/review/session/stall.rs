//! How a reviewer fails to get to a verdict, and what it is told on the way.

use std::time::Duration;

use crate::failure::{Audience, Failure};
use crate::review::verdict::ReviewEnding;
use crate::secrets::Masker;
use crate::text::{head, printable};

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

/// Of what a provider or the reviewer said.
const MAX_QUOTED_BYTES: usize = 2000;

/// How a review came to end with no verdict.
pub fn happened(stall: Option<&Stall>, ending: ReviewEnding, duration: Duration) -> String {
    match (stall, ending) {
        (Some(Stall::Prose(said)), _) if said.is_empty() => "It answered with nothing, also when reminded.".into(),
        (Some(Stall::Prose(_)), _) => "It answered in prose, also when reminded to use its tool.".into(),
        (Some(Stall::Cut(_)), _) => "Its answers were cut at the model's limit on their length.".into(),
        (Some(Stall::Refusals(_)), _) => format!("It was stopped after {MAX_REFUSALS} refused tries in a row."),
        (Some(Stall::Requests(made)), _) => format!("It was stopped after {made} requests."),
        (Some(Stall::Overtaken(_)), _) => "The one that it gave could not be taken:".into(),
        (_, ReviewEnding::Aborted) => "It was aborted.".into(),
        (_, ReviewEnding::Timeout) => format!("It timed out after {:.1} s.", duration.as_secs_f64()),
        (_, ReviewEnding::Tokens) => "It ran out of tokens.".into(),
        _ => "It failed.".into(),
    }
}

/// The last words of the reviewer, or the `cause` that its host gave, on a line of their own.
pub fn quoted(stall: Option<&Stall>, cause: Option<&str>, audience: Audience) -> String {
    let quoted = match (stall, cause) {
        (Some(Stall::Prose(said) | Stall::Cut(said)), _) if !said.is_empty() => {
            format!("Its words, which are no verdict: {said}")
        }
        (Some(Stall::Refusals(last)), _) if !last.is_empty() => format!("The last refusal: {last}"),
        (Some(Stall::Overtaken(failure)), _) => failure.words(audience),
        (None, Some(cause)) => cause.to_owned(),
        _ => return String::new(),
    };
    let cut = if quoted.len() > MAX_QUOTED_BYTES { " [The transcript has the rest.]" } else { "" };
    format!("\n{}{cut}", printable(head(&quoted, MAX_QUOTED_BYTES)))
}

//! A review that ended with no verdict: what happened, and what would help.

use super::next::Next;
use crate::failure::{Audience, Code, Problem, SUBMIT_AGAIN};
use crate::review::failure::decide_yourself;
use crate::review::session::Stall;
use crate::review::session::stall::MAX_REFUSALS;
use crate::review::verdict::{ReviewEnding, Spent};
use crate::text::{head, printable};

/// Of what a provider or the reviewer said.
const MAX_QUOTED_BYTES: usize = 2000;

#[derive(Clone, Debug, PartialEq)]
pub struct NoVerdict {
    pub next: Next,
    pub spent: Spent,
    /// In the provider's or the host's words.
    pub cause: Option<String>,
    pub stall: Option<Stall>,
}

impl Problem for NoVerdict {
    fn code(&self) -> Code {
        match self.spent.ending {
            ReviewEnding::Timeout => Code::Timeout,
            ReviewEnding::Aborted => Code::Aborted,
            ReviewEnding::Tokens => Code::NeedsPerson,
            _ => Code::NoVerdict,
        }
    }

    fn describe(&self, audience: Audience) -> String {
        let (id, happened, advice) = (&self.next.id, self.happened(), self.advice(audience));
        let text = format!("The reviewer recorded no verdict, so {id} is unchanged. {happened} {advice}");
        let quoted = match &self.stall {
            Some(Stall::Prose(said) | Stall::Cut(said)) if !said.is_empty() => {
                Some(format!("Its words, which are no verdict: {said}"))
            }
            Some(Stall::Refusals(last)) if !last.is_empty() => Some(format!("The last refusal: {last}")),
            Some(Stall::Overtaken(failure)) => Some(failure.words(audience)),
            Some(_) => None,
            None => self.cause.clone(),
        };
        let Some(quoted) = quoted else { return text.trim_end().into() };
        let cut = if quoted.len() > MAX_QUOTED_BYTES { " [The transcript has the rest.]" } else { "" };
        format!("{}\n{}{cut}", text.trim_end(), printable(head(&quoted, MAX_QUOTED_BYTES)))
    }
}

impl NoVerdict {
    fn happened(&self) -> String {
        match (&self.stall, self.spent.ending) {
            (Some(Stall::Prose(said)), _) if said.is_empty() => "It answered with nothing, also when reminded.".into(),
            (Some(Stall::Prose(_)), _) => "It answered in prose, also when reminded to use its tool.".into(),
            (Some(Stall::Cut(_)), _) => "Its answers were cut at the model's limit on their length.".into(),
            (Some(Stall::Refusals(_)), _) => format!("It was stopped after {MAX_REFUSALS} refused tries in a row."),
            (Some(Stall::Requests(made)), _) => format!("It was stopped after {made} requests."),
            (Some(Stall::Overtaken(_)), _) => "The one that it gave could not be taken:".into(),
            (_, ReviewEnding::Aborted) => "It was aborted.".into(),
            (_, ReviewEnding::Timeout) => {
                format!("It timed out after {:.1} s.", self.spent.duration_ms as f64 / 1000.0)
            }
            (_, ReviewEnding::Tokens) => "It ran out of tokens.".into(),
            _ => "It failed.".into(),
        }
    }

    fn advice(&self, audience: Audience) -> String {
        let is_person = audience == Audience::Submitter;
        let decide =
            if is_person { decide_yourself(&self.next.id) } else { "ask a person to decide with /countersign".into() };
        match (&self.stall, self.spent.ending) {
            (Some(Stall::Overtaken(_)), _) => String::new(),
            (Some(Stall::Cut(_)), _) => {
                format!("Set reviewerModel to a model with longer answers or a lower thinking level, or {decide}.")
            }
            (Some(Stall::Requests(_)), _) => {
                format!("Split the work, set reviewerModel to another model, or {decide}.")
            }
            (Some(_), _) => format!("Set reviewerModel to a model that is good with tools, or {decide}."),
            (_, ReviewEnding::Aborted) if is_person => format!("To carry on, {SUBMIT_AGAIN}."),
            (_, ReviewEnding::Aborted) => String::new(),
            (_, ReviewEnding::Timeout) if is_person => {
                format!("Raise reviewTimeoutSeconds and {SUBMIT_AGAIN}, or {decide}.")
            }
            (_, ReviewEnding::Timeout) => "Try again, or raise reviewTimeoutSeconds.".into(),
            (_, ReviewEnding::Tokens) if is_person => format!("Raise maxReviewTokens and {SUBMIT_AGAIN}, or {decide}."),
            (_, ReviewEnding::Tokens) => self.next.advice.clone(),
            _ if is_person => format!("You can {SUBMIT_AGAIN}, set reviewerModel, or {decide}."),
            _ => format!("Try again, set reviewerModel, or {decide}."),
        }
    }
}

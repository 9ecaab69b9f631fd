//! A review that ended with no verdict: what happened, and what would help.

use std::time::Duration;

use super::next::Next;
use crate::failure::{Audience, Code, Problem, SUBMIT_AGAIN};
use crate::review::failure::decide_yourself;
use crate::review::session::{Stall, stall};
use crate::review::verdict::{ReviewEnding, Spent};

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
        let Self { next, spent, cause, stall } = self;
        let happened = stall::happened(stall.as_ref(), spent.ending, Duration::from_millis(spent.duration_ms));
        let text = format!(
            "The reviewer recorded no verdict, so {} is unchanged. {happened} {}",
            next.id,
            self.advice(audience)
        );
        text.trim_end().to_owned() + &stall::quoted(stall.as_ref(), cause.as_deref(), audience)
    }
}

impl NoVerdict {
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

//! Failures in words: what failed, on what, and what to do instead.

mod browse;
mod call;
mod cw;
pub mod person;
mod refusal;
mod sign_off;
mod system;

pub use system::ledger_flaw;

use super::warning;
use crate::change::words::evidence;
use crate::model::failure::{Advice, Code, Failure};
use crate::review::dossier::words::too_large;
use crate::review::reading::Page;
use crate::review::verdict::{ReviewEnding, Spent};
use crate::text::{head, printable};
use crate::waves::cw::words::engine_name;
use crate::waves::next::Next;
use crate::waves::words::{examples, next};

/// The number and name of the countersign rule that refuses with this code.
fn rule(code: Code) -> Option<(u8, &'static str)> {
    match code {
        Code::NotAllowed => Some((1, "each role keeps to its actions")),
        Code::NotIndependent => Some((2, "a reviewer has a clean record")),
        Code::ContentChanged => Some((3, "a verdict is about exact content")),
        Code::Unproven => Some((4, "no step rests on a claim")),
        Code::UnsignedReview => Some((5, "unsigned reviews do not count")),
        Code::NeedsPerson => Some((6, "loops end")),
        _ => None,
    }
}

/// A refusal also names its rule.
pub fn failure(failure: &Failure) -> String {
    match rule(failure.code()) {
        Some((number, name)) => format!("Refused by rule {number} ({name}): {}", describe(failure)),
        None => describe(failure),
    }
}

pub(super) fn describe(failure: &Failure) -> String {
    match failure {
        Failure::Refused(refusal) => refusal::describe(refusal, crate::waves::words::next::advice),
        Failure::Browse(failure) => browse::describe(failure),
        Failure::Call(failure) => call::describe(failure),
        Failure::Change(failure) => crate::git::words::failure(failure),
        Failure::Check(failure) => crate::evidence::words::failure(failure),
        Failure::Cw(failure) => cw::describe(failure),
        Failure::Git(failure) => system::git(failure),
        Failure::Process(failure) => system::process(failure),
        Failure::SignOff(failure) => sign_off::describe(failure),
        Failure::LedgerDamaged(flaw) => ledger_flaw(flaw),
        Failure::Senseless(problem) => format!("This step {}.", system::line_problem(problem)),
        Failure::TestsFailed { position, is_submit, warnings } => {
            let opening = if *is_submit { "Not signed: the checks failed, so no reviewer was started.\n" } else { "" };
            let warnings: String = warnings.iter().map(|it| format!("\nWarning: {}", warning(it))).collect();
            format!("{opening}{}{warnings}", evidence::failures(&position.unit, *is_submit))
        }
        Failure::Undelivered(None) => {
            "a pass counts only once its reviewer has had the dossier, so nothing was recorded. \
            Call status as that reviewer, on this same Workflow, have its dossier judged, and give the verdict again."
                .into()
        }
        Failure::Undelivered(Some(Page { number, of, text })) => {
            format!(
                "a pass counts only once you have read the whole dossier, so nothing was recorded. Page {number} of {of} \
                 follows. Read on to the end, then give your verdict again.\n\n{text}"
            )
        }
        Failure::TooLargeToReview { id, largest } => format!(
            "the diff of {id} {} Otherwise split the work, or ask a person to decide with /countersign approve {id}.",
            too_large(largest)
        ),
        Failure::NoVerdict { next, spent, cause } => no_verdict(next, spent, cause.as_deref()),
        Failure::Io { operation, cause } => {
            format!("Could not {operation}: {cause}. Check permissions and free space, then try again.")
        }
        Failure::Advised(failure, more) => match advice(more) {
            Some(advice) => format!("{}\n{advice}", describe(failure).trim_end()),
            None => describe(failure),
        },
    }
}

fn no_verdict(next: &Next, spent: &Spent, cause: Option<&str>) -> String {
    let advice = match spent.ending {
        ReviewEnding::Aborted => String::new(),
        ReviewEnding::Timeout => "Try again, or raise reviewTimeoutSeconds.".into(),
        ReviewEnding::Tokens => next::advice(next),
        _ => "Try again, set reviewerModel, or ask a person to decide with /countersign.".into(),
    };
    how_it_ended(next, spent, &advice, cause)
}

fn how_it_ended(next: &Next, spent: &Spent, advice: &str, cause: Option<&str>) -> String {
    let ending = match spent.ending {
        ReviewEnding::Aborted => "It was aborted.".into(),
        ReviewEnding::Timeout => format!("It timed out after {:.1} s.", spent.duration_ms as f64 / 1000.0),
        ReviewEnding::Tokens => "It ran out of tokens.".into(),
        ReviewEnding::Error => "It failed.".into(),
        ReviewEnding::NoVerdict | ReviewEnding::Verdict => "It ended without one.".into(),
    };
    let cause = cause.map(|cause| format!("\n{}", printable(head(cause, 2000)))).unwrap_or_default();
    let text = format!("The reviewer recorded no verdict, so {} is unchanged. {ending} {advice}", next.unit);
    text.trim_end().to_owned() + &cause
}

fn advice(advice: &Advice) -> Option<String> {
    Some(match advice {
        Advice::RightInput { engine, action, layer } => {
            format!("A right input for {action}: {}", examples::input(*engine, *action, *layer)?)
        }
        Advice::StaysOnItsEngine { unit, engine } => {
            format!("{unit} was created on {} and stays there.", engine_name(*engine))
        }
        Advice::NothingRecorded => "The step was not recorded. Everything before it is intact.".into(),
    })
}

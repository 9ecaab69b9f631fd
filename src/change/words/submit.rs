//! The reply to a submit: the verdict, the findings and what to do, in a few lines.

use std::slice;

use serde_json::{Value, json};

use super::next::RESUBMIT;
use crate::actor::who;
use crate::change::next::{Position, Wait};
use crate::change::rounds::is_unanswered;
use crate::change::signed::Settled;
use crate::change::state::Change;
use crate::change::submit::{Reached, Submitted};
use crate::evidence::data::{checks_json, red_json};
use crate::evidence::red::{RedOutcome, RedReason};
use crate::evidence::words::{self as evidence_words, run_line};
use crate::git::words as git_words;
use crate::git::work::Delta;
use crate::review::failure::REVIEW_BY_HAND;
use crate::review::finding::words as findings;
use crate::review::verdict::{SignedReview, Subject};
use crate::text::{count, some_files};
use crate::verify::sign_off::CheckResult;

impl Submitted {
    pub fn text(&self) -> String {
        match &self.progress {
            Reached::Settled(why, None) => format!("{} Nothing was run.", settled_line(why)),
            Reached::Settled(why, Some(run)) => format!("{}\n{}", settled_line(why), run_line(run)),
            Reached::Checked { position, is_signed, .. } => checked_text(position, *is_signed, self),
        }
    }

    /// For a program.
    pub fn data(&self) -> Value {
        let mut data = match &self.progress {
            Reached::Settled(why, run) => {
                let mut data = settled_data(why);
                if let Some(run) = run {
                    data["checks"] = checks_json(slice::from_ref(run));
                }
                data
            }
            Reached::Checked { position, is_signed, tokens } => checked_data(&position.change, *is_signed, *tokens),
        };
        if !self.edited.is_empty() {
            data["edited"] = json!(self.edited);
        }
        data["files"] = json!(self.new_files);
        data["leftOut"] = self.left_out.iter().map(|file| file.path.as_str()).collect();
        data
    }
}

/// The review that a submit ends with. None while another is due: after a pass that does not count, or an answer to a
/// reject.
pub fn concluding_review(change: &Change, is_signed: bool) -> Option<&SignedReview> {
    change.history.current(Subject::Code).filter(|_| is_signed || is_unanswered(change))
}

fn bare_data(delta: Option<&Delta>) -> Value {
    json!({
        "unitId": null,
        "signed": false,
        "verdict": null,
        "findings": [],
        "checks": [],
        "red": red_json(None),
        "base": delta.and_then(|delta| delta.base.as_ref()),
        "tree": delta.map(|delta| &delta.tree),
        "tokens": 0,
    })
}

fn settled_line(why: &Settled) -> String {
    match why {
        Settled::Exempt(_) => "No sign-off is needed: the policy exempts every file that this change touches.".into(),
        Settled::Signed(it) => {
            format!("Signed already: this work is {}, passed by {}.", it.unit, who(&it.review.signature))
        }
    }
}

fn settled_data(why: &Settled) -> Value {
    let sign_off = match why {
        Settled::Signed(sign_off) => sign_off,
        Settled::Exempt(delta) => {
            let mut data = bare_data(Some(delta));
            data["exempt"] = json!(true);
            return data;
        }
    };
    let check = |it: &CheckResult| {
        let mut data = json!({ "name": it.name, "command": it.command, "cwd": it.cwd, "passed": it.passed });
        it.waiver.iter().for_each(|reason| data["waived"] = json!(reason));
        data
    };
    let mut data = bare_data(Some(&sign_off.delta));
    data["unitId"] = json!(sign_off.unit);
    data["signed"] = json!(true);
    data["verdict"] = json!(sign_off.review.verdict);
    data["checks"] = sign_off.checks.iter().map(check).collect();
    data["red"] = json!({ "outcome": sign_off.red });
    data
}

fn checked_data(change: &Change, is_signed: bool, tokens: u64) -> Value {
    let mut data = bare_data(change.delta());
    data["unitId"] = json!(change.id);
    data["signed"] = json!(is_signed);
    data["verdict"] = json!(concluding_review(change, is_signed).map(|signed| signed.review.verdict));
    data["findings"] = findings::as_json(&change.history.current_findings(Subject::Code));
    data["checks"] = checks_json(change.current_runs());
    data["red"] = red_json(change.red.as_deref());
    data["tokens"] = json!(tokens);
    data
}

fn checked_text(
    Position { change, next, .. }: &Position,
    is_signed: bool,
    Submitted { new_files, edited, .. }: &Submitted,
) -> String {
    let id = &change.id;
    let review = concluding_review(change, is_signed);
    let is_review_due = review.is_none() && matches!(next.wait, Wait::Review(_) | Wait::Rework(_));
    let blockers = count(change.history.open_blockers(Subject::Code).len(), "blocker");
    let mut lines = vec![match review.map(|signed| who(&signed.signature)) {
        Some(by) if is_signed => format!("Signed: {id} passed its review by {by}."),
        Some(by) => format!("Not signed: {id} was rejected by {by}, with {blockers}."),
        None if is_review_due => format!("Not signed yet: {id} has passed its checks, and waits for a review."),
        None => format!("Not signed yet: {id} waits for {}.", next.waits_for),
    }];
    lines.extend(review.and_then(findings::comment).map(str::to_owned));
    lines.push(findings::list(&change.history.current_findings(Subject::Code)));
    // A rejection stops it, which is no news.
    let red = change.red.as_deref().filter(|red| is_signed || red.reason != RedReason::Unfinished);
    lines.extend(change.tested.iter().flat_map(|tested| evidence_words::lines(&tested.runs, red)));
    lines.extend(git_words::new_files(new_files));
    lines.extend(review.and_then(findings::not_shown));
    let tests_prove_nothing = change.red.as_ref().is_some_and(|red| red.outcome == RedOutcome::Passes);
    if is_signed && !change.history.open_minors(Subject::Code).is_empty() {
        lines.push(
            "Minor findings do not block. Mending them costs one small review; otherwise tell the user of them.".into(),
        );
    }
    lines.extend((!edited.is_empty()).then(|| edited_line(edited)));
    lines.push(match next.wait {
        Wait::Nothing if !edited.is_empty() => "Next: undo those edits, or submit again.".into(),
        Wait::Nothing if is_signed && tests_prove_nothing => {
            "Tell the user that the tests also pass without the change. Any further edit needs another submit.".into()
        }
        Wait::Nothing if is_signed => "Committing it keeps the sign-off. Any further edit needs another submit.".into(),
        _ if is_review_due => REVIEW_BY_HAND.into(),
        Wait::Rework(Subject::Code) => RESUBMIT.into(),
        _ => next.advice.clone(),
    });
    lines.retain(|line| !line.is_empty());
    lines.join("\n")
}

pub fn edited_line(files: &[String]) -> String {
    format!("Edited since it was submitted, and so not signed as it now stands: {}.", some_files(files))
}

//! What a sign-off says, a fact a line.

use std::collections::HashSet;

use super::review::SpotReview;
use super::weigh::Evidence;
use super::words::{Quote, path, some};
use crate::actor::{By, Signature, who};
use crate::evidence::exit_code;
use crate::evidence::red::RedOutcome;
use crate::evidence::red::words::command_of;
use crate::failure::Audience;
use crate::review::finding::words::place;
use crate::review::finding::{Fate, Noted, Remark};
use crate::text::{first_of, list, some_of};

/// Of one change. A forge limits the size of a pull request's text.
const MAX_FINDINGS: usize = 20;

/// `commit_authors` are those of the branch.
pub fn facts(evidence: &Evidence, commit_authors: &HashSet<String>, quote: Quote) -> Vec<String> {
    let sign_off = &evidence.record.sign_off;
    let person = sign_off.person.as_deref().map_or("a person".into(), quote);
    let name = |it: &Signature| if it.by == By::Person { person.clone() } else { quote(&who(it)) };
    let decider = match &sign_off.person {
        Some(name) if commit_authors.contains(name) => format!("{person} (an author of the commits)"),
        Some(_) => format!("{person} (no author of the commits)"),
        None => person.clone(),
    };

    let authors: Vec<String> = sign_off.authors.iter().map(name).collect();
    let mut facts = Vec::from_iter((!authors.is_empty()).then(|| format!("Written by {}", some_of(&authors))));
    let round = if sign_off.rounds > 1 { format!(", in round {}", sign_off.rounds) } else { String::new() };
    facts.push(match sign_off.review.signature.by {
        By::Person => format!("Approved by {decider}{round}"),
        _ => format!("Reviewed by {}{round}", name(&sign_off.review.signature)),
    });
    facts.extend(checks(evidence, &decider, quote));
    facts.extend(not_shown(&sign_off.not_shown, quote));
    facts.extend(first_of(sign_off.findings.iter().map(|it| outcome(it, &person, quote)).collect(), MAX_FINDINGS));
    facts
}

pub fn of_spot_review(review: &SpotReview, quote: Quote) -> Vec<String> {
    let mut facts = vec![
        format!("Reviewed by {}: {}", quote(&who(&review.reviewer)), some(&review.files, quote)),
        "No check ran".into(),
    ];
    facts.extend(not_shown(&review.not_shown, quote));
    facts.extend(review.warning.iter().map(|warning| quote(&warning.words(Audience::Person))));
    facts.extend((!review.comment.is_empty()).then(|| format!("Comment: {}", quote(&review.comment))));
    // There is no other place to read them, so none is left out.
    facts.extend(review.remarks.iter().map(|remark| open_finding(remark, quote)));
    facts
}

fn not_shown(files: &[String], quote: Quote) -> Option<String> {
    (!files.is_empty()).then(|| format!("Not shown to the reviewer: {}", some(files, quote)))
}

/// Those of a review that stands.
pub fn open_findings<'a>(remarks: impl Iterator<Item = &'a Remark>, quote: Quote) -> Vec<String> {
    first_of(remarks.map(|remark| open_finding(remark, quote)).collect(), MAX_FINDINGS)
}

fn open_finding(remark: &Remark, quote: Quote) -> String {
    format!("{}{}", if remark.is_blocker() { "Blocker" } else { "Minor finding" }, placed(remark, quote))
}

fn placed(remark: &Remark, quote: Quote) -> String {
    let at = place(remark).map(|place| format!(" at {}", quote(&path(&place))));
    format!("{}: {}", at.unwrap_or_default(), quote(&remark.text))
}

fn outcome(Noted { fate, remark, reason }: &Noted, person: &str, quote: Quote) -> String {
    let (what, how) = match fate {
        Fate::Open => return format!("Open minor finding{}", placed(remark, quote)),
        Fate::Disputed => ("Disputed", "dropped after the author's note".into()),
        Fate::Answered => ("Answered", "closed after an edit and the author's note".into()),
        Fate::Overruled => ("Overruled", format!("by {person}")),
    };
    let reason = reason.as_deref().map_or("no reason was given".into(), quote);
    format!("{what} blocker{} — {how}: {reason}", placed(remark, quote))
}

/// With the red evidence.
fn checks(evidence: &Evidence, decider: &str, quote: Quote) -> Vec<String> {
    let (sign_off, mut facts) = (&evidence.record.sign_off, Vec::new());
    let commands = sign_off.checks.iter().filter(|check| check.passed).map(|check| &check.command);
    let (hiding, passed): (Vec<_>, Vec<_>) = commands.partition(|command| exit_code::is_hidden(command));
    facts.extend(sign_off.checks.is_empty().then(|| "No check ran".into()));
    facts.extend((!passed.is_empty()).then(|| format!("Passed {}", list(passed.iter().map(|command| quote(command))))));
    facts.extend(hiding.iter().map(|command| format!("Ran {}, which hides an exit code", quote(command))));
    for (check, reason) in sign_off.checks.iter().filter_map(|check| Some((check, check.waiver.as_ref()?))) {
        facts.push(format!("Failed {}, which {decider} waived: {}", quote(&check.command), quote(reason)));
    }
    if evidence.is_on_other_base && !sign_off.checks.is_empty() {
        facts.push("The checks ran on an older base. The change is the same".into());
    }
    let run = sign_off.red_run.as_ref();
    let red = match sign_off.red {
        RedOutcome::Fails if run.is_some_and(|run| run.only_build_failed) => {
            Some("The tests do not build or load without the change")
        }
        RedOutcome::Fails => Some("The tests fail without the change"),
        RedOutcome::Passes => Some("The tests also pass without the change"),
        RedOutcome::Inconclusive => Some("Whether the tests fail without the change could not be told"),
        RedOutcome::None => None,
    };
    let by =
        run.map(|run| format!(", by {} {}", command_of(&run.command), quote(&run.command.text))).unwrap_or_default();
    facts.extend(red.map(|red| format!("{red}{by}")));
    facts
}

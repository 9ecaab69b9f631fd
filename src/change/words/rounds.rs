//! What the reviewers that we started have cost, and where their transcripts are.

use crate::actor::Signature;
use crate::change::state::Change;
use crate::review::Transcripts;
use crate::review::verdict::{ReviewEnding, Spent, Verdict};
use crate::text::count;

/// A model whose prices the host does not know costs 0, which is left out.
fn figures(tokens: u64, cost: f64, duration_ms: u64) -> String {
    let cost = match cost {
        ..=0.0 => String::new(),
        ..0.1 => format!(", ${cost:.4}"),
        _ => format!(", ${cost:.2}"),
    };
    let time = match duration_ms / 1000 {
        ..60 => format!("{:.1} s", duration_ms as f64 / 1000.0),
        seconds => format!("{} min {} s", seconds / 60, seconds % 60),
    };
    format!("{}{cost}, {time}", count(tokens as usize, "token"))
}

pub fn cost(spent: &Spent) -> String {
    figures(spent.tokens, spent.cost, spent.duration_ms)
}

/// A verdict that was recorded stands, however its reviewer ended.
pub fn ending(change: &Change, reviewer: &Signature, spent: &Spent) -> &'static str {
    let signed = change.history.reviews.iter().rfind(|signed| signed.signature.session == reviewer.session);
    match (signed.map(|signed| signed.review.verdict), spent.ending) {
        (Some(Verdict::Pass), _) => "passed",
        (Some(Verdict::Fail), _) => "rejected",
        (None, ReviewEnding::Verdict | ReviewEnding::NoVerdict) => "no verdict",
        (None, ReviewEnding::Error) => "reviewer failed",
        (None, ReviewEnding::Timeout) => "timed out",
        (None, ReviewEnding::Aborted) => "stopped",
        (None, ReviewEnding::Tokens) => "out of tokens",
    }
}

/// Nothing unless there is more than one round to add up.
pub fn total(change: &Change) -> Option<String> {
    let all = || change.history.attempts.iter().map(|(_, spent)| spent);
    let tokens = all().map(|spent| spent.tokens).fold(0, u64::saturating_add);
    let duration_ms = all().map(|spent| spent.duration_ms).fold(0, u64::saturating_add);
    let figures = figures(tokens, all().map(|spent| spent.cost).sum(), duration_ms);
    (change.history.attempts.len() > 1)
        .then(|| format!("{} in all: {figures}", count(change.history.attempts.len(), "round")))
}

fn missing(spent: &Spent, transcripts: &Transcripts) -> Option<&'static str> {
    match &spent.transcript {
        None => Some("transcript not saved"),
        Some(name) => (!transcripts.kept.contains(name)).then_some("transcript removed"),
    }
}

pub fn transcript(spent: &Spent, transcripts: &Transcripts) -> String {
    let path = transcripts.dir.join(spent.transcript.as_deref().unwrap_or_default());
    missing(spent, transcripts).map_or_else(|| path.display().to_string(), str::to_owned)
}

/// A line for each round, and one for the total.
pub fn lines(change: &Change, transcripts: &Transcripts) -> Vec<String> {
    let line = |(number, (reviewer, spent)): (usize, &(Signature, Spent))| {
        let missing = missing(spent, transcripts).map(|why| format!(" ({why})")).unwrap_or_default();
        format!("round {number}, {}: {} · {}{missing}", spent.subject, ending(change, reviewer, spent), cost(spent))
    };
    (1..).zip(&change.history.attempts).map(line).chain(total(change)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_sums_keep_their_digits_and_long_times_have_minutes() {
        assert_eq!(figures(1, 0.0, 240), "1 token, 0.2 s");
        assert_eq!(figures(900, 0.0031, 59_000), "900 tokens, $0.0031, 59.0 s");
        assert_eq!(figures(90_000, 1.254, 61_000), "90000 tokens, $1.25, 1 min 1 s");
    }
}

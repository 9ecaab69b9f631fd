//! All that a fresh agent needs to know about one unit.

use crate::actor::who;
use crate::change::next::Position;
use crate::change::words::evidence;
use crate::review::finding::words as finding_words;
use crate::review::verdict::{SignedReview, Verdict};
use crate::text::{list_by, sectioned};
use crate::waves::views::{Briefing, Summary};

fn name(unit: &Summary) -> String {
    format!("- {} [{}]: {}", unit.id, unit.status, unit.objective)
}

fn dependency(unit: &Summary) -> String {
    match &unit.commit {
        Some(commit) => format!("{} (commit {commit})", name(unit)),
        None => name(unit),
    }
}

fn review(signed: &SignedReview) -> String {
    let SignedReview { review, signature, .. } = signed;
    let subject = review.about.subject();
    let hash = review.about.short();
    let by = who(signature);
    let text = finding_words::as_text(signed).replace('\n', "\n  ");
    format!("- {subject} {hash}: {} by {by}. {text}", review.verdict).trim_end().to_owned()
}

/// What the unit is for, and its design.
pub fn background(
    Briefing { summary, change, design, ancestors, dependencies, children, .. }: &Briefing,
) -> Vec<(&'static str, String)> {
    let ancestors = ancestors.iter().map(|(parent, design)| format!("{}\n  Design: {design}", name(parent)));
    let design = design.as_ref();
    vec![
        (if summary.layer.is_none() { "The author's summary" } else { "Objective" }, change.objective.clone()),
        (
            "The author's latest summary",
            change.submission.summary.clone().filter(|it| *it != change.objective).unwrap_or_default(),
        ),
        ("The author's note", change.submission.note.clone().unwrap_or_default()),
        ("Part of", list_by(ancestors, "\n")),
        ("Depends on", list_by(dependencies.iter().map(dependency), "\n")),
        ("Children", list_by(children.iter().map(name), "\n")),
        ("Design", design.map(|it| format!("Hash {}\n{:#}", it.hash.short(), it.value())).unwrap_or_default()),
        ("Why it was replanned", design.and_then(|design| design.reason.clone()).unwrap_or_default()),
    ]
}

fn with_history(opening: String, briefing: &Briefing) -> String {
    let change = &briefing.change;
    let commit = change.commit.as_ref().map(|commit| format!("Commit {commit}\n")).unwrap_or_default();
    let mut sections = background(briefing);
    sections.push(("Reviews so far", list_by(change.history.reviews.iter().map(review), "\n")));
    sections.push(("Test evidence", commit + &evidence::for_reviewer(change).unwrap_or_default()));
    sectioned(opening, sections)
}

pub fn handoff(briefing: &Briefing) -> String {
    let unit = &briefing.summary;
    with_history(format!("# {} [{}]\n{}", unit.id, unit.status, unit.next.advice), briefing)
}

/// A handoff without its advice, to follow that of cw.
pub fn record(briefing: &Briefing) -> String {
    with_history(format!("# What the ledger holds on {}", briefing.change.id), briefing)
}

/// The findings of a reject that still stands.
pub fn open_findings(Position { change, subject, .. }: &Position) -> Option<String> {
    let signed = change.history.current(*subject).filter(|signed| signed.review.verdict == Verdict::Fail)?;
    Some(format!("Findings on its {subject}: {}", finding_words::as_text(signed)))
}

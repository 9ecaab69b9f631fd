//! The unit tree.

use super::Board;
use crate::actor::{By, who};
use crate::change::next::{Position, Wait};
use crate::change::state::{Change, Status};
use crate::change::words::next::label;
use crate::change::words::rounds;
use crate::failure::Audience;
use crate::review::finding::words::list_findings;
use crate::review::verdict::{SignedReview, Subject, Verdict};
use crate::store::failure::{LedgerFlaw, ledger_flaw};
use crate::text::{count, excerpt, some_files, some_of};
use crate::view::{Mark, Tone, View};

pub fn board(Board { hidden_trees, units, edited, problems, transcripts, flaw }: &Board) -> View {
    let mut view = View::default();
    if *hidden_trees > 0 {
        view.line(0, &format!("({} not shown)", count(*hidden_trees, "older finished tree")));
    }
    if units.is_empty() {
        view.line(0, "No units here yet. Ask the agent for a change, or run /countersign review.");
    }
    for (depth, position) in units {
        let (Position { change, subject, next, .. }, indent) = (position, depth * 4);
        let title = format!("{} [{}] {}", excerpt(change.id.as_str()), label(position), excerpt(&change.objective));
        let edited = edited.iter().find(|(id, files)| *id == change.id && !files.is_empty());
        view.marked(indent, if edited.is_some() { Mark::Attention } else { mark(position) }, &title);
        if let Some((_, files)) = edited {
            view.push(
                " ".repeat(indent + 2),
                &format!("edited since, and not signed: {}", some_files(files)),
                Tone::Warning,
            );
        }
        for fact in signatures(change) {
            view.line(indent + 2, &fact);
        }
        for waiver in &change.waivers {
            view.line(
                indent + 2,
                &format!("{} waived by a person: {}", excerpt(&waiver.name), excerpt(&waiver.reason)),
            );
        }
        if !change.is_aborted() {
            list_findings(&mut view, indent + 2, &change.history.current_findings(*subject));
        }
        for round in rounds::lines(change, transcripts) {
            view.push(" ".repeat(indent + 2), &round, Tone::Muted);
        }
        if change.is_open() {
            view.line(indent + 2, &format!("waits for {}", next.waits_for));
        }
    }
    if units.iter().any(|(_, position)| !position.change.history.attempts.is_empty()) {
        let text = format!("Transcripts: {} (a unit's log names each)", transcripts.dir.display());
        view.push(String::new(), &text, Tone::Muted);
    }
    for (id, problem) in problems {
        view.marked(0, Mark::Attention, &format!("{id} cannot close. {}", problem.words(Audience::Person)));
    }
    with_flaw(view, flaw.as_ref())
}

fn mark(Position { change, status, next, .. }: &Position) -> Mark {
    match (&next.wait, status) {
        (Wait::Person(_), _) => Mark::Attention,
        (Wait::Review(subject), _) if change.history.is_in_doubt(*subject) => Mark::Attention,
        (_, Status::Closed) => Mark::Done,
        (_, Status::Aborted) => Mark::GivenUp,
        _ => Mark::Open,
    }
}

pub fn signatures(change: &Change) -> Vec<String> {
    let mut authors: Vec<String> = Vec::new();
    for author in change.authors.iter().map(who) {
        if !authors.contains(&author) {
            authors.push(author);
        }
    }
    let mut facts = Vec::from_iter((!authors.is_empty()).then(|| format!("written by {}", some_of(&authors))));
    for subject in Subject::BOTH {
        if let Some(signed @ SignedReview { review, signature, .. }) = change.history.current(subject) {
            if let Some(earlier) = replaced_pass(change, subject) {
                let (by, at) = (who(&earlier.signature), earlier.review.about.short());
                facts.push(format!("{subject} up to {at} signed by {by}{}", unseen(earlier)));
                facts.push(format!("later {subject}, up to {}, signed by {}", review.about.short(), who(signature)));
                continue;
            }
            let verb = if review.verdict == Verdict::Pass { "signed" } else { "rejected" };
            facts.push(format!("{subject} {verb} by {}{}", who(signature), unseen(signed)));
        }
    }
    facts
}

pub fn unseen(signed: &SignedReview) -> &'static str {
    let is_unseen = signed.review.verdict == Verdict::Pass && !signed.review.is_seen;
    if is_unseen && signed.review.about.subject() == Subject::Code { ", unseen" } else { "" }
}

/// A reviewer's pass on earlier work, where a person's approval of later work has followed it.
fn replaced_pass(change: &Change, subject: Subject) -> Option<&SignedReview> {
    let is_approval = |it: &&SignedReview| it.signature.by == By::Person && it.review.verdict == Verdict::Pass;
    let current = change.history.current(subject).filter(is_approval)?;
    let mut earlier = change.history.reviews.iter().rev().filter(|it| it.review.about.subject() == subject);
    let last = earlier.find(|it| !is_approval(it))?;
    (last.review.verdict == Verdict::Pass && last.review.about != current.review.about).then_some(last)
}

pub fn with_flaw(mut view: View, flaw: Option<&LedgerFlaw>) -> View {
    if let Some(flaw) = flaw {
        view.blank();
        view.marked(0, Mark::Attention, &ledger_flaw(flaw));
    }
    view
}

//! One unit's history, an event a row.

use super::UnitLog;
use super::words::{unseen, with_flaw};
use crate::actor::who;
use crate::change::state::Change;
use crate::change::words::next::label;
use crate::change::words::rounds;
use crate::evidence::red::RedReason;
use crate::evidence::red::words::red_line;
use crate::evidence::words as evidence_words;
use crate::review::Transcripts;
use crate::review::finding::words::{self as finding_words, list_findings};
use crate::review::verdict::SignedReview;
use crate::store::event::{Event, Recorded, Step};
use crate::text::{excerpt, last_lines, list, list_by, some_of};
use crate::view::{Tone, View};
use crate::waves::cw::words::engine_name;

pub fn log(UnitLog { position, entries, transcripts, flaw }: &UnitLog) -> View {
    let (mut view, change) = (View::default(), &position.change);
    view.line(0, &format!("{} [{}] {} (times in UTC)", change.id, label(position), excerpt(&change.objective)));
    let mut reviews = change.history.reviews.iter();
    for entry in entries {
        let event = &entry.event;
        let signed =
            if matches!(event.step, Step::Review(_)) && event.unit == change.id { reviews.next() } else { None };
        let (headline, details) = describe_event(event, change, signed, transcripts);
        let time = entry.time.get(5..16).unwrap_or_default().replace('T', " ");
        let by = if matches!(event.step, Step::Pin(_)) { "countersign".into() } else { who(&event.signature) };
        view.push(format!("{time}  "), &format!("{headline} · {by}"), Tone::Text);
        if !details.trim_end().is_empty() {
            view.push("    ".into(), details.trim_end(), Tone::Muted);
        }
        list_findings(&mut view, 4, signed.map_or(&[], |signed| &signed.findings));
    }
    if let Some(total) = rounds::total(change) {
        view.line(0, &total);
    }
    with_flaw(view, flaw.as_ref())
}

/// A headline, and the details under it. `signed` is the unit's record of a review.
fn describe_event(
    event: &Event,
    change: &Change,
    signed: Option<&SignedReview>,
    transcripts: &Transcripts,
) -> (String, String) {
    match &event.step {
        Step::Work(_) if event.unit != change.id => (format!("split from {}", event.unit), String::new()),
        _ if event.unit != change.id => (format!("aborted through {}", event.unit), String::new()),
        Step::Open { .. } => ("submitted".into(), String::new()),
        Step::Create { engine, .. } => (format!("created on {}", engine_name(*engine)), String::new()),
        Step::Design(plan) => {
            let name = if plan.is_replan { "replan" } else { "design" };
            let is_current = change.design.as_ref() == Some(&plan.hash);
            let details = [plan.reason.clone(), is_current.then(|| format!("{:#}", plan.design))];
            (format!("{name} {}", plan.hash.short()), list_by(details.into_iter().flatten(), "\n"))
        }
        Step::Review(review) => {
            let (subject, hash) = (review.about.subject(), review.about.short());
            let resolved = (!review.resolved.is_empty()).then(|| format!("Resolved: {}", list(&review.resolved)));
            let details = [signed.and_then(finding_words::comment).map(str::to_owned), resolved];
            let headline = format!("{subject} review of {hash}: {}{}", review.verdict, signed.map_or("", unseen));
            (headline, list_by(details.into_iter().flatten(), "\n"))
        }
        Step::Work(Recorded { code: Some(code), submission, .. }) => {
            let kind = if code.work.as_ref().is_some_and(|work| work.is_snapshot) { "snapshot" } else { "commit" };
            let summary = submission.summary.as_deref().filter(|summary| *summary != change.objective);
            let details = [
                summary,
                submission.note.as_deref(),
                code.is_replay.then_some("The same change on a new base, so its verdict stands."),
            ];
            (format!("{kind} {}", code.commit.short()), list_by(details.into_iter().flatten(), "\n"))
        }
        Step::Work(Recorded { children, .. }) => ("split".into(), list(children.iter().map(|child| &child.unit_id))),
        Step::Pin(work) => (format!("base of {} found", work.commit.short()), String::new()),
        Step::Checks(tested) => {
            let mut details = evidence_words::lines(&tested.runs, tested.red.as_deref());
            details
                .extend((!tested.untracked.is_empty()).then(|| format!("Untracked: {}", some_of(&tested.untracked))));
            details.extend(tested.runs.last().map(|run| last_lines(&run.output, 10)));
            (format!("test of {}", tested.commit.short()), details.join("\n"))
        }
        Step::Red(red) if red.reason == RedReason::Unfinished => {
            ("red evidence started".into(), list(red.command.iter().map(|command| &command.text)))
        }
        Step::Red(red) => ("red evidence".into(), red_line(red)),
        Step::Waive(waiver) => (format!("waived \"{}\"", excerpt(&waiver.name)), waiver.reason.clone()),
        Step::Attempt(spent) => {
            let number = change.history.attempts.iter().take_while(|(by, _)| *by != event.signature).count() + 1;
            let headline = format!("round {number}: {}", rounds::ending(change, &event.signature, spent));
            (headline, format!("{}\n{}", rounds::cost(spent), rounds::transcript(spent, transcripts)))
        }
        Step::Retrospect { note } => ("retrospect".into(), note.clone()),
        Step::Close => ("closed".into(), String::new()),
        Step::Abort { reason } => ("aborted".into(), reason.clone()),
        Step::Unsigned { subject } => (format!("unsigned {subject} review"), String::new()),
    }
}

//! `/countersign review`: the summary that it submits, and what a person reads afterwards.

use super::diff::Submittable;
use crate::actor::who;
use crate::change::rounds::is_unanswered;
use crate::change::words::rounds;
use crate::evidence::red::RedOutcome;
use crate::evidence::red::words::red_line;
use crate::evidence::words::run_line;
use crate::review::finding::words::list_findings;
use crate::review::outline::Outline;
use crate::review::verdict::{Subject, Verdict};
use crate::text::{count, excerpt, first_of, list_by, some_files};
use crate::view::{Mark, Tone, View};
use crate::waves::next::Wait;
use crate::waves::unit::Unit;
use crate::waves::views::Position;
use crate::waves::words::next;

const MOST_SUBJECTS: usize = 20;

/// The summary to submit: the person's own, or else one from the commits. Or, why there is nothing to submit.
pub fn summary(Submittable { outline, unchanged, notes }: &Submittable, own: Option<&str>) -> Result<String, View> {
    let mut refusal = View::default();
    if outline.files.is_empty() {
        let text = "There is nothing to review: the work does not differ from its base. If it is committed already, \
                    name the commit before it, as in /countersign review HEAD~1";
        refusal.line(0, text);
        notes.iter().for_each(|note| refusal.line(0, &crate::git::words::note(note)));
        return Err(refusal);
    }
    match (own, unchanged) {
        (Some(own), _) => Ok(own.into()),
        (None, Some(unit)) if is_unanswered(unit) => {
            refusal.marked(0, Mark::Attention, &format!("{} is unchanged since it was rejected.", unit.id));
            list_findings(&mut refusal, 2, &unit.open_blockers(Subject::Code));
            refusal.line(2, &ways_on(unit));
            Err(refusal)
        }
        (None, Some(Unit { summary: Some(summary), .. })) => Ok(summary.clone()),
        (None, _) => Ok(from_commits(outline)),
    }
}

fn from_commits(Outline { commits, files, has_uncommitted }: &Outline) -> String {
    if commits.is_empty() {
        let paths: Vec<String> = files.iter().map(|file| file.path.clone()).collect();
        return format!("Uncommitted work in {}", some_files(&paths));
    }
    let mut parts = first_of(commits.iter().rev().map(|(_, it)| excerpt(it)).collect(), MOST_SUBJECTS);
    parts.extend(has_uncommitted.then(|| "and uncommitted work".into()));
    list_by(parts, "; ")
}

fn ways_on(unit: &Unit) -> String {
    format!(
        "\nSee them in place:  /countersign diff\n\
         After a fix:        /countersign review\n\
         To answer them:     /countersign review -- <why they are wrong>\n\
         To overrule them:   /countersign approve {}",
        unit.id.as_str().trim_start_matches("change:")
    )
}

/// Where a submitted change stands.
pub fn verdict(Position { unit, next }: &Position, new_files: &[String]) -> View {
    let mut view = View::default();
    let id = &unit.id;
    let review = unit.current_review(Subject::Code);
    let blockers = unit.open_blockers(Subject::Code);
    match review.map(|signed| (signed.review.verdict, who(&signed.signature))) {
        Some((Verdict::Pass, by)) => view.marked(0, Mark::Done, &format!("{id} is signed by {by}.")),
        Some((Verdict::Fail, by)) => {
            let text = format!("{id} was rejected by {by}, with {}.", count(blockers.len(), "blocker"));
            view.marked(0, Mark::Attention, &text);
        }
        None => view.marked(0, Mark::Open, &format!("{id} waits for {}.", next::waits_for(next))),
    }
    if let Some(comment) = review.and_then(crate::review::finding::words::comment) {
        view.line(2, comment);
    }
    list_findings(&mut view, 2, &unit.current_findings(Subject::Code));

    let mut facts: Vec<String> = unit.test.iter().flat_map(|tested| &tested.runs).map(run_line).collect();
    if facts.is_empty() {
        facts.push("No check ran. /countersign init proposes a policy with the project's checks.".into());
    }
    facts.extend(unit.red.as_deref().filter(|red| red.outcome != RedOutcome::None).map(red_line));
    facts.extend(crate::git::words::new_files(new_files));
    facts.extend(review.and_then(crate::review::finding::words::not_shown));
    let own_round = unit.attempts.last().filter(|(by, _)| review.is_some_and(|it| it.signature.session == by.session));
    facts.extend(own_round.map(|(_, spent)| format!("The review took {}.", rounds::cost(spent))));
    view.push("  ".into(), &facts.join("\n"), Tone::Muted);

    match next.wait {
        Wait::Person(_) => view.line(2, &format!("It has used its rounds. Run /countersign approve|reject|abort {id}")),
        _ if !blockers.is_empty() => view.line(2, &ways_on(unit)),
        _ => {}
    }
    view
}

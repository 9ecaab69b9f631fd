//! What a person sees of the ledger: the unit tree, one unit's log, and the footer line.

use super::{describe_run, who};
use crate::context::Context;
use crate::failure::Result;
use crate::ledger::{Change, Event, Ledger, Next, State, Status, Subject, Unit, Verdict};
use crate::text::{count, excerpt, last_lines, list, list_by, printable, short, some_of};

/// Finished trees beyond the newest few are only counted.
const FINISHED_SHOWN: usize = 3;

fn signatures(unit: &Unit) -> Vec<String> {
    let mut authors: Vec<String> = Vec::new();
    for author in unit.authors.iter().map(who) {
        if !authors.contains(&author) {
            authors.push(author);
        }
    }
    let reviews = Subject::BOTH.into_iter().filter_map(|subject| unit.current_review(subject)).map(|review| {
        let verb = if review.verdict == Verdict::Pass { "signed" } else { "rejected" };
        format!("{} {verb} by {}", review.subject, who(&review.signature))
    });
    (!authors.is_empty()).then(|| format!("written by {}", some_of(&authors))).into_iter().chain(reviews).collect()
}

/// The unit tree or, given a unit, its log. A flaw in the ledger is named below either.
pub fn show(context: &Context, ledger: &Ledger, unit_id: Option<&str>) -> Result<String> {
    let view = match unit_id {
        None => ledger.read(&context.cancel, |state| tree(state, context.settings.max_review_rounds))?,
        Some(id) => {
            let unit = ledger.read(&context.cancel, |state| state.unit(id).cloned())??;
            log(&unit, &ledger.history(&unit)?)
        }
    };
    let flaw = ledger.health(&context.cancel)?.flaw.map(|flaw| format!("\n\n! {}", flaw.describe(ledger.path())));
    Ok(printable(&(view + &flaw.unwrap_or_default())))
}

fn tree(state: &State, max_rounds: u32) -> String {
    let (open, finished): (Vec<&Unit>, Vec<&Unit>) = state.roots().partition(|root| root.is_open());
    let hidden = finished.len().saturating_sub(FINISHED_SHOWN);
    let mut lines =
        Vec::from_iter((hidden > 0).then(|| format!("({} not shown)", count(hidden, "older finished tree"))));
    for (depth, unit) in finished[hidden..].iter().chain(&open).flat_map(|root| state.subtree(root)) {
        let next = state.next(unit, max_rounds);
        let mark = match (&next, unit.status()) {
            (Next::Person | Next::Unsigned(_), _) => '!',
            (_, Status::Closed) => '✓',
            (_, Status::Aborted) => '✗',
            _ => '●',
        };
        let indent = "    ".repeat(depth);
        lines.push(format!("{indent}{mark} {} [{}] {}", excerpt(&unit.id), unit.status(), excerpt(&unit.objective)));
        let waits = unit.is_open().then(|| format!("waits for {}", next.waits_for(unit)));
        lines.extend(signatures(unit).into_iter().chain(waits).map(|fact| format!("{indent}  {fact}")));
    }
    match lines.is_empty() {
        true => "No units here yet. Ask the agent to build something with countersign.".into(),
        false => lines.join("\n"),
    }
}

/// A headline, and the details under it.
fn entry(event: &Event, unit: &Unit) -> (String, String) {
    let hash = short(event.hash.as_deref().unwrap_or_default());
    match &event.change {
        Change::Execute { .. } if event.unit != unit.id => (format!("split from {}", event.unit), String::new()),
        _ if event.unit != unit.id => (format!("aborted through {}", event.unit), String::new()),
        Change::Create { engine, .. } => (format!("created on {engine}"), String::new()),
        Change::Design(plan) | Change::Replan(plan) => {
            let name = if matches!(event.change, Change::Design(_)) { "design" } else { "replan" };
            let is_current = unit.hash_of(Subject::Design) == event.hash.as_deref();
            let details = [plan.reason.clone(), is_current.then(|| format!("{:#}", plan.design))];
            (format!("{name} {hash}"), list_by(details.into_iter().flatten(), "\n"))
        }
        Change::DesignReview(finding) => {
            (format!("design review of {hash}: {}", finding.verdict), finding.comment.clone())
        }
        Change::ExecReview(finding) => (format!("code review of {hash}: {}", finding.verdict), finding.comment.clone()),
        Change::Execute { commit: Some(_), .. } => (format!("commit {hash}"), String::new()),
        Change::Execute { children, .. } => ("split".into(), list(children.iter().map(|child| &child.unit_id))),
        Change::Test(run) => {
            let untracked = (!run.untracked.is_empty()).then(|| format!("Untracked: {}", some_of(&run.untracked)));
            let details = [Some(describe_run(run)), untracked, Some(last_lines(&run.output, 10))];
            (format!("test of {hash}"), list_by(details.into_iter().flatten(), "\n"))
        }
        Change::Retrospect { note } => ("retrospect".into(), note.clone()),
        Change::Closeout => ("closed".into(), String::new()),
        Change::Abort { reason } => ("aborted".into(), reason.clone()),
        Change::Unsigned { subject } => (format!("unsigned {subject} review"), String::new()),
    }
}

fn log(unit: &Unit, history: &[Event]) -> String {
    let mut lines = vec![format!("{} [{}] {} (times in UTC)", unit.id, unit.status(), excerpt(&unit.objective))];
    for event in history {
        let (headline, details) = entry(event, unit);
        let time = event.time.get(5..16).unwrap_or_default().replace('T', " ");
        lines.push(format!("{time}  {headline} · {}", who(&event.signature)));
        lines.extend(printable(&details).lines().map(|line| format!("    {line}")));
    }
    lines.join("\n")
}

/// Nothing when no unit is open.
pub fn footer(state: &State, max_rounds: u32) -> Option<String> {
    let urgency = |(unit, next): &(&Unit, Next)| {
        (*next == Next::Person, !matches!(next, Next::Units(_)), unit.offsets.last().copied())
    };
    let (unit, next) = state.open().map(|unit| (unit, state.next(unit, max_rounds))).max_by_key(urgency)?;
    Some(excerpt(&format!(
        "countersign: {} open · {} waits for {}",
        state.open().count(),
        unit.id,
        next.waits_for(unit)
    )))
}

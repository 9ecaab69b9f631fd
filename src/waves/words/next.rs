//! What a unit waits for, and who does it.

use super::examples;
use crate::change::failure::Retry;
use crate::change::next::{Wait, Ways};
use crate::change::words::next as of_change;
use crate::review::verdict::{Subject, Verdict};
use crate::store::event::EngineKind;
use crate::waves::roles::{Action, REQUEST_REVIEW, Role};
use crate::waves::unit::Unit;

pub const WAYS: Ways =
    Ways { to_record: "record it with cw_dev execute", after_end: "Create a new unit for more work." };

pub const RETRY: Retry = Retry {
    after_fault: "record your new commit with cw_dev execute and test again",
    when_broken: "test again (cw_wave replan changes a design's command)",
};

/// The tool with which an author takes or asks for an action.
fn tool(unit: &Unit, action: Action) -> &'static str {
    match action {
        Action::DesignReview | Action::ExecReview => REQUEST_REVIEW,
        Action::Execute => Role::executing(unit.is_wave()).whitelist().tool,
        Action::Test => Role::Dev.whitelist().tool,
        _ if unit.is_wave() => Role::Wave.whitelist().tool,
        _ => Role::Planning.whitelist().tool,
    }
}

pub fn waits_for(unit: &Unit, wait: &Wait, action: Option<Action>) -> String {
    match (wait, action) {
        (Wait::Step, Some(Action::Design)) => "a design".into(),
        (Wait::Step, Some(Action::Execute)) if unit.is_wave() => "a commit".into(),
        (Wait::Step, Some(Action::Execute)) => "its children to be created".into(),
        (Wait::Step, Some(Action::Test)) => "a test run".into(),
        (Wait::Step, Some(action)) => action.to_string(),
        (Wait::Review(subject), _) if unit.change.history.is_in_doubt(*subject) => {
            format!("a real {subject} review (cw shows an unsigned one)")
        }
        _ => of_change::waits_for(wait),
    }
}

pub fn advice(unit: &Unit, wait: &Wait, action: Option<Action>) -> String {
    let id = &unit.id;
    let Some(action) = action else { return of_change::advice(id, wait) };
    let call = format!("{} {action}", tool(unit, action));
    let reviewer = format!("Call {REQUEST_REVIEW}, or have a session with no hand in the work use cw_review.");
    match wait {
        Wait::BranchEnd(ahead) => format!("Next: {call} with commitHash {}, then test.", ahead.end.short()),
        Wait::Step if action == Action::Execute && unit.is_wave() => {
            format!("Next: commit the work, then {call} with commitHash.")
        }
        Wait::Review(subject) if unit.change.history.is_in_doubt(*subject) => format!(
            "cw shows an unsigned {subject} review of {id}: the ledger does not hold it, so it does not count. \
             A real review mends this. {reviewer}"
        ),
        Wait::Review(subject) => format!("Next: an independent {subject} review. {reviewer}"),
        Wait::Rework(Subject::Design) => format!("Next: answer the findings with {call}, then ask for a review."),
        Wait::Rework(Subject::Code) => format!("Next: fix the findings and commit, then {call}, test and a review."),
        Wait::RedChecks => format!("Next: fix the failure and commit, then {call} and test again."),
        _ => format!("Next: {call}."),
    }
}

/// An example of an author's next input, and what its engine makes of the unit.
pub fn hints(unit: &Unit, action: Option<Action>) -> Vec<String> {
    let example = action
        .filter(|action| action.subject().is_none())
        .and_then(|action| examples::input(unit.engine, action, unit.layer));
    let example = example.map(|example| format!("Input, such as: {example}"));
    example.into_iter().chain(engine_remark(unit).map(str::to_owned)).collect()
}

/// Something that an agent must know about a unit on its engine, beyond its next step.
fn engine_remark(unit: &Unit) -> Option<&'static str> {
    let is_rejected = unit.is_open() && unit.change.history.verdict(Subject::Code) == Some(Verdict::Fail);
    let is_parent_without_code = unit.is_parent() && unit.is_executed && unit.change.commit.is_none();
    match unit.engine {
        EngineKind::Cw1 if unit.is_open() => Some("Use these tools, not the shell commands that cw's guidance shows."),
        EngineKind::Cw2 if is_rejected => Some(
            "cw 2.x wants the tests to fail on the commit's parent. Amend the rejected commit with the fix, unless \
             the fix brings a new failing test for each acceptance item.",
        ),
        EngineKind::Cw2 if is_parent_without_code => Some(
            "cw 2.x itself shows a parent as closed only if its own acceptance was run: before closeout, that takes \
             cw_planning execute with the merged commitHash, cw_dev test and a code review.",
        ),
        _ => None,
    }
}

//! What a unit waits for, and who does it.

use super::examples;
use crate::change::content::{Ahead, AheadBy};
use crate::change::rounds::UsedUp;
use crate::git::words::commit_list;
use crate::review::verdict::{Subject, Verdict};
use crate::store::event::Layer;
use crate::text::{list_by, some_of};
use crate::waves::engine::EngineKind;
use crate::waves::next::{Next, Wait};
use crate::waves::roles::{Action, REQUEST_REVIEW, Role};
use crate::waves::unit::Unit;
use crate::waves::views::Position;

pub const RESUBMIT: &str =
    "Next: fix the blockers, then call cw_submit again. If one is wrong, submit with a new summary that says why.";

/// The tool with which an author takes or asks for the next action.
fn tool(next: &Next) -> Option<&'static str> {
    Some(match next.action? {
        Action::DesignReview | Action::ExecReview => REQUEST_REVIEW,
        Action::Execute => Role::executing(next.layer <= Layer::Wave).whitelist().tool,
        Action::Test => Role::Dev.whitelist().tool,
        _ if next.layer == Layer::Wave => Role::Wave.whitelist().tool,
        _ => Role::Planning.whitelist().tool,
    })
}

/// Why a unit cannot close although its work is signed, and the ways forward.
pub fn ahead(Ahead { work, end, branch, how }: &Ahead, next: &Next) -> String {
    let id = &next.unit;
    let branch = crate::git::words::branch(branch);
    let record = if next.layer == Layer::Change { "call cw_submit again" } else { "record it with cw_dev execute" };
    match how {
        AheadBy::Commits(commits) => format!(
            "{id} was approved at {}, but {branch} has newer work that no reviewer has seen: {}. If that is part of \
             this unit or another, {record}. If not, ask a person to accept it with /countersign approve {id}.",
            work.short(),
            commit_list(commits)
        ),
        AheadBy::Rewrite => format!(
            "{id} was approved at {}, but {branch} now ends at {}, which has not been checked. Next: {record}, and \
             run its checks. A clean rebase or merge of the target keeps the verdict; any edit needs a review.",
            work.short(),
            end.short()
        ),
    }
}

/// Completes "waits for …".
pub fn waits_for(next: &Next) -> String {
    match &next.wait {
        Wait::Step(_) if next.layer == Layer::Change => "another submit".into(),
        Wait::Step(Action::Design) => "a design".into(),
        Wait::Step(Action::Execute) if next.layer == Layer::Wave => "a commit".into(),
        Wait::Step(Action::Execute) => "its children to be created".into(),
        Wait::Step(Action::Test) => "a test run".into(),
        Wait::Step(action) => action.to_string(),
        Wait::Review(subject) => format!("a {subject} review"),
        Wait::Rework(subject) => format!("a fix to its rejected {subject}"),
        Wait::RedTests => "a fix to its failing tests".into(),
        Wait::Unsigned(subject) => format!("a real {subject} review (cw shows an unsigned one)"),
        Wait::Units(units) => some_of(units),
        Wait::BranchEnd(ahead) => match &ahead.how {
            AheadBy::Commits(commits) => format!("a review of later work: {}", commit_list(commits)),
            AheadBy::Rewrite => format!("its branch's new end, {}, to be recorded and checked", ahead.end.short()),
        },
        Wait::Person(_) => "a person's decision".into(),
        Wait::Nothing => "nothing".into(),
    }
}

/// Tells an agent what to do.
pub fn advice(next: &Next) -> String {
    let id = &next.unit;
    let tool = tool(next).unwrap_or_default();
    let call = next.action.map(|action| format!("{tool} {action}")).unwrap_or_default();
    let reviewer = format!("Call {tool}, or have a session with no hand in the work use cw_review.");
    match &next.wait {
        Wait::Rework(_) if next.layer == Layer::Change => RESUBMIT.into(),
        Wait::RedTests if next.layer == Layer::Change => "Next: fix the failure, then call cw_submit again.".into(),
        _ if next.layer == Layer::Change && next.action.is_some() => "Next: call cw_submit again.".into(),
        Wait::BranchEnd(ahead) => format!("Next: {call} with commitHash {}, then test.", ahead.end.short()),
        Wait::Step(Action::Execute) if next.layer == Layer::Wave => {
            format!("Next: commit the work, then {call} with commitHash.")
        }
        Wait::Step(_) => format!("Next: {call}."),
        Wait::Review(subject) => format!("Next: an independent {subject} review. {reviewer}"),
        Wait::Rework(Subject::Design) => format!("Next: answer the findings with {call}, then ask for a review."),
        Wait::Rework(Subject::Code) => format!("Next: fix the findings and commit, then {call}, test and a review."),
        Wait::RedTests => format!("Next: fix the failure and commit, then {call} and test again."),
        Wait::Unsigned(subject) => format!(
            "cw shows an unsigned {subject} review of {id}: the ledger does not hold it, so it does not count. \
             A real review mends this. {reviewer}"
        ),
        Wait::Units(units) => format!("It waits for {} to close.", some_of(units)),
        Wait::Person(used_up) => {
            let used = match used_up {
                UsedUp::Rounds(rounds) => format!("Failed reviews: {rounds}, the limit"),
                UsedUp::Tokens(tokens) => {
                    format!("Its reviews have used {tokens} tokens, which reaches maxReviewTokens")
                }
            };
            format!("{used}. Stop and ask a person to run /countersign approve|reject|abort {id}.")
        }
        Wait::Nothing => "Nothing is left to do on it.".into(),
    }
}

/// Where a unit stands and what comes next. An author also gets an example of the next input.
pub fn guidance(Position { unit, next }: &Position, is_for_author: bool) -> String {
    // cw 1.x knows only a wave's first commit.
    let commit = unit.commit.as_ref().map(|commit| format!(" at commit {}", commit.short())).unwrap_or_default();
    let mut lines = vec![format!("{} is {}{commit}. {}", unit.id, unit.status(), advice(next))];
    let action = next.action.filter(|action| is_for_author && !unit.is_submitted() && Subject::of(*action).is_none());
    if let Some(example) = action.and_then(|action| examples::input(unit.engine, action, unit.layer)) {
        lines.push(format!("Input, such as: {example}"));
    }
    lines.extend(engine_remark(unit).map(str::to_owned));
    list_by(lines, "\n")
}

/// Something that an agent must know about a unit on its engine, beyond its next step.
fn engine_remark(unit: &Unit) -> Option<&'static str> {
    let is_rejected = unit.is_open() && unit.verdict(Subject::Code) == Some(Verdict::Fail);
    let is_parent_without_code = unit.is_parent() && unit.is_executed && unit.commit.is_none();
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

//! What a change waits for, and who does it.

use crate::change::content::AheadBy;
use crate::change::next::{Position, Wait, Ways};
use crate::change::rounds::UsedUp;
use crate::change::state::Status;
use crate::git::words::commit_list;
use crate::ids::UnitId;
use crate::text::{list_by, some_of};

pub const WAYS: Ways = Ways { to_record: "call cw_submit again", after_end: "Submit any further work." };

pub const RESUBMIT: &str = "Next: fix the blockers, then call cw_submit again. If one is wrong, say why in its note.";

pub fn waits_for(wait: &Wait) -> String {
    match wait {
        Wait::Step => "another submit".into(),
        Wait::Review(subject) => format!("a {subject} review"),
        Wait::Rework(subject) => format!("a fix to its rejected {subject}"),
        Wait::RedChecks => "a fix to its failing tests".into(),
        Wait::Others(ids) => some_of(ids),
        Wait::BranchEnd(ahead) => match &ahead.how {
            AheadBy::Commits(commits) => format!("a review of later work: {}", commit_list(commits)),
            AheadBy::Rewrite => format!("its branch's new end, {}, to be recorded and checked", ahead.end.short()),
        },
        Wait::Person(_) => "a person's decision".into(),
        Wait::Nothing => "nothing".into(),
    }
}

pub fn advice(id: &UnitId, wait: &Wait) -> String {
    match wait {
        Wait::Rework(_) => RESUBMIT.into(),
        Wait::RedChecks => "Next: fix the failure, then call cw_submit again.".into(),
        Wait::Step | Wait::BranchEnd(_) => "Next: call cw_submit again.".into(),
        Wait::Review(_) => "Next: its review, which another cw_submit or a reviewer of your own gives.".into(),
        Wait::Others(ids) => format!("It waits for {} to close.", some_of(ids)),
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

/// Where it stands and what comes next.
pub fn guidance(Position { change, status, next, hints, .. }: &Position) -> String {
    // A snapshot's commit is in no history that the user could look at.
    let commit = change.commit.as_ref().filter(|_| !change.work().is_some_and(|work| work.is_snapshot));
    let commit = commit.map(|commit| format!(" at commit {}", commit.short())).unwrap_or_default();
    list_by([&format!("{} is {status}{commit}. {}", change.id, next.advice)].into_iter().chain(hints), "\n")
}

/// Where it stands, in a word or two for a person. A wave keeps the names of its steps.
pub fn label(Position { change, status, next, .. }: &Position) -> String {
    match (&next.wait, status) {
        (Wait::Person(_), _) => "needs a person".into(),
        (Wait::Rework(_), _) => "rejected".into(),
        (Wait::RedChecks, _) => "checks failed".into(),
        _ if change.design.is_some() || change.commit.is_none() => status.to_string(),
        (_, Status::Closed | Status::ExecReviewed) => "signed".into(),
        (_, Status::Tested) => "checked".into(),
        (_, Status::Executing) => "submitted".into(),
        _ => status.to_string(),
    }
}

//! A step that the rules do not allow, in words. Each refusal ends with the way forward.

use super::content::{Ahead, AheadBy, Drift};
use super::independence::Involvement;
use super::next::Next;
use super::requirements::{Lack, Unapproved};
use super::rules::Obstacle;
use crate::failure::{Audience, Code, Problem, SUBMIT_AGAIN};
use crate::git::words as git_words;
use crate::git::words::commit_list;
use crate::ids::UnitId;
use crate::review::failure::{ASK_ANOTHER, decide_yourself};
use crate::review::finding::words as findings;
use crate::review::verdict::Subject;
use crate::text::excerpt;
use crate::verify::sign_off::Shortfall;
use crate::verify::words as verify_words;

#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    pub obstacle: Obstacle,
    pub next: Next,
}

impl Problem for Refusal {
    fn code(&self) -> Code {
        match &self.obstacle {
            Obstacle::NotIndependent(_) => Code::NotIndependent,
            Obstacle::NeedsPerson => Code::NeedsPerson,
            Obstacle::Drift(_) | Obstacle::Lacks(Lack::BranchEnd(_) | Lack::Approval(_, Unapproved::Voided(_))) => {
                Code::ContentChanged
            }
            Obstacle::Lacks(Lack::Approval(_, Unapproved::InDoubt)) => Code::UnsignedReview,
            Obstacle::Lacks(_) => Code::Unproven,
            Obstacle::Ended(_) | Obstacle::Vetoed(_) | Obstacle::ApprovedAlready(_) | Obstacle::Unanswered(_) => {
                Code::OutOfOrder
            }
        }
    }

    fn describe(&self, audience: Audience) -> String {
        let Self { obstacle, next } = self;
        if audience == Audience::Submitter {
            return for_submitter(obstacle, next);
        }
        let (id, advice) = (&next.id, way_on(next, audience));
        match obstacle {
            Obstacle::Ended(status) => format!("{id} is {status}. {}", next.ways.after_end),
            Obstacle::NotIndependent(how) => format!("{}, so it cannot review {id}. {ASK_ANOTHER}", involvement(how)),
            Obstacle::NeedsPerson => format!("{id} waits for a person. {advice}"),
            Obstacle::Vetoed(subject) => format!(
                "A person rejected this {subject} of {id}. Change it, or ask them to run /countersign approve {id}."
            ),
            Obstacle::Drift(Drift::SinceShown) => {
                format!("{id} has changed since it was shown to you. Look at it again, then give your verdict.")
            }
            Obstacle::Drift(Drift::WhileRunning(step)) => format!(
                "{id} got a new design or commit while this {step} ran, so it does not count. Read status, check that \
                 it holds what you meant, and carry on from there."
            ),
            Obstacle::Lacks(Lack::Work) => format!("{id} has no commit yet. {advice}"),
            Obstacle::Lacks(Lack::Checks { commit, shortfall }) => {
                format!("{} on commit {}. {advice}", unchecked(shortfall.as_ref()), commit.short())
            }
            Obstacle::Lacks(Lack::Approval(subject, why)) => format!("{} {advice}", unapproved(id, *subject, why)),
            Obstacle::Lacks(Lack::BranchEnd(how)) => ahead(how, next),
            Obstacle::ApprovedAlready(subject) => format!("The {subject} of {id} is approved already. {advice}"),
            Obstacle::Unanswered(blockers) => format!(
                "Not signed: {id} is unchanged since it was rejected. Fix the blockers or, if they are wrong, submit with \
                 a note that says why; that uses a round.\n{}",
                findings::list(blockers)
            ),
        }
    }
}

/// A person has no tools to be told of.
pub fn way_on(next: &Next, audience: Audience) -> String {
    if audience == Audience::Agent { next.advice.clone() } else { format!("It waits for {}.", next.waits_for) }
}

fn for_submitter(obstacle: &Obstacle, Next { id, waits_for, .. }: &Next) -> String {
    match obstacle {
        Obstacle::NeedsPerson => format!("{id} has used its rounds or its tokens, so {}.", decide_yourself(id)),
        Obstacle::Vetoed(Subject::Code) => {
            format!("A person rejected these very files. Change them, or run /countersign approve {id}.")
        }
        Obstacle::Unanswered(blockers) => format!(
            "{id} is unchanged since it was rejected. Fix the blockers, or answer them in new words with /countersign \
             review -- <why they are wrong>\n{}",
            findings::list(blockers)
        ),
        Obstacle::Ended(status) => format!("{id} was {status} meanwhile. For further work, {SUBMIT_AGAIN}."),
        Obstacle::Drift(_) => format!("Other work was recorded for {id} meanwhile. To carry on, {SUBMIT_AGAIN}."),
        _ => format!("{id} waits for {waits_for}. To carry on, {SUBMIT_AGAIN}."),
    }
}

fn involvement(how: &Involvement) -> String {
    match how {
        Involvement::Author(id) => format!("this session is an author of {id}"),
        Involvement::CopyOfAuthor(id) => format!("this session is a fork or clone of an author of {id}"),
        Involvement::Call(call) => {
            format!("this session's history holds a call that could have shaped the work ({})", excerpt(call))
        }
    }
}

fn unchecked(shortfall: Option<&Shortfall>) -> String {
    match shortfall {
        None => "the checks have not run".into(),
        Some(Shortfall::CheckMissing(name)) => format!("the policy's check \"{}\" has not run", excerpt(name)),
        Some(_) => "the tests failed".into(),
    }
}

fn unapproved(id: &UnitId, subject: Subject, why: &Unapproved) -> String {
    match why {
        Unapproved::Unreviewed => format!("the {subject} of {id} has not passed a review."),
        Unapproved::Rejected => format!("the {subject} of {id} was rejected."),
        Unapproved::Voided(approved) => {
            format!("the {subject} of {id} has changed since {} was approved.", approved.short())
        }
        Unapproved::InDoubt => format!("{id} cannot go on."),
        Unapproved::DoesNotCount(why) => {
            format!("the pass on {id} does not count. {}.", verify_words::shortfall(why, excerpt))
        }
    }
}

/// Why a change cannot close although its work is signed.
fn ahead(Ahead { work, end, branch, how }: &Ahead, Next { id, ways, .. }: &Next) -> String {
    let (branch, record) = (git_words::branch(branch), ways.to_record);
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

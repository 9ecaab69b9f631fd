//! A step that the rules do not allow.

use super::requirements::{Unapproved, Unmet};
use crate::actor::PastCall;
use crate::change::content::Drift;
use crate::failure::{Audience, Code, Problem, SUBMIT_AGAIN};
use crate::ids::UnitId;
use crate::review::failure::decide_yourself;
use crate::review::finding::Finding;
use crate::review::independence::Involvement;
use crate::review::verdict::Subject;
use crate::store::event::Layer;
use crate::text::{excerpt, some_of};
use crate::verify::sign_off::Shortfall;
use crate::waves::failure::wrong_executor;
use crate::waves::next::Next;
use crate::waves::roles::Role;
use crate::waves::unit::Status;
use crate::waves::words::next::{self, ahead};

#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    pub obstacle: Obstacle,
    /// The remedy: what the unit waits for.
    pub next: Next,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Obstacle {
    WrongExecutor(Role),
    NotIndependent(Involvement),
    Drift(Drift),
    Unmet(Unmet),
    NeedsPerson,
    Vetoed(Subject),
    Ended(Status),
    NeedsReplan,
    DesignIsSettled,
    ApprovedAlready(Subject),
    NoCommitGiven,
    ChildrenExist,
    ParentHasNoCode,
    HasNoDesign,
    /// Rejected work came back unchanged, with nothing said about these blockers.
    Unanswered(Vec<Finding>),
}

impl Obstacle {
    pub fn code(&self) -> Code {
        match self {
            Self::WrongExecutor(_) => Code::NotAllowed,
            Self::NotIndependent(_) => Code::NotIndependent,
            Self::Drift(_) => Code::ContentChanged,
            Self::Unmet(unmet) => code_of_unmet(unmet),
            Self::NeedsPerson => Code::NeedsPerson,
            Self::NoCommitGiven => Code::BadInput,
            Self::Vetoed(_)
            | Self::Ended(_)
            | Self::NeedsReplan
            | Self::DesignIsSettled
            | Self::ApprovedAlready(_)
            | Self::ChildrenExist
            | Self::HasNoDesign
            | Self::Unanswered(_)
            | Self::ParentHasNoCode => Code::OutOfOrder,
        }
    }
}

fn code_of_unmet(unmet: &Unmet) -> Code {
    match unmet {
        Unmet::DesignApproval(why) | Unmet::CodeApproval(why) => code_of_unapproved(why),
        Unmet::AncestorApproval(ancestor) => code_of_unapproved(&ancestor.why),
        Unmet::Design | Unmet::Dependencies(_) | Unmet::Retrospective => Code::OutOfOrder,
        Unmet::Execution | Unmet::Tests { .. } | Unmet::Children(_) => Code::Unproven,
        Unmet::BranchEnd(_) => Code::ContentChanged,
    }
}

fn code_of_unapproved(why: &Unapproved) -> Code {
    match why {
        Unapproved::Unreviewed | Unapproved::Rejected => Code::Unproven,
        Unapproved::Voided(_) => Code::ContentChanged,
        Unapproved::Unsigned => Code::UnsignedReview,
    }
}

impl Problem for Refusal {
    fn code(&self) -> Code {
        self.obstacle.code()
    }

    fn describe(&self, audience: Audience) -> String {
        match audience {
            Audience::Agent => describe(self, next::advice),
            Audience::Person => describe(self, |next| format!("It waits for {}.", next::waits_for(next))),
            Audience::Submitter => refused(self),
        }
    }
}

/// Words what comes next, for an agent or for a person.
type Advise = fn(&Next) -> String;

fn describe(Refusal { obstacle, next }: &Refusal, advise: Advise) -> String {
    let id = &next.unit;
    let advice = advise(next);
    match obstacle {
        Obstacle::WrongExecutor(role) => wrong_executor(*role, id, next.layer <= Layer::Wave),
        Obstacle::NotIndependent(how) => format!(
            "{}, so it cannot review {id}. Call cw_request_review, or ask a fresh session or a person to review it.",
            involvement(how)
        ),
        Obstacle::Drift(how) => drift(how, next, advise),
        Obstacle::Unmet(requirement) => unmet(requirement, next, advise),
        Obstacle::NeedsPerson => format!("{id} waits for a person. {advice}"),
        Obstacle::Vetoed(subject) => {
            format!(
                "A person rejected this {subject} of {id}. Change it, or ask them to run /countersign approve {id}."
            )
        }
        Obstacle::Ended(status) if next.layer == Layer::Change => format!("{id} is {status}. Submit any further work."),
        Obstacle::Ended(status) => format!("{id} is {status}. Create a new unit for more work."),
        Obstacle::NeedsReplan => format!("{id} has been executed. Change its design with replan."),
        Obstacle::DesignIsSettled => format!("The design of {id} is approved and has been executed. {advice}"),
        Obstacle::ApprovedAlready(subject) => format!("The {subject} of {id} is approved already. {advice}"),
        Obstacle::NoCommitGiven => {
            "execute needs the parameter commitHash, beside action and not in input. Commit the work first.".into()
        }
        Obstacle::HasNoDesign => format!("{id} is a submitted change, which has no design. {advice}"),
        Obstacle::Unanswered(blockers) => format!(
            "Not signed: {id} is unchanged since it was rejected. Fix the blockers or, if they are wrong, submit with \
             a new summary that says why; that uses a round.\n{}",
            crate::review::finding::words::list(blockers)
        ),
        Obstacle::ChildrenExist => format!("The children of {id} exist already. {advice}"),
        Obstacle::ParentHasNoCode => format!("{id} is a parent: its code is in its waves. {advice}"),
    }
}

fn involvement(how: &Involvement) -> String {
    match how {
        Involvement::Author(unit) => format!("this session is an author of {unit}"),
        Involvement::CopyOfAuthor(unit) => format!("this session is a fork or clone of an author of {unit}"),
        Involvement::Call(PastCall { tool, action, .. }) => {
            let call = excerpt(&format!("{tool} {}", action.as_deref().unwrap_or_default()));
            format!("this session's history holds a call that could have shaped the work ({call})")
        }
    }
}

fn unmet(requirement: &Unmet, next: &Next, advise: Advise) -> String {
    let id = &next.unit;
    let advice = advise(next);
    match requirement {
        Unmet::Design => format!("{id} has no design yet. {advice}"),
        Unmet::DesignApproval(why) => unapproved(Subject::Design, why, next, advise),
        Unmet::AncestorApproval(ancestor) => format!(
            "{}\n{id} is part of {}, and waits for that.",
            unapproved(Subject::Design, &ancestor.why, &ancestor.next, advise),
            ancestor.next.unit
        ),
        Unmet::Dependencies(units) => format!("{id} depends on {}. Close that first.", some_of(units)),
        Unmet::Execution if next.layer <= Layer::Wave => format!("{id} has no commit yet. {advice}"),
        Unmet::Execution => format!("{id} has not been executed. {advice}"),
        Unmet::Tests { commit, shortfalls } => {
            format!("{} on commit {}. {advice}", untested(shortfalls), commit.short())
        }
        Unmet::CodeApproval(why) => unapproved(Subject::Code, why, next, advise),
        Unmet::Children(_) => format!("{id} has children that are still open. {advice}"),
        Unmet::Retrospective => format!("{id} has no retrospective yet. {advice}"),
        Unmet::BranchEnd(how) => ahead(how, next),
    }
}

fn untested(shortfalls: &[Shortfall]) -> String {
    match shortfalls.first() {
        None => "the engine has not run the tests".into(),
        Some(Shortfall::CheckMissing(name)) => format!("the policy's check \"{}\" has not run", excerpt(name)),
        Some(_) => "the tests failed".into(),
    }
}

fn unapproved(subject: Subject, why: &Unapproved, next: &Next, advise: Advise) -> String {
    let id = &next.unit;
    let advice = advise(next);
    match why {
        Unapproved::Unreviewed => format!("the {subject} of {id} has not passed a review. {advice}"),
        Unapproved::Rejected => format!("the {subject} of {id} was rejected. {advice}"),
        Unapproved::Voided(how) => drift(how, next, advise),
        Unapproved::Unsigned => format!("{id} cannot go on. {advice}"),
    }
}

fn drift(how: &Drift, next: &Next, advise: Advise) -> String {
    let id: &UnitId = &next.unit;
    match how {
        Drift::SinceApproval(approved) => format!(
            "the {} of {id} has changed since {} was approved. {}",
            approved.subject(),
            approved.short(),
            advise(next)
        ),
        Drift::SinceShown => {
            format!("{id} has changed since it was shown to you. Look at it again, then give your verdict.")
        }
        Drift::WhileRunning(action) => format!(
            "{id} got a new design or commit while this {action} ran, so it does not count. Read status, check that \
             it holds what you meant, and carry on from there."
        ),
    }
}

fn refused(Refusal { obstacle, next }: &Refusal) -> String {
    let id = &next.unit;
    match obstacle {
        Obstacle::NeedsPerson => format!("{id} has used its rounds or its tokens, so {}.", decide_yourself(id)),
        Obstacle::Vetoed(Subject::Code) => {
            format!("A person rejected these very files. Change them, or run /countersign approve {id}.")
        }
        Obstacle::Unanswered(blockers) => format!(
            "{id} is unchanged since it was rejected. Fix the blockers, or answer them in new words with /countersign \
             review -- <why they are wrong>\n{}",
            crate::review::finding::words::list(blockers)
        ),
        Obstacle::Ended(status) => format!("{id} was {status} meanwhile. For further work, {SUBMIT_AGAIN}."),
        Obstacle::Drift(_) => format!("Other work was recorded for {id} meanwhile. To carry on, {SUBMIT_AGAIN}."),
        _ => format!("{id} waits for {}. To carry on, {SUBMIT_AGAIN}.", next::waits_for(next)),
    }
}

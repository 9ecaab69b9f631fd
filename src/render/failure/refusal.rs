//! The rules' refusals. Each ends with the way forward.

use super::call::wrong_executor;
use crate::actor::PastCall;
use crate::change::content::Drift;
use crate::ids::UnitId;
use crate::model::failure::{Obstacle, Refusal};
use crate::review::independence::Involvement;
use crate::review::verdict::Subject;
use crate::store::event::Layer;
use crate::text::{excerpt, some_of};
use crate::verify::sign_off::Shortfall;
use crate::waves::next::Next;
use crate::waves::rules::requirements::{Unapproved, Unmet};
use crate::waves::words::next::ahead;

/// Words what comes next, for an agent or for a person.
type Advise = fn(&Next) -> String;

pub fn describe(Refusal { obstacle, next }: &Refusal, advise: Advise) -> String {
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

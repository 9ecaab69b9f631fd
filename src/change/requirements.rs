//! Rule 4: no step rests on a claim.
//!
//! [`lacks`] lists what stands between a change and its closing. Its status, its next step and every refusal are read
//! off that list.

use super::content::Ahead;
use super::rounds::Limits;
use super::state::{Change, Status};
use crate::ids::CommitId;
use crate::review::history::History;
use crate::review::verdict::{ContentId, Subject, Verdict};
use crate::verify::sign_off::Shortfall;

/// What a change's requirements depend on, beyond the change itself. The default holds nothing against it.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub limits: Limits,
    /// A person has rejected these very files, perhaps as another change's.
    pub is_tree_vetoed: bool,
    /// Why its sign-off does not count. This and the next need git, and are asked before it closes.
    pub shortfalls: Vec<Shortfall>,
    pub ahead: Option<Ahead>,
}

/// Why a design or code has no approval.
#[derive(Clone, Debug, PartialEq)]
pub enum Unapproved {
    Unreviewed,
    Rejected,
    /// It has changed since this was approved.
    Voided(ContentId),
    InDoubt,
    DoesNotCount(Shortfall),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Lack {
    Work,
    /// With no shortfall, they have not run at all.
    Checks {
        commit: CommitId,
        shortfall: Option<Shortfall>,
    },
    Approval(Subject, Unapproved),
    BranchEnd(Box<Ahead>),
}

pub fn unapproved(history: &History, subject: Subject) -> Option<Unapproved> {
    let earlier_pass = || history.last(subject).map(|it| &it.review).filter(|last| last.verdict == Verdict::Pass);
    match history.verdict(subject) {
        _ if history.is_in_doubt(subject) => Some(Unapproved::InDoubt),
        Some(Verdict::Pass) => None,
        Some(Verdict::Fail) => Some(Unapproved::Rejected),
        None => Some(earlier_pass().map_or(Unapproved::Unreviewed, |pass| Unapproved::Voided(pass.about.clone()))),
    }
}

/// In the order in which it is usually done.
pub fn lacks(change: &Change, facts: &Facts) -> Vec<Lack> {
    let Some(commit) = &change.commit else { return vec![Lack::Work] };
    let (of_checks, of_review): (Vec<_>, Vec<_>) =
        facts.shortfalls.iter().cloned().partition(Shortfall::is_about_checks);
    let failed = change.current_runs().iter().find(|run| run.blocks());
    let shortfall = failed.map(|run| Shortfall::CheckFailed(run.name.clone())).or(of_checks.into_iter().next());
    let why = unapproved(&change.history, Subject::Code).or(of_review.into_iter().next().map(Unapproved::DoesNotCount));

    let mut lacks = Vec::new();
    if change.tested.is_none() || shortfall.is_some() {
        lacks.push(Lack::Checks { commit: commit.clone(), shortfall });
    }
    lacks.extend(why.map(|why| Lack::Approval(Subject::Code, why)));
    lacks.extend(facts.ahead.clone().map(|ahead| Lack::BranchEnd(Box::new(ahead))));
    lacks
}

/// How far a change has come that has no design.
pub fn status(change: &Change) -> Status {
    change.end.unwrap_or_else(|| match lacks(change, &Facts::default()).first() {
        Some(Lack::Work) => Status::Created,
        Some(Lack::Checks { .. }) => Status::Executing,
        Some(Lack::Approval(..)) => Status::Tested,
        Some(Lack::BranchEnd(_)) | None => Status::ExecReviewed,
    })
}

//! Rule 4: no step rests on a claim.
//!
//! [`unmet`] lists what a unit still lacks. Its status, its next step and every refusal are read off that list.

use strum::EnumDiscriminants;

use super::Attempt;
use crate::change::content::{self, Ahead, Drift};
use crate::change::rounds;
use crate::ids::{CommitId, UnitId};
use crate::policy::check::Check;
use crate::policy::settings::Settings;
use crate::review::verdict::{Subject, Verdict};
use crate::verify::sign_off::{CheckResult, Shortfall, check_shortfalls};
use crate::waves::next::Next;
use crate::waves::roles::Action;
use crate::waves::state::State;
use crate::waves::unit::{Status, Unit};

/// What a unit's requirements depend on, beyond the unit itself. The default holds nothing against it.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub limits: rounds::Limits,
    pub open_dependencies: Vec<UnitId>,
    pub open_children: Vec<UnitId>,
    pub refuted_ancestor: Option<Box<RefutedAncestor>>,
    /// For a submitted change: a person has rejected these very files, perhaps as another unit's.
    pub is_tree_vetoed: bool,
    pub git: GitFacts,
}

/// What only git can tell. It is asked before a unit closes.
#[derive(Clone, Debug, Default)]
pub struct GitFacts {
    /// What the policy in force wants for the unit's change.
    pub required_checks: Vec<Check>,
    pub ahead: Option<Ahead>,
}

/// An ancestor whose design a reviewer has rejected, or which has an unsigned review.
#[derive(Clone, Debug, PartialEq)]
pub struct RefutedAncestor {
    pub why: Unapproved,
    pub next: Next,
}

impl Facts {
    /// All that the ledger can tell.
    pub fn from_ledger(state: &State, unit: &Unit, settings: &Settings) -> Self {
        let is_refuted = |ancestor: &&Unit| {
            let last = ancestor.last_review(Subject::Design).map(|signed| signed.review.verdict);
            ancestor.standing(Subject::Design).unsigned || last == Some(Verdict::Fail)
        };
        let refuted_ancestor = state.lineage(unit).skip(1).find(is_refuted).and_then(|ancestor| {
            let next = Next::of(ancestor, &Self::from_ledger(state, ancestor, settings));
            Some(Box::new(RefutedAncestor { why: unapproved(ancestor, Subject::Design)?, next }))
        });
        Self {
            limits: rounds::Limits::from(settings),
            open_dependencies: state.open_dependencies(unit),
            open_children: state.open_children(unit),
            refuted_ancestor,
            is_tree_vetoed: unit.is_submitted() && unit.delta().is_some_and(|delta| state.is_vetoed(&delta.tree)),
            git: GitFacts::default(),
        }
    }
}

/// Why a design or code has no approval.
#[derive(Clone, Debug, PartialEq)]
pub enum Unapproved {
    Unreviewed,
    Rejected,
    Voided(Drift),
    /// The engine's store shows a review that the ledger does not hold.
    Unsigned,
}

/// A requirement that is not met, and how.
#[derive(Clone, Debug, PartialEq, EnumDiscriminants)]
#[strum_discriminants(name(Requirement))]
pub enum Unmet {
    Design,
    DesignApproval(Unapproved),
    AncestorApproval(Box<RefutedAncestor>),
    Dependencies(Vec<UnitId>),
    Execution,
    /// With no shortfall, they have not run at all.
    Tests {
        commit: CommitId,
        shortfalls: Vec<Shortfall>,
    },
    CodeApproval(Unapproved),
    Children(Vec<UnitId>),
    BranchEnd(Box<Ahead>),
    Retrospective,
}

fn unapproved(unit: &Unit, subject: Subject) -> Option<Unapproved> {
    if unit.standing(subject).unsigned {
        return Some(Unapproved::Unsigned);
    }
    match unit.verdict(subject) {
        Some(Verdict::Pass) => None,
        Some(Verdict::Fail) => Some(Unapproved::Rejected),
        None => Some(content::voided_approval(unit, subject).map_or(Unapproved::Unreviewed, Unapproved::Voided)),
    }
}

/// All that stands between an open unit and its closing, in the order in which it is usually done.
pub fn unmet(unit: &Unit, facts: &Facts) -> Vec<Unmet> {
    let mut unmet = Vec::new();
    if !unit.is_submitted() {
        unmet.extend(unit.design.is_none().then_some(Unmet::Design));
        unmet.extend(unapproved(unit, Subject::Design).map(Unmet::DesignApproval));
    }
    unmet.extend(facts.refuted_ancestor.clone().map(Unmet::AncestorApproval));
    if !facts.open_dependencies.is_empty() {
        unmet.push(Unmet::Dependencies(facts.open_dependencies.clone()));
    }
    if !unit.is_executed {
        unmet.push(Unmet::Execution);
    }
    if let Some(commit) = &unit.commit {
        unmet.extend(untested(unit, facts).map(|shortfalls| Unmet::Tests { commit: commit.clone(), shortfalls }));
        unmet.extend(unapproved(unit, Subject::Code).map(Unmet::CodeApproval));
    }
    if !facts.open_children.is_empty() {
        unmet.push(Unmet::Children(facts.open_children.clone()));
    }
    unmet.extend(facts.git.ahead.clone().map(|ahead| Unmet::BranchEnd(Box::new(ahead))));
    if unit.engine.demands().retrospective && !unit.is_retrospected {
        unmet.push(Unmet::Retrospective);
    }
    unmet
}

fn untested(unit: &Unit, facts: &Facts) -> Option<Vec<Shortfall>> {
    let Some(tested) = &unit.test else { return Some(Vec::new()) };
    let results: Vec<CheckResult> = tested.runs.iter().map(CheckResult::from).collect();
    Some(check_shortfalls(&results, &Vec::from_iter(&facts.git.required_checks)))
        .filter(|shortfalls| !shortfalls.is_empty())
}

/// What a step needs. If several are unmet, the refusal names the first.
pub fn needed_for(unit: &Unit, attempt: Attempt) -> &'static [Requirement] {
    use Requirement::*;
    let has_code = !unit.is_parent() || unit.commit.is_some();
    // A person may say no to code that has not passed.
    let is_veto = attempt.caller.is_person() && attempt.verdict == Some(Verdict::Fail);
    match attempt.call.action {
        Action::Replan | Action::DesignReview => &[Design],
        Action::Execute => &[DesignApproval, AncestorApproval, Dependencies],
        Action::Test | Action::ExecReview if !has_code => &[DesignApproval],
        Action::Test => &[DesignApproval, Execution],
        Action::ExecReview if is_veto => &[DesignApproval, Execution],
        Action::ExecReview => &[DesignApproval, Execution, Tests],
        Action::Retrospect => &[DesignApproval, Execution, CodeApproval, Tests, Children],
        Action::Closeout => &[DesignApproval, Execution, CodeApproval, Tests, Children, BranchEnd],
        _ => &[],
    }
}

/// A status tells how far the unit itself has come, whatever it waits for around it.
pub fn status_of_open(unit: &Unit) -> Status {
    match unmet(unit, &Facts::default()).first() {
        Some(Unmet::Design) => Status::Created,
        Some(Unmet::DesignApproval(_)) => Status::Designing,
        Some(Unmet::Execution) if unit.is_submitted() => Status::Created,
        Some(Unmet::Execution) => Status::DesignReviewed,
        Some(Unmet::Tests { .. }) => Status::Executing,
        Some(Unmet::CodeApproval(_)) => Status::Tested,
        _ if unit.is_retrospected => Status::Retrospected,
        _ if unit.commit.is_some() => Status::ExecReviewed,
        _ => Status::Executing,
    }
}

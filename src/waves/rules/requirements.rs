//! What a unit still lacks: what its change does, and the design, the order and the retrospective around that.

use strum::EnumDiscriminants;

use super::Attempt;
use crate::change::requirements::{Facts, Lack, Unapproved, lacks, unapproved};
use crate::change::state::Status;
use crate::ids::UnitId;
use crate::review::verdict::{Subject, Verdict};
use crate::waves::roles::Action;
use crate::waves::state::State;
use crate::waves::unit::Unit;

/// What a unit's requirements depend on, beyond the unit and its change. The default holds nothing against it.
#[derive(Clone, Debug, Default)]
pub struct Surroundings {
    open_dependencies: Vec<UnitId>,
    open_children: Vec<UnitId>,
    /// An ancestor whose design a reviewer has rejected, or which has an unsigned review.
    refuted_ancestor: Option<(UnitId, Unapproved)>,
}

impl Surroundings {
    pub fn of(state: &State, unit: &Unit) -> Self {
        let is_refuted = |ancestor: &&Unit| {
            let history = &ancestor.change.history;
            history.is_in_doubt(Subject::Design)
                || history.last(Subject::Design).is_some_and(|it| it.review.verdict == Verdict::Fail)
        };
        let ancestor = state.lineage(unit).skip(1).find(is_refuted);
        Self {
            open_dependencies: state.open_dependencies(unit),
            open_children: state.open_children(unit),
            refuted_ancestor: ancestor
                .and_then(|it| Some((it.id.clone(), unapproved(&it.change.history, Subject::Design)?))),
        }
    }
}

/// A requirement that is not met, and how.
#[derive(Clone, Debug, PartialEq, EnumDiscriminants)]
#[strum_discriminants(name(Requirement))]
pub enum Unmet {
    Design,
    DesignApproval(Lack),
    AncestorApproval(UnitId, Unapproved),
    Dependencies(Vec<UnitId>),
    Execution,
    Tests(Lack),
    CodeApproval(Lack),
    Children(Vec<UnitId>),
    BranchEnd(Lack),
    Retrospective,
}

/// All that stands between an open unit and its closing, in the order in which it is usually done.
pub fn unmet(unit: &Unit, facts: &Facts, around: Surroundings) -> Vec<Unmet> {
    let mut unmet = Vec::from_iter(unit.design.is_none().then_some(Unmet::Design));
    let why = unapproved(&unit.change.history, Subject::Design);
    unmet.extend(why.map(|why| Unmet::DesignApproval(Lack::Approval(Subject::Design, why))));
    unmet.extend(around.refuted_ancestor.map(|(id, why)| Unmet::AncestorApproval(id, why)));
    unmet.extend(Some(around.open_dependencies).filter(|ids| !ids.is_empty()).map(Unmet::Dependencies));
    unmet.extend((!unit.is_executed).then_some(Unmet::Execution));
    let mut branch_end = None;
    for lack in lacks(&unit.change, facts) {
        match lack {
            // A parent needs none, and a wave that has none has not been executed.
            Lack::Work => {}
            Lack::Checks { .. } => unmet.push(Unmet::Tests(lack)),
            Lack::Approval(..) => unmet.push(Unmet::CodeApproval(lack)),
            Lack::BranchEnd(_) => branch_end = Some(Unmet::BranchEnd(lack)),
        }
    }
    unmet.extend(Some(around.open_children).filter(|ids| !ids.is_empty()).map(Unmet::Children));
    unmet.extend(branch_end);
    unmet.extend((unit.engine.demands().retrospective && !unit.is_retrospected).then_some(Unmet::Retrospective));
    unmet
}

/// What a step needs. If several are unmet, the refusal names the first.
pub(super) fn needed_for(unit: &Unit, attempt: Attempt) -> &'static [Requirement] {
    use Requirement::*;
    let has_code = unit.is_wave() || unit.change.commit.is_some();
    match attempt.action {
        Action::Replan | Action::DesignReview => &[Design],
        Action::Execute => &[DesignApproval, AncestorApproval, Dependencies],
        Action::Test | Action::ExecReview if !has_code => &[DesignApproval],
        Action::Test => &[DesignApproval, Execution],
        Action::ExecReview if attempt.is_veto => &[DesignApproval, Execution],
        Action::ExecReview => &[DesignApproval, Execution, Tests],
        Action::Retrospect => &[DesignApproval, Execution, CodeApproval, Tests, Children],
        Action::Closeout => &[DesignApproval, Execution, CodeApproval, Tests, Children, BranchEnd],
        _ => &[],
    }
}

/// A status tells how far the unit itself has come, whatever it waits for around it.
pub fn status_of_open(unit: &Unit) -> Status {
    match unmet(unit, &Facts::default(), Surroundings::default()).first() {
        Some(Unmet::Design) => Status::Created,
        Some(Unmet::DesignApproval(_)) => Status::Designing,
        Some(Unmet::Execution) => Status::DesignReviewed,
        Some(Unmet::Tests(_)) => Status::Executing,
        Some(Unmet::CodeApproval(_)) => Status::Tested,
        _ if unit.is_retrospected => Status::Retrospected,
        _ if unit.change.commit.is_some() => Status::ExecReviewed,
        _ => Status::Executing,
    }
}

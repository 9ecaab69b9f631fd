//! The order in which a unit's step meets the rules: its change's, and those of a wave.

pub mod refusal;
pub mod requirements;
pub mod whitelist;

use super::roles::{Action, Role};
use super::state::State;
use super::unit::Unit;
use crate::actor::Caller;
use crate::change::changes::Changes;
use crate::change::independence::require_clean_record;
use crate::change::requirements::{Facts, Lack};
use crate::change::rounds::require_rounds_left;
use crate::change::rules::{Obstacle, require_fit_reviewer, require_open};
use crate::failure::{Failure, Result};
use crate::ids::UnitId;
use crate::review::verdict::Subject;
use refusal::{OutOfTurn, UnitRefusal};
use requirements::{Requirement, Surroundings, Unmet};

/// A step that someone wants to take.
#[derive(Clone, Copy)]
pub struct Attempt<'a> {
    pub caller: Caller<'a>,
    pub id: &'a UnitId,
    pub action: Action,
    /// For `execute`: the role that takes it, and whether it brings work.
    pub executor: Option<(Role, bool)>,
    /// A person may say no to code that has not passed.
    pub is_veto: bool,
}

impl<'a> Attempt<'a> {
    pub fn new(caller: Caller<'a>, id: &'a UnitId, action: Action) -> Self {
        Self { caller, id, action, executor: None, is_veto: false }
    }
}

/// Whether the step may be taken. The answer is the same on every engine.
pub fn permit(state: &State, unit: &Unit, facts: &Facts, attempt: Attempt) -> Result<()> {
    let Attempt { caller, action, .. } = attempt;
    let change = &unit.change;
    let refuse = |obstacle| state.refuse(change, facts, obstacle);
    let out_of_turn = |why| Failure::from(UnitRefusal { why, next: state.position(change, facts).next });

    require_open(change).map_err(refuse)?;
    if let Some((role, _)) = attempt.executor {
        whitelist::allow_execute(role, &unit.id, unit.is_wave())?;
    }
    if let Some(subject) = action.subject() {
        if let Caller::Agent(reviewer) = caller {
            require_clean_record(state.lineage(unit).map(|it| &it.change), reviewer).map_err(refuse)?;
        }
        require_fit_reviewer(change, facts, caller, subject).map_err(refuse)?;
    } else if action != Action::Abort {
        require_rounds_left(change, facts, caller).map_err(refuse)?;
    } else {
        for below in state.subtree(state.item(&unit.id)?).into_iter().map(|(_, item)| item.change()) {
            require_rounds_left(below, facts, caller).map_err(|obstacle| state.refuse(below, facts, obstacle))?;
        }
    }
    let unmet = requirements::unmet(unit, facts, Surroundings::of(state, unit));
    let is_unmet = |needed: &Requirement| unmet.iter().find(|unmet| Requirement::from(*unmet) == *needed);
    let Some(first) = requirements::needed_for(unit, attempt).iter().find_map(is_unmet).cloned() else {
        return check_sense(unit, attempt).map_err(out_of_turn);
    };
    Err(match first {
        Unmet::DesignApproval(lack) | Unmet::Tests(lack) | Unmet::CodeApproval(lack) | Unmet::BranchEnd(lack) => {
            refuse(Obstacle::Lacks(lack))
        }
        Unmet::AncestorApproval(id, why) => {
            let refusal =
                state.refuse(state.change(&id)?, facts, Obstacle::Lacks(Lack::Approval(Subject::Design, why)));
            refusal.advise(format!("{} is part of {id}, and waits for that.", unit.id))
        }
        Unmet::Execution if unit.is_wave() => refuse(Obstacle::Lacks(Lack::Work)),
        Unmet::Execution => out_of_turn(OutOfTurn::NotExecuted),
        Unmet::Design => out_of_turn(OutOfTurn::NoDesign),
        Unmet::Dependencies(ids) => out_of_turn(OutOfTurn::Dependencies(ids)),
        Unmet::Children(_) => out_of_turn(OutOfTurn::OpenChildren),
        Unmet::Retrospective => out_of_turn(OutOfTurn::NoRetrospective),
    })
}

/// Steps that lack nothing, and still make no sense for this unit.
fn check_sense(unit: &Unit, Attempt { caller, action, executor, .. }: Attempt) -> Result<(), OutOfTurn> {
    let is_settled = unit.is_executed && unit.is_design_approved();
    let brings_no_work = matches!(executor, Some((_, false)));
    match action {
        Action::Design if unit.is_executed => Err(OutOfTurn::NeedsReplan),
        Action::DesignReview if is_settled && !caller.is_person() => Err(OutOfTurn::DesignIsSettled),
        Action::Execute if brings_no_work && unit.is_wave() => Err(OutOfTurn::NoCommitGiven),
        Action::Execute if brings_no_work && unit.is_executed => Err(OutOfTurn::ChildrenExist),
        Action::Test | Action::ExecReview if unit.change.commit.is_none() => Err(OutOfTurn::ParentHasNoCode),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests;

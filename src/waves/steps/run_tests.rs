//! The `test` step: the engine's own test, and the checks of the unit's change.

use super::permit::{self, Permit};
use crate::actor::Caller;
use crate::candidate::Candidate;
use crate::change::changes::Changes;
use crate::change::checks::{Checking, Extra, Occasion};
use crate::change::content::Drift;
use crate::change::red::Owner;
use crate::change::rules::Obstacle;
use crate::change::share;
use crate::change::state::Change;
use crate::change::workspace::Workspace;
use crate::evidence;
use crate::evidence::red::Experiment;
use crate::failure::Result;
use crate::git::failure::GitFailure;
use crate::policy::Policy;
use crate::store::event::{EngineKind, Step};
use crate::waves::answer::Answer;
use crate::waves::call::Call;
use crate::waves::cw::failure::CwFailure;
use crate::waves::cw::guard;
use crate::waves::design::commands_in;
use crate::waves::state::State;
use crate::waves::words::next::RETRY;

/// Stored as the reason.
const ABORTED_DURING_RUN: &str = "Aborted during its test run.";

/// Also gives the red evidence that is to run beside the review.
pub fn test(
    workspace: &Workspace<State>,
    caller: Caller,
    call: &Call,
    known: Option<&Candidate>,
    occasion: Occasion,
) -> Result<(Answer, Option<Box<Experiment>>)> {
    let id = call.unit()?;
    // The work says in which worktree the step begins, so it is needed before that.
    let change = workspace.read_state(|state| Ok(state.find(id).filter(|change| change.is_open()).cloned()))?;
    let prepare = |change: &Change| {
        let Some(candidate) = workspace.candidate(change, known)? else { return Ok(None) };
        candidate.holding(&workspace.git()).map(|holding| Some((candidate, holding)))
    };
    let prepared = change.as_ref().map_or(Ok(None), prepare);
    let worktree = prepared.iter().flatten().next().map_or(&workspace.repo.root, |(_, holding)| &holding.dir);
    let context = guard::for_tests(workspace.context_in(worktree), &workspace.ledger)?;
    let there = &workspace.moved_to(&context)?;

    let mut permit = permit::begin(there, call.attempt(caller)?)?;
    // A worktree that was not found counts only now, so that the rules speak before git does.
    let Some((candidate, holding)) = prepared?.filter(|(it, _)| permit.unit.change.is_of(&it.work.delta)) else {
        return Err(workspace.refuse(&permit.unit.change, Obstacle::Drift(Drift::WhileRunning("test"))));
    };
    if !holding.differs.is_empty() && permit.unit.engine != EngineKind::Builtin {
        let why_no_bench = "this unit's engine runs its own tests, in a worktree".into();
        return Err(GitFailure::NotCheckedOut { differs: holding.differs, why_no_bench }.into());
    }
    // No lock is held while tests run.
    permit.engine.unlock();
    let standing = share::standing(workspace, id)?;
    let checking =
        Checking::prepare(there, &permit.unit.change, &candidate, commands_in(&permit.unit.design_value()), occasion)?;
    let is_submit = matches!(occasion, Occasion::Submit(_));
    let input = if is_submit { permit.engine.plain_test_input() } else { call.input.clone() };
    let (answer, extra) = ask_engine(there, &permit, &Call { input, ..call.clone() }, candidate.policy())?;
    let mut checked = checking.run(holding, extra)?;

    let recorded = permit.record(Step::Checks(checked.tested.clone()), answer);
    let mut answer = recorded.inspect_err(|_| repeat_abort(workspace, &permit))?;
    drop(permit);
    let owner = Owner { caller, id, work: &candidate.work };
    let due = checked.gather_red(workspace, owner)?;
    if let Some(position) = &mut answer.position {
        position.change.red = workspace.change(id)?.red;
    }
    let warnings =
        [answer.warnings, checked.warnings.clone(), share::follow(workspace, id, &candidate, standing)].concat();
    let warnings = checked.require_green(owner, (!is_submit).then_some(&RETRY), warnings)?;
    Ok((Answer { warnings, ..answer }, due))
}

fn ask_engine(
    workspace: &Workspace<State>,
    permit: &Permit,
    call: &Call,
    policy: &Policy,
) -> Result<(Answer, Option<Extra>)> {
    let withheld = match permit.unit.tests_run_the_base() {
        true => evidence::withheld_variables(workspace.context, &policy.lend)?,
        false => Default::default(),
    };
    let databases = evidence::database_variables(&workspace.git(), &workspace.repo.root, &withheld)?;
    if !databases.is_empty() {
        return Err(CwFailure::DatabaseWithheld(databases).into());
    }
    let names: Vec<String> = withheld.into_keys().collect();
    permit.act(|engine, unit| engine.test(unit, call, &names))
}

/// An engine may save a unit whole when its tests end, which undoes an abort that landed meanwhile.
fn repeat_abort(workspace: &Workspace<State>, permit: &Permit) {
    if workspace.change(&permit.unit.id).is_ok_and(|change| change.is_aborted()) {
        let _ = permit.engine.abort(&permit.unit, ABORTED_DURING_RUN);
    }
}

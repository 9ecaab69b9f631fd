//! Running a unit's checks on exactly its change.

use std::path::Path;

use super::policy::InForce;
use super::step::{self, Permit};
use super::{Workspace, secrets, work};
use crate::checks::{self, RedRequest};
use crate::cw::guard;
use crate::model::actor::Caller;
use crate::model::answer::Answer;
use crate::model::call::Call;
use crate::model::change::{Change, Holding, Work};
use crate::model::check::{Check, CheckRun, Red, RedReason};
use crate::model::design;
use crate::model::engine::Testing;
use crate::model::event::{Step, Subject, TestCommand, Tested};
use crate::model::failure::{CheckFailure, Failure, GitFailure, Result};
use crate::model::unit::{Status, Unit};
use crate::model::warning::Warning;

/// A project can have thousands of loose files. All are counted.
const MAX_UNTRACKED_NAMED: usize = 50;

/// Stored as the reason.
const ABORTED_DURING_RUN: &str = "Aborted during its test run.";

pub fn test(workspace: &Workspace, caller: Caller, call: &Call) -> Result<Answer> {
    test_again(workspace, caller, call, None)
}

/// `given` runs even if it has passed on this tree before.
pub fn test_again(workspace: &Workspace, caller: Caller, call: &Call, given: Option<&Check>) -> Result<Answer> {
    let id = call.unit()?;
    // The work says in which worktree the step begins, so it is needed before that.
    work::pin_commit_of(workspace, id)?;
    let work =
        workspace.read_state(|state| Ok(state.get(id).filter(|unit| unit.is_open()).and_then(Unit::work).cloned()))?;
    // A Pi session cannot change its directory, but its shell can commit anywhere.
    let worktree = work.as_ref().map(|work| workspace.git().worktree_holding(work)).transpose();
    let mut context = guard::for_tests(workspace.context.clone(), &workspace.ledger)?;
    if let Some(elsewhere) = worktree.iter().flatten().map(|it| &it.dir).find(|dir| **dir != workspace.repo.root) {
        context.cwd.clone_from(elsewhere);
    }
    let workspace = &workspace.moved_to(&context)?;
    let mut permit = step::begin(workspace, caller, call)?;
    // A worktree that was not found counts only now, so that the rules speak before git does.
    let holding = worktree?;
    let (work, holding) = permit.require_work(work.zip(holding))?;
    workspace.ledger.require_writable()?;
    secrets::learn(workspace)?;
    // No lock is held while tests run.
    permit.engine.unlock();

    let (answer, tested) = run_checks(workspace, &permit, call, &work, holding, given)?;
    let passed = tested.passed();
    let answer = permit.record(Step::Test(tested), answer).inspect_err(|_| repeat_abort(workspace, &permit))?;
    match answer.position {
        Some(position) if !passed => {
            Err(Failure::TestsFailed { position, is_submit: call.is_ours, warnings: answer.warnings })
        }
        _ => Ok(answer),
    }
}

fn run_checks(
    workspace: &Workspace,
    permit: &Permit,
    call: &Call,
    work: &Work,
    holding: Holding,
    given: Option<&Check>,
) -> Result<(Answer, Tested)> {
    let git = workspace.git();
    let root = &workspace.repo.root;
    let unit = &permit.unit;
    let in_force = InForce::for_work(&git, workspace.target()?.as_ref(), work)?;
    in_force.require_left_valid(&git, work)?;
    let required = in_force.required_checks();
    let to_run = |stored: &TestCommand| {
        workspace.given_commands.to_run(workspace.context, &unit.id, stored).map(|it| it.as_check())
    };
    let submitted = unit.test_command.as_ref().map(to_run).transpose()?;
    let of_policy: Vec<String> = required.iter().map(|check| check.run.clone()).collect();
    let mut of_author = design::commands_in(&unit.design_value());
    of_author.extend(submitted.iter().map(|check| check.run.clone()));
    workspace.context.leave.require(&workspace.context.cancel, &of_policy, &of_author)?;

    let Holding { mut untracked, mut overlooked, .. } = holding;
    let withheld = match unit.engine.demands().tests_run_the_base {
        true => checks::withheld_variables(workspace.context, &in_force.policy.lend)?,
        false => Vec::new(),
    };
    let (mut answer, testing) = permit.act(|engine, unit| engine.test(unit, call, &withheld))?;
    answer.warnings.extend(in_force.is_being_mended.then_some(Warning::PolicyIsBeingMended));
    let (mut runs, designed) = match testing {
        Testing::Done(run) => (vec![run], None),
        Testing::Command(command) => (Vec::new(), Some(command)),
        Testing::Nothing => (Vec::new(), None),
    };

    let own: Vec<Check> = designed.as_ref().map(to_run).transpose()?.into_iter().chain(submitted).collect();

    for check in required.iter().chain(&own) {
        if runs.iter().any(|run| run.is_of(check)) {
            continue;
        }
        // What an agent asks for with `test` is run. A submit does not repeat what has passed on this very tree.
        let is_given = given.is_some_and(|given| given.is_run_by(&check.run, check.dir()));
        let earlier = unit.passing_run(check).filter(|_| call.is_ours && !is_given);
        runs.push(match earlier {
            Some(run) => CheckRun { name: check.name.clone(), ..run.clone() },
            None => run(workspace, root, check)?,
        });
    }

    // The policy's commands are committed already, and a sign-off has to name them as they stand.
    let masker = workspace.context.masker();
    for run in runs.iter_mut().filter(|run| !required.iter().any(|check| run.is_of(check))) {
        run.command = masker.command(&run.command);
    }
    let passed = runs.iter().all(|run| run.passed);
    let rewritten = if runs.is_empty() { Vec::new() } else { git.differences(root, work)? };
    if !rewritten.is_empty() {
        let changed = GitFailure::ChangedDuringRun { worktree: root.clone(), files: rewritten };
        // A red run is kept all the same: its output is what the author needs.
        if passed {
            return Err(changed.into());
        }
        answer.warnings.push(Warning::Failed(changed.into()));
    }

    let wants_red = passed && (call.is_ours || in_force.is_written);
    let red = match &unit.red {
        Some(earlier)
            if unit.has_passed(&runs)
                || (unit.is_approved(Subject::Code) && earlier.reason != RedReason::NoTestCommand) =>
        {
            Some(earlier.clone())
        }
        _ if wants_red => Some(Box::new(red_evidence(
            workspace,
            work,
            &in_force,
            &own,
            &runs,
            &[&untracked[..], &overlooked].concat(),
        )?)),
        _ => None,
    };
    let untracked_count = untracked.len();
    untracked.truncate(MAX_UNTRACKED_NAMED);
    overlooked.truncate(MAX_UNTRACKED_NAMED);
    Ok((
        answer,
        Tested {
            commit: work.commit.clone(),
            runs,
            red,
            policy: in_force.hash(),
            untracked,
            untracked_count,
            overlooked,
        },
    ))
}

fn run(workspace: &Workspace, worktree: &Path, check: &Check) -> Result<CheckRun> {
    checks::run(workspace.context, worktree, check, &workspace.ledger.dir().join("logs"))
}

/// Runs a command on work that has no unit to record it.
pub fn run_alone(workspace: &Workspace, work: &Work, check: &Check) -> Result<CheckRun> {
    let context = &guard::for_tests(workspace.context.clone(), &workspace.ledger)?;
    context.leave.require(&context.cancel, &[], std::slice::from_ref(&check.run))?;
    let mut run = run(&workspace.moved_to(context)?, &workspace.git().worktree_holding(work)?.dir, check)?;
    run.command = context.masker().command(&run.command);
    if run.passed { Ok(run) } else { Err(CheckFailure::GivenCommandFailed(Box::new(run)).into()) }
}

fn red_evidence(
    workspace: &Workspace,
    work: &Work,
    in_force: &InForce,
    own: &[Check],
    runs: &[CheckRun],
    left_out: &[String],
) -> Result<Red> {
    let worktree = &workspace.repo.root;
    let policy = &in_force.policy;
    let paths = &in_force.paths;
    let check = policy.tests_for(paths).or(own.last());
    let usual_run = runs.iter().find(|run| check.is_some_and(|check| run.name == check.name)).or(runs.last());
    let usual_output = usual_run.map_or("", |run| &run.output);
    let Change { base_tree, tree, .. } = &work.change;
    let request = RedRequest { worktree, base_tree, tree, paths, check, policy, usual_output, left_out };
    checks::red_evidence(workspace.context, &workspace.git(), &request)
}

/// An engine may save a unit whole when its tests end, which undoes an abort that landed meanwhile.
fn repeat_abort(workspace: &Workspace, permit: &Permit) {
    if workspace.read_state(|state| Ok(state.unit(&permit.unit.id)?.status())) == Ok(Status::Aborted) {
        let _ = permit.engine.abort(&permit.unit, ABORTED_DURING_RUN);
    }
}

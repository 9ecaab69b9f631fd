//! Running a change's checks, and gathering its red evidence.

use std::path::Path;
use std::slice;

use super::content;
use super::failure::SubmitFailure;
use super::workspace::Workspace;
use crate::candidate::in_force::InForce;
use crate::evidence::RedRequest;
use crate::evidence::outcome::{CheckRun, Tested};
use crate::evidence::red::{Red, RedReason};
use crate::failure::{Result, Warning};
use crate::git::Holding;
use crate::git::failure::GitFailure;
use crate::git::work::{Delta, Work};
use crate::policy::check::{Check, TestCommand};
use crate::review::verdict::Subject;
use crate::waves::answer::Answer;
use crate::waves::call::Call;
use crate::waves::cw::failure::CwFailure;
use crate::waves::cw::guard;
use crate::waves::design;
use crate::waves::engine::Testing;
use crate::waves::steps::permit::Permit;
use crate::waves::unit::Unit;

/// A project can have thousands of loose files. The untracked ones are all counted.
const MAX_NAMED: usize = 50;

/// One run of a unit's checks, in the workspace's own worktree.
pub struct Checking<'a> {
    workspace: &'a Workspace<'a>,
    permit: &'a Permit<'a>,
    call: &'a Call,
    work: &'a Work,
    in_force: InForce,
    required: Vec<Check>,
    /// The command of the newest submit that gave one.
    submitted: Option<Check>,
}

impl<'a> Checking<'a> {
    /// Refuses, before anything runs, work that breaks the policy and commands that lack leave.
    pub fn prepare(workspace: &'a Workspace, permit: &'a Permit, call: &'a Call, work: &'a Work) -> Result<Self> {
        let (git, unit) = (workspace.git(), &permit.unit);
        let in_force = InForce::for_work(&git, workspace.target()?.as_ref(), work)?;
        in_force.require_left_valid(&git, work)?;
        let required = in_force.required_checks();
        let submitted = unit.test_command.as_ref().map(|stored| to_run(workspace, unit, stored)).transpose()?;

        let of_policy: Vec<String> = required.iter().map(|check| check.run.clone()).collect();
        let mut of_author = design::commands_in(&unit.design_value());
        of_author.extend(submitted.iter().map(|check| check.run.clone()));
        workspace.context.leave.require(&workspace.context.cancel, &of_policy, &of_author)?;
        Ok(Self { workspace, permit, call, work, in_force, required, submitted })
    }

    /// `given` runs even if it has passed on this tree before.
    pub fn run(&self, holding: Holding, given: Option<&Check>) -> Result<(Answer, Tested)> {
        let (mut answer, testing) = self.ask_engine()?;
        answer.warnings.extend(
            self.in_force
                .is_being_mended
                .then(|| Warning::new("The target's policy is invalid, so its mend is judged under the defaults.")),
        );
        let (mut runs, designed) = match testing {
            Testing::Done(run) => (vec![run], None),
            Testing::Command(command) => (Vec::new(), Some(to_run(self.workspace, &self.permit.unit, &command)?)),
            Testing::Nothing => (Vec::new(), None),
        };
        let own: Vec<Check> = designed.into_iter().chain(self.submitted.clone()).collect();
        for check in self.required.iter().chain(&own) {
            if !runs.iter().any(|run| run.is_of(check)) {
                runs.push(self.run_or_reuse(check, given)?);
            }
        }
        self.mask_own_commands(&mut runs);
        answer.warnings.extend(self.require_untouched(&runs)?);
        let voids_review = content::drops_a_red_run(&self.permit.unit, &runs);
        let red = self.red(&own, &runs, &holding, voids_review)?;

        let Holding { mut untracked, mut overlooked, .. } = holding;
        let (commit, policy, untracked_count) = (self.work.commit.clone(), self.in_force.hash(), untracked.len());
        untracked.truncate(MAX_NAMED);
        overlooked.truncate(MAX_NAMED);
        Ok((answer, Tested { commit, runs, red, policy, untracked, untracked_count, overlooked, voids_review }))
    }

    fn ask_engine(&self) -> Result<(Answer, Testing)> {
        let withheld = match self.permit.unit.tests_run_the_base() {
            true => crate::evidence::withheld_variables(self.workspace.context, &self.in_force.policy.lend)?,
            false => Default::default(),
        };
        let databases =
            crate::evidence::database_variables(&self.workspace.git(), &self.workspace.repo.root, &withheld)?;
        if !databases.is_empty() {
            return Err(CwFailure::DatabaseWithheld(databases).into());
        }
        let names: Vec<String> = withheld.into_keys().collect();
        self.permit.act(|engine, unit| engine.test(unit, self.call, &names))
    }

    /// What an agent asks for, with `test` or as `given`, is run. A submit repeats nothing else that has passed here.
    fn run_or_reuse(&self, check: &Check, given: Option<&Check>) -> Result<CheckRun> {
        let is_given = given.is_some_and(|given| given.is_run_by(&check.run, check.dir()));
        match self.permit.unit.passing_run(check).filter(|_| self.call.is_ours && !is_given) {
            Some(run) => Ok(CheckRun { name: check.name.clone(), ..run.clone() }),
            None => run(self.workspace, &self.workspace.repo.root, check),
        }
    }

    /// The policy's commands are committed already, and a sign-off has to name them as they stand.
    fn mask_own_commands(&self, runs: &mut [CheckRun]) {
        let masker = self.workspace.context.masker();
        for run in runs.iter_mut().filter(|run| !self.required.iter().any(|check| run.is_of(check))) {
            run.command = masker.command(&run.command);
        }
    }

    /// A green run counts only if the files are still the change's. A red one is kept, with a warning: its output is
    /// what the author needs.
    fn require_untouched(&self, runs: &[CheckRun]) -> Result<Option<Warning>> {
        let worktree = &self.workspace.repo.root;
        let files = if runs.is_empty() { Vec::new() } else { self.workspace.git().differences(worktree, self.work)? };
        if files.is_empty() {
            return Ok(None);
        }
        let changed = GitFailure::ChangedDuringRun { worktree: worktree.clone(), files }.into();
        if runs.iter().all(|run| run.passed) { Err(changed) } else { Ok(Some(Warning::from(changed))) }
    }

    fn red(&self, own: &[Check], runs: &[CheckRun], holding: &Holding, voids_review: bool) -> Result<Option<Box<Red>>> {
        let unit = &self.permit.unit;
        let is_reviewed =
            |red: &Red| unit.is_approved(Subject::Code) && !voids_review && red.reason != RedReason::NoTestCommand;
        if let Some(earlier) = unit.red.as_ref().filter(|red| unit.has_passed(runs) || is_reviewed(red)) {
            return Ok(Some(earlier.clone()));
        }
        if !runs.iter().all(|run| run.passed) || !(self.call.is_ours || self.in_force.is_written) {
            return Ok(None);
        }
        let InForce { policy, paths, .. } = &self.in_force;
        let Delta { base_tree, tree, .. } = &self.work.delta;
        let check = policy.tests_for(paths).or(own.last());
        let usual_run = runs.iter().find(|run| check.is_some_and(|check| run.is_of(check))).or(runs.last());
        let usual_output = usual_run.map_or("", |run| &run.output);
        let (worktree, left_out) = (&holding.dir, &[&holding.untracked[..], &holding.overlooked].concat());
        let request = RedRequest { worktree, base_tree, tree, paths, check, policy, usual_output, left_out };
        Ok(Some(Box::new(crate::evidence::red_evidence(self.workspace.context, &self.workspace.git(), &request)?)))
    }
}

fn to_run(workspace: &Workspace, unit: &Unit, stored: &TestCommand) -> Result<Check> {
    Ok(workspace.given_commands.to_run(workspace.context, &unit.id, stored)?.as_check())
}

fn run(workspace: &Workspace, worktree: &Path, check: &Check) -> Result<CheckRun> {
    crate::evidence::run(workspace.context, worktree, check, &workspace.ledger.dir().join("logs"))
}

/// Runs a command on work that has no unit to record it.
pub fn run_alone(workspace: &Workspace, work: &Work, check: &Check) -> Result<CheckRun> {
    let context = &guard::for_tests(workspace.context.clone(), &workspace.ledger)?;
    context.leave.require(&context.cancel, &[], slice::from_ref(&check.run))?;
    let mut run = run(&workspace.moved_to(context)?, &workspace.git().worktree_holding(work)?.dir, check)?;
    run.command = context.masker().command(&run.command);
    if run.passed { Ok(run) } else { Err(SubmitFailure::GivenCommandFailed(Box::new(run)).into()) }
}

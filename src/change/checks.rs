//! Running a change's checks, and gathering its red evidence.

use std::path::Path;
use std::slice;

use super::changes::Changes;
use super::failure::{Retry, SubmitFailure};
use super::state::Change;
use super::workspace::Workspace;
use super::{content, secrets};
use crate::candidate::Candidate;
use crate::candidate::in_force::InForce;
use crate::evidence::outcome::{CheckRun, Tested};
use crate::evidence::red::{Red, RedReason};
use crate::evidence::{self, RedRequest};
use crate::failure::{Failure, Result, Warning};
use crate::git::Holding;
use crate::git::failure::GitFailure;
use crate::git::work::Delta;
use crate::policy::check::{Check, TestCommand};

/// A project can have thousands of loose files. The untracked ones are all counted.
const MAX_NAMED: usize = 50;

/// Why the checks run.
#[derive(Clone, Copy)]
pub enum Occasion<'a> {
    /// Nothing that has passed on this tree is repeated, but for the command that came with it.
    Submit { given: Option<&'a Check> },
    /// An author has asked for them, so all are run. Only a policy brings red evidence with them.
    Asked,
}

/// A check beyond the policy's and the submitted one.
pub enum Extra {
    /// Another program has run it.
    Done(CheckRun),
    ToRun(TestCommand),
}

/// One run of a change's checks, in the workspace's own worktree.
pub struct Checking<'a, S> {
    workspace: &'a Workspace<'a, S>,
    change: &'a Change,
    candidate: &'a Candidate,
    required: Vec<&'a Check>,
    /// The command of the newest submit that gave one.
    submitted: Option<Check>,
}

impl<'a, S: Changes> Checking<'a, S> {
    /// Refuses, before anything runs, work that breaks the policy and commands that lack leave. `designed` are the
    /// commands of the [`Extra`] that will come.
    pub fn prepare(
        workspace: &'a Workspace<S>,
        change: &'a Change,
        candidate: &'a Candidate,
        designed: Vec<String>,
    ) -> Result<Self> {
        workspace.ledger.require_writable()?;
        secrets::learn(workspace)?;
        candidate.require_valid_policy(&workspace.git())?;
        let mut checking =
            Self { workspace, change, candidate, required: candidate.required_checks(), submitted: None };
        checking.submitted =
            change.submission.test_command.as_ref().map(|stored| checking.to_run(stored)).transpose()?;
        let of_policy: Vec<String> = checking.required.iter().map(|check| check.run.clone()).collect();
        let of_author: Vec<String> =
            designed.into_iter().chain(checking.submitted.iter().map(|check| check.run.clone())).collect();
        workspace.context.leave.require(&workspace.context.cancel, &of_policy, &of_author)?;
        Ok(checking)
    }

    pub fn run(&self, holding: Holding, extra: Option<Extra>, occasion: Occasion) -> Result<(Tested, Vec<Warning>)> {
        let (mut runs, designed) = match extra {
            Some(Extra::Done(run)) => (vec![run], None),
            Some(Extra::ToRun(command)) => (Vec::new(), Some(self.to_run(&command)?)),
            None => (Vec::new(), None),
        };
        let own: Vec<Check> = designed.into_iter().chain(self.submitted.clone()).collect();
        for check in self.required.iter().copied().chain(&own) {
            if !runs.iter().any(|run| run.is_of(check)) {
                runs.push(self.run_or_reuse(check, occasion)?);
            }
        }
        self.mask_own_commands(&mut runs);
        let in_force = &self.candidate.in_force;
        let mut warnings = Vec::from_iter(
            in_force
                .is_being_mended
                .then(|| Warning::new("The target's policy is invalid, so its mend is judged under the defaults.")),
        );
        warnings.extend(self.require_untouched(&runs)?);

        let voids_review = content::drops_a_red_run(self.change, &runs);
        let wants_red =
            runs.iter().all(|run| run.passed) && (in_force.is_written || matches!(occasion, Occasion::Submit { .. }));
        let red = match self.earlier_red(&runs, voids_review) {
            None if wants_red => Some(Box::new(self.red(own.last(), &runs, &holding)?)),
            earlier => earlier,
        };
        let Holding { mut untracked, mut overlooked, .. } = holding;
        let (commit, policy, untracked_count) = (self.candidate.work.commit.clone(), in_force.hash(), untracked.len());
        untracked.truncate(MAX_NAMED);
        overlooked.truncate(MAX_NAMED);
        Ok((Tested { commit, runs, red, policy, untracked, untracked_count, overlooked, voids_review }, warnings))
    }

    fn to_run(&self, stored: &TestCommand) -> Result<Check> {
        Ok(self.workspace.given_commands.to_run(self.workspace.context, &self.change.id, stored)?.as_check())
    }

    fn run_or_reuse(&self, check: &Check, occasion: Occasion) -> Result<CheckRun> {
        let may_reuse = matches!(occasion, Occasion::Submit { given } if !given.is_some_and(|it| it.is_run_by(&check.run, check.dir())));
        match self.change.passing_run(check).filter(|_| may_reuse) {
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
        let files = if runs.is_empty() {
            Vec::new()
        } else {
            self.workspace.git().differences(worktree, &self.candidate.work)?
        };
        if files.is_empty() {
            return Ok(None);
        }
        let changed = Failure::from(GitFailure::ChangedDuringRun { worktree: worktree.clone(), files });
        if runs.iter().all(|run| run.passed) { Err(changed) } else { Ok(Some(changed.into())) }
    }

    /// Red evidence is kept if it is of just these commands, or if a reviewer has passed the change with it.
    fn earlier_red(&self, runs: &[CheckRun], voids_review: bool) -> Option<Box<Red>> {
        let is_reviewed =
            |red: &Red| self.change.is_approved() && !voids_review && red.reason != RedReason::NoTestCommand;
        self.change.red.clone().filter(|red| self.change.has_passed(runs) || is_reviewed(red))
    }

    fn red(&self, own: Option<&Check>, runs: &[CheckRun], holding: &Holding) -> Result<Red> {
        let InForce { policy, paths, .. } = &self.candidate.in_force;
        let Delta { base_tree, tree, .. } = &self.candidate.work.delta;
        let check = policy.tests_for(paths).or(own);
        let usual_run = runs.iter().find(|run| check.is_some_and(|check| run.is_of(check))).or(runs.last());
        let usual_output = usual_run.map_or("", |run| &run.output);
        let (worktree, left_out) = (&holding.dir, &[&holding.untracked[..], &holding.overlooked].concat());
        let request = RedRequest { worktree, base_tree, tree, paths, check, policy, usual_output, left_out };
        evidence::red_evidence(self.workspace.context, &self.workspace.git(), &request)
    }
}

fn run(workspace: &Workspace<impl Changes>, worktree: &Path, check: &Check) -> Result<CheckRun> {
    evidence::run(workspace.context, worktree, check, &workspace.ledger.dir().join("logs"))
}

/// Runs a command on work that has no change to record it.
pub fn run_alone(workspace: &Workspace<impl Changes>, candidate: &Candidate, check: &Check) -> Result<CheckRun> {
    let context = workspace.context;
    context.leave.require(&context.cancel, &[], slice::from_ref(&check.run))?;
    let mut run = run(workspace, &candidate.holding(&workspace.git())?.dir, check)?;
    run.command = context.masker().command(&run.command);
    if run.passed { Ok(run) } else { Err(SubmitFailure::GivenCommandFailed(Box::new(run)).into()) }
}

/// A red run is recorded, and is a failure all the same. `retry` is None where the way on is another submit.
pub fn require_green(tested: &Tested, retry: Option<&'static Retry>, warnings: Vec<Warning>) -> Result<Vec<Warning>> {
    if tested.passed() {
        return Ok(warnings);
    }
    Err(SubmitFailure::ChecksFailed { runs: tested.runs.clone(), retry, warnings }.into())
}

//! Running a change's checks, and finding what the bench is to do after them.

use super::changes::Changes;
use super::checked::Checked;
use super::runs::{credentials_in, require_untouched, run_all, site};
use super::state::Change;
use super::workspace::Workspace;
use super::{content, secrets, words};
use crate::candidate::Candidate;
use crate::evidence::on_base::is_worth_trying;
use crate::evidence::on_bench::Ran;
use crate::evidence::outcome::{CheckRun, Tested};
use crate::evidence::red::{self, Plan, RedOutcome, RedReason, RedRequest};
use crate::failure::{Result, Warning};
use crate::git::Holding;
use crate::policy::check::{Check, TestCommand};

/// A project can have thousands of loose files. The untracked ones are all counted.
const MAX_NAMED: usize = 50;

/// Why the checks run.
#[derive(Clone, Copy)]
pub enum Occasion<'a> {
    Submit(Given<'a>),
    /// An author has asked for them, so all are run. Only a policy brings runs on the bench with them.
    Asked,
}

/// What came with a submit.
#[derive(Clone, Copy, Default)]
pub struct Given<'a> {
    /// Nothing else that has passed on this tree is repeated.
    pub test: Option<&'a Check>,
    pub focus: Option<&'a Check>,
    /// Red evidence then runs beside the review.
    pub has_reviewer: bool,
}

impl<'a> Occasion<'a> {
    fn given(self) -> Option<Given<'a>> {
        if let Self::Submit(given) = self { Some(given) } else { None }
    }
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
    occasion: Occasion<'a>,
}

impl<'a, S: Changes> Checking<'a, S> {
    /// Refuses, before anything runs, work that breaks the policy and commands that lack leave. `designed` are the
    /// commands of the [`Extra`] that will come.
    pub fn prepare(
        workspace: &'a Workspace<S>,
        change: &'a Change,
        candidate: &'a Candidate,
        designed: Vec<String>,
        occasion: Occasion<'a>,
    ) -> Result<Self> {
        workspace.ledger.require_writable()?;
        secrets::learn(workspace)?;
        candidate.require_valid_policy(&workspace.git())?;
        let mut checking =
            Self { workspace, change, candidate, required: candidate.required_checks(), submitted: None, occasion };
        checking.submitted =
            change.submission.test_command.as_ref().map(|stored| checking.to_run(stored)).transpose()?;
        let commands = |check: &&Check| [Some(check.run.clone()), check.focus.clone()];
        let of_policy: Vec<String> = checking.required.iter().flat_map(commands).flatten().collect();
        let own = checking.submitted.iter().chain(occasion.given().and_then(|given| given.focus));
        let of_author: Vec<String> = designed.into_iter().chain(own.map(|check| check.run.clone())).collect();
        workspace.context.leave.require(&workspace.context.cancel, &of_policy, &of_author)?;
        Ok(checking)
    }

    pub fn run(&self, holding: Holding, extra: Option<Extra>) -> Result<Checked> {
        let (mut runs, designed) = match extra {
            Some(Extra::Done(run)) => (vec![run], None),
            Some(Extra::ToRun(command)) => (Vec::new(), Some(self.to_run(&command)?)),
            None => (Vec::new(), None),
        };
        let own: Vec<Check> = designed.into_iter().chain(self.submitted.clone()).collect();
        let in_force = &self.candidate.in_force;
        let tests = in_force.policy.tests_for(&in_force.paths).or(own.last());
        let mut checks: Vec<&Check> = Vec::new();
        for check in self.required.iter().copied().chain(&own) {
            let is_repeat = runs.iter().any(|run| run.is_of(check))
                || checks.iter().any(|it| it.is_run_by(&check.run, check.dir()));
            checks.extend((!is_repeat).then_some(check));
        }
        let due: Vec<&Check> = checks.iter().copied().filter(|check| self.reused(check).is_none()).collect();
        let Ran { runs: fresh, touched, lacking } = run_all(self.workspace, self.candidate, &holding, &due)?;
        let mut failed = Vec::new();
        for check in checks {
            runs.extend(self.reused(check).or_else(|| fresh.iter().find(|run| run.is_of(check)).cloned()));
            failed.extend(self.is_for_the_base(check, runs.last()).then(|| (check.clone(), runs.len() - 1)));
        }
        let usual_run = runs.iter().position(|run| tests.is_some_and(|check| run.is_of(check)));
        self.mask_own_commands(&mut runs);
        runs.iter_mut().for_each(|run| self.change.waivers.iter().for_each(|waiver| waiver.excuse(run)));
        failed.retain(|(_, place)| runs[*place].blocks());
        let is_green = !runs.iter().any(CheckRun::blocks);
        let mut warnings = Vec::from_iter(
            in_force
                .is_being_mended
                .then(|| Warning::new("The target's policy is invalid, so its mend is judged under the defaults.")),
        );
        warnings.extend(require_untouched(&holding, touched, is_green)?);
        let was_on_bench = !holding.differs.is_empty() && !due.is_empty();
        warnings.extend(was_on_bench.then(|| {
            words::evidence::on_bench(
                Some(&holding.differs[..]).filter(|_| !self.candidate.is_foreign),
                if is_green { &[] } else { &lacking },
            )
        }));

        let voids_review = content::drops_a_red_run(self.change, &runs);
        let site = site(self.workspace, self.candidate, &holding);
        let wants_red = is_green && self.may_use_bench() && !self.keeps_red(&runs, voids_review);
        let request = RedRequest {
            site: &site,
            base_tree: &self.candidate.work.delta.base_tree,
            paths: &in_force.paths,
            focus: self.occasion.given().and_then(|given| given.focus),
            check: tests,
            usual_run: usual_run.map(|place| &runs[place]).or(runs.last()),
        };
        let (red, plan) = match wants_red.then(|| red::plan(&request)).transpose()? {
            Some(Plan::Settled(red)) if red.outcome == RedOutcome::None => (Some(Box::new(red)), None),
            plan => (None, plan),
        };
        let failed = failed.into_iter().map(|(check, place)| (check, runs[place].clone())).collect();
        let is_reviewed = self.change.is_approved() && !voids_review;
        let has_review_next = !is_reviewed && self.occasion.given().is_some_and(|given| given.has_reviewer);
        let mut untracked = if holding.differs.is_empty() { holding.untracked } else { credentials_in(&holding) };
        let mut overlooked = holding.overlooked;
        let (commit, policy, untracked_count) = (self.candidate.work.commit.clone(), in_force.hash(), untracked.len());
        untracked.truncate(MAX_NAMED);
        overlooked.truncate(MAX_NAMED);
        let tested = Tested { commit, runs, red, policy, untracked, untracked_count, overlooked, voids_review };
        Ok(Checked { tested, warnings, site, failed, red: plan, has_review_next })
    }

    fn to_run(&self, stored: &TestCommand) -> Result<Check> {
        Ok(self.workspace.given_commands.to_run(self.workspace.context, &self.change.id, stored)?.as_check())
    }

    fn reused(&self, check: &Check) -> Option<CheckRun> {
        let is_given = |given: Given| given.test.is_some_and(|it| it.is_run_by(&check.run, check.dir()));
        let may_reuse = self.occasion.given().is_some_and(|given| !is_given(given));
        let run = self.change.passing_run(check).filter(|_| may_reuse)?;
        Some(CheckRun { name: check.name.clone(), ..run.clone() })
    }

    /// The policy's commands are committed already, and a sign-off has to name them as they stand.
    fn mask_own_commands(&self, runs: &mut [CheckRun]) {
        let masker = self.workspace.context.masker();
        for run in runs.iter_mut().filter(|run| !self.required.iter().any(|check| run.is_of(check))) {
            run.command = masker.command(&run.command);
        }
    }

    fn may_use_bench(&self) -> bool {
        self.candidate.in_force.is_written || self.occasion.given().is_some()
    }

    /// A command that names a new file cannot pass there.
    fn is_for_the_base(&self, check: &Check, run: Option<&CheckRun>) -> bool {
        let names = |path: &String| path.rsplit('/').next().is_some_and(|name| check.run.contains(name));
        run.is_some_and(is_worth_trying)
            && self.may_use_bench()
            && self.candidate.policy().red_seconds > 0
            && !self.candidate.new_files().iter().any(names)
    }

    /// Red evidence is kept if it is of just these commands, or if a reviewer has passed the change with it.
    fn keeps_red(&self, runs: &[CheckRun], voids_review: bool) -> bool {
        let Some(red) = &self.change.red else { return false };
        if red.reason == RedReason::Unfinished {
            return false;
        }
        if self.change.is_approved() && !voids_review && red.reason != RedReason::NoTestCommand {
            return true;
        }
        let focus = self.occasion.given().and_then(|given| given.focus);
        let has_other_focus = focus.is_some_and(|focus| red.command.as_ref().is_none_or(|it| it.text != focus.run));
        self.change.has_passed(runs) && !has_other_focus
    }
}

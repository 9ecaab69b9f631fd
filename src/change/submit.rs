//! One call for any change: resolve it, check it, have it reviewed, and seal it.

use super::changes::Changes;
use super::checks::{self, Given, Occasion};
use super::failure::SubmitFailure;
use super::next::Position;
use super::red::{self, Owner};
use super::review::{self, Reviewed, Reviewer};
use super::rules::Obstacle;
use super::seal::{self, Conclusion};
use super::signed::{self, Settled, Weighed};
use super::state::Change;
use super::workspace::Workspace;
use super::{find, lock, person, rounds, share, steps, work};
use crate::actor::Caller;
use crate::candidate::Candidate;
use crate::evidence::outcome::CheckRun;
use crate::evidence::tests_exist::sign_of_tests;
use crate::failure::{Result, Warning};
use crate::git::words as git_words;
use crate::git::work::{LeftOut, Start};
use crate::ids::{CommitId, UnitId};
use crate::policy::check::{Check, TestCommand};
use crate::review::verdict::Subject;
use crate::store::event::Submission;
use crate::verify::sign_off::SignOff;

pub struct Proposed {
    pub submission: Submission,
    /// It is for this submit alone: a later one may have other tests.
    pub focus: Option<Check>,
    /// Without one, the work is in the working tree.
    pub commit: Option<CommitId>,
    pub base: Option<String>,
    /// Without one, the change is found from the work.
    pub id: Option<UnitId>,
}

impl Proposed {
    pub fn given_check(&self) -> Option<Check> {
        self.submission.test_command.as_ref().map(TestCommand::as_check)
    }
}

/// The reply to a submit.
#[derive(Debug)]
pub struct Submitted {
    pub progress: Reached,
    /// The files that the change adds, and those that its snapshot did not take.
    pub new_files: Vec<String>,
    pub left_out: Vec<LeftOut>,
    pub warnings: Vec<Warning>,
}

#[derive(Debug)]
pub enum Reached {
    /// With the run of the command that was given, if one was.
    Settled(Settled, Option<Box<CheckRun>>),
    /// Its checks have passed. `tokens` are those of this call's review.
    Checked { position: Box<Position>, is_signed: bool, tokens: u64 },
}

impl Submitted {
    fn new(candidate: &Candidate, progress: Reached, warnings: Vec<Warning>) -> Self {
        Self { progress, new_files: candidate.new_files(), left_out: candidate.left_out().to_vec(), warnings }
    }

    pub fn checked(
        candidate: &Candidate,
        so_far: Vec<Warning>,
        reviewed: Option<Reviewed>,
        conclusion: Conclusion,
    ) -> Self {
        let Conclusion { position, is_signed, warnings } = conclusion;
        let (tokens, of_review) = reviewed.map(|it| (it.usage.total_tokens, it.warnings)).unwrap_or_default();
        Self::new(
            candidate,
            Reached::Checked { position: Box::new(position), is_signed, tokens },
            [so_far, of_review, warnings].concat(),
        )
    }
}

/// With no reviewer it stops before the review, which is then the caller's to arrange.
pub fn submit(
    workspace: &Workspace<impl Changes>,
    caller: Caller,
    proposed: &Proposed,
    reviewer: Option<Reviewer>,
) -> Result<Submitted> {
    let _turn_in_worktree = lock::worktree(workspace)?;
    let (candidate, earlier) = &resolve(workspace, proposed)?;
    let given = proposed.given_check();
    let earlier = match earlier {
        Some(change) if change.is_open() || proposed.id.is_some() => Some(change.clone()),
        _ => match signed::settled(workspace, candidate)? {
            None => earlier.clone(),
            Some(settled) => match to_reopen(workspace, &settled, given.as_ref())? {
                None => return answer_settled(workspace, candidate, settled, given),
                reopened => reopened,
            },
        },
    };
    if given.is_none() && earlier.as_ref().is_none_or(|change| change.submission.test_command.is_none()) {
        require_no_tests(workspace, candidate)?;
    }
    require_rounds_left(workspace, candidate)?;
    let id = &match earlier {
        Some(change) => change.id,
        None => find::open(workspace, caller, candidate, proposed.submission.summary.as_deref().unwrap_or_default())?,
    };
    let _turn_on_change = lock::unit(workspace, id)?;

    let mut warnings = steps::record_work(workspace, caller, id, candidate, proposed.submission.clone())?;
    before_checks(workspace, id, proposed)?;
    let given = Given { test: given.as_ref(), focus: proposed.focus.as_ref(), has_reviewer: reviewer.is_some() };
    let passed = steps::run_checks(workspace, caller, id, candidate, Occasion::Submit(given))?;
    warnings.extend(passed.warnings);
    let is_due = is_review_due(workspace, id, candidate)?;
    let reviewed = red::beside(workspace, Owner { caller, id, work: &candidate.work }, passed.red, |red| {
        let review = |it| review::review_alone(workspace, Reviewer { red, ..it }, id, Some(candidate));
        reviewer.filter(|_| is_due).map(review).transpose()
    })?;
    let conclusion = seal::seal(workspace, caller, id, Some(candidate))?;
    Ok(Submitted::checked(candidate, warnings, reviewed, conclusion))
}

/// The candidate, and the change that it would continue.
fn resolve(workspace: &Workspace<impl Changes>, proposed: &Proposed) -> Result<(Candidate, Option<Change>)> {
    let (commit, base) = (proposed.commit.as_ref(), proposed.base.as_deref());
    let (git, target) = (workspace.git(), workspace.target()?);
    let (found, earlier) = match &proposed.id {
        None => find::work_and_change(workspace, commit, base, target.as_ref())?,
        Some(id) => {
            let change = workspace.change(id)?;
            let start = work::start(&git, base, Start::Target)?;
            (git.work(commit, start, change.work_to_follow(), target.as_ref())?, Some(change))
        }
    };
    work::require_some(&found, commit)?;
    Ok((Candidate::of_new(&git, target, found, commit)?, earlier))
}

/// The closed change that can take a run of the `given` command on its signed work, so that a red one counts against it.
fn to_reopen(workspace: &Workspace<impl Changes>, settled: &Settled, given: Option<&Check>) -> Result<Option<Change>> {
    let (Settled::Signed(sign_off), Some(_)) = (settled, given) else { return Ok(None) };
    workspace.read_state(|state| Ok(state.submitted().rfind(|it| it.id == sign_off.unit && !it.is_open()).cloned()))
}

/// The `given` command runs, though no change records it.
fn answer_settled(
    workspace: &Workspace<impl Changes>,
    candidate: &Candidate,
    settled: Settled,
    given: Option<Check>,
) -> Result<Submitted> {
    let sign_off = if let Settled::Signed(sign_off) = &settled { Some(SignOff::clone(sign_off)) } else { None };
    if let Some(sign_off) = &sign_off {
        candidate.require_valid_policy(&workspace.git())?;
        if given.is_none() && sign_off.checks.is_empty() {
            require_no_tests(workspace, candidate)?;
        }
    }
    let run = given.map(|check| checks::run_alone(workspace, candidate, &check)).transpose()?;
    let left_out = Some(candidate.left_out()).filter(|files| !files.is_empty()).map(git_words::left_out);
    let published = share::publish(workspace, candidate, &Weighed { sign_off, shortfalls: Vec::new() });
    let warnings = left_out.map(Warning::new).into_iter().chain(published).collect();
    Ok(Submitted::new(candidate, Reached::Settled(settled, run.map(Box::new)), warnings))
}

/// For work with no command of its own. A policy with checks has decided for itself which changes need them.
fn require_no_tests(workspace: &Workspace<impl Changes>, candidate: &Candidate) -> Result<()> {
    if !candidate.policy().checks.is_empty() {
        return Ok(());
    }
    let folder = workspace.folder_in_worktree();
    let sign = sign_of_tests(&workspace.git(), folder.as_deref(), &candidate.work.delta.tree, candidate.policy())?;
    sign.map_or(Ok(()), |sign| Err(SubmitFailure::NoTestCommand(sign).into()))
}

/// Work that has used up its rounds gets no new ones under another name.
fn require_rounds_left(workspace: &Workspace<impl Changes>, Candidate { work, target, .. }: &Candidate) -> Result<()> {
    let used_up = workspace.read_state(|state| {
        let mut same = state.all().filter(|it| it.is_open() && rounds::count_against(it, work, target.as_ref()));
        Ok(same.find(|change| rounds::used_up(change, workspace.settings.into()).is_some()).cloned())
    })?;
    used_up.map_or(Ok(()), |change| Err(workspace.refuse(&change, Obstacle::NeedsPerson)))
}

/// For work that has just been recorded.
pub fn before_checks(workspace: &Workspace<impl Changes>, id: &UnitId, proposed: &Proposed) -> Result<()> {
    if let Some(given) = &proposed.submission.test_command {
        workspace.given_commands.keep(workspace.context, id, &given.command);
    }
    workspace.ask(id, rounds::require_answered).map(drop)
}

/// A veto refuses only after the checks, which a person needs to have passed if they are to change their mind.
pub fn is_review_due(workspace: &Workspace<impl Changes>, id: &UnitId, candidate: &Candidate) -> Result<bool> {
    workspace.ask(id, |change, facts| person::require_no_veto(change, facts, Subject::Code))?;
    Ok(signed::weigh(workspace, id, candidate)?.counting().is_none())
}

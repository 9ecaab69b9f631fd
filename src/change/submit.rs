//! One call for any change: resolve it, check it, have it reviewed, and seal it.

use std::time::SystemTime;

use super::changes::Changes;
use super::checks::{Given, Occasion};
use super::failure::SubmitFailure;
use super::find::{self, Resolved, Whereabouts};
use super::next::Position;
use super::red::{self, Owner};
use super::review::{self, Reviewed, Reviewer};
use super::rules::Obstacle;
use super::seal::{self, Conclusion};
use super::signed::{self, Settled, Weighed};
use super::state::Change;
use super::workspace::Workspace;
use super::{format, lock, name, person, rounds, runs, share, steps, unsigned, work};
use crate::actor::Caller;
use crate::candidate::Candidate;
use crate::evidence::outcome::CheckRun;
use crate::evidence::tests_exist::sign_of_tests;
use crate::failure::{Audience, Result, Warning};
use crate::git::work::LeftOut;
use crate::ids::UnitId;
use crate::policy::check::{Check, TestCommand};
use crate::review::finding::Remark;
use crate::review::verdict::Subject;
use crate::store::event::Submission;
use crate::text::some_files;
use crate::verify::sign_off::SignOff;

pub struct Proposed {
    pub submission: Submission,
    /// It is for this submit alone: a later one may have other tests.
    pub focus: Option<Check>,
    pub at: Whereabouts,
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
    /// The change's files that were edited while it was checked or reviewed.
    pub edited: Vec<String>,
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
        Self {
            progress,
            new_files: candidate.new_files(),
            left_out: candidate.left_out().to_vec(),
            edited: Vec::new(),
            warnings,
        }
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
    let (task, formatted) = resolve_formatted(workspace, caller, proposed)?;
    let (candidate, given) = (&task.candidate, proposed.given_check());
    let earlier = match &task.settled {
        None => task.change.clone(),
        Some(settled) => match to_reopen(workspace, candidate, settled, given.as_ref())? {
            None => return answer_settled(workspace, candidate, settled.clone(), given),
            reopened => reopened,
        },
    };
    if given.is_none() && earlier.as_ref().is_none_or(|change| change.submission.test_command.is_none()) {
        require_no_tests(workspace, candidate)?;
    }
    require_rounds_left(workspace, candidate)?;
    let id = &match earlier {
        Some(change) => change.id,
        None => name::open(workspace, caller, candidate, proposed.submission.summary.as_deref().unwrap_or_default())?,
    };
    match sign(workspace, caller, id, &task, proposed, reviewer) {
        Ok(submitted) => Ok(Submitted { warnings: [formatted, submitted.warnings].concat(), ..submitted }),
        Err(failure) => Err(formatted.iter().fold(failure.about(id), |it, news| it.advise(news.line(Audience::Agent)))),
    }
}

/// The steps that follow once the change is known.
fn sign(
    workspace: &Workspace<impl Changes>,
    caller: Caller,
    id: &UnitId,
    Task { candidate, inherited, taken_at, .. }: &Task,
    proposed: &Proposed,
    reviewer: Option<Reviewer>,
) -> Result<Submitted> {
    let _turn_on_change = lock::unit(workspace, id)?;
    let mut warnings =
        steps::record_work(workspace, caller, id, candidate, proposed.submission.clone(), inherited.clone())?;
    before_checks(workspace, id, proposed)?;
    let given = proposed.given_check();
    let given = Given { test: given.as_ref(), focus: proposed.focus.as_ref(), has_reviewer: reviewer.is_some() };
    let passed = steps::run_checks(workspace, caller, id, candidate, Occasion::Submit(given))?;
    warnings.extend(passed.warnings);
    let is_due = is_review_due(workspace, id, candidate)?;
    let reviewed = red::beside(workspace, Owner { caller, id, work: &candidate.work }, passed.red, |red| {
        let review = |it| review::review_alone(workspace, Reviewer { red, ..it }, id, Some(candidate));
        reviewer.filter(|_| is_due).map(review).transpose()
    })?;
    let conclusion = seal::seal(workspace, caller, id, Some(candidate))?;
    let edited = workspace.past_abort(|workspace| unsigned::edited_meanwhile(&workspace.git(), candidate, *taken_at));
    let edited = edited.map_err(|failure| warnings.push(failure.into())).unwrap_or_default();
    Ok(Submitted { edited, ..Submitted::checked(candidate, warnings, reviewed, conclusion) })
}

/// What a submit is about.
struct Task {
    candidate: Candidate,
    /// The one that it continues.
    change: Option<Change>,
    inherited: Vec<Remark>,
    settled: Option<Settled>,
    taken_at: SystemTime,
}

fn resolve(workspace: &Workspace<impl Changes>, caller: Caller, proposed: &Proposed, at: &Whereabouts) -> Result<Task> {
    let (target, taken_at) = (workspace.target()?, SystemTime::now());
    let (summary, session) = (proposed.submission.summary.as_deref(), caller.signature().session);
    let Resolved { found, change, inherited, covered_by } =
        find::resolve(workspace, at, (summary, session.as_ref()), target.as_ref())?;
    work::require_some(&found, at.commit.as_ref())?;
    let candidate = Candidate {
        is_foreign: at.is_foreign,
        ..Candidate::of_new(&workspace.git(), target, found, at.commit.as_ref())?
    };
    let settled = match &change {
        Some(change) if change.is_unsettled() || at.id.is_some() => None,
        _ => signed::settled(workspace, &candidate)?.or(covered_by.map(|it| Settled::Signed(Box::new(it)))),
    };
    Ok(Task { candidate, change, inherited, settled, taken_at })
}

/// The task as the policy's `format` leaves it, and what there is to say about that.
fn resolve_formatted(
    workspace: &Workspace<impl Changes>,
    caller: Caller,
    proposed: &Proposed,
) -> Result<(Task, Vec<Warning>)> {
    let before = resolve(workspace, caller, proposed, &proposed.at)?;
    let files = if before.settled.is_some() { Vec::new() } else { format::own_files(&before.candidate) };
    let Some(mut warnings) = format::run(workspace, before.candidate.policy(), &files)? else {
        return Ok((before, Vec::new()));
    };
    let at = &Whereabouts { files: proposed.at.files.and(files.into_iter()), ..proposed.at.clone() };
    let after = resolve(workspace, caller, proposed, at)?;
    let rewritten =
        workspace.git().changed_paths(&before.candidate.work.delta.tree, &after.candidate.work.delta.tree)?;
    warnings.extend((!rewritten.is_empty()).then(|| Warning::news(format!("Formatted: {}.", some_files(&rewritten)))));
    Ok((after, warnings))
}

/// The closed change that can take a run of the `given` command on its signed work, so that a red one counts against it.
fn to_reopen(
    workspace: &Workspace<impl Changes>,
    candidate: &Candidate,
    settled: &Settled,
    given: Option<&Check>,
) -> Result<Option<Change>> {
    let (Settled::Signed(sign_off), Some(_)) = (settled, given) else { return Ok(None) };
    let is_its_own =
        |it: &&Change| it.id == sign_off.unit && !it.is_open() && sign_off.delta.is_same_as(&candidate.work.delta);
    workspace.read_state(|state| Ok(state.submitted().rfind(is_its_own).cloned()))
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
    let run =
        given.map(|check| runs::run_alone(workspace, candidate, &check)).transpose()?.and_then(|mut runs| runs.pop());
    let mut warnings = work::about_left_out(candidate.left_out());
    if let Some(sign_off) = sign_off.filter(|it| it.delta.is_same_as(&candidate.work.delta)) {
        warnings.extend(work::committed_in_part(&workspace.git(), candidate)?);
        warnings.extend(share::publish(
            workspace,
            candidate,
            &Weighed { sign_off: Some(sign_off), shortfalls: Vec::new() },
        ));
    }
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
    used_up.map_or(Ok(()), |change| Err(workspace.refuse(&change, Obstacle::NeedsPerson).about(&change.id)))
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

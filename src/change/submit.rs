//! One call for any change: record it, check it, and have it reviewed.

use super::failure::SubmitFailure;
use super::lock::{self, Lock};
use super::review::{self, Assignment};
use super::work::{self, Found};
use super::workspace::Workspace;
use super::{find, person, rounds, secrets, settled, share};
use crate::actor::Caller;
use crate::candidate::in_force::InForce;
use crate::evidence::tests_exist::sign_of_tests;
use crate::failure::Result;
use crate::git::work::{Work, WorkNote};
use crate::ids::{CommitId, UnitId};
use crate::input::failure::InputFailure;
use crate::policy::check::{Check, TestCommand};
use crate::secrets::{MASK, secrets_in_command};
use crate::store::event::Submission;
use crate::text::head;
use crate::waves::answer::{Answer, Body, Settled, Submitted};
use crate::waves::call::Call;
use crate::waves::roles::{Action, Role};
use crate::waves::rules::refusal::Obstacle;
use crate::waves::rules::requirements::Facts;
use crate::waves::steps::{close, execute, permit, run_tests};
use crate::waves::unit::Unit;
use crate::waves::{admit, rules};

/// A summary or a command past this is a file that was pasted by mistake.
const MAX_TEXT_BYTES: usize = 16 * 1024;

/// How much of the user's latest prompts a reviewer gets.
const MAX_PROMPT_BYTES: usize = 4096;

/// A submit's arguments, unchecked.
#[derive(Clone, Debug, Default)]
pub struct Arguments {
    pub summary: Option<String>,
    pub test_command: Option<String>,
    pub commit_hash: Option<String>,
    pub base: Option<String>,
    pub unit_id: Option<String>,
}

struct Request {
    submission: Submission,
    commit: Option<CommitId>,
    base: Option<String>,
    unit_id: Option<UnitId>,
}

impl Request {
    fn given_check(&self) -> Option<Check> {
        self.submission.test_command.as_ref().map(TestCommand::as_check)
    }
}

pub enum Progress {
    Done(Answer),
    /// The checks have passed.
    NeedsReview {
        answer: Answer,
        unit_id: UnitId,
        locks: Vec<Lock>,
    },
}

/// Goes as far as the review, which is the caller's to arrange.
pub fn submit(workspace: &Workspace, caller: Caller, arguments: &Arguments) -> Result<Progress> {
    workspace.context.cancel.check()?;
    workspace.ledger.require_sound(&workspace.context.cancel)?;
    let request = admit_request(workspace, arguments)?;
    if let Some(typed) = request.given_check().filter(|_| caller.is_person()) {
        workspace.context.leave.allow(&typed.run);
    }
    match &request.unit_id {
        Some(id) => submit_unit(workspace, caller, id, &request),
        None => submit_change(workspace, caller, &request),
    }
}

/// The review that a submit needs, for a reviewer that we start. `prompts` are the user's, oldest first.
pub fn assign_review(
    workspace: &Workspace,
    id: &UnitId,
    so_far: Answer,
    locks: Vec<Lock>,
    prompts: &[String],
) -> Result<Assignment> {
    let masker = workspace.context.masker();
    // Before any is cut, which could leave half a secret.
    let prompts: Vec<String> = prompts.iter().map(|prompt| masker.text(prompt)).collect();
    let mut assignment = review::assign(workspace, id, latest(&prompts), true)?;
    assignment.warnings.extend(so_far.warnings);
    assignment.new_files = so_far.new_files;
    assignment.left_out = so_far.left_out;
    assignment.locks = locks;
    Ok(assignment)
}

/// The newest prompts that fit. The one that crosses the limit is cut, and marked so.
fn latest(prompts: &[String]) -> Vec<String> {
    let mut room = MAX_PROMPT_BYTES;
    let mut kept = Vec::new();
    for prompt in prompts.iter().rev().map(|prompt| prompt.trim()).filter(|prompt| !prompt.is_empty()) {
        if prompt.len() > room {
            kept.push(format!("{}…", head(prompt, room)));
            break;
        }
        room -= prompt.len();
        kept.push(prompt.to_owned());
    }
    kept.reverse();
    kept
}

fn admit_request(workspace: &Workspace, arguments: &Arguments) -> Result<Request> {
    let text = |parameter, value| match admit::given(value) {
        Some(text) if text.len() > MAX_TEXT_BYTES => {
            Err(InputFailure::TooLong { parameter, max_bytes: MAX_TEXT_BYTES })
        }
        text => Ok(text.map(str::to_owned)),
    };
    let summary = text("summary", &arguments.summary)?;
    let unit_id = admit::name("unitId", &arguments.unit_id)?.map(UnitId::new);
    if summary.is_none() && unit_id.is_none() {
        return Err(SubmitFailure::NoSummary.into());
    }
    let command = text("testCommand", &arguments.test_command)?;
    if let Some(masked) = command.as_ref().filter(|command| command.contains(MASK)) {
        return Err(SubmitFailure::MaskedCommand(masked.clone()).into());
    }
    secrets::learn(workspace)?;
    workspace.context.learned.add(command.iter().flat_map(|command| secrets_in_command(command)));
    // Now, because the summary names the unit.
    let summary = summary.map(|summary| workspace.context.masker().text(&summary));
    let test_command = command.map(|command| TestCommand { command, cwd: workspace.folder_in_worktree() });
    let revision = admit::name("commitHash", &arguments.commit_hash)?;
    Ok(Request {
        submission: Submission { summary, test_command },
        commit: revision.map(|revision| workspace.git().expand(&revision)).transpose()?,
        base: admit::name("base", &arguments.base)?,
        unit_id,
    })
}

fn submit_unit(workspace: &Workspace, caller: Caller, id: &UnitId, request: &Request) -> Result<Progress> {
    let can_go_on = |unit: &Unit| unit.is_open() || unit.is_submitted();
    let needs_lock = workspace.read_state(|state| Ok(state.get(id).is_some_and(can_go_on)))?;
    let locks = if needs_lock { vec![lock::unit(workspace, id)?] } else { Vec::new() };
    let find_work = |unit: &Unit| {
        let (found, notes) = work::find(workspace, unit, request.commit.as_ref(), request.base.as_deref())?;
        require_work(&found, &notes)?;
        if unit.is_submitted() {
            let target = workspace.target()?;
            if request.given_check().is_none() && unit.test_command.is_none() {
                require_no_tests(workspace, &found, &InForce::for_work(&workspace.git(), target.as_ref(), &found)?)?;
            }
            find::require_rounds_left(workspace, &found, target.as_ref())?;
        }
        Ok((found, notes))
    };
    record_and_check(workspace, caller, id, request, locks, find_work)
}

fn submit_change(workspace: &Workspace, caller: Caller, request: &Request) -> Result<Progress> {
    let target = workspace.target()?;
    let mut locks = vec![lock::worktree(workspace)?];
    let (mut earlier, (found, notes)) =
        find::find(workspace, request.commit.as_ref(), request.base.as_deref(), target.as_ref())?;
    require_work(&found, &notes)?;

    let in_force = InForce::for_work(&workspace.git(), target.as_ref(), &found)?;
    let given = request.given_check();
    let is_under_way = earlier.as_ref().is_some_and(Unit::is_open);
    if !is_under_way && let Some(settled) = settled::find(workspace, &found, &in_force)? {
        let mut reopened = None;
        if let Settled::Signed(sign_off) = &settled {
            in_force.require_left_valid(&workspace.git(), &found)?;
            if given.is_some() {
                reopened = settled::unit_to_reopen(workspace, sign_off)?;
            } else if sign_off.checks.is_empty() {
                require_no_tests(workspace, &found, &in_force)?;
            }
        }
        if reopened.is_none() {
            return settled::answer(workspace, (found, notes), settled, given).map(Progress::Done);
        }
        earlier = reopened;
    }

    if given.is_none() && earlier.as_ref().is_none_or(|unit| unit.test_command.is_none()) {
        require_no_tests(workspace, &found, &in_force)?;
    }
    find::require_rounds_left(workspace, &found, target.as_ref())?;
    let summary = request.submission.summary.as_deref().unwrap_or_default();
    let id = &match earlier {
        Some(unit) => unit.id,
        None => find::create(workspace, caller, &found, target.as_ref(), summary)?,
    };
    locks.push(lock::unit(workspace, id)?);
    record_and_check(workspace, caller, id, request, locks, |_| Ok((found, notes)))
}

fn require_work(work: &Work, notes: &[WorkNote]) -> Result<()> {
    if work.delta.is_empty() || notes.iter().any(|note| matches!(note, WorkNote::OnlyLastCommit { .. })) {
        return Err(SubmitFailure::EmptyChange { left_out: work::left_out(notes).unwrap_or_default() }.into());
    }
    Ok(())
}

/// For work with no command of its own. A policy with checks has decided for itself which changes need them.
fn require_no_tests(workspace: &Workspace, work: &Work, in_force: &InForce) -> Result<()> {
    if !in_force.policy.checks.is_empty() {
        return Ok(());
    }
    let folder = workspace.folder_in_worktree();
    let sign = sign_of_tests(&workspace.git(), folder.as_deref(), &work.delta.tree, &in_force.policy)?;
    sign.map_or(Ok(()), |sign| Err(SubmitFailure::NoTestCommand(sign).into()))
}

/// Records the work and runs its checks, and refuses work that no reviewer could take. `find_work` is asked only once
/// the rules allow the step.
fn record_and_check(
    workspace: &Workspace,
    caller: Caller,
    id: &UnitId,
    request: &Request,
    locks: Vec<Lock>,
    find_work: impl FnOnce(&Unit) -> Result<Found>,
) -> Result<Progress> {
    // The rules want a revision for a wave. Which one it is makes no difference to them.
    let call = &Call { revision: Some("HEAD".into()), ..Call::bare(Role::Dev, Action::Execute, id) };
    let permit = permit::begin(workspace, caller, call)?;
    let found = find_work(&permit.unit)?;
    let new_files = workspace.git().added_paths(&found.0.delta)?;
    let left_out = work::left_out(&found.1).unwrap_or_default();
    let mut warnings = execute::record(workspace, &permit, call, Some(found), request.submission.clone())?.warnings;
    drop(permit);
    if let Some(given) = &request.submission.test_command {
        workspace.given_commands.keep(workspace.context, id, &given.command);
    }

    refuse_if(workspace, id, rounds::unanswered)?;
    let call = &Call::bare(Role::Dev, Action::Test, id);
    let tested = share::keeping_records(workspace, id, || {
        run_tests::test_again(workspace, caller, call, request.given_check().as_ref())
    })?;
    warnings.extend(tested.warnings);
    // Only after the checks, which a person needs to have passed if they are to change their mind.
    refuse_if(workspace, id, person::veto_of_code)?;
    let is_signed = tested.position.as_ref().is_some_and(|position| position.unit.has_seen_pass());
    let body = Body::Submitted(Submitted::Unit { tokens: 0 });
    let answer = Answer { body, warnings, new_files, left_out, ..tested };
    if is_signed {
        return Ok(Progress::Done(close::close_if_signed(workspace, caller, answer)?));
    }
    Ok(Progress::NeedsReview { answer, unit_id: id.clone(), locks })
}

fn refuse_if(workspace: &Workspace, id: &UnitId, obstacle: fn(&Unit, &Facts) -> Option<Obstacle>) -> Result<()> {
    workspace.read_state(|state| {
        let unit = state.unit(id)?;
        let facts = workspace.facts(state, unit);
        match obstacle(unit, &facts) {
            Some(obstacle) => Err(rules::refuse(unit, &facts, obstacle)),
            None => Ok(()),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_prompts_are_kept_and_a_cut_is_marked() {
        let prompts = ["dropped".into(), "x".repeat(5000), " ".into(), "Fix it".into()];
        assert_eq!(latest(&prompts), [format!("{}…", "x".repeat(4090)), "Fix it".into()]);
    }
}

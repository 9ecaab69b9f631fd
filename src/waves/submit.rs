//! A submit of a wave: its `execute`, its `test` and its code review in one call. Its owner still closes it.

use super::call::Call;
use super::roles::{Action, Role};
use super::rules::Attempt;
use super::state::State;
use super::steps::{execute, permit, review, run_tests};
use super::unit::Unit;
use crate::actor::Caller;
use crate::candidate::Candidate;
use crate::change::checks::{Given, Occasion};
use crate::change::past::Past;
use crate::change::red::{self, Owner};
use crate::change::review::Reviewer;
use crate::change::seal::Conclusion;
use crate::change::submit::{Proposed, Submitted, before_checks, is_review_due};
use crate::change::workspace::Workspace;
use crate::change::{lock, signed, work};
use crate::failure::Result;
use crate::ids::UnitId;

pub fn submit(
    workspace: &Workspace<State>,
    caller: Caller,
    id: &UnitId,
    proposed: &Proposed,
    reviewer: Option<Reviewer>,
) -> Result<Submitted> {
    let is_open = workspace.read_state(|state| Ok(state.get(id).is_some_and(Unit::is_open)))?;
    let _turn = is_open.then(|| lock::unit(workspace, id)).transpose()?;

    let permit = permit::begin(
        workspace,
        Attempt { executor: Some((Role::Dev, true)), ..Attempt::new(caller, id, Action::Execute) },
    )?;
    let (commit, target) = (proposed.at.commit.as_ref(), workspace.target()?);
    let tip = workspace.git().work_tip(commit, &proposed.at.files.scope(&Past::read(workspace)?))?;
    let found = execute::find(workspace, &permit.unit, tip, proposed.at.base.as_deref(), target.as_ref())?;
    work::require_some(&found, commit)?;
    let candidate = &Candidate::of_new(&workspace.git(), target, found, commit)?;
    let (call, found) = (&Call::bare(Role::Dev, Action::Execute, id), Some((&candidate.work, &candidate.notes[..])));
    let mut warnings = execute::record(workspace, &permit, call, found, proposed.submission.clone())?.warnings;
    drop(permit);

    before_checks(workspace, id, proposed)?;
    let (call, given) = (&Call::bare(Role::Dev, Action::Test, id), proposed.given_check());
    let given = Given { test: given.as_ref(), focus: proposed.focus.as_ref(), has_reviewer: reviewer.is_some() };
    let (tested, due) = run_tests::test(workspace, caller, call, Some(candidate), Occasion::Submit(given))?;
    warnings.extend(tested.warnings);
    let is_due = is_review_due(workspace, id, candidate)?;
    let reviewed = red::beside(workspace, Owner { caller, id, work: &candidate.work }, due, |red| {
        let review = |it| review::started(workspace, Reviewer { red, ..it }, id, Some(candidate));
        reviewer.filter(|_| is_due).map(review).transpose()
    })?;
    let weighed = workspace.past_abort(|workspace| {
        let now = workspace.candidate_now(&workspace.change(id)?, Some(candidate))?;
        now.map(|now| signed::weigh(workspace, id, &now)).transpose()
    })?;
    let conclusion = Conclusion::of(workspace, id, weighed, Vec::new())?;
    Ok(Submitted::checked(candidate, warnings, reviewed, conclusion))
}

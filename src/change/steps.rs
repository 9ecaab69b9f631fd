//! The steps of a change that stands alone. Each asks its rule, does its work, and asks again as it is recorded.

use super::changes::Changes;
use super::checked::Passed;
use super::checks::{Checking, Occasion};
use super::dossier::Docket;
use super::red::Owner;
use super::requirements::Facts;
use super::state::Change;
use super::workspace::Workspace;
use super::{cleanup, content, rounds, rules, share, work};
use crate::actor::Caller;
use crate::candidate::Candidate;
use crate::failure::{Result, Warning};
use crate::git::work::Work;
use crate::ids::UnitId;
use crate::review::finding::Remark;
use crate::review::judgment::Judgment;
use crate::review::reading::Reading;
use crate::review::verdict::{Review, Subject};
use crate::store::event::{Event, Recorded, Step, Submission};

/// Makes the candidate the change's work. One that has ended goes on.
pub fn record_work(
    workspace: &Workspace<impl Changes>,
    caller: Caller,
    id: &UnitId,
    candidate: &Candidate,
    submission: Submission,
    inherited: Vec<Remark>,
) -> Result<Vec<Warning>> {
    let rule = |change: &Change, facts: &Facts| rounds::require_rounds_left(change, facts, caller);
    let before = workspace.ask(id, rule)?;
    let (new, warnings) = work::as_new(workspace, &before, &candidate.work, &candidate.notes)?;
    let step = Step::Work(Recorded { code: Some(new), submission, inherited, children: Vec::new() });
    workspace.record(caller, id, step, |now, facts| {
        content::require_as_begun(&before, now, "submit").and(rule(now, facts))
    })?;
    // Only now is the change surely open, so that no other call takes these refs for an ended one's.
    workspace.git().pin(id.as_str(), &candidate.work)?;
    Ok(warnings)
}

/// Fails if a check does.
pub fn run_checks(
    workspace: &Workspace<impl Changes>,
    caller: Caller,
    id: &UnitId,
    candidate: &Candidate,
    occasion: Occasion,
) -> Result<Passed> {
    let rule = |change: &Change, facts: &Facts| {
        content::require_still(change, &candidate.work, "run of the checks")?;
        rules::may_run_checks(change, facts, caller)
    };
    let (change, standing) = (workspace.ask(id, rule)?, share::standing(workspace, id)?);
    let holding = candidate.holding(&workspace.git())?;
    let context = workspace.context_in(&holding.dir);
    let there = workspace.moved_to(&context)?;
    let mut checked = Checking::prepare(&there, &change, candidate, Vec::new(), occasion)?.run(holding, None)?;
    workspace.record(caller, id, Step::Checks(checked.tested.clone()), rule)?;
    let withdrawn = Vec::from_iter(share::withdraw(workspace, &candidate.work, standing));
    let owner = Owner { caller, id, work: &candidate.work };
    let warnings = checked.require_green(owner, None, [checked.warnings.clone(), withdrawn].concat())?;
    Ok(Passed { red: checked.gather_red(workspace, owner)?, tested: checked.tested, warnings })
}

/// With `later`, a person's pass moves the change on to that work.
pub fn give_verdict(
    docket: &Docket<impl Changes>,
    caller: Caller,
    judgment: &Judgment,
    reading: &mut Reading,
    later: Option<&Work>,
) -> Result<(Review, Vec<Warning>)> {
    let Docket { workspace, id, .. } = *docket;
    let rule = |change: &Change, facts: &Facts| rules::may_judge(change, facts, caller, judgment.verdict);
    let (before, standing) = (workspace.ask(id, rule)?, share::standing(workspace, id)?);
    let review = docket.review(&before, Subject::Code, caller, judgment, reading)?.accepting(later);
    let step = Step::Review(review.clone());
    workspace.record(caller, id, step, |now, facts| {
        content::require_as_begun(&before, now, "review").and(rule(now, facts))
    })?;
    *reading = Reading::default();
    Ok((review, Vec::from_iter(before.work().and_then(|work| share::withdraw(workspace, work, standing)))))
}

/// `facts` has what git has told: see [`super::seal::closing_facts`].
pub fn close(workspace: &Workspace<impl Changes>, caller: Caller, before: &Change, facts: &Facts) -> Result<()> {
    workspace.append(|state| {
        let now = state.change(&before.id)?;
        let allowed = content::require_as_begun(before, now, "closing").and(rules::may_close(now, facts));
        allowed.map_err(|obstacle| state.refuse(now, facts, obstacle))?;
        Ok(Event::new(&before.id, Step::Close, caller.signature()))
    })?;
    cleanup::release_ended(workspace);
    Ok(())
}

pub fn abort(workspace: &Workspace<impl Changes>, caller: Caller, id: &UnitId, reason: String) -> Result<()> {
    workspace.record(caller, id, Step::Abort { reason }, |change, facts| rules::may_abort(change, facts, caller))?;
    cleanup::release_ended(workspace);
    Ok(())
}

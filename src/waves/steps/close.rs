//! Looking back on a unit, and closing it.

use super::permit;
use crate::actor::Caller;
use crate::change::changes::Changes;
use crate::change::cleanup;
use crate::change::requirements::Facts;
use crate::change::seal::closing_facts;
use crate::change::workspace::Workspace;
use crate::failure::{Result, Warning};
use crate::store::event::Step;
use crate::waves::answer::Answer;
use crate::waves::call::Call;
use crate::waves::next::next_of;
use crate::waves::roles::Action;
use crate::waves::rules;
use crate::waves::state::{Item, State};

pub fn retrospect(workspace: &Workspace<State>, caller: Caller, call: &Call) -> Result<Answer> {
    let permit = permit::begin(workspace, call.attempt(caller)?)?;
    let (answer, note) = permit.act(|engine, _| engine.retrospect(call))?;
    permit.record(Step::Retrospect { note }, answer)
}

pub fn close(workspace: &Workspace<State>, caller: Caller, call: &Call) -> Result<Answer> {
    let permit = permit::begin(workspace, call.attempt(caller)?)?;
    let facts = closing_facts(workspace, &permit.unit.change)?;
    workspace.read_state(|state| rules::permit(state, &permit.unit, &facts, permit.attempt))?;
    let answer = permit.act(|engine, unit| engine.closeout(unit, call))?;
    let answer = permit.record(Step::Close, answer)?;
    cleanup::release_ended(workspace);
    Ok(answer)
}

/// The facts about an item. Where the ledger would let it close, git is asked too, so that nobody is sent to a closeout
/// that is refused. The warning says why git could not tell.
pub fn foresee(workspace: &Workspace<State>, item: &Item) -> Result<(Facts, Option<Warning>)> {
    let change = item.change();
    let (facts, action) = workspace.read_state(|state| {
        let facts = state.facts(change, workspace.settings);
        let (_, action) = next_of(state, item, &facts);
        Ok((facts, action))
    })?;
    if !matches!(action, Some(Action::Closeout | Action::Retrospect)) {
        return Ok((facts, None));
    }
    Ok(closing_facts(workspace, change).map_or_else(|failure| (facts, Some(failure.into())), |facts| (facts, None)))
}

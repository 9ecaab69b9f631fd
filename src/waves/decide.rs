//! A person's decision on a wave or a parent.

use super::answer::Answer;
use super::call::Call;
use super::roles::{Action, Role};
use super::rules::Attempt;
use super::state::State;
use super::steps::{abort, permit, review, run_tests};
use super::unit::Unit;
use crate::actor::Caller;
use crate::change::checks::{Given, Occasion};
use crate::change::decide::{later_work, unchecked};
use crate::change::dossier::Docket;
use crate::change::person::{Decision, Ruling};
use crate::change::workspace::Workspace;
use crate::failure::Result;
use crate::review::reading::Reading;

/// A decision is an ordinary review or abort, with a person as its caller.
pub fn attempt(unit: &Unit, decision: Decision) -> Attempt<'_> {
    let action = if decision == Decision::Abort { Action::Abort } else { Action::reviewing(unit.subject()) };
    Attempt { is_veto: decision == Decision::Reject, ..Attempt::new(Caller::Person, &unit.id, action) }
}

pub fn decide(workspace: &Workspace<State>, unit: &Unit, ruling: &Ruling, reading: &mut Reading) -> Result<Answer> {
    let id = &unit.id;
    let Some(judgment) = ruling.judgment() else {
        return abort::abort(workspace, Caller::Person, id, || Ok(ruling.reason()));
    };
    let later = later_work(workspace, id, ruling, reading, unit.start())?;
    let permit = permit::begin(workspace, attempt(unit, ruling.decision))?;
    let mut answer =
        review::give(&Docket::new(workspace, id), &permit, &judgment, reading, later.as_ref().map(|it| &it.work))?;
    drop(permit);
    if let Some(later) = &later {
        let call = &Call::bare(Role::Dev, Action::Test, id);
        match run_tests::test(workspace, Caller::Person, call, Some(later), Occasion::Submit(Given::default())) {
            Ok((tested, _)) => {
                answer.position = tested.position;
                answer.warnings.extend(tested.warnings);
            }
            Err(failure) => answer.warnings.push(unchecked(failure)),
        }
    }
    Ok(answer)
}

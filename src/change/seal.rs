//! The end of a submit: with the target as it is by now, is the change signed, and can it close?

use super::changes::Changes;
use super::next::Position;
use super::requirements::Facts;
use super::signed::{self, Weighed};
use super::state::Change;
use super::workspace::Workspace;
use super::{branch_end, share, steps};
use crate::actor::Caller;
use crate::candidate::Candidate;
use crate::failure::{Result, Warning};
use crate::ids::UnitId;

/// Where a change stands once its sign-off has been weighed.
#[derive(Debug)]
pub struct Conclusion {
    pub position: Position,
    pub is_signed: bool,
    pub warnings: Vec<Warning>,
}

impl Conclusion {
    pub fn of(
        workspace: &Workspace<impl Changes>,
        id: &UnitId,
        weighed: Option<Weighed>,
        warnings: Vec<Warning>,
    ) -> Result<Self> {
        let is_signed = weighed.as_ref().and_then(Weighed::counting).is_some();
        let position = workspace.position(id, weighed.map(|it| it.shortfalls).unwrap_or_default())?;
        Ok(Self { position, is_signed, warnings })
    }
}

/// A change that stands alone has no owner to close it, so it closes once it is signed. What stops that is a warning.
pub fn seal<S: Changes>(
    workspace: &Workspace<S>,
    caller: Caller,
    id: &UnitId,
    known: Option<&Candidate>,
) -> Result<Conclusion> {
    let change = &workspace.position(id, Vec::new())?.change;
    let (mut weighed, mut warnings) = (None, Vec::new());
    let close = |workspace: &Workspace<S>| {
        let Some(candidate) = workspace.candidate_now(change, known)? else { return Ok(()) };
        let weighed = weighed.insert(signed::weigh(workspace, id, &candidate)?);
        warnings.extend(share::publish(workspace, &candidate, weighed));
        if weighed.counting().is_none() || !change.is_open() {
            return Ok(());
        }
        steps::close(workspace, caller, change, &facts_with(workspace, change, &candidate, weighed)?)
    };
    if change.sign_off().is_some()
        && !change.is_aborted()
        && let Err(failure) = workspace.past_abort(close)
    {
        let is_signed = weighed.is_some();
        let text = if is_signed {
            "The change is signed, and its unit stays open."
        } else {
            "Whether its pass counts could not be told."
        };
        warnings.push(Warning::because(text, failure));
    }
    Conclusion::of(workspace, id, weighed, warnings)
}

/// The facts, with what closing needs to know from git: whether the sign-off counts, and the branch's real end.
pub fn closing_facts(workspace: &Workspace<impl Changes>, change: &Change) -> Result<Facts> {
    match workspace.candidate(change, None)? {
        Some(candidate) => {
            facts_with(workspace, change, &candidate, &signed::weigh(workspace, &change.id, &candidate)?)
        }
        None => workspace.read_state(|state| Ok(state.facts(change, workspace.settings))),
    }
}

fn facts_with(
    workspace: &Workspace<impl Changes>,
    change: &Change,
    candidate: &Candidate,
    weighed: &Weighed,
) -> Result<Facts> {
    let ahead = branch_end::ahead(workspace, change, candidate.target.as_ref())?;
    let shortfalls = weighed.shortfalls.clone();
    workspace.read_state(|state| Ok(Facts { shortfalls, ahead, ..state.facts(change, workspace.settings) }))
}

//! A person's decision on a change.

use super::changes::Changes;
use super::checks::{Given, Occasion};
use super::content::{Ahead, Drift};
use super::dossier::Docket;
use super::next::Position;
use super::person::{Decision, Ruling};
use super::rules::Obstacle;
use super::workspace::Workspace;
use super::{branch_end, seal, steps};
use crate::actor::Caller;
use crate::candidate::Candidate;
use crate::failure::{Failure, Result, Warning};
use crate::git::work::Start;
use crate::ids::UnitId;
use crate::review::reading::Reading;
use crate::review::verdict::Subject;
use crate::store::event::Step;

/// What an approval would accept along with the change's own work. Where the branch's end cannot be found, the approval
/// is of the recorded work, and closing says what is wrong.
pub fn to_accept(
    workspace: &Workspace<impl Changes>,
    position: &Position,
    decision: Decision,
) -> Result<Option<Ahead>> {
    if decision != Decision::Approve || position.subject != Subject::Code || !position.change.is_open() {
        return Ok(None);
    }
    Ok(branch_end::ahead(workspace, &position.change, workspace.target()?.as_ref()).unwrap_or_default())
}

/// The work at the branch's end, which the approval moves the change on to. It must be what the person was asked about.
pub fn later_work(
    workspace: &Workspace<impl Changes>,
    id: &UnitId,
    ruling: &Ruling,
    reading: &Reading,
    start: Start,
) -> Result<Option<Candidate>> {
    let position = workspace.position(id, Vec::new())?;
    let ahead = if ruling.about.is_none() { to_accept(workspace, &position, ruling.decision)? } else { None };
    let Some(Ahead { end, .. }) = ahead else { return Ok(None) };
    if reading.content.is_some() && reading.branch_end.as_ref() != Some(&end) {
        return Err(workspace.refuse(&position.change, Obstacle::Drift(Drift::SinceShown)));
    }
    let (git, target) = (workspace.git(), workspace.target()?);
    let found = git.work(Some(&end), start, position.change.work_to_follow(), target.as_ref())?;
    git.pin(id.as_str(), &found.0)?;
    Candidate::resolve(&git, target, found).map(Some)
}

/// Later work must still pass its checks.
pub fn unchecked(cause: Failure) -> Warning {
    Warning::because("The approval is recorded, but the unit cannot close until its checks pass.", cause)
}

/// For a change that stands alone. Gives the step that it recorded.
pub fn decide(
    workspace: &Workspace<impl Changes>,
    id: &UnitId,
    ruling: &Ruling,
    reading: &mut Reading,
) -> Result<(Step, Vec<Warning>)> {
    let Some(judgment) = ruling.judgment() else {
        steps::abort(workspace, Caller::Person, id, ruling.reason())?;
        return Ok((Step::Abort { reason: ruling.reason() }, Vec::new()));
    };
    let later = later_work(workspace, id, ruling, reading, Start::Target)?;
    let accepted = later.as_ref().map(|later| &later.work);
    let (review, mut warnings) =
        steps::give_verdict(&Docket::new(workspace, id), Caller::Person, &judgment, reading, accepted)?;
    if let Some(later) = &later {
        let checked = steps::run_checks(workspace, Caller::Person, id, later, Occasion::Submit(Given::default()));
        warnings.extend(checked.err().map(unchecked));
    }
    warnings.extend(seal::seal(workspace, Caller::Person, id, later.as_ref())?.warnings);
    Ok((Step::Review(review), warnings))
}

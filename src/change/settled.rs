//! A submit of work that needs no review: it is exempt, or signed already.

use super::work::{self, Found};
use super::workspace::Workspace;
use super::{checks, share};
use crate::candidate::in_force::InForce;
use crate::failure::{Result, Warning};
use crate::git::work::Work;
use crate::policy::check::Check;
use crate::verify::sign_off::{self, SignOff};
use crate::waves::answer::{Answer, Body, Settled, Submitted};
use crate::waves::unit::Unit;

pub fn find(workspace: &Workspace, work: &Work, in_force: &InForce) -> Result<Option<Settled>> {
    if in_force.is_exempt() {
        return Ok(Some(Settled::Exempt(work.delta.clone())));
    }
    let required = in_force.required_checks();
    let sign_offs = workspace.read_state(|state| Ok(state.sign_offs_where(|delta| delta.is_same_as(&work.delta))))?;
    let sound =
        sign_offs.into_iter().rfind(|sign_off| sign_off::shortfalls(sign_off, &Vec::from_iter(&required)).is_empty());
    Ok(sound.map(|sign_off| Settled::Signed(Box::new(sign_off))))
}

/// The closed unit that can take another run of its signed work, so that a red one counts against it.
pub fn unit_to_reopen(workspace: &Workspace, sign_off: &SignOff) -> Result<Option<Unit>> {
    let can_reopen = |unit: &&Unit| unit.is_submitted() && !unit.is_open();
    workspace.read_state(|state| Ok(state.get(&sign_off.unit).filter(can_reopen).cloned()))
}

/// `given` is the command that came with the submit. It runs, though no unit records it.
pub fn answer(workspace: &Workspace, (work, notes): Found, settled: Settled, given: Option<Check>) -> Result<Answer> {
    let run = given.map(|check| checks::run_alone(workspace, &work, &check)).transpose()?;
    let left_out = work::left_out(&notes);
    let mut answer = Answer { new_files: workspace.git().added_paths(&work.delta)?, ..Answer::default() };
    answer.warnings.extend(left_out.as_deref().map(crate::git::words::left_out).map(Warning::new));
    answer.left_out = left_out.unwrap_or_default();
    if let Settled::Signed(sign_off) = &settled {
        answer.unit_id = Some(sign_off.unit.clone());
        answer.warnings.extend(share::write_if_shared(workspace, &work, SignOff::clone(sign_off)));
    }
    Ok(Answer { body: Body::Submitted(Submitted::Settled(settled, run.map(Box::new))), ..answer })
}

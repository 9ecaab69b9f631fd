//! Recording a unit's work, or creating a parent's children.

use super::permit::{self, Permit};
use crate::actor::Caller;
use crate::change::work::{self, Found};
use crate::change::workspace::Workspace;
use crate::failure::Result;
use crate::store::event::{Recorded, Step, Submission};
use crate::waves::answer::Answer;
use crate::waves::call::Call;
use crate::waves::engine::refuse_commit_of_parent;
use crate::waves::inputs;

pub fn execute(workspace: &Workspace, caller: Caller, call: &Call) -> Result<Answer> {
    let (base, call) = &inputs::take_base(call)?;
    let permit = permit::begin(workspace, caller, call)?;
    let found = match &call.revision {
        Some(revision) => {
            let commit = workspace.git().expand(revision)?;
            if !permit.unit.engine.demands().parents_have_code {
                permit.act(|_, unit| refuse_commit_of_parent(unit))?;
            }
            Some(work::find(workspace, &permit.unit, Some(&commit), base.as_deref())?)
        }
        None => None,
    };
    record(workspace, &permit, call, found, Submission::default())
}

pub fn record(
    workspace: &Workspace,
    permit: &Permit,
    call: &Call,
    found: Option<Found>,
    submission: Submission,
) -> Result<Answer> {
    let (code, warnings) = match found {
        Some(found) => {
            let (code, warnings) = work::as_code(workspace, &permit.unit, found)?;
            (Some(code), warnings)
        }
        None => (None, Vec::new()),
    };
    let work = code.as_ref().and_then(|code| code.work.clone());
    let commit = work.as_ref().map(|work| &work.commit);
    let (mut answer, children) = permit.act(|engine, unit| engine.execute(unit, call, commit))?;
    answer.warnings.extend(warnings);
    let answer = permit.record(Step::Work(Recorded { code, children, submission }), answer)?;
    // Only now is the unit surely open, so that no other call takes these refs for an ended unit's.
    if let Some(work) = work {
        workspace.git().pin(permit.unit.id.as_str(), &work)?;
    }
    Ok(answer)
}

//! Writing a design, or replacing one.

use super::{Workspace, step};
use crate::actor::Caller;
use crate::model::answer::Answer;
use crate::model::call::Call;
use crate::model::failure::Result;
use crate::model::roles::Action;
use crate::model::warning::Warning;
use crate::store::event::{Plan, Step};

pub fn design(workspace: &Workspace, caller: Caller, call: &Call) -> Result<Answer> {
    let permit = step::begin(workspace, caller, call)?;
    let (head, branch) = if permit.unit.design.is_none() { workspace.git().head_and_branch() } else { (None, None) };
    let (mut answer, plan) = permit.act(|engine, unit| engine.design(unit, call))?;
    let names_no_folder = call.input.contains_key("testCommand") && !call.input.contains_key("testCwd");
    if names_no_folder {
        answer.warnings.extend(workspace.folder_in_worktree().map(Warning::TestsRunAtTheTop));
    }
    permit.record(Step::Design(Plan { head, branch, is_replan: call.action == Action::Replan, ..plan }), answer)
}

//! Writing a design, or replacing one.

use super::permit;
use crate::actor::Caller;
use crate::change::workspace::Workspace;
use crate::failure::{Result, Warning};
use crate::store::event::{Plan, Step};
use crate::text::excerpt;
use crate::waves::answer::Answer;
use crate::waves::call::Call;
use crate::waves::roles::Action;
use crate::waves::state::State;

pub fn design(workspace: &Workspace<State>, caller: Caller, call: &Call) -> Result<Answer> {
    let permit = permit::begin(workspace, call.attempt(caller)?)?;
    let (head, branch) = if permit.unit.design.is_none() { workspace.git().head_and_branch() } else { (None, None) };
    let (mut answer, plan) = permit.act(|engine, unit| engine.design(unit, call))?;
    let names_no_folder = call.input.contains_key("testCommand") && !call.input.contains_key("testCwd");
    if names_no_folder {
        answer.warnings.extend(workspace.folder_in_worktree().map(|folder| Warning::new(format!("The test command will run at the top of the worktree, not in {}. To run it there, give that as testCwd.", excerpt(&folder)))));
    }
    permit.record(Step::Design(Plan { head, branch, is_replan: call.action == Action::Replan, ..plan }), answer)
}

//! The steps of a role's tool, one function each.
//!
//! A write always goes one way: the whitelist, the rules, the engine, the rules again under the ledger's lock, the ledger.

pub mod abort;
pub mod close;
pub mod create;
pub mod design;
pub mod execute;
pub mod on_change;
pub mod permit;
pub mod read;
pub mod review;
pub mod run_tests;

use super::answer::Answer;
use super::call::Call;
use super::inputs::abort_reason;
use super::roles::Action;
use super::state::State;
use crate::actor::Caller;
use crate::change::checks::Occasion;
use crate::change::secrets;
use crate::change::workspace::Workspace;
use crate::failure::{Result, Warning};
use crate::store::failure::ledger_flaw;

pub fn perform(workspace: &Workspace<State>, caller: Caller, call: &Call) -> Result<Answer> {
    with_ledger(workspace, || {
        if call.action.is_read() {
            return read::read(workspace, caller, call);
        }
        // Designing and giving up need no git. A step that runs or shows something asks again, and then fails.
        let _ = secrets::learn(workspace);
        if call.action == Action::Create {
            return create::create(workspace, caller, call);
        }
        if workspace.stands_alone(call.unit()?)? {
            return on_change::perform(workspace, caller, call);
        }
        match call.action {
            Action::Design | Action::Replan => design::design(workspace, caller, call),
            Action::DesignReview | Action::ExecReview => review::by_hand(workspace, caller, call),
            Action::Execute => execute::execute(workspace, caller, call),
            Action::Test => run_tests::test(workspace, caller, call, None, Occasion::Asked).map(|(answer, _)| answer),
            Action::Retrospect => close::retrospect(workspace, caller, call),
            Action::Closeout => close::close(workspace, caller, call),
            _ => abort::abort(workspace, caller, call.unit()?, || abort_reason(&call.input)),
        }
    })
}

/// Adds to an answer what is wrong with the ledger, and what the engine wrote to stderr.
pub fn with_ledger(workspace: &Workspace<State>, step: impl FnOnce() -> Result<Answer>) -> Result<Answer> {
    let flaw = workspace.ledger.health(&workspace.context.cancel)?.flaw;
    let mut answer = step()?;
    answer.warnings.extend(flaw.map(|flaw| Warning::new(ledger_flaw(&flaw))));
    answer.judge_stderr(workspace.settings)
}

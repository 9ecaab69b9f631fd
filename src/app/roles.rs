//! What people and agents can do, one function each.
//!
//! A write always goes one way: the whitelist, the rules, the engine, the rules again under the ledger's lock, the ledger.

use crate::actor::{Actor, Caller};
use crate::change::workspace::{Workflow, Workspace};
use crate::change::{secrets, share};
use crate::failure::{Result, Warning};
use crate::git::{Git, Repo};
use crate::policy::settings::Settings;
use crate::process::Context;
use crate::review::verdict::Subject;
use crate::store::failure::ledger_flaw;
use crate::waves::admit;
use crate::waves::answer::Answer;
use crate::waves::call::{Arguments, Call};
use crate::waves::cw::{Cw, guard};
use crate::waves::roles::{Action, Role};
use crate::waves::steps::{abort, close, create, design, execute, read, review, run_tests};

/// One call of a role's tool.
pub fn run(workflow: &Workflow, context: &Context, actor: &Actor, role: Role, arguments: &Arguments) -> Result<Answer> {
    let call = admit::admit(role, arguments, &context.cwd)?;
    context.cancel.check()?;
    perform(&workflow.open(context)?, Caller::Agent(actor), &call)
}

pub fn perform(workspace: &Workspace, caller: Caller, call: &Call) -> Result<Answer> {
    let flaw = workspace.ledger.health(&workspace.context.cancel)?.flaw;
    if !call.action.is_read() {
        // Designing and giving up need no git. A step that runs or shows something asks again, and then fails.
        let _ = secrets::learn(workspace);
    }
    let mut answer = match call.action {
        Action::Create => create::create(workspace, caller, call),
        Action::Design | Action::Replan => design::design(workspace, caller, call),
        Action::DesignReview => review::review(workspace, caller, call, Subject::Design),
        Action::Execute => execute::execute(workspace, caller, call),
        Action::Test => share::keeping_records(workspace, call.unit()?, || run_tests::test(workspace, caller, call)),
        Action::ExecReview => {
            share::keeping_records(workspace, call.unit()?, || review::review(workspace, caller, call, Subject::Code))
        }
        Action::Retrospect => close::retrospect(workspace, caller, call),
        Action::Closeout => close::close(workspace, caller, call),
        Action::Abort => abort::abort(workspace, caller, call),
        Action::Status | Action::Handoff | Action::List | Action::Tree | Action::Frontier => {
            read::read(workspace, caller, call)
        }
    }?;
    answer.warnings.extend(flaw.map(|flaw| Warning::new(ledger_flaw(&flaw))));
    answer.judge_stderr(workspace.settings)
}

/// One whitelisted call of the real cw, with no ledger and so no rule but the first.
pub fn run_cw(context: &Context, settings: &Settings, role: Role, arguments: &Arguments) -> Result<Answer> {
    let call = admit::admit(role, arguments, &context.cwd)?;
    if !call.action.is_read() && call.action != Action::Create {
        call.unit()?;
    }
    let repo = &Repo::around(&context.cwd)?;
    let cw = Cw::resolve(context)?;
    let revision = call.revision.as_ref().filter(|_| call.action == Action::Execute);
    let commit = revision.map(|revision| Git { context, repo }.expand(revision)).transpose()?;
    let mut answer = cw.send(context, repo, &call, commit.as_ref())?;
    answer.unit_id = answer.unit_id.or(call.unit_id);
    answer.judge_stderr(settings)
}

/// What to put before a command of the agent's POSIX shell, on the same line.
pub fn shell_prefix(workflow: &Workflow, context: &Context) -> Result<Option<String>> {
    // Without a working directory there is nothing to guard, and the shell has its own complaint.
    let Ok(repo) = Repo::around(&context.cwd) else { return Ok(None) };
    guard::shell_prefix(context, &workflow.ledger_of(&repo))
}

#[cfg(test)]
#[cfg(unix)]
mod tests;

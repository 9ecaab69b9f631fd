//! A call of a role's tool, with the ledger or straight to cw.

use crate::actor::{Actor, Caller};
use crate::change::workspace::Workflow;
use crate::failure::Result;
use crate::git::{Git, Repo};
use crate::policy::settings::Settings;
use crate::process::Context;
use crate::waves::admit;
use crate::waves::answer::Answer;
use crate::waves::call::Arguments;
use crate::waves::cw::{Cw, guard};
use crate::waves::roles::{Action, Role};
use crate::waves::state::State;
use crate::waves::steps;

/// One call of a role's tool.
pub fn run(
    workflow: &Workflow<State>,
    context: &Context,
    actor: &Actor,
    role: Role,
    arguments: &Arguments,
) -> Result<Answer> {
    let call = admit::admit(role, arguments, &context.cwd)?;
    context.cancel.check()?;
    steps::perform(&workflow.open(context)?, Caller::Agent(actor), &call)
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
pub fn shell_prefix(workflow: &Workflow<State>, context: &Context) -> Result<Option<String>> {
    // Without a working directory there is nothing to guard, and the shell has its own complaint.
    let Ok(repo) = Repo::around(&context.cwd) else { return Ok(None) };
    guard::shell_prefix(context, &workflow.ledger_of(&repo))
}

#[cfg(test)]
#[cfg(unix)]
mod tests;

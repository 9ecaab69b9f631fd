//! Learning a worktree's secrets before text leaves it, and running the commands that the ledger holds only masked.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::changes::Changes;
use super::failure::SubmitFailure;
use super::workspace::Workspace;
use crate::failure::Result;
use crate::ids::UnitId;
use crate::policy::check::TestCommand;
use crate::process::{Context, Shell, secrets_on_disk};
use crate::secrets::{MASK, secrets_in_command, secrets_in_variable};

/// Tells the masker what the worktree's private files hold. It asks git once for each workspace.
pub fn learn(workspace: &Workspace<impl Changes>) -> Result<()> {
    if workspace.knows_secrets.get() {
        return Ok(());
    }
    let Workspace { context, repo, .. } = workspace;
    let files = workspace.git().private_files()?;
    context.learned.add(files.iter().flat_map(|path| secrets_on_disk(&repo.root, path)));
    let variables = Shell::variables_after_prefix(context)?;
    context.learned.add(variables.iter().flat_map(|(name, value)| secrets_in_variable(name, value)));
    workspace.knows_secrets.set(true);
    Ok(())
}

/// Each unit's test command as it was given, where the ledger has it masked. They last as long as the session.
#[derive(Default)]
pub struct GivenCommands(Mutex<HashMap<UnitId, String>>);

impl GivenCommands {
    fn commands(&self) -> MutexGuard<'_, HashMap<UnitId, String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn keep(&self, context: &Context, id: &UnitId, command: &str) {
        if context.masker().command(command) != command {
            self.commands().insert(id.clone(), command.into());
        }
    }

    /// The command to run for one that is stored. In its masked form it would run with another password.
    pub fn to_run(&self, context: &Context, id: &UnitId, stored: &TestCommand) -> Result<TestCommand> {
        let command = if stored.command.contains(MASK) {
            let given = self.commands().get(id).cloned();
            let given = given.filter(|given| context.masker().command(given) == stored.command);
            given.ok_or_else(|| SubmitFailure::MaskedCommand(stored.command.clone()))?
        } else {
            stored.command.clone()
        };
        context.learned.add(secrets_in_command(&command));
        Ok(TestCommand { command, cwd: stored.cwd.clone() })
    }
}

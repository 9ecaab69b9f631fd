//! Asking a person before a command runs, and remembering their yes.

pub mod trust;
pub mod words;

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Cancel;
use super::failure::ProcessFailure;
use crate::failure::Result;
use trust::{Trust, Unallowed};

/// Puts the commands before a person, and waits for the answer.
pub type Ask = Arc<dyn Fn(&[Unallowed], &Cancel) -> Result<bool> + Send + Sync>;

/// The commands that a person has allowed in this session.
#[derive(Clone, Default)]
pub struct Allowed(Arc<Mutex<HashSet<String>>>);

#[derive(Clone, Default)]
pub struct Leave {
    /// None for a program, which answers for what it calls.
    pub trust: Option<Trust>,
    /// None where there is nobody to ask.
    pub ask: Option<Ask>,
    pub allowed: Allowed,
}

impl Leave {
    fn allowed(&self) -> MutexGuard<'_, HashSet<String>> {
        self.allowed.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn allow(&self, command: &str) {
        self.allowed().insert(command.into());
    }

    /// One question covers all the commands.
    pub fn require(&self, cancel: &Cancel, of_policy: &[String], of_author: &[String]) -> Result<()> {
        let mut commands = self.trust.map(|it| it.unallowed(of_policy, of_author)).unwrap_or_default();
        commands.retain(|it| !self.allowed().contains(&it.command));
        if commands.is_empty() {
            return Ok(());
        }
        match self.ask.as_ref().map(|ask| ask(&commands, cancel)).transpose()? {
            Some(true) => commands.iter().for_each(|it| self.allow(&it.command)),
            answer => return Err(ProcessFailure::NoLeave { commands, was_asked: answer.is_some() }.into()),
        }
        Ok(())
    }
}

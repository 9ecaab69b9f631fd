//! The countersign rules, the same for every engine.
//!
//! A call flows one way: whitelist, rules, engine, ledger, outcome.

mod evidence;
pub mod guard;
mod identity;
mod job;
mod line;
mod moving_in;
mod person;
mod reading;
mod reconcile;
mod reviewer;
mod rules;
mod writing;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use identity::Caller;
pub use identity::{Actor, PastCall};
use job::Job;
pub use person::Decision;
pub use reviewer::Launch;

use crate::call::{Arguments, Call, Outcome};
use crate::context::Context;
use crate::failure::Result;
use crate::ledger::{Content, Ledger};
use crate::repo::Repo;
use crate::roles::{Action, Role};

/// A reviewer's session (none for a person) and a unit.
type Reading = (Option<String>, String);

/// What is worth keeping between calls. It holds no role and no identity: each call brings its own.
#[derive(Default)]
pub struct Workflow {
    ledger: Mutex<Option<Arc<Ledger>>>,
    /// The content that each reviewer was last shown, so that a verdict cannot land on anything else.
    shown: Mutex<HashMap<Reading, Content>>,
}

impl Workflow {
    /// The repository around the caller, and its ledger.
    pub fn locate(&self, context: &Context) -> Result<(Repo, Arc<Ledger>)> {
        let repo = Repo::around(&context.cwd)?;
        let dir = repo.state_dir();
        let mut kept = self.ledger.lock().unwrap_or_else(PoisonError::into_inner);
        kept.take_if(|ledger| ledger.dir() != dir);
        let ledger = Arc::clone(kept.get_or_insert_with(|| Arc::new(Ledger::in_dir(dir))));
        drop(kept);
        moving_in::adopt_ledger(context, &repo, &ledger)?;
        Ok((repo, ledger))
    }

    fn shown(&self) -> MutexGuard<'_, HashMap<Reading, Content>> {
        self.shown.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// One call of a role's tool.
    pub fn run(&self, context: &Context, actor: &Actor, role: Role, arguments: &Arguments) -> Result<Outcome> {
        self.perform(context, Caller::Agent(actor), Call::admit(role, arguments, &context.cwd)?)
    }

    fn perform(&self, context: &Context, caller: Caller, call: Call) -> Result<Outcome> {
        context.cancel.check()?;
        let (repo, ledger) = self.locate(context)?;
        let job = Job { workflow: self, context, repo: &repo, ledger: &ledger, caller };
        let flaw = ledger.health(&context.cancel)?.flaw;
        let mut outcome = match call.action {
            Action::Test => {
                let context = &guard::for_tests(job.context_at_commit(call.unit()?)?, &ledger)?;
                Job { context, repo: &Repo::around(&context.cwd)?, ..job }.write(call)
            }
            action if action.is_read() => job.read(call),
            _ => job.write(call),
        }?;
        outcome.warnings.extend(flaw.map(|flaw| flaw.describe(ledger.path())));
        outcome.judge_stderr(&context.settings)
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests;

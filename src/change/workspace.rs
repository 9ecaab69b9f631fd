//! Where a call takes place: the repository, its ledger, and the engine for a unit.

use std::cell::Cell;
use std::sync::{Arc, Mutex, PoisonError};

use super::secrets::GivenCommands;
use crate::failure::{Result, Warning};
use crate::git::{Git, Repo, Target};
use crate::ids::UnitId;
use crate::policy::check::inner_path;
use crate::policy::settings::Settings;
use crate::process::Context;
use crate::review::reading::Readings;
use crate::store::ledger::Ledger;
use crate::store::migrate::migrate_into_git;
use crate::store::pin::pin_old_work;
use crate::verify::branch::LocalClone;
use crate::verify::sign_off::{Shortfall, SignOff};
use crate::waves::builtin::Builtin;
use crate::waves::cw::{self, Choice, Cw};
use crate::waves::engine::{Engine, EngineKind};
use crate::waves::rules::requirements::Facts;
use crate::waves::state::State;
use crate::waves::unit::Unit;

/// What is worth keeping between calls. It holds no role and no identity: each call brings its own.
pub struct Workflow {
    pub settings: Settings,
    ledger: Mutex<Option<Arc<Ledger<State>>>>,
    readings: Readings,
    given_commands: GivenCommands,
}

impl Workflow {
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            ledger: Mutex::default(),
            readings: Readings::default(),
            given_commands: GivenCommands::default(),
        }
    }

    pub fn open<'a>(&'a self, context: &'a Context) -> Result<Workspace<'a>> {
        let repo = Repo::around(&context.cwd)?;
        let ledger = self.ledger_of(&repo);
        let git = &Git { context, repo: &repo };
        migrate_into_git(git, &ledger)?;
        pin_old_work(git, &ledger, self.settings.target_branch.as_deref());
        let Self { readings, given_commands, settings, .. } = self;
        Ok(Workspace { context, repo, ledger, readings, given_commands, knows_secrets: Cell::new(false), settings })
    }

    pub fn ledger_of(&self, repo: &Repo) -> Arc<Ledger<State>> {
        let dir = repo.state_dir();
        let mut kept = self.ledger.lock().unwrap_or_else(PoisonError::into_inner);
        kept.take_if(|ledger| ledger.dir() != dir);
        Arc::clone(kept.get_or_insert_with(|| Arc::new(Ledger::in_dir(dir))))
    }
}

pub struct Workspace<'a> {
    pub context: &'a Context,
    pub settings: &'a Settings,
    pub repo: Repo,
    pub ledger: Arc<Ledger<State>>,
    pub readings: &'a Readings,
    pub given_commands: &'a GivenCommands,
    /// Whether the masker has been told what this worktree holds.
    pub knows_secrets: Cell<bool>,
}

impl<'a> Workspace<'a> {
    /// The same ledger, from another worktree of the repository.
    pub fn moved_to(&self, context: &'a Context) -> Result<Self> {
        let repo = Repo::around(&context.cwd)?;
        let knows_secrets = Cell::new(self.knows_secrets.get() && repo == self.repo);
        Ok(Self { context, repo, ledger: self.ledger.clone(), knows_secrets, ..*self })
    }

    pub fn git(&self) -> Git<'_> {
        Git { context: self.context, repo: &self.repo }
    }

    /// The branch that work merges into, if there is one.
    pub fn target(&self) -> Result<Option<Target>> {
        self.git().target(self.settings.target_branch.as_deref())
    }

    /// The caller's directory below the worktree's top, unless it is the top.
    pub fn folder_in_worktree(&self) -> Option<String> {
        let cwd = dunce::canonicalize(&self.context.cwd).ok()?;
        inner_path(&cwd.strip_prefix(&self.repo.root).ok()?.to_string_lossy()).filter(|folder| folder != ".")
    }

    pub fn read_state<T>(&self, read: impl FnOnce(&State) -> Result<T>) -> Result<T> {
        self.ledger.read(&self.context.cancel, read)?
    }

    /// What the ledger and the settings tell the rules about a unit.
    pub fn facts(&self, state: &State, unit: &Unit) -> Facts {
        Facts::from_ledger(state, unit, self.settings)
    }

    pub fn builtin(&self) -> Box<dyn Engine + '_> {
        Box::new(Builtin { context: self.context, settings: self.settings, ledger: &self.ledger })
    }

    /// The engine that a unit was created on, or else the one for new work.
    pub fn engine(&self, id: Option<&UnitId>) -> Result<(Box<dyn Engine + '_>, Option<Warning>)> {
        let created_on = self.read_state(|state| Ok(id.and_then(|id| state.get(id)).map(|unit| unit.engine)))?;
        let choice = match id.zip(created_on) {
            Some((_, EngineKind::Builtin)) => Choice::Builtin(None),
            Some((id, kind)) => Choice::Cw(Cw::resolve_for(self.context, id, kind)?),
            None => cw::choose(self.context, &self.repo, self.settings.engine)?,
        };
        Ok(match choice {
            Choice::Cw(cw) => (cw.engine(self.context, &self.repo, &self.ledger), None),
            Choice::Builtin(problem) => {
                (self.builtin(), problem.map(|cause| Warning::because("The built-in engine is used, because", cause)))
            }
        })
    }
}

impl LocalClone for Workspace<'_> {
    fn git(&self) -> Git<'_> {
        self.git()
    }

    fn settings(&self) -> &Settings {
        self.settings
    }

    fn sign_offs(&self) -> Result<Vec<SignOff>> {
        self.ledger.require_sound(&self.context.cancel)?;
        self.read_state(|state| Ok(state.sign_offs()))
    }

    fn overturning(&self, sign_off: &SignOff) -> Result<Option<Shortfall>> {
        self.read_state(|state| Ok(state.overturning(sign_off)))
    }
}

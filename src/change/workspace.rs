//! Where a call takes place: the repository and its ledger, whose state is `S`.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use super::changes::Changes;
use super::next::Position;
use super::requirements::Facts;
use super::rules::Obstacle;
use super::secrets::GivenCommands;
use super::state::Change;
use super::work::RECENT_CHANGES;
use crate::actor::Caller;
use crate::candidate::Candidate;
use crate::candidate::in_force::InForce;
use crate::failure::{Failure, Result};
use crate::git::{Git, Repo, Target};
use crate::ids::UnitId;
use crate::policy::check::inner_path;
use crate::policy::settings::Settings;
use crate::process::{Cancel, Context};
use crate::review::reading::Readings;
use crate::store::event::{Event, Step};
use crate::store::excerpt::Wanted;
use crate::store::ledger::Ledger;
use crate::store::migrate::migrate_into_git;
use crate::store::pin::pin_old_work;
use crate::verify::branch::LocalClone;
use crate::verify::local::Recalled;
use crate::verify::sign_off::{Shortfall, SignOff};

/// What is worth keeping between calls. It holds no identity: each call brings its own.
pub struct Workflow<S> {
    pub settings: Settings,
    ledger: Mutex<Option<Arc<Ledger<S>>>>,
    readings: Readings,
    given_commands: GivenCommands,
}

impl<S: Changes> Workflow<S> {
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            ledger: Mutex::default(),
            readings: Readings::default(),
            given_commands: GivenCommands::default(),
        }
    }

    pub fn open<'a>(&'a self, context: &'a Context) -> Result<Workspace<'a, S>> {
        let Self { settings, readings, given_commands, .. } = self;
        let repo = Repo::around(&context.cwd)?;
        let ledger = self.ledger_of(&repo);
        let git = &Git { context, repo: &repo };
        migrate_into_git(git, &ledger)?;
        pin_old_work(git, &ledger, settings.target_branch.as_deref());
        Ok(Workspace {
            context,
            settings,
            repo,
            ledger,
            readings,
            given_commands,
            knows_secrets: Cell::new(false),
            in_force_at_head: OnceCell::new(),
        })
    }

    pub fn ledger_of(&self, repo: &Repo) -> Arc<Ledger<S>> {
        let dir = repo.state_dir();
        let mut kept = self.ledger.lock().unwrap_or_else(PoisonError::into_inner);
        kept.take_if(|ledger| ledger.dir() != dir);
        Arc::clone(kept.get_or_insert_with(|| Arc::new(Ledger::in_dir(dir))))
    }
}

pub struct Workspace<'a, S> {
    pub context: &'a Context,
    pub settings: &'a Settings,
    pub repo: Repo,
    pub ledger: Arc<Ledger<S>>,
    pub readings: &'a Readings,
    pub given_commands: &'a GivenCommands,
    /// Whether the masker has been told what this worktree holds.
    pub knows_secrets: Cell<bool>,
    pub in_force_at_head: OnceCell<Result<InForce>>,
}

impl<'a, S: Changes> Workspace<'a, S> {
    /// The same ledger, in another context. That may be in another worktree of the repository.
    pub fn moved_to(&self, context: &'a Context) -> Result<Self> {
        let is_same_place = context.cwd == self.context.cwd;
        let repo = if is_same_place { self.repo.clone() } else { Repo::around(&context.cwd)? };
        let knows_secrets = Cell::new(self.knows_secrets.get() && is_same_place);
        Ok(Self {
            context,
            repo,
            ledger: self.ledger.clone(),
            knows_secrets,
            in_force_at_head: OnceCell::new(),
            ..*self
        })
    }

    /// A session cannot change its directory, but its shell can commit in any worktree.
    pub fn context_in(&self, worktree: &Path) -> Context {
        let cwd = if worktree == self.repo.root { &self.context.cwd } else { worktree };
        Context { cwd: cwd.to_owned(), ..self.context.clone() }
    }

    pub fn git(&self) -> Git<'_> {
        Git { context: self.context, repo: &self.repo }
    }

    /// The branch that work merges into, if there is one.
    pub fn target(&self) -> Result<Option<Target>> {
        self.git().target(self.settings.target_branch.as_deref())
    }

    /// The policy that would judge more work here. A call asks git only once.
    pub(super) fn in_force_at_head(&self) -> Result<InForce> {
        self.in_force_at_head.get_or_init(|| InForce::at_head(&self.git(), self.target()?.as_ref())).clone()
    }

    /// The caller's directory below the worktree's top, unless it is the top.
    pub fn folder_in_worktree(&self) -> Option<String> {
        let cwd = dunce::canonicalize(&self.context.cwd).ok()?;
        inner_path(&cwd.strip_prefix(&self.repo.root).ok()?.to_string_lossy()).filter(|folder| folder != ".")
    }

    /// The change's recorded work as a candidate: `known`, if that is it.
    pub fn candidate<'k>(&self, change: &Change, known: Option<&'k Candidate>) -> Result<Option<Cow<'k, Candidate>>> {
        // Work of version 1 is pinned against the target, so a wrong setting is the likelier cause.
        let Some(work) = change.require_work().or_else(|gone| self.target().and(Err(gone)))? else { return Ok(None) };
        Ok(Some(match known.filter(|known| known.work == *work) {
            Some(known) => Cow::Borrowed(known),
            None => Cow::Owned(Candidate::resolve(&self.git(), self.target()?, (work.clone(), Vec::new()))?),
        }))
    }

    /// The same, against the target as it is by now. A review may have taken minutes.
    pub fn candidate_now(&self, change: &Change, known: Option<&Candidate>) -> Result<Option<Candidate>> {
        let known = known.map(|known| known.against(&self.git(), self.target()?)).transpose()?;
        Ok(self.candidate(change, known.as_deref())?.map(Cow::into_owned))
    }

    /// For what must follow a verdict that is on record.
    pub fn past_abort<T>(&self, work: impl FnOnce(&Workspace<S>) -> Result<T>) -> Result<T> {
        work(&self.moved_to(&Context { cancel: Cancel::default(), ..self.context.clone() })?)
    }

    pub fn require_sound_ledger(&self) -> Result<()> {
        self.ledger.require_sound(&self.context.cancel)
    }

    pub fn read_state<T>(&self, read: impl FnOnce(&S) -> Result<T>) -> Result<T> {
        self.ledger.read(&self.context.cancel, read)?
    }

    pub fn change(&self, id: &UnitId) -> Result<Change> {
        self.read_state(|state| state.change(id).cloned())
    }

    /// `shortfalls` are those of its sign-off, where git has been asked. It outlasts an abort, as [`Self::append`] does.
    pub fn position(&self, id: &UnitId, shortfalls: Vec<Shortfall>) -> Result<Position> {
        self.ledger.read(&Cancel::default(), |state| {
            let change = state.change(id)?;
            Ok(state.position(change, &Facts { shortfalls, ..state.facts(change, self.settings) }))
        })?
    }

    /// The change as it stands, if `rule` allows a step on it.
    pub fn ask(&self, id: &UnitId, rule: impl Fn(&Change, &Facts) -> Result<(), Obstacle>) -> Result<Change> {
        self.read_state(|state| self.ask_in(state, id, rule).cloned())
    }

    fn ask_in<'s>(
        &self,
        state: &'s S,
        id: &UnitId,
        rule: impl Fn(&Change, &Facts) -> Result<(), Obstacle>,
    ) -> Result<&'s Change> {
        let change = state.change(id)?;
        let facts = state.facts(change, self.settings);
        rule(change, &facts).map_err(|obstacle| state.refuse(change, &facts, obstacle))?;
        Ok(change)
    }

    /// A refusal that no rule of the ledger's gives.
    pub fn refuse(&self, change: &Change, obstacle: Obstacle) -> Failure {
        let refusal = self.read_state(|state| Ok(state.refuse(change, &state.facts(change, self.settings), obstacle)));
        refusal.unwrap_or_else(|failure| failure)
    }

    /// Appends a step, if `rule` still allows it under the ledger's lock.
    pub fn record(
        &self,
        caller: Caller,
        id: &UnitId,
        step: Step,
        rule: impl Fn(&Change, &Facts) -> Result<(), Obstacle>,
    ) -> Result<()> {
        self.append(|state| self.ask_in(state, id, rule).map(|_| Event::new(id, step, caller.signature())))
    }

    /// Once something has been done, an abort comes too late: the ledger must hear of it.
    pub fn append(&self, decide: impl FnOnce(&S) -> Result<Event>) -> Result<()> {
        let masker = self.context.masker();
        self.ledger.append(&Cancel::default(), |state| Ok(decide(state)?.masked(&masker)))
    }
}

impl<S: Changes> LocalClone for Workspace<'_, S> {
    fn git(&self) -> Git<'_> {
        self.git()
    }

    fn settings(&self) -> &Settings {
        self.settings
    }

    fn recall(&self, carried: &[&SignOff], wanted: &dyn Fn() -> Result<Wanted>) -> Result<Recalled> {
        self.ledger.read_about(&self.context.cancel, wanted, |state, soundness| {
            let own = state.sign_offs(|_| true).into_iter().rev().map(|sign_off| {
                let overturning = state.overturning(&sign_off);
                (sign_off, overturning)
            });
            Recalled {
                overturnings: carried.iter().map(|sign_off| state.overturning(sign_off)).collect(),
                sign_offs: soundness.map(|()| own.collect()),
                rejections: state.all().rev().filter_map(Change::rejection).take(RECENT_CHANGES).collect(),
            }
        })
    }
}

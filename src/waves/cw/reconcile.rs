//! Rule 5: unsigned reviews do not count.
//!
//! What was done in cw without our tools is brought into the ledger: units, designs, aborts, and the mark that a
//! review is unsigned.

use std::fs::File;

use serde_json::Value;

use super::failure::CwFailure;
use crate::actor::Signature;
use crate::change::state::Status;
use crate::failure::{Code, Failure, Result, Warning};
use crate::git::{Git, Repo};
use crate::ids::UnitId;
use crate::process::{Context, wait_for_lock};
use crate::review::verdict::Subject;
use crate::store::event::{EngineKind, Event, Layer, Plan, Receipt, Step};
use crate::store::ledger::Ledger;
use crate::waves::answer::Answer;
use crate::waves::call::Call;
use crate::waves::roles::Action;
use crate::waves::state::State;
use crate::waves::unit::Unit;

/// Stored as the reason.
const ABORTED_IN_CW: &str = "Aborted in cw.";

/// What cw's own store holds about a unit, in either version.
#[derive(Clone, Debug, PartialEq)]
pub struct Observed {
    pub id: UnitId,
    pub layer: Layer,
    pub parent: Option<UnitId>,
    pub objective: String,
    /// Closed or aborted.
    pub end: Option<Status>,
    pub design: Option<Value>,
    /// How many design reviews and code reviews it holds. The ledger keeps that number as each review's receipt, so any
    /// beyond it are unsigned.
    pub reviews: [usize; 2],
}

/// One version's store.
pub trait Store {
    fn read(&self, call: &Call) -> Result<Answer>;

    /// From the answer to `status`.
    fn observed_in(&self, id: &UnitId, status: &Answer) -> Option<Observed>;

    fn observe(&self, id: &UnitId) -> Result<Observed>;
}

pub struct Reconciler<'a> {
    git: Git<'a>,
    ledger: &'a Ledger<State>,
    kind: EngineKind,
    lock: Option<File>,
}

impl<'a> Reconciler<'a> {
    pub fn new(context: &'a Context, repo: &'a Repo, ledger: &'a Ledger<State>, kind: EngineKind) -> Self {
        Self { git: Git { context, repo }, ledger, kind, lock: None }
    }

    fn read_state<T>(&self, read: impl FnOnce(&State) -> T) -> Result<T> {
        self.ledger.read(&self.git.context.cancel, read)
    }

    fn lock_file(&self) -> Result<File> {
        self.ledger.require_writable()?;
        let path = self.ledger.dir().join("cw.lock");
        File::create(&path).map_err(|error| Failure::io(&format!("create {}", path.display()), error))
    }

    /// Held from reading cw until the ledger has the step, so that no other call sees the two disagree.
    pub fn lock_cw(&mut self) -> Result<()> {
        let file = self.lock_file()?;
        let context = self.git.context;
        wait_for_lock("the lock on cw", &context.cancel, context.timeout, || file.try_lock())?;
        self.lock = Some(file);
        Ok(())
    }

    pub fn unlock_cw(&mut self) {
        self.lock = None;
    }

    /// Says why cw does not know a unit that the ledger holds. An abort goes on without cw, and needs no advice.
    pub fn explain_loss(&self, failure: Failure, id: &UnitId, action: Action) -> Failure {
        let is_lost =
            failure.code() == Code::UnknownUnit && self.read_state(|state| state.get(id).is_some()) == Ok(true);
        if is_lost && action != Action::Abort { CwFailure::LostUnit(id.clone()).into() } else { failure }
    }

    /// Call it while holding the lock.
    pub fn reconcile(&self, store: &dyn Store, observed: &Observed, action: Action) -> Result<()> {
        self.reconcile_parent(store, observed)?;
        self.read_state(|state| admit(state, observed, action))??;
        while let Some(mut step) = self.missing_step(observed)? {
            if let Step::Design(plan) = &mut step {
                (plan.head, plan.branch) = self.git.head_and_branch();
            }
            let event = Event::new(&observed.id, step, Signature::OUTSIDE).masked(&self.git.context.masker());
            self.ledger.append(&self.git.context.cancel, |_| Ok(event))?;
        }
        Ok(())
    }

    /// A child answers to its parent, whichever of the two is touched first. A parent that has ended stays out.
    fn reconcile_parent(&self, store: &dyn Store, child: &Observed) -> Result<()> {
        let Some(parent) = &child.parent else { return Ok(()) };
        if self.read_state(|state| state.get(&child.id).or(state.get(parent)).is_some())? {
            return Ok(());
        }
        let parent = store.observe(parent)?;
        let is_above = parent.layer > child.layer || parent.parent.is_none();
        if is_above && parent.end.is_none() {
            self.reconcile(store, &parent, Action::Status)?;
        }
        Ok(())
    }

    /// The next thing that cw holds and the ledger lacks.
    fn missing_step(&self, observed: &Observed) -> Result<Option<Step>> {
        let receipts = self.ledger.receipts(&self.git.context.cancel, &observed.id)?;
        self.read_state(|state| match state.get(&observed.id) {
            Some(unit) => difference(unit, receipts, observed),
            None => {
                let Observed { layer, objective, parent, .. } = observed.clone();
                Some(Step::Create { layer, engine: self.kind, objective, parent })
            }
        })
    }

    /// A read. `status` also reconciles, from the answer that cw has just given, and starts no second process.
    pub fn read(&self, store: &dyn Store, call: &Call) -> Result<Answer> {
        let Some(id) = &call.unit_id else { return store.read(call) };
        let last_event = self.last_event(id)?;
        let mut answer = store.read(call).map_err(|failure| self.explain_loss(failure, id, call.action))?;
        if call.action == Action::Status
            && let Some(observed) = store.observed_in(id, &answer)
        {
            answer.warnings.extend(self.reconcile_read(store, &observed, last_event).err().map(Warning::from));
            answer.warnings.extend(self.read_state(|state| unsigned_reviews(state, &observed))?);
        }
        Ok(answer)
    }

    fn last_event(&self, id: &UnitId) -> Result<Option<usize>> {
        self.read_state(|state| Some(state.get(id)?.change.last_event))
    }

    /// A read does not wait for the lock. If a write overlapped with it, that write has reconciled already.
    fn reconcile_read(&self, store: &dyn Store, observed: &Observed, last_event: Option<usize>) -> Result<()> {
        let is_admitted = self.read_state(|state| admit(state, observed, Action::Status))?.is_ok();
        if !is_admitted || self.missing_step(observed)?.is_none() {
            return Ok(());
        }
        let lock = self.lock_file()?;
        if lock.try_lock().is_ok() && self.last_event(&observed.id)? == last_event {
            self.reconcile(store, observed, Action::Status)?;
        }
        Ok(())
    }
}

fn difference(unit: &Unit, receipts: [Receipt; 2], observed: &Observed) -> Option<Step> {
    if !unit.is_open() {
        return None;
    }
    if observed.end == Some(Status::Aborted) {
        return Some(Step::Abort { reason: ABORTED_IN_CW.into() });
    }
    let is_new = |plan: &Plan| unit.design.as_ref().is_none_or(|design| design.hash != plan.hash);
    if let Some(plan) = observed.design.clone().map(Plan::of).filter(is_new) {
        return Some(Step::Design(Plan { layer: Some(observed.layer), ..plan }));
    }
    let has_more_reviews = |subject: &Subject| {
        let index = *subject as usize;
        !unit.change.history.is_in_doubt(*subject) && observed.reviews[index] > receipts[index].0
    };
    Subject::BOTH.into_iter().find(has_more_reviews).map(|subject| Step::Unsigned { subject })
}

/// Whether a unit that only cw knows may enter the ledger for `action`.
fn admit(state: &State, observed: &Observed, action: Action) -> Result<(), CwFailure> {
    let unit = observed.id.clone();
    // A real review is how work that was closed without one gets signed.
    let mends_closed = observed.end == Some(Status::Closed) && action == Action::DesignReview;
    if state.get(&unit).is_some() || mends_closed {
        return Ok(());
    }
    if let Some(end) = observed.end {
        return Err(CwFailure::UnitHasEnded(unit, end));
    }
    match observed.parent.as_ref().and_then(|parent| state.get(parent)) {
        _ if action == Action::Abort => Ok(()),
        Some(parent) if parent.is_executed => Err(CwFailure::NotInSplit { unit, parent: parent.id.clone() }),
        Some(parent) => Err(CwFailure::ParentNotExecuted { unit, parent: parent.id.clone() }),
        None => Ok(()),
    }
}

fn unsigned_reviews(state: &State, observed: &Observed) -> Vec<Warning> {
    let is_unsigned = |subject: &Subject| match state.get(&observed.id) {
        Some(unit) => unit.is_open() && unit.change.history.is_in_doubt(*subject),
        None => observed.reviews[*subject as usize] > 0,
    };
    let warning = |subject| {
        Warning::new(format!("cw shows an unsigned {subject} review of {}, which does not count.", observed.id))
    };
    Subject::BOTH.into_iter().filter(is_unsigned).map(warning).collect()
}

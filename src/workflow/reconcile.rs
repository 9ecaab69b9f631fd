//! Bringing into the ledger what was done in cw without our tools: units, designs, aborts and unsigned reviews.

use std::fs::File;

use super::job::Job;
use crate::engine::{Engine, Observed};
use crate::failure::{Code, Failure, Result};
use crate::ledger::{self, Change, EngineKind, Event, Plan, Signature, State, Subject, design_hash};
use crate::roles::Action;

/// The next thing that cw holds and the ledger lacks.
fn difference(state: &State, id: &str, engine: EngineKind, observed: &Observed) -> Option<Change> {
    let Observed { layer, parent, objective, status, design, reviews, .. } = observed.clone();
    let Some(unit) = state.get(id) else { return Some(Change::Create { layer, engine, objective, parent }) };
    if !unit.is_open() {
        return None;
    }
    if status == "aborted" {
        return Some(Change::Abort { reason: "Aborted in cw.".into() });
    }
    if let Some(design) = design.filter(|design| Some(&*design_hash(design)) != unit.hash_of(Subject::Design)) {
        return Some(Change::Design(Plan { design, layer: Some(layer), ..Plan::default() }));
    }
    let is_new = |subject: &Subject| {
        let standing = unit.standing(*subject);
        !standing.unsigned && reviews[*subject as usize] > standing.engine_reviews
    };
    Subject::BOTH.into_iter().find(is_new).map(|subject| Change::Unsigned { subject })
}

/// Why a unit that only cw knows should not enter the ledger for `action`.
fn stays_out(state: &State, id: &str, observed: &Observed, action: Action) -> Option<Failure> {
    let parent = observed.parent.as_deref().and_then(|parent| state.get(parent));
    let reason = match (&*observed.status, parent) {
        _ if state.get(id).is_some() => return None,
        // A real review is how work that was closed without one gets signed.
        ("closed", _) if action == Action::DesignReview => return None,
        (status @ ("closed" | "aborted"), _) => format!("{id} is {status} in cw. Create a new unit for more work."),
        _ if action == Action::Abort => return None,
        (_, Some(parent)) if !parent.executed => format!("{id} starts once cw_planning has executed {}.", parent.id),
        (_, Some(parent)) => format!("{id} is not in the split of {}. A replan of that can add it.", parent.id),
        _ => return None,
    };
    Some(Code::OutOfOrder.because(reason))
}

impl Job<'_> {
    fn turn_file(&self) -> Result<File> {
        self.ledger.require_writable()?;
        let path = self.ledger.dir().join("cw.lock");
        File::create(&path).map_err(|error| Failure::io(&format!("create {}", path.display()), error))
    }

    /// Held from looking at cw until the ledger has the step, so that no other call sees the two disagree.
    pub fn take_turn(&self, engine: &dyn Engine) -> Result<Option<File>> {
        if engine.kind() == EngineKind::Builtin {
            return Ok(None);
        }
        let file = self.turn_file()?;
        ledger::lock("the lock on cw", &self.context.cancel, self.context.settings.timeout(), || file.try_lock())?;
        Ok(Some(file))
    }

    pub fn event_count(&self, id: &str) -> Result<usize> {
        self.look(|state| state.get(id).map_or(0, |unit| unit.offsets.len()))
    }

    /// Call it while holding the turn.
    pub fn reconcile(&self, engine: &dyn Engine, id: &str, observed: &Observed, action: Action) -> Result<()> {
        // A child answers to its parent, whichever of the two is touched first. A parent that has ended stays out.
        if let Some(parent) = &observed.parent
            && self.look(|state| state.get(id).or(state.get(parent)).is_none())?
            && let Some(above) = engine.observe(parent)?
            && (above.layer > observed.layer || above.parent.is_none())
            && !matches!(&*above.status, "closed" | "aborted")
        {
            self.reconcile(engine, parent, &above, Action::Status)?;
        }
        if let Some(refusal) = self.look(|state| stays_out(state, id, observed, action))? {
            return Err(refusal);
        }
        while let Some(mut change) = self.look(|state| difference(state, id, engine.kind(), observed))? {
            let mut hash = None;
            if let Change::Design(plan) = &mut change {
                plan.base = self.base();
                hash = Some(design_hash(&plan.design));
            }
            self.ledger.append(&self.context.cancel, |_| Ok(Event::now(id, change, Signature::OUTSIDE, hash)))?;
        }
        Ok(())
    }

    /// A read does not wait for the turn. If a write overlapped with it, that write has reconciled already.
    pub fn reconcile_read(
        &self,
        engine: &dyn Engine,
        id: &str,
        observed: &Observed,
        events_before: usize,
    ) -> Result<()> {
        let is_due = |state: &State| {
            stays_out(state, id, observed, Action::Status).is_none()
                && difference(state, id, engine.kind(), observed).is_some()
        };
        if !self.look(is_due)? {
            return Ok(());
        }
        let turn = self.turn_file()?;
        if turn.try_lock().is_ok() && self.event_count(id)? == events_before {
            self.reconcile(engine, id, observed, Action::Status)?;
        }
        Ok(())
    }
}

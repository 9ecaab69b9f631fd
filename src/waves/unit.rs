//! A wave, or a parent of waves: its place in the tree, its design, and the change that it has.

use crate::store::event::Plan;
use serde_json::Value;

use super::rules::requirements::status_of_open;
use crate::actor::Signature;
use crate::change::refuted::Refuted;
use crate::change::state::{Change, Status};
use crate::git::work::{Branch, Start};
use crate::ids::{CommitId, DesignHash, UnitId};
use crate::review::verdict::Subject;
use crate::store::event::{EngineKind, Layer, Recorded, Step};

#[derive(Clone, Debug, PartialEq)]
pub struct Design {
    pub hash: DesignHash,
    /// Why it replaced the one before, if a replan says.
    pub reason: Option<String>,
    /// Kept as text, which is several times smaller than its parsed form.
    json: Box<str>,
}

impl Design {
    pub fn value(&self) -> Value {
        serde_json::from_str(&self.json).unwrap_or_default()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Unit {
    pub id: UnitId,
    pub layer: Layer,
    pub engine: EngineKind,
    pub parent: Option<UnitId>,
    pub depends_on: Vec<UnitId>,
    pub children: Vec<UnitId>,
    pub design: Option<Design>,
    /// HEAD and its branch at the first design. They outlast a replan, so that no commit escapes the reviewer's diff.
    designed_at: (Option<CommitId>, Option<Branch>),
    /// Whether this design or an earlier one has been executed.
    pub has_begun: bool,
    /// Whether the current design has been executed.
    pub is_executed: bool,
    pub is_retrospected: bool,
    /// A parent's usually has no work, and holds only its authors and its design's reviews.
    pub change: Change,
}

impl Unit {
    pub(super) fn new(id: UnitId, layer: Layer, engine: EngineKind, objective: String, parent: Option<UnitId>) -> Self {
        Self {
            change: Change::new(id.clone(), objective),
            id,
            layer,
            engine,
            parent,
            depends_on: Vec::new(),
            children: Vec::new(),
            design: None,
            designed_at: (None, None),
            has_begun: false,
            is_executed: false,
            is_retrospected: false,
        }
    }

    pub fn is_wave(&self) -> bool {
        self.layer == Layer::Wave
    }

    pub fn is_parent(&self) -> bool {
        !self.is_wave()
    }

    pub fn is_open(&self) -> bool {
        self.change.is_open()
    }

    pub fn status(&self) -> Status {
        self.change.end.unwrap_or_else(|| status_of_open(self))
    }

    pub fn design_value(&self) -> Value {
        self.design.as_ref().map(Design::value).unwrap_or_default()
    }

    pub fn is_design_approved(&self) -> bool {
        self.change.history.is_approved(Subject::Design)
    }

    /// What a review that starts now would be about.
    pub fn subject(&self) -> Subject {
        if self.change.commit.is_some() && self.is_design_approved() { Subject::Code } else { Subject::Design }
    }

    /// Where its work starts, unless a base is given.
    pub fn start(&self) -> Start {
        let (head, branch) = self.designed_at.clone();
        Start::Design { head, branch }
    }

    /// Code that keeps its approval through a merge, or that a person accepted, has no parent that must fail.
    pub fn tests_run_the_base(&self) -> bool {
        self.engine.demands().tests_run_the_base && !self.change.is_approved()
    }

    /// Takes its own part of a step, and hands the rest to its change.
    pub(super) fn apply(&mut self, step: Step, signature: Signature, refuted: &mut Refuted) {
        if matches!(step, Step::Create { .. } | Step::Design(_) | Step::Retrospect { .. } | Step::Close) {
            self.change.add_author(&signature);
        }
        match &step {
            Step::Design(plan) => self.take_design(plan),
            Step::Work(Recorded { code, .. }) => {
                (self.is_executed, self.has_begun) = (true, true);
                self.is_retrospected &= code.as_ref().is_some_and(|new| !self.change.is_voided_by(new));
            }
            Step::Checks(tested) => self.is_retrospected &= !tested.voids_review,
            Step::Retrospect { .. } => self.is_retrospected = true,
            Step::Unsigned { subject } => self.change.history.doubt(*subject),
            _ => {}
        }
        self.change.apply(step, signature, refuted);
    }

    fn take_design(&mut self, plan: &Plan) {
        if self.design.is_none() {
            self.designed_at = (plan.head.clone(), plan.branch.clone());
        }
        self.change.start_over(plan.hash.clone());
        self.layer = plan.layer.unwrap_or(self.layer);
        self.design =
            Some(Design { hash: plan.hash.clone(), reason: plan.reason.clone(), json: plan.design.to_string().into() });
        (self.is_executed, self.is_retrospected) = (false, false);
    }
}

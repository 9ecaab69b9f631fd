//! All units, as a fold over the events.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::failure::BadCall;
use super::unit::{Status, Unit};
use crate::actor::By;
use crate::evidence::outcome::Tested;
use crate::failure::Result;
use crate::ids::{TreeId, UnitId};
use crate::review::verdict::{Subject, Verdict};
use crate::store::Fold;
use crate::store::event::{Child, Event, Layer, NewWork, Recorded, Step};
use crate::store::failure::LineProblem;

#[derive(Debug, Default)]
pub struct State {
    /// In order of creation.
    units: IndexMap<UnitId, Unit>,
    events: usize,
    vetoed_trees: HashSet<TreeId>,
    /// The trees whose newest run was red, in whichever unit, each with the check that failed.
    red_trees: HashMap<TreeId, String>,
}

impl State {
    pub fn get(&self, id: &UnitId) -> Option<&Unit> {
        self.units.get(id)
    }

    pub fn unit(&self, id: &UnitId) -> Result<&Unit> {
        self.get(id).ok_or_else(|| BadCall::UnknownUnit { id: id.clone(), open: self.open_ids() }.into())
    }

    pub fn units(&self) -> impl DoubleEndedIterator<Item = &Unit> {
        self.units.values()
    }

    pub fn open(&self) -> impl Iterator<Item = &Unit> {
        self.units().filter(|unit| unit.is_open())
    }

    pub fn open_ids(&self) -> Vec<UnitId> {
        self.open().map(|unit| unit.id.clone()).collect()
    }

    /// A parent is always of a higher layer, so no walk up or down the tree can loop.
    pub fn parent(&self, unit: &Unit) -> Option<&Unit> {
        self.get(unit.parent.as_ref()?).filter(|parent| parent.layer > unit.layer)
    }

    pub fn roots(&self) -> impl Iterator<Item = &Unit> {
        self.units().filter(|unit| !self.parent(unit).is_some_and(|parent| parent.children.contains(&unit.id)))
    }

    /// The unit and its ancestors, nearest first.
    pub fn lineage<'a>(&'a self, unit: &'a Unit) -> impl Iterator<Item = &'a Unit> {
        std::iter::successors(Some(unit), |unit| self.parent(unit))
    }

    pub fn children<'a>(&'a self, unit: &'a Unit) -> impl Iterator<Item = &'a Unit> {
        unit.children.iter().filter_map(|id| self.get(id)).filter(|child| child.layer < unit.layer)
    }

    /// The unit and its descendants, parents first, each with its depth.
    pub fn subtree<'a>(&'a self, unit: &'a Unit) -> Vec<(usize, &'a Unit)> {
        let below = self.children(unit).flat_map(|child| self.subtree(child));
        [(0, unit)].into_iter().chain(below.map(|(depth, unit)| (depth + 1, unit))).collect()
    }

    fn still_open<'a>(&self, ids: impl Iterator<Item = &'a UnitId>) -> Vec<UnitId> {
        ids.filter(|id| self.get(id).is_some_and(Unit::is_open)).cloned().collect()
    }

    pub fn open_children(&self, unit: &Unit) -> Vec<UnitId> {
        self.still_open(unit.children.iter())
    }

    /// What a parent depends on, its children depend on too.
    pub fn open_dependencies(&self, unit: &Unit) -> Vec<UnitId> {
        self.still_open(self.lineage(unit).flat_map(|unit| &unit.depends_on))
    }

    /// Whether the last word of a person on this tree, in any unit, is no.
    pub fn is_vetoed(&self, tree: &TreeId) -> bool {
        self.vetoed_trees.contains(tree)
    }

    /// The check that failed in the newest run on this tree, if one did.
    pub fn failed_on(&self, tree: &TreeId) -> Option<&str> {
        self.red_trees.get(tree).map(String::as_str)
    }

    fn note_test(&mut self, id: &UnitId, tested: &Tested) {
        let Some(delta) = self.units.get(id).and_then(Unit::delta) else { return };
        match tested.runs.iter().find(|run| !run.passed) {
            Some(run) => self.red_trees.insert(delta.tree.clone(), run.name.clone()),
            None => self.red_trees.remove(&delta.tree),
        };
    }

    /// Keeps track of the vetoed trees. The unit's newest review is a person's.
    fn note_decision(&mut self, id: &UnitId) {
        let Some(signed) = self.units.get(id).and_then(|unit| unit.reviews.last()) else { return };
        let Some(delta) = &signed.delta else { return };
        match signed.review.verdict {
            Verdict::Fail => self.vetoed_trees.insert(delta.tree.clone()),
            Verdict::Pass => self.vetoed_trees.remove(&delta.tree),
        };
    }

    /// A person's reject goes with the work to its new tree.
    fn note_rebase(&mut self, id: &UnitId) {
        let Some(unit) = self.units.get(id) else { return };
        let Some(signed) = unit.current_review(Subject::Code) else { return };
        if signed.signature.by == By::Person && signed.review.verdict == Verdict::Fail {
            self.vetoed_trees.extend(unit.delta().map(|delta| delta.tree.clone()));
        }
    }

    fn adopt(&mut self, parent: Option<&UnitId>, child: &UnitId, layer: Layer) {
        if let Some(parent) = parent.and_then(|id| self.units.get_mut(id)).filter(|parent| parent.layer > layer) {
            parent.children.push(child.clone());
        }
    }

    /// Creates or updates a parent's children, and gives those that are open.
    fn split(&mut self, id: &UnitId, children: &[Child]) -> Vec<UnitId> {
        let Some(parent) = self.get(id).filter(|_| !children.is_empty()) else { return Vec::new() };
        let engine = parent.engine;
        let mut linked: HashSet<UnitId> = parent.children.iter().cloned().collect();
        let mut open = Vec::new();
        for Child { unit_id, layer, objective, depends_on } in children {
            let new = || Unit::new(unit_id.clone(), *layer, engine, String::new(), Some(id.clone()));
            let child = self.units.entry(unit_id.clone()).or_insert_with(new);
            // A design, and any verdict on it, answers the objective that it was written for.
            if child.design.is_none() {
                child.objective.clone_from(objective);
            }
            if child.is_open() {
                child.depends_on.clone_from(depends_on);
                open.push(unit_id.clone());
            }
            if linked.insert(unit_id.clone()) {
                self.adopt(Some(id), unit_id, *layer);
            }
        }
        open
    }

    /// Aborts a unit and all that is open below it, and gives those.
    fn abort(&mut self, id: &UnitId) -> Vec<UnitId> {
        let subtree = self.get(id).map(|unit| self.subtree(unit)).unwrap_or_default();
        let open = self.still_open(subtree.iter().map(|(_, unit)| &unit.id));
        for id in &open {
            if let Some(unit) = self.units.get_mut(id) {
                unit.end = Some(Status::Aborted);
            }
        }
        open
    }
}

impl Fold for State {
    fn place(&self, id: &UnitId) -> Option<usize> {
        self.units.get_index_of(id)
    }

    fn check(&self, event: &Event) -> Result<(), LineProblem> {
        let id = &event.unit;
        let is_taken = |child: &&Child| self.get(&child.unit_id).is_some_and(|other| other.parent.as_ref() != Some(id));
        match (&event.step, self.get(id)) {
            (Step::Create { .. }, None) => Ok(()),
            (Step::Create { .. }, Some(_)) => Err(LineProblem::CreatesAgain(id.clone())),
            (_, None) => Err(LineProblem::NeverCreated(id.clone())),
            (Step::Work(Recorded { children, .. }), _) => match children.iter().find(is_taken) {
                Some(child) => Err(LineProblem::CreatesAgain(child.unit_id.clone())),
                None => Ok(()),
            },
            _ => Ok(()),
        }
    }

    fn apply(&mut self, event: Event) -> Vec<usize> {
        let Event { unit: id, step, signature, .. } = event;
        self.events += 1;
        let others = match &step {
            Step::Create { layer, engine, objective, parent } => {
                self.adopt(parent.as_ref(), &id, *layer);
                let unit = Unit::new(id.clone(), *layer, *engine, objective.clone(), parent.clone());
                self.units.insert(id.clone(), unit);
                Vec::new()
            }
            Step::Design(plan) => plan.dropped.iter().flat_map(|dropped| self.abort(dropped)).collect(),
            Step::Work(Recorded { children, .. }) => self.split(&id, children),
            Step::Abort { .. } => self.abort(&id),
            _ => Vec::new(),
        };
        if let Step::Checks(tested) = &step {
            self.note_test(&id, tested);
        }
        let is_decision = matches!(step, Step::Review(_)) && signature.by == By::Person;
        let is_rebase = matches!(step, Step::Work(Recorded { code: Some(NewWork { is_replay: true, .. }), .. }));
        if let Some(unit) = self.units.get_mut(&id) {
            unit.apply(step, signature);
        }
        if is_decision {
            self.note_decision(&id);
        }
        if is_rebase {
            self.note_rebase(&id);
        }
        let mut touched: Vec<usize> = others.iter().chain([&id]).filter_map(|id| self.place(id)).collect();
        touched.sort_unstable();
        touched.dedup();
        for &position in &touched {
            self.units[position].last_event = self.events;
        }
        touched
    }
}

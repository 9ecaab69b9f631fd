//! All units, as a fold over the events.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::event::{Change, Child, Event, Layer};
use super::unit::{Status, Unit};
use crate::failure::{Code, Failure, Result};
use crate::text::{excerpt, some_of};

#[derive(Debug, Default)]
pub struct State {
    /// In order of creation.
    units: IndexMap<String, Unit>,
}

impl State {
    pub fn get(&self, id: &str) -> Option<&Unit> {
        self.units.get(id)
    }

    pub fn unit(&self, id: &str) -> Result<&Unit> {
        self.get(id).ok_or_else(|| self.unknown(id))
    }

    pub fn unknown(&self, id: &str) -> Failure {
        Code::UnknownUnit.because(format!("There is no unit \"{}\". {}", excerpt(id), self.name_open_units()))
    }

    pub fn name_open_units(&self) -> String {
        match &self.open().map(|unit| &unit.id).collect::<Vec<_>>()[..] {
            [] => "No unit is open: start one with cw_lead create.".into(),
            open => format!("Open units: {}.", some_of(open)),
        }
    }

    pub fn units(&self) -> impl DoubleEndedIterator<Item = &Unit> {
        self.units.values()
    }

    pub fn open(&self) -> impl Iterator<Item = &Unit> {
        self.units().filter(|unit| unit.is_open())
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

    fn still_open<'a>(&self, ids: impl Iterator<Item = &'a String>) -> Vec<String> {
        ids.filter(|id| self.get(id).is_some_and(Unit::is_open)).cloned().collect()
    }

    pub fn open_children(&self, unit: &Unit) -> Vec<String> {
        self.still_open(unit.children.iter())
    }

    /// What a parent depends on, its children depend on too.
    pub fn open_dependencies(&self, unit: &Unit) -> Vec<String> {
        self.still_open(self.lineage(unit).flat_map(|unit| &unit.depends_on))
    }

    /// Whether `event` makes sense here. The error completes a sentence about the event.
    pub(super) fn check(&self, event: &Event) -> Result<(), String> {
        let id = &event.unit;
        let is_taken = |child: &&Child| self.get(&child.unit_id).is_some_and(|other| other.parent.as_ref() != Some(id));
        match (&event.change, self.get(id)) {
            (Change::Create { .. }, None) => Ok(()),
            (Change::Create { .. }, Some(_)) => Err(format!("creates {}, which already exists", excerpt(id))),
            (_, None) => Err(format!("is about {}, which was never created", excerpt(id))),
            (Change::Execute { children, .. }, _) => match children.iter().find(is_taken) {
                Some(child) => Err(format!("creates {}, which already exists", excerpt(&child.unit_id))),
                None => Ok(()),
            },
            _ => Ok(()),
        }
    }

    /// Folds in an event that has passed [`Self::check`] and whose line starts at `offset`.
    pub(super) fn apply(&mut self, event: Event, offset: u64) {
        let id = &event.unit;
        match &event.change {
            Change::Create { layer, engine, objective, parent } => {
                self.adopt(parent.as_deref(), id, *layer);
                self.units
                    .insert(id.clone(), Unit::new(id.clone(), *layer, *engine, objective.clone(), parent.clone()));
            }
            Change::Design(plan) | Change::Replan(plan) => plan.dropped.iter().for_each(|id| self.abort(id, offset)),
            Change::Execute { children, .. } => self.split(id, children, offset),
            Change::Abort { .. } => self.abort(id, offset),
            _ => {}
        }
        if let Some(unit) = self.units.get_mut(id) {
            if unit.offsets.last() != Some(&offset) {
                unit.offsets.push(offset);
            }
            unit.apply(event);
        }
    }

    fn adopt(&mut self, parent: Option<&str>, child: &str, layer: Layer) {
        if let Some(parent) = parent.and_then(|id| self.units.get_mut(id)).filter(|parent| parent.layer > layer) {
            parent.children.push(child.to_owned());
        }
    }

    fn split(&mut self, id: &str, children: &[Child], offset: u64) {
        let Some(parent) = self.get(id).filter(|_| !children.is_empty()) else { return };
        let (engine, mut linked) = (parent.engine, parent.children.iter().cloned().collect::<HashSet<_>>());
        for Child { unit_id, layer, objective, depends_on } in children {
            let new = || Unit::new(unit_id.clone(), *layer, engine, String::new(), Some(id.to_owned()));
            let child = self.units.entry(unit_id.clone()).or_insert_with(new);
            // A design, and any verdict on it, answers the objective that it was written for.
            if child.design.is_none() {
                child.objective.clone_from(objective);
            }
            if child.is_open() {
                child.depends_on.clone_from(depends_on);
                child.offsets.push(offset);
            }
            if linked.insert(unit_id.clone()) {
                self.adopt(Some(id), unit_id, *layer);
            }
        }
    }

    /// Aborts a unit and all that is open below it.
    fn abort(&mut self, id: &str, offset: u64) {
        let subtree = self.get(id).map(|unit| self.subtree(unit)).unwrap_or_default();
        let open: Vec<String> =
            subtree.iter().filter(|(_, unit)| unit.is_open()).map(|(_, unit)| unit.id.clone()).collect();
        for id in open {
            self.units.entry(id).and_modify(|unit| {
                unit.end = Some(Status::Aborted);
                unit.offsets.push(offset);
            });
        }
    }
}

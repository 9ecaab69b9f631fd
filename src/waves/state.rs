//! All that a ledger holds, as a fold over its events.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::failure::BadCall;
use super::next::position_of;
use super::unit::Unit;
use super::views::Briefing;
use super::words::briefing;
use crate::change::changes::Changes;
use crate::change::next::Position;
use crate::change::refuted::Refuted;
use crate::change::requirements::{self as change_requirements, Facts};
use crate::change::state::{Change, Status};
use crate::failure::{Failure, Result};
use crate::ids::UnitId;
use crate::policy::settings::Settings;
use crate::review::finding::Remark;
use crate::review::verdict::{Review, Subject};
use crate::store::Fold;
use crate::store::event::{Child, EngineKind, Event, Layer, Recorded, Step};
use crate::store::failure::LineProblem;
use crate::verify::sign_off::SignOff;

/// What has an id in the ledger.
#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    /// It was submitted, and stands alone.
    Change(Box<Change>),
    Unit(Box<Unit>),
}

impl Item {
    pub fn change(&self) -> &Change {
        match self {
            Self::Change(change) => change,
            Self::Unit(unit) => &unit.change,
        }
    }

    fn change_mut(&mut self) -> &mut Change {
        match self {
            Self::Change(change) => change,
            Self::Unit(unit) => &mut unit.change,
        }
    }

    pub fn unit(&self) -> Option<&Unit> {
        if let Self::Unit(unit) = self { Some(unit) } else { None }
    }

    pub fn status(&self) -> Status {
        self.unit().map_or_else(|| change_requirements::status(self.change()), Unit::status)
    }

    /// A change that stands alone lives in the ledger, whichever engine is in use.
    pub fn engine(&self) -> EngineKind {
        self.unit().map_or(EngineKind::Builtin, |unit| unit.engine)
    }
}

#[derive(Debug, Default)]
pub struct State {
    /// In order of creation.
    items: IndexMap<UnitId, Item>,
    events: usize,
    refuted: Refuted,
}

impl State {
    pub fn item(&self, id: &UnitId) -> Result<&Item> {
        self.items.get(id).ok_or_else(|| self.unknown(id))
    }

    pub fn items(&self) -> impl DoubleEndedIterator<Item = &Item> {
        self.items.values()
    }

    pub fn open(&self) -> impl Iterator<Item = &Item> {
        self.items().filter(|item| item.change().is_open())
    }

    pub fn open_ids(&self) -> Vec<UnitId> {
        self.open().map(|item| item.change().id.clone()).collect()
    }

    pub fn stands_alone(&self, id: &UnitId) -> bool {
        matches!(self.items.get(id), Some(Item::Change(_)))
    }

    pub fn get(&self, id: &UnitId) -> Option<&Unit> {
        self.items.get(id)?.unit()
    }

    fn get_mut(&mut self, id: &UnitId) -> Option<&mut Unit> {
        if let Item::Unit(unit) = self.items.get_mut(id)? { Some(unit) } else { None }
    }

    pub fn unit(&self, id: &UnitId) -> Result<&Unit> {
        self.get(id).ok_or_else(|| self.unknown(id))
    }

    fn unknown(&self, id: &UnitId) -> Failure {
        BadCall::UnknownUnit { id: id.clone(), open: self.open_ids() }.into()
    }

    /// A parent is always of a higher layer, so no walk up or down the tree can loop.
    pub fn parent(&self, unit: &Unit) -> Option<&Unit> {
        self.get(unit.parent.as_ref()?).filter(|parent| parent.layer > unit.layer)
    }

    pub fn roots(&self) -> impl Iterator<Item = &Item> {
        let is_child = |unit: &Unit| self.parent(unit).is_some_and(|parent| parent.children.contains(&unit.id));
        self.items().filter(move |item| !item.unit().is_some_and(is_child))
    }

    /// The unit and its ancestors, nearest first.
    pub fn lineage<'a>(&'a self, unit: &'a Unit) -> impl Iterator<Item = &'a Unit> {
        std::iter::successors(Some(unit), |unit| self.parent(unit))
    }

    pub fn children<'a>(&'a self, item: &'a Item) -> impl Iterator<Item = &'a Item> {
        item.unit().into_iter().flat_map(move |unit| {
            let children = unit.children.iter().filter_map(|id| self.items.get(id));
            children.filter(|child| child.unit().is_some_and(|child| child.layer < unit.layer))
        })
    }

    /// The item and its descendants, parents first, each with its depth.
    pub fn subtree<'a>(&'a self, item: &'a Item) -> Vec<(usize, &'a Item)> {
        let below = self.children(item).flat_map(|child| self.subtree(child));
        [(0, item)].into_iter().chain(below.map(|(depth, item)| (depth + 1, item))).collect()
    }

    fn still_open<'a>(&self, ids: impl Iterator<Item = &'a UnitId>) -> Vec<UnitId> {
        ids.filter(|id| self.find(id).is_some_and(Change::is_open)).cloned().collect()
    }

    pub fn open_children(&self, unit: &Unit) -> Vec<UnitId> {
        self.still_open(unit.children.iter())
    }

    /// What a parent depends on, its children depend on too.
    pub fn open_dependencies(&self, unit: &Unit) -> Vec<UnitId> {
        self.still_open(self.lineage(unit).flat_map(|unit| &unit.depends_on))
    }

    fn adopt(&mut self, parent: Option<&UnitId>, child: &UnitId, layer: Layer) {
        if let Some(parent) = parent.and_then(|id| self.get_mut(id)).filter(|parent| parent.layer > layer) {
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
            let new =
                || Item::Unit(Box::new(Unit::new(unit_id.clone(), *layer, engine, String::new(), Some(id.clone()))));
            let Item::Unit(child) = self.items.entry(unit_id.clone()).or_insert_with(new) else { continue };
            // A design, and any verdict on it, answers the objective that it was written for.
            if child.design.is_none() {
                child.change.objective.clone_from(objective);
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

    /// A minor finding that a later change has taken over and resolved is no longer open where it was made.
    fn drop_mended(&mut self, id: &UnitId, review: &Review) {
        let minors = self.find(id).into_iter().flat_map(|change| change.history.open_minors(Subject::Code));
        let mended: Vec<Remark> = minors.filter(|it| review.resolved.contains(&it.id)).map(|it| it.remark).collect();
        if !mended.is_empty() {
            self.items.values_mut().for_each(|item| item.change_mut().history.drop_minors(&mended));
        }
    }

    /// Aborts an item and all that is open below it, and gives those.
    fn abort(&mut self, id: &UnitId) -> Vec<UnitId> {
        let subtree = self.items.get(id).map(|item| self.subtree(item)).unwrap_or_default();
        let open = self.still_open(subtree.iter().map(|(_, item)| &item.change().id));
        for id in &open {
            self.items[id].change_mut().finish(Status::Aborted);
        }
        open
    }
}

impl Fold for State {
    fn place(&self, id: &UnitId) -> Option<usize> {
        self.items.get_index_of(id)
    }

    fn check(&self, event: &Event) -> Result<(), LineProblem> {
        let id = &event.unit;
        let parent_of = |item: &Item| item.unit().and_then(|unit| unit.parent.clone());
        let is_taken =
            |child: &&Child| self.items.get(&child.unit_id).is_some_and(|other| parent_of(other).as_ref() != Some(id));
        match (&event.step, self.items.get(id)) {
            (Step::Open { .. } | Step::Create { .. }, None) => Ok(()),
            (Step::Open { .. } | Step::Create { .. }, Some(_)) => Err(LineProblem::CreatesAgain(id.clone())),
            (_, None) => Err(LineProblem::NeverCreated(id.clone())),
            (Step::Work(Recorded { children, .. }), _) => match children.iter().find(is_taken) {
                Some(child) => Err(LineProblem::CreatesAgain(child.unit_id.clone())),
                None => Ok(()),
            },
            _ => Ok(()),
        }
    }

    fn apply(&mut self, Event { unit: id, step, signature, .. }: Event) -> Vec<usize> {
        self.events += 1;
        let mut others = Vec::new();
        match &step {
            Step::Open { summary } => {
                self.items.insert(id.clone(), Item::Change(Box::new(Change::new(id.clone(), summary.clone()))));
            }
            Step::Create { layer, engine, objective, parent } => {
                self.adopt(parent.as_ref(), &id, *layer);
                let unit = Unit::new(id.clone(), *layer, *engine, objective.clone(), parent.clone());
                self.items.insert(id.clone(), Item::Unit(Box::new(unit)));
            }
            Step::Design(plan) => others.extend(plan.dropped.iter().flat_map(|dropped| self.abort(dropped))),
            Step::Work(Recorded { children, .. }) => others = self.split(&id, children),
            Step::Abort { .. } => others = self.abort(&id),
            Step::Review(review) => self.drop_mended(&id, review),
            _ => {}
        }
        match self.items.get_mut(&id) {
            Some(Item::Change(change)) => change.apply(step, signature, &mut self.refuted),
            Some(Item::Unit(unit)) => unit.apply(step, signature, &mut self.refuted),
            None => {}
        }
        let mut touched: Vec<usize> = others.iter().chain([&id]).filter_map(|id| self.place(id)).collect();
        touched.sort_unstable();
        touched.dedup();
        for &place in &touched {
            self.items[place].change_mut().last_event = self.events;
        }
        touched
    }
}

impl Changes for State {
    fn find(&self, id: &UnitId) -> Option<&Change> {
        self.items.get(id).map(Item::change)
    }

    fn change(&self, id: &UnitId) -> Result<&Change> {
        self.item(id).map(Item::change)
    }

    fn all(&self) -> impl DoubleEndedIterator<Item = &Change> {
        self.items().map(Item::change)
    }

    fn submitted(&self) -> impl DoubleEndedIterator<Item = &Change> {
        self.items().filter(|item| item.unit().is_none()).map(Item::change)
    }

    fn refuted(&self) -> &Refuted {
        &self.refuted
    }

    fn position(&self, change: &Change, facts: &Facts) -> Position {
        self.get(&change.id).map_or_else(|| Position::alone(change, facts), |unit| position_of(self, unit, facts))
    }

    fn background(&self, change: &Change, settings: &Settings) -> Vec<(&'static str, String)> {
        let briefing = self.items.get(&change.id).map(|item| Briefing::of(self, item, &self.facts(change, settings)));
        briefing.as_ref().map(briefing::background).unwrap_or_default()
    }

    fn sign_off_of(&self, change: &Change) -> Option<SignOff> {
        let mut sign_off = change.sign_off()?;
        if let Some(unit) = self.get(&change.id) {
            sign_off.summary.clone_from(&change.objective);
            self.lineage(unit).for_each(|above| sign_off.add_authors(&above.change.authors));
        }
        Some(sign_off)
    }
}

//! What is shown of units, taken from the state at one moment.

use serde_json::Value;

use super::next::next_of;
use super::roles::Action;
use super::state::{Item, State};
use super::unit::Design;
use crate::change::next::Next;
use crate::change::requirements::Facts;
use crate::change::state::{Change, Status};
use crate::ids::{CommitId, UnitId};
use crate::store::event::Layer;

/// A unit in a list.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    pub id: UnitId,
    /// None for a change that stands alone.
    pub layer: Option<Layer>,
    pub status: Status,
    pub objective: String,
    pub parent: Option<UnitId>,
    pub depends_on: Vec<UnitId>,
    pub commit: Option<CommitId>,
    pub next: Next,
    pub action: Option<Action>,
}

impl Summary {
    pub fn of(state: &State, item: &Item, facts: &Facts) -> Self {
        let (change, unit) = (item.change(), item.unit());
        let (next, action) = next_of(state, item, facts);
        Self {
            id: change.id.clone(),
            layer: unit.map(|unit| unit.layer),
            status: item.status(),
            objective: change.objective.clone(),
            parent: unit.and_then(|unit| unit.parent.clone()),
            depends_on: unit.map(|unit| unit.depends_on.clone()).unwrap_or_default(),
            commit: change.commit.clone(),
            next,
            action,
        }
    }
}

/// A whole unit, with the units around it.
#[derive(Clone, Debug, PartialEq)]
pub struct Briefing {
    pub summary: Summary,
    pub change: Change,
    pub design: Option<Design>,
    /// Nearest first, each with its design.
    pub ancestors: Vec<(Summary, Value)>,
    pub dependencies: Vec<Summary>,
    pub children: Vec<Summary>,
}

impl Briefing {
    pub fn of(state: &State, item: &Item, facts: &Facts) -> Self {
        let around = Facts { limits: facts.limits, ..Facts::default() };
        let summary_of = |id: &UnitId| Some(Summary::of(state, state.item(id).ok()?, &around));
        let ancestors = item.unit().into_iter().flat_map(|unit| state.lineage(unit).skip(1));
        Self {
            summary: Summary::of(state, item, facts),
            change: item.change().clone(),
            design: item.unit().and_then(|unit| unit.design.clone()),
            ancestors: ancestors.filter_map(|parent| Some((summary_of(&parent.id)?, parent.design_value()))).collect(),
            dependencies: item.unit().iter().flat_map(|unit| &unit.depends_on).filter_map(summary_of).collect(),
            children: state.children(item).map(|child| Summary::of(state, child, &around)).collect(),
        }
    }
}

//! What is shown of units, taken from the state at one moment.

use serde_json::Value;

use super::next::Next;
use super::rules::requirements::Facts;
use super::state::State;
use super::unit::{Status, Unit};
use crate::ids::{CommitId, UnitId};
use crate::policy::settings::Settings;
use crate::store::event::Layer;

pub fn next(state: &State, unit: &Unit, settings: &Settings) -> Next {
    Next::of(unit, &Facts::from_ledger(state, unit, settings))
}

/// A unit in a list.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    pub id: UnitId,
    pub layer: Layer,
    pub status: Status,
    pub objective: String,
    pub parent: Option<UnitId>,
    pub depends_on: Vec<UnitId>,
    pub commit: Option<CommitId>,
    pub next: Next,
}

impl Summary {
    pub fn of(state: &State, unit: &Unit, settings: &Settings) -> Self {
        Self {
            id: unit.id.clone(),
            layer: unit.layer,
            status: unit.status(),
            objective: unit.objective.clone(),
            parent: unit.parent.clone(),
            depends_on: unit.depends_on.clone(),
            commit: unit.commit.clone(),
            next: next(state, unit, settings),
        }
    }
}

/// A whole unit, with what comes next.
#[derive(Clone, Debug, PartialEq)]
pub struct Position {
    pub unit: Unit,
    pub next: Next,
}

impl Position {
    pub fn of(state: &State, unit: &Unit, settings: &Settings) -> Self {
        Self { unit: unit.clone(), next: next(state, unit, settings) }
    }
}

/// A whole unit, with the units around it.
#[derive(Clone, Debug, PartialEq)]
pub struct Briefing {
    pub summary: Summary,
    pub unit: Unit,
    /// Nearest first, each with its design.
    pub ancestors: Vec<(Summary, Value)>,
    pub dependencies: Vec<Summary>,
    pub children: Vec<Summary>,
}

impl Briefing {
    pub fn of(state: &State, unit: &Unit, settings: &Settings) -> Self {
        let summary = |unit: &Unit| Summary::of(state, unit, settings);
        Self {
            summary: summary(unit),
            unit: unit.clone(),
            ancestors: state.lineage(unit).skip(1).map(|parent| (summary(parent), parent.design_value())).collect(),
            dependencies: unit.depends_on.iter().filter_map(|id| state.get(id)).map(summary).collect(),
            children: state.children(unit).map(summary).collect(),
        }
    }
}

//! The built-in engine's designs: a wave's acceptance and test command, or a parent's split.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::call::Call;
use super::inputs::Slug;
use super::roles::Action;
use super::split::check_order;
use super::state::State;
use super::unit::Unit;
use crate::change::state::Status;
use crate::failure::Result;
use crate::ids::UnitId;
use crate::input::{self, Mistake, Text};
use crate::policy::check::{InnerPath, TestCommand};
use crate::secrets::names_a_command;
use crate::store::event::{Child, Layer, Plan};
use crate::text::excerpt;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct SplitItem {
    slug: String,
    layer: Layer,
    objective: String,
    depends_on: Vec<String>,
}

impl SplitItem {
    /// `add` under `slice:calc` is `wave:calc::add`.
    fn id(&self, parent: &Unit) -> UnitId {
        let path = parent.id.as_str().split_once(':').map_or("", |(_, path)| path);
        UnitId::new(format!("{}:{path}::{}", self.layer, self.slug))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct WaveInput {
    reason: Option<Text>,
    summary: Text,
    acceptance: Vec<Text>,
    test_command: Text,
    test_cwd: Option<InnerPath>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ParentInput {
    reason: Option<Text>,
    summary: Text,
    split: Vec<ChildInput>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct ChildInput {
    slug: Slug,
    objective: Text,
    #[serde(default)]
    depends_on: Vec<Text>,
    layer: Option<Layer>,
}

pub fn parse(state: &State, unit: &Unit, call: &Call) -> Result<Plan> {
    let plan =
        if unit.is_wave() { wave(input::read(&call.input)?)? } else { parent(input::read(&call.input)?, state, unit)? };
    match (call.action == Action::Replan, &plan.reason) {
        (true, None) => Err(Mistake::new("reason", "is missing").into()),
        (false, Some(_)) => Err(Mistake::new("reason", "is only for a replan").into()),
        _ => Ok(plan),
    }
}

fn wave(given: WaveInput) -> Result<Plan, Mistake> {
    if given.acceptance.is_empty() {
        return Err(Mistake::new("acceptance", "must hold one or more texts"));
    }
    let mut design =
        json!({ "summary": given.summary, "acceptance": given.acceptance, "testCommand": given.test_command });
    if let Some(cwd) = given.test_cwd {
        design["testCwd"] = json!(cwd);
    }
    Ok(Plan { reason: given.reason.map(String::from), ..Plan::of(design) })
}

fn parent(given: ParentInput, state: &State, unit: &Unit) -> Result<Plan, Mistake> {
    if given.split.is_empty() {
        return Err(Mistake::new("split", "must hold one or more children"));
    }
    let entries = given.split.into_iter().enumerate().map(|(index, child)| entry(index, child, state, unit));
    let split: Vec<SplitItem> = entries.collect::<Result<_, _>>()?;
    let order: Vec<_> = split.iter().map(|entry| (entry.slug.clone(), entry.depends_on.clone())).collect();
    if let Some(problem) = check_order(&order).first() {
        return Err(Mistake::new("split", problem));
    }
    let kept: HashSet<UnitId> = split.iter().map(|entry| entry.id(unit)).collect();
    let dropped = state.open_children(unit).into_iter().filter(|id| !kept.contains(id)).collect();
    let design = json!({ "summary": given.summary, "split": split });
    Ok(Plan { reason: given.reason.map(String::from), dropped, ..Plan::of(design) })
}

fn entry(index: usize, given: ChildInput, state: &State, parent: &Unit) -> Result<SplitItem, Mistake> {
    let wrong = |key, problem: String| Err(Mistake::new(format!("split[{index}].{key}"), problem));
    let entry = SplitItem {
        slug: given.slug.0,
        objective: given.objective.0,
        depends_on: given.depends_on.into_iter().map(String::from).collect(),
        layer: given.layer.unwrap_or(parent.layer.below()),
    };
    let id = entry.id(parent);
    match state.get(&id) {
        _ if entry.layer >= parent.layer => wrong("layer", format!("must be below {}", parent.layer)),
        Some(other) if other.parent.as_ref() != Some(&parent.id) => {
            wrong("slug", format!("would make {id}, which belongs to another parent: choose a new slug"))
        }
        Some(other) if other.status() == Status::Aborted => {
            wrong("slug", format!("names {id}, which was aborted: choose a new slug, or leave it out"))
        }
        Some(other) if other.design.is_some() && other.change.objective != entry.objective => {
            let kept = excerpt(&other.change.objective);
            wrong("objective", format!("of {id} is designed for already: keep \"{kept}\", or choose a new slug"))
        }
        _ => Ok(entry),
    }
}

/// The children that the unit's current design asks for.
pub fn children(unit: &Unit) -> Vec<Child> {
    let split = Vec::<SplitItem>::deserialize(&unit.design_value()["split"]).unwrap_or_default();
    let ids: HashMap<&str, UnitId> = split.iter().map(|entry| (&*entry.slug, entry.id(unit))).collect();
    let child = |entry: &SplitItem| Child {
        unit_id: entry.id(unit),
        layer: entry.layer,
        objective: entry.objective.clone(),
        depends_on: entry.depends_on.iter().filter_map(|slug| ids.get(slug.as_str()).cloned()).collect(),
    };
    split.iter().map(child).collect()
}

pub fn test_command(unit: &Unit) -> Option<TestCommand> {
    let design = unit.design_value();
    let command = design["testCommand"].as_str()?.to_owned();
    Some(TestCommand { command, cwd: design["testCwd"].as_str().map(str::to_owned) })
}

/// All the commands that a design's tests would run, on any engine.
pub fn commands_in(design: &Value) -> Vec<String> {
    let in_field = |(key, value): (&String, &Value)| match value.as_str() {
        Some(command) if names_a_command(key) => vec![command.to_owned()],
        _ => commands_in(value),
    };
    match design {
        Value::Array(items) => items.iter().flat_map(commands_in).collect(),
        Value::Object(fields) => fields.iter().flat_map(in_field).collect(),
        _ => Vec::new(),
    }
}

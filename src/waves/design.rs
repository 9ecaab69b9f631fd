//! The built-in engine's designs: a wave's acceptance and test command, or a parent's split.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::call::Call;
use super::inputs::{self, LAYERS};
use super::roles::Action;
use super::split::check_order;
use super::state::State;
use super::unit::{Status, Unit};
use crate::failure::Result;
use crate::ids::UnitId;
use crate::input::{self, Fields};
use crate::policy::check::{TestCommand, inner_path};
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

pub fn parse(state: &State, unit: &Unit, call: &Call) -> Result<Plan> {
    let mut fields = Fields::new(&call.input);
    let reason = (call.action == Action::Replan).then(|| fields.text("reason"));
    let summary = fields.text("summary");
    let plan = if unit.is_wave() { wave(&mut fields, &summary) } else { parent(&mut fields, &summary, state, unit) };
    fields.finish()?;
    Ok(Plan { reason, ..plan })
}

fn wave(fields: &mut Fields, summary: &str) -> Plan {
    let criteria = |value: &Value| input::texts(value).filter(|texts| !texts.is_empty());
    let acceptance = fields.required("acceptance", "a list of one or more texts", criteria);
    let mut design = json!({ "summary": summary, "acceptance": acceptance, "testCommand": fields.text("testCommand") });
    let folder = |value: &Value| inner_path(value.as_str()?.trim());
    if let Some(cwd) = fields.optional("testCwd", "a folder, from the top of the repository", folder) {
        design["testCwd"] = json!(cwd);
    }
    Plan::of(design)
}

fn parent(fields: &mut Fields, summary: &str, state: &State, unit: &Unit) -> Plan {
    let split = fields.each("split", |fields| entry(fields, state, unit));
    let order: Vec<_> = split.iter().map(|entry| (entry.slug.clone(), entry.depends_on.clone())).collect();
    for problem in check_order(&order) {
        fields.problem("split", problem);
    }
    let kept: HashSet<UnitId> = split.iter().map(|entry| entry.id(unit)).collect();
    let dropped = state.open_children(unit).into_iter().filter(|id| !kept.contains(id)).collect();
    Plan { dropped, ..Plan::of(json!({ "summary": summary, "split": split })) }
}

fn entry(fields: &mut Fields, state: &State, parent: &Unit) -> SplitItem {
    let lower = |value: &Value| inputs::layer(value).filter(|layer| *layer < parent.layer);
    let entry = SplitItem {
        slug: fields.required("slug", input::SLUG, input::slug).unwrap_or_default(),
        objective: fields.text("objective"),
        depends_on: fields.optional("dependsOn", "a list of slugs from this split", input::texts).unwrap_or_default(),
        layer: (fields.optional("layer", &format!("{LAYERS}, and below {}", parent.layer), lower))
            .unwrap_or(parent.layer.below()),
    };
    let id = entry.id(parent);
    match state.get(&id) {
        Some(other) if other.parent.as_ref() != Some(&parent.id) => {
            fields.problem("slug", format!("would make {id}, which belongs to another parent: choose a new slug"));
        }
        Some(other) if other.status() == Status::Aborted => {
            fields.problem("slug", format!("names {id}, which was aborted: choose a new slug, or leave it out"));
        }
        Some(other) if other.design.is_some() && other.objective != entry.objective => {
            let kept = excerpt(&other.objective);
            fields.problem(
                "objective",
                format!("of {id} is designed for already: keep \"{kept}\", or choose a new slug"),
            );
        }
        _ => {}
    }
    entry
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

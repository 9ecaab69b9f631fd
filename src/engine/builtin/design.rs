//! The built-in engine's designs: a wave's acceptance and test command, or a parent's split.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::call::Call;
use crate::engine::{inputs::LAYERS, split::check_order};
use crate::failure::Result;
use crate::input::{self, Fields};
use crate::ledger::{Child, Layer, Plan, State, Status, Unit};
use crate::roles::Action;
use crate::text::excerpt;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    slug: String,
    layer: Layer,
    objective: String,
    depends_on: Vec<String>,
}

impl Entry {
    /// `add` under `slice:calc` is `wave:calc::add`.
    fn id(&self, parent: &Unit) -> String {
        let path = parent.id.split_once(':').map_or("", |(_, path)| path);
        format!("{}:{path}::{}", self.layer, self.slug)
    }
}

pub fn example(action: Action, layer: Layer) -> Option<String> {
    let reason = match action {
        Action::Design => "",
        Action::Replan => r#""reason":"Why the design changes","#,
        _ => return None,
    };
    let body = match layer {
        Layer::Wave => r#""acceptance":["add(2, 3) gives 5"],"testCommand":"npm test""#,
        _ => r#""split":[{"slug":"a","objective":"…","dependsOn":[]},{"slug":"b","objective":"…","dependsOn":["a"]}]"#,
    };
    Some(format!(r#"{{{reason}"summary":"What changes, and how",{body}}}"#))
}

pub fn parse(state: &State, unit: &Unit, call: &Call) -> Result<Plan> {
    let mut fields = Fields::new(&call.input);
    let mut plan = Plan { reason: (call.action == Action::Replan).then(|| fields.text("reason")), ..Plan::default() };
    let summary = fields.text("summary");
    if unit.is_wave() {
        let criteria = |value: &Value| input::texts(value).filter(|texts| !texts.is_empty());
        let acceptance = fields.required("acceptance", "a list of one or more texts", criteria);
        plan.design =
            json!({ "summary": summary, "acceptance": acceptance, "testCommand": fields.text("testCommand") });
    } else {
        let split = fields.each("split", |fields| entry(fields, state, unit));
        let order: Vec<_> = split.iter().map(|entry| (entry.slug.clone(), entry.depends_on.clone())).collect();
        check_order(&order).iter().for_each(|problem| fields.problem("split", problem));
        let kept: HashSet<String> = split.iter().map(|entry| entry.id(unit)).collect();
        plan.dropped = state.open_children(unit).into_iter().filter(|id| !kept.contains(id)).collect();
        plan.design = json!({ "summary": summary, "split": split });
    }
    fields.finish().map(|()| plan)
}

fn entry(fields: &mut Fields, state: &State, parent: &Unit) -> Entry {
    let lower = |value: &Value| input::word(value).filter(|layer| *layer < parent.layer);
    let entry = Entry {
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
    let split = Vec::<Entry>::deserialize(&unit.design_value()["split"]).unwrap_or_default();
    let ids: HashMap<&str, String> = split.iter().map(|entry| (&*entry.slug, entry.id(unit))).collect();
    let child = |entry: &Entry| Child {
        unit_id: entry.id(unit),
        layer: entry.layer,
        objective: entry.objective.clone(),
        depends_on: entry.depends_on.iter().filter_map(|slug| ids.get(slug.as_str()).cloned()).collect(),
    };
    split.iter().map(child).collect()
}

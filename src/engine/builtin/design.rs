//! The built-in engine's designs: a wave's acceptance and test command, or a parent's split.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::call::Call;
use crate::engine::inputs::LAYERS;
use crate::failure::Result;
use crate::input::{self, Fields};
use crate::ledger::{Child, Layer, Plan, State, Status, Unit};
use crate::roles::Action;
use crate::text::{excerpt, some_of};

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
        check_order(&split).iter().for_each(|problem| fields.problem("split", problem));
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

/// Finds repeated slugs, dependencies on nothing, and cycles.
fn check_order(split: &[Entry]) -> Vec<String> {
    let mut problems = Vec::new();
    let mut dependants: HashMap<&str, Vec<usize>> = HashMap::new();
    for entry in split.iter().filter(|entry| !entry.slug.is_empty()) {
        if dependants.insert(&entry.slug, Vec::new()).is_some() {
            problems.push(format!("holds the slug \"{}\" twice", entry.slug));
        }
    }
    let mut waiting = vec![0; split.len()];
    for (index, entry) in split.iter().enumerate() {
        for dependency in &entry.depends_on {
            match dependants.get_mut(dependency.as_str()) {
                Some(dependants) => {
                    dependants.push(index);
                    waiting[index] += 1;
                }
                None => {
                    problems.push(format!("has no \"{}\", on which \"{}\" depends", excerpt(dependency), entry.slug))
                }
            }
        }
    }
    let mut ready: Vec<usize> = (0..split.len()).filter(|&index| waiting[index] == 0).collect();
    while let Some(done) = ready.pop() {
        for index in dependants.remove(split[done].slug.as_str()).unwrap_or_default() {
            waiting[index] -= 1;
            if waiting[index] == 0 {
                ready.push(index);
            }
        }
    }
    let stuck: Vec<&str> =
        split.iter().zip(waiting).filter(|(_, left)| *left > 0).map(|(entry, _)| &*entry.slug).collect();
    if !stuck.is_empty() {
        problems.push(format!("has a dependency cycle, so these could never start: {}", some_of(&stuck)));
    }
    problems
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

#[cfg(test)]
mod tests {
    use super::*;

    fn problems(split: &[(&str, &[&str])]) -> Vec<String> {
        let entry = |(slug, depends_on): &(&str, &[&str])| Entry {
            slug: slug.to_string(),
            layer: Layer::Wave,
            objective: String::new(),
            depends_on: depends_on.iter().map(|slug| slug.to_string()).collect(),
        };
        check_order(&split.iter().map(entry).collect::<Vec<_>>())
    }

    #[test]
    fn a_diamond_is_no_cycle() {
        assert_eq!(problems(&[("d", &["b", "c"]), ("b", &["a"]), ("c", &["a", "a"]), ("a", &[])]), [""; 0]);
    }

    #[test]
    fn every_fault_in_the_order_is_named() {
        assert_eq!(
            problems(&[("a", &["b"]), ("b", &["a"]), ("c", &["x"]), ("c", &[]), ("e", &["e"])]),
            [
                "holds the slug \"c\" twice",
                "has no \"x\", on which \"c\" depends",
                "has a dependency cycle, so these could never start: a, b, e",
            ]
        );
    }
}

//! The built-in engine's five reads.

use serde_json::{Value, json};

use crate::call::{Call, Outcome};
use crate::failure::Result;
use crate::ledger::{EngineKind, State, Unit};
use crate::report::briefing;
use crate::roles::Action;
use crate::text::{excerpt, list_by};

pub struct Reader<'a> {
    pub state: &'a State,
    pub max_rounds: u32,
}

impl Reader<'_> {
    pub fn read(&self, call: &Call) -> Result<Outcome> {
        let unit = call.unit_id.as_deref().map(|id| self.state.unit(id)).transpose()?;
        Ok(match (call.action, unit) {
            (Action::Status, Some(unit)) => Outcome::json(self.status(unit)),
            (Action::Handoff, Some(unit)) => Outcome::text(briefing::handoff(self.state, unit, self.max_rounds)),
            (Action::Tree, _) => Outcome::text(self.tree(unit)),
            (action, _) => {
                let units =
                    self.scope(unit).into_iter().filter(|(_, unit)| action != Action::Frontier || unit.is_open());
                Outcome::json(json!({ "units": units.map(|(_, unit)| self.summary(unit)).collect::<Vec<_>>() }))
            }
        })
    }

    /// One subtree, or every tree on this engine.
    fn scope<'a>(&'a self, unit: Option<&'a Unit>) -> Vec<(usize, &'a Unit)> {
        match unit {
            Some(unit) => self.state.subtree(unit),
            None => {
                let roots = self.state.roots().filter(|root| root.engine == EngineKind::Builtin);
                roots.flat_map(|root| self.state.subtree(root)).collect()
            }
        }
    }

    fn summary(&self, unit: &Unit) -> Value {
        let next = self.state.next(unit, self.max_rounds);
        let action = next.action(unit);
        json!({
            "unitId": unit.id,
            "layer": unit.layer,
            "status": unit.status(),
            "objective": unit.objective,
            "parent": unit.parent,
            "dependsOn": unit.depends_on,
            "nextAction": action,
            "blocked": unit.is_open() && action.is_none(),
            "waitsFor": unit.is_open().then(|| next.waits_for(unit)),
        })
    }

    fn status(&self, unit: &Unit) -> Value {
        let children = self.state.children(unit).map(|child| json!({ "unitId": child.id, "status": child.status() }));
        let mut status = self.summary(unit);
        status["children"] = children.collect();
        status["design"] = unit.design_value();
        status["designHash"] = json!(unit.content().design);
        status["commit"] = json!(unit.commit);
        status["test"] = json!(unit.test);
        status["reviews"] = json!(unit.reviews);
        status
    }

    fn tree(&self, unit: Option<&Unit>) -> String {
        let line = |(depth, unit): (usize, &Unit)| {
            format!("{}{} [{}] {}", "  ".repeat(depth), unit.id, unit.status(), excerpt(&unit.objective))
        };
        let tree = list_by(self.scope(unit).into_iter().map(line), "\n");
        if tree.is_empty() { "There are no units.".into() } else { tree }
    }
}

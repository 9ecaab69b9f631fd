//! What cw 1.x prints about a unit and about a write.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::change::state::Status;
use crate::ids::UnitId;
use crate::review::verdict::Subject;
use crate::store::event::{Child, Layer};
use crate::waves::cw::reconcile::Observed;
use crate::waves::roles::Action;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    Designing,
    DesignReviewed,
    Executing,
    Tested,
    ExecReviewed,
    Retrospected,
    Closed,
    Aborted,
    #[default]
    #[serde(other)]
    Other,
}

impl Stage {
    pub fn is_past_execute(self) -> bool {
        matches!(self, Self::Executing | Self::Tested | Self::ExecReviewed | Self::Retrospected | Self::Closed)
    }

    pub fn is_past_retrospect(self) -> bool {
        matches!(self, Self::Retrospected | Self::Closed)
    }

    pub fn takes_review(self, subject: Subject) -> bool {
        match subject {
            Subject::Design => matches!(self, Self::Designing | Self::DesignReviewed),
            Subject::Code => self == Self::Tested,
        }
    }

    pub fn end(self) -> Option<Status> {
        match self {
            Self::Closed => Some(Status::Closed),
            Self::Aborted => Some(Status::Aborted),
            _ => None,
        }
    }
}

#[derive(Deserialize)]
struct Transition {
    action: Option<String>,
    /// A failed gate leaves an entry too, but one that comes from no status.
    from: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Plan {
    pub test_command: Option<String>,
    pub test_cwd: Option<String>,
    split: Vec<SplitEntry>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SplitEntry {
    slug: String,
    description: String,
    depends_on: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CwRecord {
    scope: Layer,
    pub status: Stage,
    #[serde(default)]
    slug: String,
    #[serde(default)]
    objective: String,
    parent_unit_id: Option<UnitId>,
    #[serde(default)]
    status_history: Vec<Transition>,
    /// Whole, since all of it is the design.
    #[serde(default)]
    plan: Value,
    #[serde(default)]
    clarifications: Value,
    #[serde(default)]
    pub design_review_judgment: Value,
}

impl CwRecord {
    pub fn times_done(&self, action: Action) -> usize {
        let name = Some(action.to_string());
        self.status_history.iter().filter(|entry| entry.action == name && entry.from.is_some()).count()
    }

    pub fn design(&self) -> Option<Value> {
        (self.times_done(Action::Design) > 0)
            .then(|| json!({ "plan": self.plan, "clarifications": self.clarifications }))
    }

    pub fn plan(&self) -> Option<Plan> {
        Plan::deserialize(&self.plan).ok()
    }

    pub fn children(&self, plan: Plan) -> Vec<Child> {
        let layer = self.scope.below();
        let id = |slug: &String| UnitId::new(format!("{layer}:{}::{slug}", self.slug));
        let child = |entry: SplitEntry| Child {
            unit_id: id(&entry.slug),
            layer,
            objective: entry.description,
            depends_on: entry.depends_on.iter().map(id).collect(),
        };
        plan.split.into_iter().map(child).collect()
    }

    pub fn observed(&self, id: &UnitId) -> Observed {
        Observed {
            id: id.clone(),
            layer: self.scope,
            parent: self.parent_unit_id.clone(),
            objective: self.objective.clone(),
            end: self.status.end(),
            design: self.design(),
            reviews: Subject::BOTH.map(|subject| self.times_done(Action::reviewing(subject))),
        }
    }
}

#[derive(Deserialize)]
pub struct Gate {
    pub report: Option<String>,
}

#[derive(Deserialize)]
pub struct ReplanImpact {
    #[serde(default)]
    pub aborted: Vec<UnitId>,
}

/// The answer to a write.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Written {
    pub ok: bool,
    pub error: Option<String>,
    /// `create` found the unit there already.
    #[serde(default)]
    pub idempotent: bool,
    #[serde(default)]
    pub gate_results: Vec<Gate>,
    pub replan_impact: Option<ReplanImpact>,
}

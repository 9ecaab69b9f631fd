//! What cw 2.x prints about a unit.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::change::state::Status;
use crate::ids::{CommitId, UnitId};
use crate::process::read_file;
use crate::review::verdict::Subject;
use crate::store::event::Layer;
use crate::waves::cw::reconcile::Observed;

pub fn verdict_kind(subject: Subject) -> &'static str {
    match subject {
        Subject::Design => "spec-review",
        Subject::Code => "exec-review",
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SplitEntry {
    pub unit_id: UnitId,
    #[serde(default)]
    pub depends_on: Vec<UnitId>,
}

#[derive(Deserialize)]
struct AcceptanceItem {
    command: Option<String>,
}

/// The parts of a design that we read.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Spec {
    acceptance: Vec<AcceptanceItem>,
    pub split: Vec<SplitEntry>,
}

impl Spec {
    /// cw has checked the design's shape, and a unit without one has an empty spec.
    pub fn of(design: &Value) -> Self {
        Self::deserialize(design).unwrap_or_default()
    }

    pub fn children(&self) -> impl Iterator<Item = &UnitId> {
        self.split.iter().map(|entry| &entry.unit_id)
    }

    pub fn commands(&self) -> impl Iterator<Item = &str> {
        self.acceptance.iter().filter_map(|item| item.command.as_deref())
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Verdict {
    verdict_kind: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    run_id: Option<String>,
    commit: Option<CommitId>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CwRecord {
    pub status: String,
    parent_id: Option<UnitId>,
    brief_ref: Option<String>,
    #[serde(default)]
    specs: Vec<Value>,
    #[serde(default)]
    verdicts: Vec<Verdict>,
    #[serde(default)]
    evidences: Vec<Run>,
    #[serde(default)]
    verify_runs: Vec<Run>,
}

impl CwRecord {
    pub fn is_closed(&self) -> bool {
        self.status == "closed"
    }

    pub fn has_passing_run(&self) -> bool {
        self.status == "verified" || self.is_closed()
    }

    pub fn design(&self) -> Option<Value> {
        let spec = self.specs.last().filter(|spec| spec.is_object())?;
        Some(json!({ "acceptance": spec["acceptance"], "contracts": spec["contracts"], "split": spec["split"] }))
    }

    /// cw 2.x has two levels, and it is the design that makes a unit a parent.
    pub fn layer(&self) -> Layer {
        let has_children = self.specs.last().is_some_and(|spec| !Spec::of(spec).split.is_empty());
        if has_children { Layer::Slice } else { Layer::Wave }
    }

    pub fn reviews(&self, subject: Subject) -> usize {
        self.verdicts.iter().filter(|verdict| verdict.verdict_kind.as_deref() == Some(verdict_kind(subject))).count()
    }

    pub fn newest_build(&self) -> Option<&CommitId> {
        self.evidences.last()?.commit.as_ref()
    }

    /// What a code review refers to as its evidence.
    pub fn newest_run_id(&self) -> Option<&str> {
        [&self.verify_runs, &self.evidences].into_iter().find_map(|runs| runs.last()?.run_id.as_deref())
    }

    /// The brief's text or, if that has gone, its path.
    pub fn objective(&self, project: &Path) -> String {
        let brief = self.brief_ref.clone().unwrap_or_default();
        read_file(&project.join(&brief)).map_or(brief, |objective| objective.trim().to_owned())
    }

    pub fn observed(&self, id: &UnitId, project: &Path) -> Observed {
        Observed {
            id: id.clone(),
            layer: self.layer(),
            parent: self.parent_id.clone(),
            objective: self.objective(project),
            end: self.is_closed().then_some(Status::Closed),
            design: self.design(),
            reviews: Subject::BOTH.map(|subject| self.reviews(subject)),
        }
    }
}

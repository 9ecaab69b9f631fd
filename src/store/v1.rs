//! Version 1 of the ledger's lines, which we only read. This is a stored format, so no name or meaning may change.
//! It does not say whether a review was seen, so an agent's counts as unseen.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::event::{self, Event, NewWork, Receipt, Recorded, Step};
use super::failure::LineProblem;
use super::pin::Clue;
use super::values::{Engine, Layer, Signature, Subject, Verdict};
use crate::actor::{self, By};
use crate::evidence::outcome::{CheckRun, Ending, Tested};
use crate::git::work::Branch;
use crate::ids::{CommitId, DesignHash, UnitId};
use crate::review::verdict::{ContentId, Review};

pub const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Child {
    unit_id: UnitId,
    layer: Layer,
    objective: String,
    depends_on: Vec<UnitId>,
}

#[derive(Serialize, Deserialize)]
struct Plan {
    design: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    base: Option<CommitId>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    dropped: Vec<UnitId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    layer: Option<Layer>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Finding {
    verdict: Verdict,
    comment: String,
    engine_reviews: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tip: Option<CommitId>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum On {
    Branch(String),
    Worktree(String),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct TestRun {
    command: String,
    passed: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    exit_code: Option<i32>,
    duration_ms: u64,
    output: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    untracked: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    branch: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "kebab-case")]
enum Action {
    Create {
        layer: Layer,
        engine: Engine,
        objective: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        parent: Option<UnitId>,
    },
    Design(Plan),
    Replan(Plan),
    DesignReview(Finding),
    Execute {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        commit: Option<CommitId>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        on: Option<On>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        children: Vec<Child>,
    },
    Test(TestRun),
    ExecReview(Finding),
    Retrospect {
        note: String,
    },
    Closeout,
    Abort {
        reason: String,
    },
    Unsigned {
        subject: Subject,
    },
}

#[derive(Serialize, Deserialize)]
pub struct StoredLine {
    pub v: u32,
    pub time: String,
    unit: UnitId,
    #[serde(flatten)]
    action: Action,
    #[serde(flatten)]
    signature: Signature,
    /// The content that the line is about: a design's hash, or a commit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    hash: Option<String>,
    pub prev: String,
}

impl StoredLine {
    pub fn clue(&self) -> Option<Clue> {
        let branch = |on: &On| match on {
            On::Branch(name) => Branch::Named(name.clone()),
            On::Worktree(dir) => Branch::Detached(dir.clone()),
        };
        match &self.action {
            Action::Design(plan) | Action::Replan(plan) => Some(Clue::Designed(plan.base.clone())),
            Action::Execute { commit, on, .. } => Some(Clue::Committed(commit.clone()?, on.as_ref().map(branch))),
            Action::ExecReview(finding) => Some(Clue::Judged(finding.tip.clone())),
            _ => None,
        }
    }

    pub fn into_event(self) -> Result<Event, LineProblem> {
        let hash = self.hash.ok_or_else(|| LineProblem::NotAnEvent("missing field `hash`".into()));
        let receipt = match &self.action {
            Action::DesignReview(finding) | Action::ExecReview(finding) => Receipt(finding.engine_reviews),
            _ => Receipt::default(),
        };
        let signature = actor::Signature::from(self.signature);
        // Version 1 does not say whether an agent had seen what it judged.
        let is_seen = signature.by == By::Person;
        let review = |about, Finding { verdict, comment, .. }| {
            Step::Review(Review::plain(about, verdict.into(), comment, is_seen))
        };
        let design = |hash, is_replan, Plan { design, base, dropped, reason, layer }| {
            Step::Design(event::Plan {
                design,
                hash,
                is_replan,
                head: base,
                branch: None,
                dropped,
                reason,
                layer: layer.map(Into::into),
            })
        };
        let step = match self.action {
            Action::Create { layer, engine, objective, parent } => {
                Step::Create { layer: layer.into(), engine: engine.into(), objective, parent }
            }
            Action::Design(plan) => design(DesignHash::new(hash?), false, plan),
            Action::Replan(plan) => design(DesignHash::new(hash?), true, plan),
            Action::DesignReview(finding) => review(ContentId::Design(DesignHash::new(hash?)), finding),
            Action::ExecReview(finding) => review(ContentId::Code(CommitId::new(hash?)), finding),
            Action::Execute { commit, children, .. } => {
                let child = |Child { unit_id, layer, objective, depends_on }| event::Child {
                    unit_id,
                    layer: layer.into(),
                    objective,
                    depends_on,
                };
                let code = commit.map(|commit| NewWork { commit, work: None, is_replay: false, unsigned_before: 0 });
                Step::Work(Recorded {
                    code,
                    children: children.into_iter().map(child).collect(),
                    ..Recorded::default()
                })
            }
            Action::Test(TestRun { command, passed, exit_code, duration_ms, output, untracked, .. }) => {
                let ending = exit_code.map_or(Ending::Untold, |code| Ending::Exited { code });
                let runs = vec![CheckRun { ending, ..CheckRun::reported(command, passed, duration_ms, output) }];
                let commit = CommitId::new(hash?);
                let untracked_count = untracked.len();
                Step::Checks(Tested {
                    commit,
                    runs,
                    red: None,
                    policy: None,
                    untracked,
                    untracked_count,
                    overlooked: Vec::new(),
                    voids_review: false,
                })
            }
            Action::Retrospect { note } => Step::Retrospect { note },
            Action::Closeout => Step::Close,
            Action::Abort { reason } => Step::Abort { reason },
            Action::Unsigned { subject } => Step::Unsigned { subject: subject.into() },
        };
        Ok(Event { unit: self.unit, step, signature, receipt })
    }
}

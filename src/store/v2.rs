//! Version 2 of the ledger's lines, and version 3, which adds actions and fields. These are stored formats, so no name
//! or meaning may change. A new line has the lowest version that can hold it. `__test__/fixtures` has samples.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::event::{self, Event, Receipt, Step};
use super::values::{
    Branch, Engine, Finding, Layer, Red, ReviewEnding, Run, Signature, Subject, Verdict, Work, boxed, each, is_default,
};
use crate::evidence::outcome;
use crate::ids::{CommitId, DesignHash, TreeId, UnitId};
use crate::policy::check;
use crate::review::finding::FindingId;
use crate::review::verdict::{self, ContentId};

pub const VERSION: u32 = 2;
pub const NEWEST_VERSION: u32 = 3;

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
    /// The SHA-256 of the design as compact JSON with sorted keys.
    hash: DesignHash,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    head: Option<CommitId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    branch: Option<Branch>,
    /// The children that it aborts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    dropped: Vec<UnitId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    layer: Option<Layer>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Review {
    hash: String,
    verdict: Verdict,
    comment: String,
    seen: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    findings: Vec<Finding>,
    /// Findings are numbered by their order in the unit, from 1.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    resolved: Vec<u32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    not_shown: Vec<String>,
    /// Later work that a person took in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    accepted: Option<Box<Work>>,
    /// How many such reviews cw held afterwards.
    #[serde(default, skip_serializing_if = "is_default")]
    engine_reviews: usize,
    /// Version 3: the signed trees that gave a blocker's file its content.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    contests: Vec<TreeId>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Execute {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    work: Option<Box<Work>>,
    /// It is the last work on a new base.
    #[serde(default, skip_serializing_if = "is_default")]
    replayed: bool,
    /// A count of commits.
    #[serde(default, skip_serializing_if = "is_default")]
    unsigned_before: usize,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    children: Vec<Child>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    summary: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    test_command: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    test_cwd: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    /// Version 3: the findings that came with the work.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    inherited: Vec<Finding>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Test {
    hash: CommitId,
    /// For people who read the file. We work it out from the runs.
    passed: bool,
    runs: Vec<Run>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    red: Option<Box<Red>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    policy: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    untracked: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    untracked_count: usize,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    overlooked: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    voids_review: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Attempt {
    subject: Subject,
    ending: ReviewEnding,
    tokens: u64,
    cost: f64,
    duration_ms: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    transcript: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Change,
    #[serde(untagged)]
    Unit(Layer),
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "kebab-case")]
enum Action {
    Create {
        layer: Kind,
        engine: Engine,
        objective: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        parent: Option<UnitId>,
    },
    Design(Plan),
    Replan(Plan),
    DesignReview(Review),
    /// From version 3, one after a `closeout` or an `abort` takes a submitted change up again.
    Execute(Execute),
    /// The work of a commit that a version 1 line recorded. Each open unit gets one when the ledger is first opened.
    Pin {
        work: Box<Work>,
    },
    Test(Test),
    /// Version 3. A first line with the reason `unfinished` stands until the runs end.
    Red(Box<Red>),
    /// Version 3. A later failed run of that check has the reason as its `waiver`.
    Waive {
        name: String,
        command: String,
        cwd: String,
        reason: String,
    },
    ExecReview(Review),
    Attempt(Attempt),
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
    v: u32,
    pub time: String,
    unit: UnitId,
    #[serde(flatten)]
    action: Action,
    #[serde(flatten)]
    signature: Signature,
    pub prev: String,
}

impl StoredLine {
    pub fn into_event(self) -> Event {
        let receipt = match &self.action {
            Action::DesignReview(review) | Action::ExecReview(review) => Receipt(review.engine_reviews),
            _ => Receipt::default(),
        };
        let step = match self.action {
            Action::Create { layer: Kind::Change, objective, .. } => Step::Open { summary: objective },
            Action::Create { layer: Kind::Unit(layer), engine, objective, parent } => {
                Step::Create { layer: layer.into(), engine: engine.into(), objective, parent }
            }
            Action::Design(plan) => plan.into_step(false),
            Action::Replan(plan) => plan.into_step(true),
            Action::DesignReview(review) => review.into_step(verdict::Subject::Design),
            Action::ExecReview(review) => review.into_step(verdict::Subject::Code),
            Action::Execute(execute) => execute.into_step(),
            Action::Pin { work } => Step::Pin(Box::new((*work).into())),
            Action::Test(test) => test.into_step(),
            Action::Red(red) => Step::Red(Box::new((*red).into())),
            Action::Waive { name, command, cwd, reason } => Step::Waive(event::Waiver { name, command, cwd, reason }),
            Action::Attempt(Attempt { subject, ending, tokens, cost, duration_ms, transcript }) => {
                let (subject, ending) = (subject.into(), ending.into());
                Step::Attempt(verdict::Spent { subject, ending, tokens, cost, duration_ms, transcript })
            }
            Action::Retrospect { note } => Step::Retrospect { note },
            Action::Closeout => Step::Close,
            Action::Abort { reason } => Step::Abort { reason },
            Action::Unsigned { subject } => Step::Unsigned { subject: subject.into() },
        };
        Event { unit: self.unit, step, signature: self.signature.into(), receipt }
    }

    pub fn from_event(event: Event, time: String, prev: String) -> Self {
        let action = match event.step {
            Step::Open { summary } => {
                Action::Create { layer: Kind::Change, engine: Engine::Builtin, objective: summary, parent: None }
            }
            Step::Create { layer, engine, objective, parent } => {
                Action::Create { layer: Kind::Unit(layer.into()), engine: engine.into(), objective, parent }
            }
            Step::Design(plan) => Plan::action(plan),
            Step::Review(review) => Review::action(review, event.receipt),
            Step::Work(execution) => Execute::action(execution),
            Step::Pin(work) => Action::Pin { work: Box::new((*work).into()) },
            Step::Checks(tested) => Test::action(tested),
            Step::Red(red) => Action::Red(Box::new((*red).into())),
            Step::Attempt(verdict::Spent { subject, ending, tokens, cost, duration_ms, transcript }) => {
                let (subject, ending) = (subject.into(), ending.into());
                Action::Attempt(Attempt { subject, ending, tokens, cost, duration_ms, transcript })
            }
            Step::Waive(event::Waiver { name, command, cwd, reason }) => Action::Waive { name, command, cwd, reason },
            Step::Retrospect { note } => Action::Retrospect { note },
            Step::Close => Action::Closeout,
            Step::Abort { reason } => Action::Abort { reason },
            Step::Unsigned { subject } => Action::Unsigned { subject: subject.into() },
        };
        let v = action.version();
        Self { v, time, unit: event.unit, action, signature: event.signature.into(), prev }
    }
}

impl Action {
    /// The lowest that holds it.
    fn version(&self) -> u32 {
        let is_newer = match self {
            Self::Red(_) | Self::Waive { .. } => true,
            Self::Execute(execute) => execute.note.is_some() || !execute.inherited.is_empty(),
            Self::ExecReview(review) => !review.contests.is_empty(),
            Self::Test(test) => test.runs.iter().any(|run| run.waiver.is_some()),
            _ => false,
        };
        if is_newer { NEWEST_VERSION } else { VERSION }
    }
}

impl Plan {
    fn into_step(self, is_replan: bool) -> Step {
        let Self { design, hash, head, branch, dropped, reason, layer } = self;
        let (branch, layer) = (branch.map(Into::into), layer.map(Into::into));
        Step::Design(event::Plan { design, hash, is_replan, head, branch, dropped, reason, layer })
    }

    fn action(plan: event::Plan) -> Action {
        let event::Plan { design, hash, is_replan, head, branch, dropped, reason, layer } = plan;
        let (branch, layer) = (branch.map(Into::into), layer.map(Into::into));
        let plan = Self { design, hash, head, branch, dropped, reason, layer };
        if is_replan { Action::Replan(plan) } else { Action::Design(plan) }
    }
}

impl Review {
    fn into_step(self, subject: verdict::Subject) -> Step {
        let Self { hash, verdict, comment, seen, findings, resolved, not_shown, accepted, contests, .. } = self;
        let about = ContentId::new(subject, hash);
        let plain = verdict::Review::plain(about, verdict.into(), comment, seen);
        let resolved = resolved.into_iter().map(FindingId).collect();
        Step::Review(verdict::Review {
            remarks: each(findings),
            resolved,
            not_shown,
            accepted: boxed(accepted),
            contests,
            ..plain
        })
    }

    fn action(review: verdict::Review, Receipt(engine_reviews): Receipt) -> Action {
        let verdict::Review { about, verdict, comment, is_seen, remarks, resolved, not_shown, accepted, contests } =
            review;
        let review = Self {
            hash: about.as_str().to_owned(),
            verdict: verdict.into(),
            comment,
            seen: is_seen,
            findings: each(remarks),
            resolved: resolved.into_iter().map(|FindingId(number)| number).collect(),
            not_shown,
            accepted: boxed(accepted),
            engine_reviews,
            contests,
        };
        match about.subject() {
            verdict::Subject::Design => Action::DesignReview(review),
            verdict::Subject::Code => Action::ExecReview(review),
        }
    }
}

impl Test {
    fn into_step(self) -> Step {
        let Self { hash: commit, runs, red, policy, untracked, untracked_count, overlooked, voids_review, .. } = self;
        let (runs, red) = (each(runs), boxed(red));
        Step::Checks(outcome::Tested {
            commit,
            runs,
            red,
            policy,
            untracked,
            untracked_count,
            overlooked,
            voids_review,
        })
    }

    fn action(tested: outcome::Tested) -> Action {
        let passed = tested.passed();
        let outcome::Tested { commit, runs, red, policy, untracked, untracked_count, overlooked, voids_review } =
            tested;
        let (hash, runs, red) = (commit, each(runs), boxed(red));
        Action::Test(Self { hash, passed, runs, red, policy, untracked, untracked_count, overlooked, voids_review })
    }
}

impl Execute {
    fn into_step(self) -> Step {
        let Self { work, replayed, unsigned_before, children, summary, test_command, test_cwd, note, inherited } = self;
        let code =
            boxed(work).map(|work| event::NewWork { is_replay: replayed, unsigned_before, ..event::NewWork::of(work) });
        let child = |Child { unit_id, layer, objective, depends_on }| event::Child {
            unit_id,
            layer: layer.into(),
            objective,
            depends_on,
        };
        let test_command = test_command.map(|command| check::TestCommand { command, cwd: test_cwd });
        let submission = event::Submission { summary, note, test_command };
        Step::Work(event::Recorded {
            code,
            children: children.into_iter().map(child).collect(),
            submission,
            inherited: each(inherited),
        })
    }

    fn action(event::Recorded { code, children, submission, inherited }: event::Recorded) -> Action {
        let child = |event::Child { unit_id, layer, objective, depends_on }| Child {
            unit_id,
            layer: layer.into(),
            objective,
            depends_on,
        };
        let (test_command, test_cwd) = submission.test_command.map(|test| (test.command, test.cwd)).unzip();
        Action::Execute(Self {
            replayed: code.as_ref().is_some_and(|code| code.is_replay),
            unsigned_before: code.as_ref().map_or(0, |code| code.unsigned_before),
            work: boxed(code.and_then(|code| code.work)),
            children: children.into_iter().map(child).collect(),
            summary: submission.summary,
            test_command,
            test_cwd: test_cwd.flatten(),
            note: submission.note,
            inherited: each(inherited),
        })
    }
}

//! The ledger's lines. This is a stored format: see docs/ledger.md before you change it.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};
use strum::{Display, EnumString};

use crate::roles::Action;

pub const VERSION: u32 = 1;

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// Keys are sorted, so neither their order nor white space changes the hash.
pub fn design_hash(design: &Value) -> String {
    sha256(design.to_string().as_bytes())
}

/// Smallest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, EnumString, Serialize, Deserialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Layer {
    Wave,
    Slice,
    Feature,
    Epic,
}

impl Layer {
    pub fn below(self) -> Self {
        match self {
            Self::Epic => Self::Feature,
            Self::Feature => Self::Slice,
            Self::Slice | Self::Wave => Self::Wave,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EngineKind {
    #[strum(to_string = "the built-in engine")]
    Builtin,
    #[strum(to_string = "cw 1.x")]
    Cw1,
    #[strum(to_string = "cw 2.x")]
    Cw2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, Serialize, Deserialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    Fail,
}

/// What a review is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, Deserialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Subject {
    Design,
    Code,
}

impl Subject {
    pub const BOTH: [Self; 2] = [Self::Design, Self::Code];

    pub fn of(action: Action) -> Option<Self> {
        Self::BOTH.into_iter().find(|subject| subject.action() == action)
    }

    pub fn action(self) -> Action {
        match self {
            Self::Design => Action::DesignReview,
            Self::Code => Action::ExecReview,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum By {
    Agent,
    Person,
    /// Found in cw, where it was done without our tools.
    Outside,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    pub by: By,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
}

impl Signature {
    pub const OUTSIDE: Self = Self { by: By::Outside, session: None, model: None };
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Child {
    pub unit_id: String,
    pub layer: Layer,
    pub objective: String,
    pub depends_on: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub design: Value,
    /// HEAD when the design was written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    /// Children that the design no longer holds. They are aborted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dropped: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// On cw 2.x it is the design that makes a unit a parent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub layer: Option<Layer>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    pub verdict: Verdict,
    pub comment: String,
    /// How many reviews of this kind cw held after this one. Any beyond that are unsigned.
    pub engine_reviews: usize,
    /// Where the line of work ended when a person passed its code. They accepted the commits up to there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tip: Option<String>,
}

/// Where a commit was made, and so where its successors would appear.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Line {
    Branch(String),
    /// The directory of a worktree with a detached HEAD.
    Worktree(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TestRun {
    pub command: String,
    pub passed: bool,
    /// Absent if a signal ended the run, or if cw ran it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    pub duration_ms: u64,
    pub output: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub untracked: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
}

/// One call makes one change, so that a writer that dies leaves all of it or none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "kebab-case")]
pub enum Change {
    Create {
        layer: Layer,
        engine: EngineKind,
        objective: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        parent: Option<String>,
    },
    Design(Plan),
    Replan(Plan),
    DesignReview(Finding),
    Execute {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        commit: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        on: Option<Line>,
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
    /// cw shows a review that no line here holds.
    Unsigned {
        subject: Subject,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub v: u32,
    pub time: String,
    pub unit: String,
    #[serde(flatten)]
    pub change: Change,
    #[serde(flatten)]
    pub signature: Signature,
    /// The content that the event is about: a design's hash, or a commit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hash: Option<String>,
    /// The hash of the line before. The ledger fills it in.
    pub prev: String,
}

impl Event {
    pub fn now(unit: &str, change: Change, signature: Signature, hash: Option<String>) -> Self {
        let time = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        Self { v: VERSION, time, unit: unit.to_owned(), change, signature, hash, prev: String::new() }
    }

    /// Parses a line. The error completes a sentence about that line.
    pub fn parse(line: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Versioned {
            v: u32,
        }
        let event = serde_json::from_slice::<Self>(line);
        let version =
            event.as_ref().map(|event| event.v).or_else(|_| serde_json::from_slice(line).map(|Versioned { v }| v));
        match version {
            Ok(other) if other != VERSION => {
                Err(format!("has format version {other}, which needs a newer pi-countersign"))
            }
            _ => event.map_err(|error| format!("is not an event ({})", crate::text::excerpt(&error.to_string()))),
        }
    }
}

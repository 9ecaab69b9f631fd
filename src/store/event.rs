//! What can happen to a unit.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::{Display, EnumString};

use crate::actor::Signature;
use crate::evidence::outcome::Tested;
use crate::git::work::{Branch, Work};
use crate::ids::{CommitId, DesignHash, UnitId};
use crate::model::engine::EngineKind;
use crate::model::finding::{FindingId, Remark};
use crate::model::roles::Action;
use crate::policy::check::TestCommand;

/// Smallest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, EnumString, Serialize, Deserialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Layer {
    /// Submitted in one call, with no design. Nobody creates one by name.
    Change,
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
            Self::Slice | Self::Wave | Self::Change => Self::Wave,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, Serialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    Fail,
}

/// What a review is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize)]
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

/// The design or the commit that a review judged.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum ContentId {
    Design(DesignHash),
    Code(CommitId),
}

impl ContentId {
    pub fn new(subject: Subject, hash: String) -> Self {
        match subject {
            Subject::Design => Self::Design(DesignHash::new(hash)),
            Subject::Code => Self::Code(CommitId::new(hash)),
        }
    }

    pub fn subject(&self) -> Subject {
        match self {
            Self::Design(_) => Subject::Design,
            Self::Code(_) => Subject::Code,
        }
    }

    pub fn as_str(&self) -> &str {
        match self {
            Self::Design(hash) => hash.as_str(),
            Self::Code(commit) => commit.as_str(),
        }
    }

    pub fn short(&self) -> &str {
        crate::text::short(self.as_str())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Child {
    pub unit_id: UnitId,
    pub layer: Layer,
    pub objective: String,
    pub depends_on: Vec<UnitId>,
}

/// A design, and what comes with it.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    pub design: Value,
    pub hash: DesignHash,
    pub is_replan: bool,
    /// HEAD when the design was written, and its branch.
    pub head: Option<CommitId>,
    pub branch: Option<Branch>,
    /// Children that the design no longer holds. They are aborted.
    pub dropped: Vec<UnitId>,
    pub reason: Option<String>,
    /// On some engines it is the design that makes a unit a parent.
    pub layer: Option<Layer>,
}

impl Plan {
    pub fn of(design: Value) -> Self {
        let hash = DesignHash::of(&design);
        Self {
            design,
            hash,
            is_replan: false,
            head: None,
            branch: None,
            dropped: Vec::new(),
            reason: None,
            layer: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Review {
    pub about: ContentId,
    pub verdict: Verdict,
    pub comment: String,
    /// Whether all that there was to judge had been delivered.
    pub is_seen: bool,
    pub remarks: Vec<Remark>,
    pub resolved: Vec<FindingId>,
    /// The files that the reviewer was told of, but not shown.
    pub not_shown: Vec<String>,
    /// Later work on the branch that a person's pass takes in. It becomes the unit's.
    pub accepted: Option<Box<Work>>,
    /// The same, where only its commit was recorded. A [`Step::Pin`] then adds the work.
    pub accepted_commit: Option<CommitId>,
}

impl Review {
    /// A verdict with nothing but its comment.
    pub fn plain(about: ContentId, verdict: Verdict, comment: String, is_seen: bool) -> Self {
        Self {
            about,
            verdict,
            comment,
            is_seen,
            remarks: Vec::new(),
            resolved: Vec::new(),
            not_shown: Vec::new(),
            accepted: None,
            accepted_commit: None,
        }
    }
}

/// A unit's new code.
#[derive(Clone, Debug, PartialEq)]
pub struct NewWork {
    pub commit: CommitId,
    pub branch: Option<Branch>,
    /// Absent if only the commit was recorded. A [`Step::Pin`] then adds it.
    pub work: Option<Box<Work>>,
    /// It is the code before it, replayed onto another base.
    pub is_replay: bool,
    /// How many unsigned commits the branch has before the base.
    pub unsigned_before: usize,
}

impl NewWork {
    pub fn of(work: Box<Work>) -> Self {
        let commit = work.commit.clone();
        let branch = work.branch.clone();
        Self { commit, branch, work: Some(work), is_replay: false, unsigned_before: 0 }
    }
}

/// What an author says with a submit. What it leaves out stays as it was.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Submission {
    pub summary: Option<String>,
    pub test_command: Option<TestCommand>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recorded {
    pub code: Option<NewWork>,
    pub children: Vec<Child>,
    pub submission: Submission,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum ReviewEnding {
    Verdict,
    NoVerdict,
    Error,
    Timeout,
    Aborted,
    Tokens,
}

/// What one attempt of a started reviewer cost, with a verdict or without.
#[derive(Clone, Debug, PartialEq)]
pub struct Spent {
    pub subject: Subject,
    pub ending: ReviewEnding,
    pub tokens: u64,
    /// In dollars, at the prices that the host knows.
    pub cost: f64,
    pub duration_ms: u64,
    /// The name of its file among the transcripts.
    pub transcript: Option<String>,
}

/// One call takes one step, so that a writer that dies leaves all of it or none.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Create {
        layer: Layer,
        engine: EngineKind,
        objective: String,
        parent: Option<UnitId>,
    },
    Design(Plan),
    Review(Review),
    Work(Recorded),
    /// The change of a commit that was recorded without one.
    Pin(Box<Work>),
    Checks(Tested),
    Attempt(Spent),
    Retrospect {
        note: String,
    },
    Close,
    Abort {
        reason: String,
    },
    /// The engine's own store shows a review that no event holds.
    Unsigned {
        subject: Subject,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub unit: UnitId,
    pub step: Step,
    pub signature: Signature,
    pub receipt: Receipt,
}

impl Event {
    pub fn new(unit: &UnitId, step: Step, signature: Signature) -> Self {
        Self { unit: unit.clone(), step, signature, receipt: Receipt::default() }
    }
}

/// A number that an engine has the ledger keep with a review. Only that engine reads it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Receipt(pub usize);

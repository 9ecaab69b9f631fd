//! What a review says, and what it cost.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

use super::finding::{Finding, FindingId, Remark};
use crate::actor::Signature;
use crate::git::work::{Delta, Work};
use crate::ids::{CommitId, DesignHash, TreeId};
use crate::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, Serialize, Deserialize)]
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

    /// How a reviewer's tool names a verdict on it.
    pub fn review_name(self) -> &'static str {
        match self {
            Self::Design => "design-review",
            Self::Code => "exec-review",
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
        text::short(self.as_str())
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
    /// The signed trees that gave a blocker's file the content that it has.
    pub contests: Vec<TreeId>,
}

impl Review {
    /// A person's pass moves the change on to this later work, and is about that.
    pub fn accepting(self, later: Option<&Work>) -> Self {
        let Some(work) = later else { return self };
        Self { about: ContentId::Code(work.commit.clone()), accepted: Some(Box::new(work.clone())), ..self }
    }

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
            contests: Vec::new(),
        }
    }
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

/// What the author had said at the time of a review.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Said {
    pub summary: Option<String>,
    pub note: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SignedReview {
    pub review: Review,
    pub signature: Signature,
    /// Its remarks with their ids or, for a plain fail, its comment as one blocker.
    pub findings: Vec<Finding>,
    /// For code: the change that it judged.
    pub delta: Option<Delta>,
    pub said: Said,
    /// The trees that clean rebases have carried its verdict to.
    pub rebased_trees: Vec<TreeId>,
}

impl SignedReview {
    /// The tree that it judged, and each that its verdict was carried to.
    pub fn trees(&self) -> impl Iterator<Item = &TreeId> {
        self.delta.iter().map(|delta| &delta.tree).chain(&self.rebased_trees)
    }
}

//! A sign-off's record, in versions 1 and 2. These are stored formats, so no name or meaning may change.

use serde::{Deserialize, Serialize};

use super::values::stored_enum;
use crate::actor::{self, Signature};
use crate::evidence::red;
use crate::ids::{SessionId, sha256};
use crate::review::finding;
use crate::review::verdict;

pub const NEWEST_VERSION: u64 = 2;

/// A record's name is the hash of this as compact JSON, so neither a field nor their order may change. Those that
/// version 2 adds are left out where they are empty, and a record without them is of version 1.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Stored {
    pub version: u64,
    pub unit: String,
    pub summary: String,
    pub review: StoredReview,
    /// Of the unit and its ancestors.
    pub authors: Vec<StoredSignature>,
    /// What ran on `tree`.
    pub checks: Vec<StoredCheck>,
    pub red: StoredRed,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub red_run: Option<StoredRedRun>,
    /// The files that the reviewer was told of but not shown.
    pub not_shown: Vec<String>,
    /// The hash of the one that the checks ran under.
    pub policy: Option<String>,
    /// None for a first commit.
    pub base: Option<String>,
    pub base_tree: String,
    pub tree: String,
    pub files: Vec<StoredFile>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub carried: Vec<StoredCarried>,
    /// How many verdicts the code has had, from 2 up.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rounds: Option<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<StoredFinding>,
    /// The git name of the person who submitted, approved or waived.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub person: Option<String>,
}

/// An open one is minor. The others were blockers: dropped after a note with no edit (disputed), closed after both
/// (answered), or overruled by a person. One that was simply mended is not listed. Texts are cut at 2,000 bytes.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoredFinding {
    pub fate: StoredFate,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub text: String,
    pub reason: Option<String>,
}

stored_enum! {
    #[serde(rename_all = "lowercase")]
    StoredFate => finding::Fate { Open, Disputed, Answered, Overruled }
}

/// For a task that follows a rebase: a file of earlier tasks as the rebase made it, and the signed steps that this comes
/// from. It counts only beside the records that give those.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoredCarried {
    pub file: StoredFile,
    pub from: Vec<StoredFile>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoredReview {
    pub verdict: StoredVerdict,
    /// Whether the reviewer was given the whole change.
    pub seen: bool,
    pub reviewer: StoredSignature,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoredSignature {
    pub by: StoredBy,
    pub session: Option<String>,
    pub model: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoredCheck {
    pub name: String,
    pub command: String,
    pub cwd: String,
    pub passed: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waiver: Option<String>,
}

stored_enum! {
    #[serde(rename_all = "lowercase")]
    StoredVerdict => verdict::Verdict { Pass, Fail }
}

stored_enum! {
    #[serde(rename_all = "lowercase")]
    StoredBy => actor::By { Agent, Person, Outside }
}

stored_enum! {
    #[serde(rename_all = "lowercase")]
    StoredRed => red::RedOutcome { Fails, Passes, Inconclusive, None }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct StoredRedRun {
    pub command: String,
    pub focused: bool,
    pub only_build_failed: bool,
}

/// A version is a mode and a hash, with a space between them.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoredFile {
    /// A backslash is doubled, and a byte that is not UTF-8 is `\xNN`.
    pub path: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

impl Stored {
    /// The lowest that holds the record, so that one of version 1 keeps its name.
    pub fn lowest_version(&self) -> u64 {
        let has_waiver = self.checks.iter().any(|check| check.waiver.is_some());
        let tells_of_review = self.rounds.is_some() || !self.findings.is_empty() || self.person.is_some();
        if self.red_run.is_some() || !self.carried.is_empty() || has_waiver || tells_of_review { 2 } else { 1 }
    }

    pub fn file_name(&self) -> String {
        format!("{}.json", sha256(&serde_json::to_vec(self).unwrap_or_default()))
    }
}

impl From<&Signature> for StoredSignature {
    fn from(Signature { by, session, model }: &Signature) -> Self {
        Self { by: (*by).into(), session: session.as_ref().map(SessionId::to_string), model: model.clone() }
    }
}

impl From<StoredSignature> for Signature {
    fn from(StoredSignature { by, session, model }: StoredSignature) -> Self {
        Self { by: by.into(), session: session.map(SessionId::new), model }
    }
}

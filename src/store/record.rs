//! Version 1 of a sign-off's record. This is a stored format: see docs/sign-offs.md before you change it.

use serde::{Deserialize, Serialize};

use super::values::stored_enum;
use crate::actor::{self, Signature};
use crate::evidence::red;
use crate::ids::{SessionId, sha256};
use crate::review::verdict;

pub const VERSION: u64 = 1;

/// A record's name is the hash of this as compact JSON, so neither a field nor their order may change.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Stored {
    pub version: u64,
    pub unit: String,
    pub summary: String,
    pub review: StoredReview,
    pub authors: Vec<StoredSignature>,
    pub checks: Vec<StoredCheck>,
    pub red: StoredRed,
    pub not_shown: Vec<String>,
    pub policy: Option<String>,
    pub base: Option<String>,
    pub base_tree: String,
    pub tree: String,
    pub files: Vec<StoredFile>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoredReview {
    pub verdict: StoredVerdict,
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

/// A version is a mode and a hash, with a space between them.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoredFile {
    pub path: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

impl Stored {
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

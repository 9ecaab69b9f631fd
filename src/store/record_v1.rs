//! Version 1 of a sign-off's record. This is a stored format: see docs/sign-offs.md before you change it.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::values::stored_enum;
use crate::actor::{self, Signature};
use crate::evidence::red;
use crate::git::file::{Edit, FileVersion};
use crate::git::work::Delta;
use crate::ids::{CommitId, SessionId, TreeId, UnitId, sha256};
use crate::review::verdict;
use crate::verify::record::{Damage, Record};
use crate::verify::sign_off::{CheckResult, Judged, SignOff};

pub const VERSION: u64 = 1;

/// A record's name is the hash of this as compact JSON, so neither a field nor their order may change.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Stored {
    version: u64,
    unit: String,
    summary: String,
    review: StoredReview,
    authors: Vec<StoredSignature>,
    checks: Vec<StoredCheck>,
    red: StoredRed,
    not_shown: Vec<String>,
    policy: Option<String>,
    base: Option<String>,
    base_tree: String,
    tree: String,
    files: Vec<StoredFile>,
}

impl From<&Record> for Stored {
    fn from(Record { sign_off, edits }: &Record) -> Self {
        let SignOff { unit, summary, delta, checks, red, not_shown, authors, review, policy } = sign_off;
        let check = |CheckResult { name, command, cwd, passed }| StoredCheck { name, command, cwd, passed };
        let version = |version: &Option<FileVersion>| version.as_ref().map(|it| format!("{} {}", it.mode, it.id));
        let file =
            |edit: &Edit| StoredFile { path: edit.path.clone(), old: version(&edit.old), new: version(&edit.new) };
        Self {
            version: VERSION,
            unit: unit.to_string(),
            summary: summary.clone(),
            review: StoredReview {
                verdict: review.verdict.into(),
                seen: review.is_seen,
                reviewer: (&review.signature).into(),
            },
            authors: authors.iter().map(StoredSignature::from).collect(),
            checks: checks.iter().cloned().map(check).collect(),
            red: (*red).into(),
            not_shown: not_shown.clone(),
            policy: policy.clone(),
            base: delta.base.as_ref().map(CommitId::to_string),
            base_tree: delta.base_tree.to_string(),
            tree: delta.tree.to_string(),
            files: edits.iter().map(file).collect(),
        }
    }
}

impl Stored {
    pub fn file_name(&self) -> String {
        format!("{}.json", sha256(&serde_json::to_vec(self).unwrap_or_default()))
    }

    pub fn into_record(self) -> Result<Record, Damage> {
        let hashes = Hashes { length: self.tree.len() };
        let delta = Delta {
            base: self.base.map(|base| hashes.read("base", &base)).transpose()?.map(CommitId::new),
            base_tree: TreeId::new(hashes.read("baseTree", &self.base_tree)?),
            tree: TreeId::new(hashes.read("tree", &self.tree)?),
        };
        let mut edits = Vec::new();
        let mut paths = HashSet::new();
        for StoredFile { path, old, new } in self.files {
            if path.is_empty() || old == new || !paths.insert(path.clone()) {
                return Err(Damage::Malformed("files must name each changed file once".into()));
            }
            edits.push(Edit { path, old: hashes.read_version(old)?, new: hashes.read_version(new)? });
        }
        let StoredReview { verdict, seen, reviewer } = self.review;
        let check = |StoredCheck { name, command, cwd, passed }| CheckResult { name, command, cwd, passed };
        let sign_off = SignOff {
            unit: UnitId::new(self.unit),
            summary: self.summary,
            delta,
            checks: self.checks.into_iter().map(check).collect(),
            red: self.red.into(),
            not_shown: self.not_shown,
            authors: self.authors.into_iter().map(Signature::from).collect(),
            review: Judged { signature: reviewer.into(), verdict: verdict.into(), is_seen: seen },
            policy: self.policy,
        };
        Ok(Record { sign_off, edits })
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredReview {
    verdict: StoredVerdict,
    seen: bool,
    reviewer: StoredSignature,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredSignature {
    by: StoredBy,
    session: Option<String>,
    model: Option<String>,
}

impl From<&Signature> for StoredSignature {
    fn from(Signature { by, session, model }: &Signature) -> Self {
        Self { by: (*by).into(), session: session.as_ref().map(SessionId::to_string), model: model.clone() }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredCheck {
    name: String,
    command: String,
    cwd: String,
    passed: bool,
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
struct StoredFile {
    path: String,
    old: Option<String>,
    new: Option<String>,
}

impl From<StoredSignature> for Signature {
    fn from(StoredSignature { by, session, model }: StoredSignature) -> Self {
        Self { by: by.into(), session: session.map(SessionId::new), model }
    }
}

/// These are given to git, so each must be a full hash, and all of one kind.
struct Hashes {
    length: usize,
}

impl Hashes {
    fn read(&self, field: &str, hash: &str) -> Result<String, Damage> {
        if hash.len() != self.length || TreeId::parse(hash).is_none() {
            return Err(Damage::Malformed(format!("{field} must hold a full hash")));
        }
        Ok(hash.to_owned())
    }

    fn read_version(&self, text: Option<String>) -> Result<Option<FileVersion>, Damage> {
        let Some(text) = text else { return Ok(None) };
        let Some((mode @ ("100644" | "100755" | "120000" | "160000"), id)) = text.split_once(' ') else {
            return Err(Damage::Malformed("a version in files must start with a mode".into()));
        };
        Ok(Some(FileVersion { mode: mode.into(), id: self.read("a version in files", id)? }))
    }
}

//! A sign-off as a file. docs/sign-offs.md describes the format.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::model::actor::{By, Signature};
use crate::model::change::Change;
use crate::model::check::RedOutcome;
use crate::model::edit::{Edit, FileVersion};
use crate::model::event::Verdict;
use crate::model::ids::{CommitId, SessionId, TreeId, UnitId, sha256};
use crate::model::sign_off::{CheckResult, Judged, SignOff};

const VERSION: u64 = 1;

/// Room for a change of about 10,000 files.
pub const MAX_RECORD_BYTES: u64 = 2 * 1024 * 1024;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub sign_off: SignOff,
    /// After a rebase or a squash, a clone has none of the signed commits or trees. These still say what was signed.
    pub edits: Vec<Edit>,
}

/// Why a file in the folder of sign-offs is no record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Damage {
    /// A link, a submodule, or a file that is not named as a record is.
    Stray,
    TooLarge,
    Malformed(String),
    /// Its content does not give its name.
    Edited,
    Newer(u64),
}

pub fn is_record_name(name: &str) -> bool {
    name.strip_suffix(".json").is_some_and(|hash| hash.len() == 64 && TreeId::parse(hash).is_some())
}

impl Record {
    /// The hash of what it says, so line ends and layout do not change it.
    pub fn file_name(&self) -> String {
        Stored::from(self).file_name()
    }

    pub fn to_text(&self) -> String {
        serde_json::to_string_pretty(&Stored::from(self)).unwrap_or_default() + "\n"
    }

    /// Reads the file `name`, which must be the one that its content gives.
    pub fn open(name: &str, bytes: &[u8]) -> Result<Self, Damage> {
        let record = Self::parse(bytes)?;
        if record.file_name() == name { Ok(record) } else { Err(Damage::Edited) }
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, Damage> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }
        let malformed = |error: serde_json::Error| Damage::Malformed(error.to_string());
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        match serde_json::from_slice::<Versioned>(bytes).map_err(malformed)?.version {
            VERSION => serde_json::from_slice::<Stored>(bytes).map_err(malformed)?.into_record(),
            0 => Err(Damage::Malformed("there is no version 0".into())),
            newer => Err(Damage::Newer(newer)),
        }
    }

    pub fn paths(&self) -> Vec<&str> {
        self.edits.iter().map(|edit| edit.path.as_str()).collect()
    }
}

/// Version 1. A record's name is the hash of this as compact JSON, so neither a field nor their order may change.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Stored {
    version: u64,
    unit: String,
    summary: String,
    review: StoredReview,
    authors: Vec<StoredSignature>,
    checks: Vec<StoredCheck>,
    red: RedOutcome,
    not_shown: Vec<String>,
    policy: Option<String>,
    base: Option<String>,
    base_tree: String,
    tree: String,
    files: Vec<StoredFile>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredReview {
    verdict: Verdict,
    seen: bool,
    reviewer: StoredSignature,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredSignature {
    by: By,
    session: Option<String>,
    model: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredCheck {
    name: String,
    command: String,
    cwd: String,
    passed: bool,
}

/// A version is a mode and a hash, with a space between them.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredFile {
    path: String,
    old: Option<String>,
    new: Option<String>,
}

impl From<&Signature> for StoredSignature {
    fn from(Signature { by, session, model }: &Signature) -> Self {
        Self { by: *by, session: session.as_ref().map(SessionId::to_string), model: model.clone() }
    }
}

impl From<StoredSignature> for Signature {
    fn from(StoredSignature { by, session, model }: StoredSignature) -> Self {
        Self { by, session: session.map(SessionId::new), model }
    }
}

impl From<&Record> for Stored {
    fn from(Record { sign_off, edits }: &Record) -> Self {
        let SignOff { unit, summary, change, checks, red, not_shown, authors, review, policy } = sign_off;
        let check = |CheckResult { name, command, cwd, passed }| StoredCheck { name, command, cwd, passed };
        let version = |version: &Option<FileVersion>| version.as_ref().map(|it| format!("{} {}", it.mode, it.id));
        let file =
            |edit: &Edit| StoredFile { path: edit.path.clone(), old: version(&edit.old), new: version(&edit.new) };
        Self {
            version: VERSION,
            unit: unit.to_string(),
            summary: summary.clone(),
            review: StoredReview {
                verdict: review.verdict,
                seen: review.is_seen,
                reviewer: (&review.signature).into(),
            },
            authors: authors.iter().map(StoredSignature::from).collect(),
            checks: checks.iter().cloned().map(check).collect(),
            red: *red,
            not_shown: not_shown.clone(),
            policy: policy.clone(),
            base: change.base.as_ref().map(CommitId::to_string),
            base_tree: change.base_tree.to_string(),
            tree: change.tree.to_string(),
            files: edits.iter().map(file).collect(),
        }
    }
}

impl Stored {
    fn file_name(&self) -> String {
        format!("{}.json", sha256(&serde_json::to_vec(self).unwrap_or_default()))
    }

    fn into_record(self) -> Result<Record, Damage> {
        let hashes = Hashes { length: self.tree.len() };
        let change = Change {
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
            change,
            checks: self.checks.into_iter().map(check).collect(),
            red: self.red,
            not_shown: self.not_shown,
            authors: self.authors.into_iter().map(Signature::from).collect(),
            review: Judged { signature: reviewer.into(), verdict, is_seen: seen },
            policy: self.policy,
        };
        Ok(Record { sign_off, edits })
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

#[cfg(test)]
mod tests;

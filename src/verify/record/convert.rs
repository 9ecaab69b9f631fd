//! A record to and from its stored form. What is read comes from a stranger, and is checked here.
use std::collections::HashSet;

use super::{Carried, Damage, Record};
use crate::actor::Signature;
use crate::evidence::red::RedCommand;
use crate::git::file::{Edit, FileVersion};
use crate::git::work::Delta;
use crate::ids::{CommitId, TreeId, UnitId};
use crate::review::finding::{Fate, Noted, Remark, Severity};
use crate::store::record::{
    Stored, StoredCarried, StoredCheck, StoredFate, StoredFile, StoredFinding, StoredRedRun, StoredReview,
    StoredSignature,
};
use crate::verify::sign_off::{CheckResult, Judged, RedRun, SignOff};

impl From<&Record> for Stored {
    fn from(Record { sign_off, edits, carried }: &Record) -> Self {
        let SignOff {
            unit,
            summary,
            delta,
            checks,
            red,
            red_run,
            not_shown,
            authors,
            review,
            policy,
            rounds,
            findings,
            person,
        } = sign_off;
        let check =
            |CheckResult { name, command, cwd, passed, waiver }| StoredCheck { name, command, cwd, passed, waiver };
        let version = |version: &Option<FileVersion>| version.as_ref().map(|it| format!("{} {}", it.mode, it.id));
        let file =
            |edit: &Edit| StoredFile { path: edit.path.clone(), old: version(&edit.old), new: version(&edit.new) };
        let finding = |Noted { fate, remark: Remark { file, line, text, .. }, reason }| StoredFinding {
            fate: StoredFate::from(fate),
            file,
            line,
            text,
            reason,
        };
        let stored = Self {
            version: 0,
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
            red_run: red_run.clone().map(|RedRun { command, only_build_failed }| StoredRedRun {
                command: command.text,
                focused: command.is_focused,
                only_build_failed,
            }),
            not_shown: not_shown.clone(),
            policy: policy.clone(),
            base: delta.base.as_ref().map(CommitId::to_string),
            base_tree: delta.base_tree.to_string(),
            tree: delta.tree.to_string(),
            files: edits.iter().map(file).collect(),
            carried: carried
                .iter()
                .map(|it| StoredCarried { file: file(&it.edit), from: it.from.iter().map(file).collect() })
                .collect(),
            rounds: Some(*rounds).filter(|rounds| *rounds > 1),
            findings: findings.iter().cloned().map(finding).collect(),
            person: person.clone(),
        };
        Self { version: stored.lowest_version(), ..stored }
    }
}

impl Stored {
    pub fn into_record(self) -> Result<Record, Damage> {
        if self.version != self.lowest_version() || self.rounds.is_some_and(|rounds| rounds < 2) {
            return Err(Damage::Malformed(format!("its fields are not those of version {}", self.version)));
        }
        let hashes = Hashes { length: self.tree.len() };
        let delta = Delta {
            base: self.base.map(|base| hashes.read("base", &base)).transpose()?.map(CommitId::new),
            base_tree: TreeId::new(hashes.read("baseTree", &self.base_tree)?),
            tree: TreeId::new(hashes.read("tree", &self.tree)?),
        };
        let edits = hashes.read_files(self.files)?;
        let paths: HashSet<&String> = edits.iter().map(|edit| &edit.path).collect();
        if paths.len() < edits.len() || edits.iter().any(|edit| edit.path.is_empty() || edit.old == edit.new) {
            return Err(Damage::Malformed("files must name each changed file once".into()));
        }
        let carried = |StoredCarried { file, from }| {
            Ok(Carried { edit: hashes.read_file(file)?, from: hashes.read_files(from)? })
        };
        let carried = self.carried.into_iter().map(carried).collect::<Result<_, Damage>>()?;
        let StoredReview { verdict, seen, reviewer } = self.review;
        let check =
            |StoredCheck { name, command, cwd, passed, waiver }| CheckResult { name, command, cwd, passed, waiver };
        let finding = |StoredFinding { fate, file, line, text, reason }| {
            let fate = Fate::from(fate);
            let severity = if fate == Fate::Open { Severity::Minor } else { Severity::Blocker };
            Noted { fate, remark: Remark { severity, file, line, text }, reason }
        };
        let sign_off = SignOff {
            unit: UnitId::new(self.unit),
            summary: self.summary,
            delta,
            checks: self.checks.into_iter().map(check).collect(),
            red: self.red.into(),
            red_run: self.red_run.map(|StoredRedRun { command, focused, only_build_failed }| RedRun {
                command: RedCommand { text: command, is_focused: focused },
                only_build_failed,
            }),
            not_shown: self.not_shown,
            authors: self.authors.into_iter().map(Signature::from).collect(),
            review: Judged { signature: reviewer.into(), verdict: verdict.into(), is_seen: seen },
            policy: self.policy,
            rounds: self.rounds.unwrap_or(1),
            findings: self.findings.into_iter().map(finding).collect(),
            person: self.person,
        };
        Ok(Record { sign_off, edits, carried })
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

    fn read_file(&self, StoredFile { path, old, new }: StoredFile) -> Result<Edit, Damage> {
        Ok(Edit { path, old: self.read_version(old)?, new: self.read_version(new)? })
    }

    fn read_files(&self, files: Vec<StoredFile>) -> Result<Vec<Edit>, Damage> {
        files.into_iter().map(|file| self.read_file(file)).collect()
    }

    fn read_version(&self, text: Option<String>) -> Result<Option<FileVersion>, Damage> {
        let Some(text) = text else { return Ok(None) };
        let Some((mode @ ("100644" | "100755" | "120000" | "160000"), id)) = text.split_once(' ') else {
            return Err(Damage::Malformed("a version in files must start with a mode".into()));
        };
        Ok(Some(FileVersion { mode: mode.into(), id: self.read("a version in files", id)? }))
    }
}

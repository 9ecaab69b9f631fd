//! Weighing a sign-off under the target's policy.

use std::collections::HashMap;

use super::Record;
use super::sign_off::{Shortfall, shortfalls};
use crate::failure::Result;
use crate::git::Git;
use crate::git::file::{Edit, FileKind};
use crate::policy::{Policy, is_lock_file};
use crate::review::special::was_plain_text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Source {
    /// A file in the head.
    Record,
    Ledger,
}

/// A sign-off that is offered for some edits.
#[derive(Clone, Debug)]
pub struct Evidence {
    pub record: Record,
    pub source: Source,
    /// Why it does not count.
    pub shortfalls: Vec<Shortfall>,
    /// The checks ran on another base than the change has now.
    pub is_on_other_base: bool,
}

impl Evidence {
    /// `overturning` is what the ledger has held against it since.
    pub fn new(record: Record, source: Source, overturning: Option<Shortfall>) -> Self {
        Self { record, source, shortfalls: Vec::from_iter(overturning), is_on_other_base: false }
    }

    pub fn is_sound(&self) -> bool {
        self.shortfalls.is_empty()
    }
}

pub struct Weigher<'a> {
    git: &'a Git<'a>,
    policy: &'a Policy,
    /// The branch's files that need a sign-off, by their paths as a reviewer is told them.
    changed: HashMap<String, &'a Edit>,
}

impl<'a> Weigher<'a> {
    pub fn new(git: &'a Git<'a>, policy: &'a Policy, changed: &[&'a Edit]) -> Self {
        Self { git, policy, changed: changed.iter().map(|edit| (edit.shown_path(), *edit)).collect() }
    }

    /// Adds all in which the sign-off falls short of the policy.
    pub fn weigh(&self, evidence: &mut Evidence) -> Result<()> {
        let Evidence { record, shortfalls: found, .. } = evidence;
        found.splice(..0, shortfalls(&record.sign_off, &self.policy.checks_for(&record.paths())));
        let hidden = self.wrongly_hidden(&record.sign_off.not_shown)?;
        found.extend((!hidden.is_empty()).then_some(Shortfall::Hidden(hidden)));
        Ok(())
    }

    /// Only a lock file, a generated file, a binary or an LFS file may be hidden. The branch's own content tells a binary.
    fn wrongly_hidden(&self, not_shown: &[String]) -> Result<Vec<String>> {
        let unexcused = not_shown.iter().filter(|path| !is_lock_file(path) && !self.policy.is_generated(path));
        let edits: Vec<&Edit> = unexcused.filter_map(|path| self.changed.get(path).copied()).collect();
        if edits.is_empty() {
            return Ok(Vec::new());
        }
        let old = edits.iter().map(|edit| edit.old.as_ref()).collect();
        let new = edits.iter().map(|edit| edit.new.as_ref()).collect();
        let trees = self.git.flat_trees(&[old, new])?;
        let files = edits.iter().zip(self.git.changed_files(&trees[0], &trees[1])?);
        let mut paths = Vec::new();
        for (edit, file) in files {
            if file.kind != FileKind::Binary && !self.stays_in_lfs(edit)? {
                paths.push(edit.path.clone());
            }
        }
        Ok(paths)
    }

    fn stays_in_lfs(&self, edit: &Edit) -> Result<bool> {
        let Some(new) = edit.new.as_ref().filter(|new| new.is_plain_file()) else { return Ok(false) };
        let old = edit.old.as_ref().map(|old| self.git.real_version(old)).transpose()?;
        Ok(self.git.are_lfs_pointers(&[new])? == [true] && !was_plain_text(old.as_ref()))
    }
}

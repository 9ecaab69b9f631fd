//! Refs that keep what open work needs from `git gc`.

use std::collections::{BTreeSet, HashSet};

use super::Git;
use super::work::Work;
use crate::failure::Result;
use crate::ids::{CommitId, sha256};

const PINS: &str = "refs/countersign/";

/// Git waits for a locked ref, but gives up on a directory that another process has just removed.
const ATTEMPTS: usize = 5;

/// A key may hold what a ref's name cannot. The hash is short because Windows limits a path's length.
fn folder(key: &str) -> String {
    format!("{PINS}{}/", &sha256(key.as_bytes())[..16])
}

impl Git<'_> {
    /// Keeps the work's commit, bases and trees, beside all that `key` has pinned before: a later round is compared
    /// with earlier ones.
    pub fn pin(&self, key: &str, work: &Work) -> Result<()> {
        let commits = work.bases.iter().chain([&work.commit]).map(CommitId::as_str);
        self.pin_objects(key, commits.chain([work.delta.base_tree.as_str(), work.delta.tree.as_str()]).collect())
    }

    /// Keeps a commit that no work holds yet, such as HEAD at a design.
    pub fn pin_commit(&self, key: &str, commit: &CommitId) -> Result<()> {
        self.pin_objects(key, BTreeSet::from([commit.as_str()]))
    }

    pub fn unpin_all(&self, keys: &[&str]) -> Result<()> {
        let names = self.command(&["for-each-ref", "--format=%(refname)", PINS])?.text()?;
        if names.is_empty() {
            return Ok(());
        }
        let folders: HashSet<String> = keys.iter().map(|key| folder(key)).collect();
        let is_unwanted = |name: &&str| name.rfind('/').is_some_and(|slash| folders.contains(&name[..=slash]));
        self.update_refs(names.lines().filter(is_unwanted).map(|name| format!("delete {name}\n")).collect())
    }

    /// Each ref is named after its object, and all processes lock them in the same order.
    fn pin_objects(&self, key: &str, ids: BTreeSet<&str>) -> Result<()> {
        let folder = folder(key);
        self.update_refs(ids.iter().map(|id| format!("update {folder}{id} {id}\n")).collect())
    }

    fn update_refs(&self, orders: String) -> Result<()> {
        if orders.is_empty() {
            return Ok(());
        }
        let attempt = || self.command(&["update-ref", "--no-deref", "--stdin"])?.stdin(orders.as_str()).output();
        let mut output = attempt()?;
        let mut attempts = 1;
        while output.code != Some(0) && attempts < ATTEMPTS {
            output = attempt()?;
            attempts += 1;
        }
        if output.code == Some(0) { Ok(()) } else { Err(output.failure()) }
    }
}

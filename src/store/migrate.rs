//! Work that began before `git init` moves into the repository with it.

use std::fs;

use super::ledger::Ledger;
use super::reader::Fold;
use crate::failure::{Failure, Result};
use crate::git::Git;
use crate::process::unless_missing;

/// Only a file of our own making moves. One that git tracks, or a link, came with the project and is not believed.
pub fn migrate_into_git<S: Fold>(git: &Git, ledger: &Ledger<S>) -> Result<()> {
    if ledger.path().exists() {
        return Ok(());
    }
    let earlier = Ledger::<S>::in_dir(git.repo.state_dir_without_git());
    let is_there = dunce::canonicalize(earlier.path()).is_ok_and(|real| real == earlier.path());
    if !is_there || git.tracks(earlier.path())? {
        return Ok(());
    }
    let moved = fs::create_dir_all(ledger.dir()).and_then(|()| fs::rename(earlier.path(), ledger.path()));
    let failed =
        |error| Failure::io(&format!("move {} to {}", earlier.path().display(), ledger.dir().display()), error);
    // If the file is missing, another process was quicker.
    unless_missing(moved).map(drop).map_err(failed)
}

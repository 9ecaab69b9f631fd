//! Work that began before `git init` moves into the repository with it.

use std::fs;
use std::io::ErrorKind;

use super::Ledger;
use crate::git::Git;
use crate::model::failure::{Failure, Result};

/// Only a file of our own making moves. One that git tracks, or a link, came with the project and is not believed.
pub fn migrate_into_git(git: &Git, ledger: &Ledger) -> Result<()> {
    if ledger.path().exists() {
        return Ok(());
    }
    let earlier = Ledger::in_dir(git.repo.state_dir_without_git());
    let is_there = dunce::canonicalize(earlier.path()).is_ok_and(|real| real == earlier.path());
    if !is_there || git.tracks(earlier.path())? {
        return Ok(());
    }
    match fs::create_dir_all(ledger.dir()).and_then(|()| fs::rename(earlier.path(), ledger.path())) {
        // Not found means that another process was quicker.
        Err(error) if error.kind() != ErrorKind::NotFound => {
            Err(Failure::io(&format!("move {} to {}", earlier.path().display(), ledger.dir().display()), error))
        }
        _ => Ok(()),
    }
}

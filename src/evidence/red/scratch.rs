//! Where the copies are made.

use std::path::{Path, PathBuf};

use super::outcome::RedReason;
use super::trial::Inconclusive;
use crate::process::Environment;
use crate::process::scratch::{Scratch, sweep};

/// Never beneath one of `projects`: Node and cargo search parent folders, and would find the user's files.
pub fn create(env: &Environment, projects: &[&Path]) -> Result<Scratch, Inconclusive> {
    let given = ["TMPDIR", "TEMP"].into_iter().find_map(|name| env.get(name).filter(|dir| !dir.is_empty()));
    let parent = dunce::canonicalize(given.map_or_else(std::env::temp_dir, PathBuf::from))?;
    if projects.iter().any(|project| parent.starts_with(project)) {
        return Err(RedReason::TempDirInProject.into());
    }
    sweep(&parent);
    Ok(Scratch::create_in(&parent)?)
}

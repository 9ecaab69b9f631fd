//! One submit or started review at a time. The next one waits, and then carries on from what the first has done.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::changes::Changes;
use super::workspace::Workspace;
use crate::failure::Result;
use crate::ids::{UnitId, sha256};
use crate::process::wait_for_lock;

/// Checks and a review have limits of their own, and a waiting call can be aborted.
const PATIENCE: Duration = Duration::from_secs(24 * 60 * 60);

const FOLDER: &str = "locks";

/// Held for a moment, to open and lock a file in the folder or to remove one. So nobody locks a file that has gone.
const FOLDER_LOCK: &str = "locks.lock";

/// It is released when this is dropped, or when the process dies.
pub struct Lock {
    file: Option<File>,
    state_dir: PathBuf,
}

impl Drop for Lock {
    fn drop(&mut self) {
        self.file = None;
        // What is left now goes when the next lock is released.
        let _ = remove_unheld(&self.state_dir);
    }
}

fn try_lock(path: &Path) -> Result<File, TryLockError> {
    let file = File::create(path).map_err(TryLockError::Error)?;
    file.try_lock().map(|()| file)
}

fn try_take(state_dir: &Path, key: &str) -> Result<Lock, TryLockError> {
    let folder = state_dir.join(FOLDER);
    fs::create_dir_all(&folder).map_err(TryLockError::Error)?;
    let _folder_lock = try_lock(&state_dir.join(FOLDER_LOCK))?;
    let file = try_lock(&folder.join(&sha256(key.as_bytes())[..16]))?;
    Ok(Lock { file: Some(file), state_dir: state_dir.to_owned() })
}

fn remove_unheld(state_dir: &Path) -> Result<(), TryLockError> {
    let _folder_lock = try_lock(&state_dir.join(FOLDER_LOCK))?;
    for entry in fs::read_dir(state_dir.join(FOLDER)).map_err(TryLockError::Error)?.flatten() {
        if try_lock(&entry.path()).is_ok() {
            let _ = fs::remove_file(entry.path());
        }
    }
    Ok(())
}

fn take(workspace: &Workspace<impl Changes>, key: &str) -> Result<Lock> {
    workspace.ledger.require_writable()?;
    let attempt = || try_take(workspace.ledger.dir(), key);
    wait_for_lock("an earlier submit or review", &workspace.context.cancel, PATIENCE, attempt)
}

pub fn unit(workspace: &Workspace<impl Changes>, id: &UnitId) -> Result<Lock> {
    take(workspace, id.as_str())
}

/// For a submit that does not know its unit yet.
pub fn worktree(workspace: &Workspace<impl Changes>) -> Result<Lock> {
    take(workspace, &workspace.repo.root.to_string_lossy())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process::Cancel;

    #[test]
    fn a_lock_keeps_others_out_and_no_file_outlasts_its_holder() {
        let dir = tempfile::tempdir().unwrap();
        // A child that another test forks shares our locks for a moment, so taking and removing may need a second try.
        let take = |key| wait_for_lock(key, &Cancel::default(), PATIENCE, || try_take(dir.path(), key)).unwrap();
        let files = || fs::read_dir(dir.path().join(FOLDER)).unwrap().count();
        let comes_down_to = |count| {
            (0..1000).any(|_| {
                std::thread::sleep(Duration::from_millis(1));
                drop(take("passing"));
                files() == count
            })
        };

        let held = take("held");
        fs::write(dir.path().join(FOLDER).join("of a killed process"), "").unwrap();
        assert!(comes_down_to(1));
        assert!(matches!(try_take(dir.path(), "held"), Err(TryLockError::WouldBlock)));
        drop(held);
        assert!(comes_down_to(0));
    }
}

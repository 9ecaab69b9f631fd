//! A private temporary folder. Its owner keeps a lock in it, so that what a killed process left behind can be told
//! from a folder in use.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

const PREFIX: &str = "countersign-scratch-";
const LOCK: &str = "lock";

/// A folder without a lock is just being made, unless it is this old.
const UNLOCKED_AGE: Duration = Duration::from_secs(3600);

pub struct Scratch {
    dir: PathBuf,
    lock: Option<File>,
}

impl Scratch {
    pub fn create_in(parent: &Path) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let mut scratch = Self { dir: builder.prefix(PREFIX).tempdir_in(parent)?.keep(), lock: None };
        let lock = scratch.lock.insert(File::create(scratch.dir.join(LOCK))?);
        lock.lock()?;
        // Only now does the file count as a lock.
        lock.write_all(b"\n")?;
        Ok(scratch)
    }

    pub fn path(&self) -> &Path {
        &self.dir
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // Windows cannot remove a file that is open.
        self.lock = None;
        remove(&self.dir);
    }
}

/// Removes the folders in `parent` whose owners have died.
pub fn sweep(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let is_ours = entry.file_name().to_string_lossy().starts_with(PREFIX);
        if is_ours && entry.file_type().is_ok_and(|kind| kind.is_dir()) && is_abandoned(&entry.path()) {
            remove(&entry.path());
        }
    }
}

fn is_abandoned(dir: &Path) -> bool {
    let lock = dir.join(LOCK);
    if lock.metadata().is_ok_and(|lock| lock.len() > 0) {
        return File::open(lock).is_ok_and(|lock| lock.try_lock().is_ok());
    }
    let age = dir.metadata().and_then(|dir| dir.modified()).ok().and_then(|time| time.elapsed().ok());
    age.is_some_and(|age| age > UNLOCKED_AGE)
}

/// Follows no link. What cannot be removed now is left to a later sweep.
pub fn remove(dir: &Path) {
    if fs::remove_dir_all(dir).is_err() {
        #[cfg(unix)]
        make_writable(dir);
        let _ = fs::remove_dir_all(dir);
    }
}

/// Tests leave read-only folders behind.
#[cfg(unix)]
fn make_writable(dir: &Path) {
    if dir.is_symlink() {
        return;
    }
    let _ = fs::set_permissions(dir, std::os::unix::fs::PermissionsExt::from_mode(0o700));
    for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            make_writable(&entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sweep_takes_only_what_a_dead_owner_left() {
        let parent = tempfile::tempdir().unwrap();
        let in_use = Scratch::create_in(parent.path()).unwrap();
        let [abandoned, being_made, foreign] =
            [format!("{PREFIX}a"), format!("{PREFIX}b"), "other".into()].map(|name| parent.path().join(name));
        [&abandoned, &being_made, &foreign].iter().for_each(|dir| fs::create_dir(dir).unwrap());
        [&abandoned, &foreign].iter().for_each(|dir| fs::write(dir.join(LOCK), "\n").unwrap());
        sweep(parent.path());
        assert_eq!([in_use.path(), &abandoned, &being_made, &foreign].map(Path::exists), [true, false, true, true]);
    }
}

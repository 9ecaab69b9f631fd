//! The folder that holds the benches: handing one out, and keeping them all within their size and age.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::ids::sha256;
use crate::process::scratch::{Scratch, remove, sweep};
use crate::process::{Environment, keep_to_owner};
use crate::text::short;

/// Of all benches together.
pub const MAX_BYTES: u64 = 20_000_000_000;
pub const MAX_UNUSED: Duration = Duration::from_secs(14 * 24 * 3600);

const PREFIX: &str = "bench-";
/// In a bench, it is locked during its use. In the pool, while a bench is taken or thrown out.
const LOCK: &str = "lock";
/// A bench has it only between uses, so one without has had a run that died.
const LABEL: &str = "label.json";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Label {
    pub worktree: PathBuf,
    pub bytes: u64,
}

/// A bench as `doctor` shows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Listed {
    InUse,
    Broken,
    Idle { label: Label, unused_for: Duration },
}

/// Unlocks by itself: a child that is just being started would hold a closed file's lock a little longer.
struct Lock(File);

impl Lock {
    fn open(dir: &Path) -> io::Result<File> {
        File::options().create(true).append(true).open(dir.join(LOCK))
    }

    fn wait(dir: &Path) -> io::Result<Self> {
        Self::open(dir).and_then(|file| file.lock().map(|()| Self(file)))
    }

    /// None if another holds it.
    fn attempt(dir: &Path) -> io::Result<Option<Self>> {
        let file = Self::open(dir)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(fs::TryLockError::WouldBlock) => Ok(None),
            Err(fs::TryLockError::Error(error)) => Err(error),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

#[derive(Clone, Debug)]
pub struct Pool {
    pub dir: PathBuf,
    pub max_bytes: u64,
}

/// One bench's folder, for one user at a time.
pub struct Slot {
    pub dir: PathBuf,
    _lock: Lock,
}

impl Slot {
    /// Without this, the bench is thrown out.
    pub fn keep(&self, label: &Label) -> io::Result<()> {
        fs::write(self.dir.join(LABEL), serde_json::to_vec(label)?)
    }
}

impl Pool {
    /// In the user's cache folder, if the environment names one.
    pub fn of(env: &Environment) -> Option<Self> {
        Some(Self { dir: env.cache_dir()?, max_bytes: MAX_BYTES })
    }

    /// The first of the worktree's benches that is free. It is empty if it is new, or if its last run died.
    pub fn take(&self, worktree: &Path) -> io::Result<Slot> {
        fs::create_dir_all(&self.dir)?;
        keep_to_owner(&self.dir);
        self.throw_out(|bench| *bench == Listed::Broken)?;
        let _turn = Lock::wait(&self.dir)?;
        let name = sha256(worktree.as_os_str().as_encoded_bytes());
        let mut number = 0;
        loop {
            number += 1;
            let dir = dunce::canonicalize(&self.dir)?.join(format!("{PREFIX}{}-{number}", short(&name)));
            let is_new = !dir.exists();
            fs::create_dir_all(&dir)?;
            if let Some(lock) = Lock::attempt(&dir)?
                && (is_new || fs::remove_file(dir.join(LABEL)).is_ok())
            {
                return Ok(Slot { dir, _lock: lock });
            }
        }
    }

    /// The latest used come first.
    pub fn list(&self) -> io::Result<Vec<Listed>> {
        let _turn = self.dir.exists().then(|| Lock::wait(&self.dir)).transpose()?;
        Ok(self.benches().into_iter().map(|(_, bench)| bench).collect())
    }

    /// Throws out the broken, the old, those whose worktree has gone, and the least recently used past the size.
    pub fn tidy(&self) -> io::Result<Vec<Listed>> {
        let mut room = self.max_bytes;
        self.throw_out(|bench| {
            let Listed::Idle { label, unused_for } = bench else { return true };
            let is_kept = *unused_for < MAX_UNUSED && label.worktree.exists() && label.bytes <= room;
            room -= if is_kept { label.bytes } else { 0 };
            !is_kept
        })
    }

    /// Throws out all that are not in use, and gives those.
    pub fn clean(&self) -> io::Result<Vec<Listed>> {
        self.throw_out(|_| true)
    }

    fn throw_out(&self, mut goes: impl FnMut(&Listed) -> bool) -> io::Result<Vec<Listed>> {
        if !self.dir.exists() {
            return Ok(Vec::new());
        }
        sweep(&self.dir);
        let turn = Lock::wait(&self.dir)?;
        let mut benches = self.benches();
        benches.retain(|(_, bench)| *bench != Listed::InUse && goes(bench));
        // They are only moved while others wait. A full disk may have no room even for the bin.
        let bin = benches.first().and_then(|_| Scratch::create_in(&self.dir).ok());
        for (dir, _) in &benches {
            match bin.as_ref().zip(dir.file_name()) {
                Some((bin, name)) => fs::rename(dir, bin.path().join(name))?,
                None => remove(dir),
            }
        }
        drop(turn);
        Ok(benches.into_iter().map(|(_, bench)| bench).collect())
    }

    fn benches(&self) -> Vec<(PathBuf, Listed)> {
        let entries = fs::read_dir(&self.dir).into_iter().flatten().flatten();
        let ours = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX));
        let mut benches: Vec<_> = ours.map(|entry| (entry.path(), look_at(&entry.path()))).collect();
        benches.sort_by_key(
            |(_, bench)| if let Listed::Idle { unused_for, .. } = bench { Some(*unused_for) } else { None },
        );
        benches
    }
}

fn look_at(dir: &Path) -> Listed {
    if matches!(Lock::attempt(dir), Ok(None)) {
        return Listed::InUse;
    }
    let idle = || {
        let file = dir.join(LABEL);
        let unused_for = file.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default();
        Some(Listed::Idle { label: serde_json::from_slice(&fs::read(file).ok()?).ok()?, unused_for })
    };
    idle().unwrap_or(Listed::Broken)
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    fn pool() -> (tempfile::TempDir, Pool) {
        let outer = tempfile::tempdir().unwrap();
        let pool = Pool { dir: outer.path().join("pool"), max_bytes: 100 };
        (outer, pool)
    }

    #[test]
    fn two_at_once_get_one_each_and_only_a_kept_one_comes_back_whole() {
        let (outer, pool) = pool();
        let take = || [(); 2].map(|()| pool.take(outer.path()).unwrap());
        let slots = take();
        slots.iter().for_each(|slot| fs::write(slot.dir.join("file"), "").unwrap());
        assert_eq!(pool.clean().unwrap(), []);
        slots[0].keep(&Label { worktree: outer.path().into(), bytes: 1 }).unwrap();
        drop(slots);
        assert_eq!(take().map(|slot| slot.dir.join("file").exists()), [true, false]);
    }

    #[test]
    fn the_old_the_orphaned_and_the_least_used_past_the_size_go() {
        let (outer, pool) = pool();
        for (name, bytes, days) in
            [("huge", 101, 0), ("new", 60, 1), ("big", 60, 2), ("small", 9, 3), ("old", 1, 15), ("gone", 1, 0)]
        {
            let worktree = outer.path().join(name);
            fs::create_dir(&worktree).unwrap();
            let slot = pool.take(&worktree).unwrap();
            slot.keep(&Label { worktree, bytes }).unwrap();
            let used = SystemTime::now() - Duration::from_secs(days * 24 * 3600);
            File::options().append(true).open(slot.dir.join(LABEL)).unwrap().set_modified(used).unwrap();
        }
        fs::remove_dir(outer.path().join("gone")).unwrap();
        pool.tidy().unwrap();
        let bytes = |bench| if let Listed::Idle { label, .. } = bench { label.bytes } else { 0 };
        assert_eq!(pool.list().unwrap().into_iter().map(bytes).collect::<Vec<_>>(), [60, 9]);
        assert_eq!((pool.clean().unwrap().len(), fs::read_dir(&pool.dir).unwrap().count()), (2, 1));
    }
}

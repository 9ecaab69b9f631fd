//! The append-only record of who did what.

mod event;
mod next;
mod replay;
mod state;
mod unit;

use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

pub use event::{
    By, Change, Child, EngineKind, Event, Finding, Layer, Line, Plan, Signature, Subject, TestRun, Verdict, design_hash,
};
pub use next::Next;
pub use replay::Flaw;
use replay::Replay;
pub use state::State;
pub use unit::{Content, Span, Status, Unit};

use crate::failure::{Code, Failure, Result};
use crate::process::Cancel;

/// The lock is held for one check and one synced line. A holder that takes this long is stuck.
const LOCK_PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Health {
    pub events: usize,
    pub flaw: Option<Flaw>,
}

/// One ledger file, and the state that has been folded from it so far.
pub struct Ledger {
    dir: PathBuf,
    path: PathBuf,
    replay: Mutex<Replay>,
}

/// Waits for a file lock, which lasts until the file is closed.
pub fn lock(
    what: &str,
    cancel: &Cancel,
    patience: Duration,
    try_lock: impl Fn() -> Result<(), TryLockError>,
) -> Result<()> {
    let attempt = || match try_lock() {
        Err(TryLockError::WouldBlock) => None,
        Err(TryLockError::Error(error)) => Some(Err(Failure::io(&format!("take {what}"), error))),
        Ok(()) => Some(Ok(())),
    };
    cancel.wait_for(what, patience, attempt)?
}

impl Ledger {
    /// Touches no file.
    pub fn in_dir(dir: PathBuf) -> Self {
        Self { path: dir.join("ledger.jsonl"), dir, replay: Mutex::default() }
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn failed(&self, step: &str) -> impl Fn(io::Error) -> Failure {
        move |error| Failure::io(&format!("{step} the ledger {}", self.path.display()), error)
    }

    fn replay(&self) -> MutexGuard<'_, Replay> {
        self.replay.lock().unwrap_or_else(|poisoned| {
            // A fold that was interrupted is worth nothing, and the file still has everything.
            self.replay.clear_poison();
            let mut replay = poisoned.into_inner();
            *replay = Replay::default();
            replay
        })
    }

    fn caught_up(&self, cancel: &Cancel) -> Result<MutexGuard<'_, Replay>> {
        let mut replay = self.replay();
        match fs::metadata(&self.path) {
            Ok(metadata) if replay.is_current(&metadata) => {}
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                *replay = Replay::default();
            }
            _ => {
                let file = File::open(&self.path).map_err(self.failed("open"))?;
                lock("the ledger's lock", cancel, LOCK_PATIENCE, || file.try_lock_shared())?;
                replay.catch_up(&file).map_err(self.failed("read"))?;
            }
        }
        Ok(replay)
    }

    /// Looks at the current state. A damaged ledger shows what precedes the damage.
    pub fn read<T>(&self, cancel: &Cancel, look: impl FnOnce(&State) -> T) -> Result<T> {
        Ok(look(&self.caught_up(cancel)?.state))
    }

    pub fn health(&self, cancel: &Cancel) -> Result<Health> {
        let replay = self.caught_up(cancel)?;
        Ok(Health { events: replay.events, flaw: replay.flaw.clone() })
    }

    /// Every event that touched `unit`, oldest first.
    pub fn history(&self, unit: &Unit) -> Result<Vec<Event>> {
        let mut reader = BufReader::new(File::open(&self.path).map_err(self.failed("open"))?);
        let read = |offset: &u64| {
            let mut line = Vec::new();
            reader.seek(SeekFrom::Start(*offset))?;
            reader.read_until(b'\n', &mut line)?;
            Event::parse(replay::trim(&line)).map_err(|problem| io::Error::other(format!("a line {problem}")))
        };
        unit.offsets.iter().map(read).collect::<io::Result<_>>().map_err(self.failed("read"))
    }

    fn open_for_writing(&self) -> Result<File> {
        let open = || File::options().read(true).write(true).create(true).truncate(false).open(&self.path);
        if self.path.exists() {
            return open().map_err(self.failed("write to"));
        }
        let create = || {
            fs::create_dir_all(&self.dir)?;
            // Without git the ledger lies among the project's files, and must not be committed later.
            fs::write(self.dir.join(".gitignore"), "*\n")?;
            let file = open()?;
            // A new file is only as durable as the directory entries that lead to it. Windows cannot sync those.
            for dir in self.dir.ancestors().take(if cfg!(unix) { 2 } else { 0 }) {
                File::open(dir)?.sync_all()?;
            }
            Ok(file)
        };
        create().map_err(self.failed("create"))
    }

    fn refuse_damage(&self, replay: &Replay) -> Result<()> {
        match &replay.flaw {
            Some(flaw @ Flaw::Damaged { .. }) => Err(Code::LedgerDamaged.because(flaw.describe(&self.path))),
            _ => Ok(()),
        }
    }

    /// Fails if the ledger is damaged.
    pub fn require_sound(&self, cancel: &Cancel) -> Result<()> {
        self.refuse_damage(&*self.caught_up(cancel)?)
    }

    /// Fails now if an append would, so that cw is not told of a step that cannot be recorded.
    pub fn require_writable(&self) -> Result<()> {
        self.open_for_writing().map(drop)
    }

    /// Under the lock, lets `decide` look at the newest state and appends its event. Returns once the line is synced.
    pub fn append(&self, cancel: &Cancel, decide: impl FnOnce(&State) -> Result<Event>) -> Result<()> {
        let mut replay = self.replay();
        let mut file = self.open_for_writing()?;
        lock("the ledger's lock", cancel, LOCK_PATIENCE, || file.try_lock())?;
        replay.catch_up(&file).map_err(self.failed("read"))?;
        self.refuse_damage(&replay)?;

        let event = Event { prev: replay.last_hash.clone(), ..decide(&replay.state)? };
        let line = serde_json::to_vec(&event).map_err(|error| self.failed("write to")(error.into()))?;
        // Never write what could not be read back.
        replay.admit(&line).map_err(|problem| Code::BadInput.because(format!("This step {problem}.")))?;

        let start = replay.end;
        let bytes = [if replay.lacks_newline { &b"\n"[..] } else { b"" }, &line, b"\n"].concat();
        let mut write = || {
            if replay.flaw.is_some() {
                file.set_len(start)?;
            }
            file.seek(SeekFrom::Start(start))?;
            file.write_all(&bytes)?;
            file.sync_data()
        };
        write().map_err(|error| {
            let _ = file.set_len(start);
            self.failed("write to")(error).advise("The step was not recorded. Everything before it is intact.")
        })
    }
}

#[cfg(test)]
mod tests;

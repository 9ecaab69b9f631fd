//! The append-only record of who did what.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use super::event::{Event, Receipt};
use super::excerpt::{RECENT_BYTES, Wanted, excerpt};
use super::failure::LedgerFlaw;
use super::line::{self, Entry, decode};
use super::reader::{Fold, LedgerReader};
use crate::failure::{Failure, Result};
use crate::ids::UnitId;
use crate::process::{Cancel, keep_to_owner, wait_for_lock};

/// The lock is held for one check and one synced line. A holder that takes this long is stuck.
const LOCK_PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Health {
    pub events: usize,
    pub flaw: Option<LedgerFlaw>,
}

/// One ledger file, and the state that has been folded from it so far.
pub struct Ledger<S> {
    dir: PathBuf,
    path: PathBuf,
    reader: Mutex<LedgerReader<S>>,
}

impl<S: Fold> Ledger<S> {
    /// Touches no file.
    pub fn in_dir(dir: PathBuf) -> Self {
        Self { path: dir.join("ledger.jsonl"), dir, reader: Mutex::default() }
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

    fn reader(&self) -> MutexGuard<'_, LedgerReader<S>> {
        self.reader.lock().unwrap_or_else(|poisoned| {
            // A fold that was interrupted is worth nothing, and the file still has everything.
            self.reader.clear_poison();
            let mut reader = poisoned.into_inner();
            *reader = LedgerReader::default();
            reader
        })
    }

    pub(super) fn caught_up(&self, cancel: &Cancel) -> Result<MutexGuard<'_, LedgerReader<S>>> {
        let mut reader = self.reader();
        match fs::metadata(&self.path) {
            Ok(metadata) if reader.is_current(&metadata) => {}
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                *reader = LedgerReader::default();
            }
            _ => reader.catch_up(&self.open_for_reading(cancel)?, &self.path).map_err(self.failed("read"))?,
        }
        Ok(reader)
    }

    /// Reads the current state. A damaged ledger shows what precedes the damage.
    pub fn read<T>(&self, cancel: &Cancel, read: impl FnOnce(&S) -> T) -> Result<T> {
        Ok(read(&self.caught_up(cancel)?.state))
    }

    /// As [`Self::read`], for a question about recent work and about what is `wanted`. Of a long ledger that has not been
    /// read yet, only the units that bear on those are. `read` is also told whether what was read is sound.
    pub fn read_about<T>(
        &self,
        cancel: &Cancel,
        wanted: impl FnOnce() -> Result<Wanted>,
        read: impl FnOnce(&S, Result<()>) -> T,
    ) -> Result<T> {
        let is_long = fs::metadata(&self.path).is_ok_and(|metadata| metadata.len() > RECENT_BYTES);
        if is_long && self.reader().events == 0 {
            let wanted = wanted()?;
            if let Some(state) = excerpt(&self.open_for_reading(cancel)?, wanted).map_err(self.failed("read"))? {
                return Ok(read(&state, Ok(())));
            }
        }
        let reader = self.caught_up(cancel)?;
        Ok(read(&reader.state, Self::refuse_damage(&reader)))
    }

    /// Lines of version 1 come before all others, since the release that wrote them reads no newer one.
    pub(super) fn may_have_old_lines(&self) -> bool {
        let mut start = [0; 7];
        File::open(&self.path).and_then(|mut file| file.read_exact(&mut start)).is_err() || start != *br#"{"v":2,"#
    }

    pub fn health(&self, cancel: &Cancel) -> Result<Health> {
        let reader = self.caught_up(cancel)?;
        Ok(Health { events: reader.events, flaw: reader.flaw.clone() })
    }

    /// Every event that touched a unit, oldest first.
    pub fn history(&self, cancel: &Cancel, id: &UnitId) -> Result<Vec<Entry>> {
        let offsets = self.caught_up(cancel)?.trace(id).map(|trace| trace.offsets.clone()).unwrap_or_default();
        let mut file = BufReader::new(self.open_for_reading(cancel)?);
        let mut entries = Vec::new();
        for offset in offsets {
            let mut line = Vec::new();
            file.seek(SeekFrom::Start(offset)).map_err(self.failed("read"))?;
            file.read_until(b'\n', &mut line).map_err(self.failed("read"))?;
            let was_edited = |_| self.failed("read")(io::ErrorKind::InvalidData.into());
            entries.push(decode(line::trim(&line)).map_err(was_edited)?);
        }
        Ok(entries)
    }

    /// The receipts of a unit's newest design review and code review.
    pub fn receipts(&self, cancel: &Cancel, id: &UnitId) -> Result<[Receipt; 2]> {
        Ok(self.caught_up(cancel)?.trace(id).map(|trace| trace.receipts).unwrap_or_default())
    }

    /// Even old lines need the lock: on Windows, any read fails while a writer holds it.
    fn open_for_reading(&self, cancel: &Cancel) -> Result<File> {
        let file = File::open(&self.path).map_err(self.failed("open"))?;
        wait_for_lock("the ledger's lock", cancel, LOCK_PATIENCE, || file.try_lock_shared())?;
        Ok(file)
    }

    fn open_for_writing(&self) -> Result<File> {
        let open = || {
            // The folder also holds the logs and the transcripts.
            keep_to_owner(&self.dir);
            File::options()
                .read(true)
                .write(true)
                .create(true)
                .truncate(false)
                .open(&self.path)
                .inspect(|_| keep_to_owner(&self.path))
        };
        if self.path.exists() {
            return open().map_err(self.failed("write to"));
        }
        let create = || {
            fs::create_dir_all(&self.dir)?;
            // Without git the ledger lies among the project's files, and must not be committed later.
            fs::write(self.dir.join(".gitignore"), "*\n")?;
            let file = open()?;
            // A new file is only as durable as the directory entries that lead to it. Windows cannot sync those.
            #[cfg(unix)]
            for dir in self.dir.ancestors().take(2) {
                File::open(dir)?.sync_all()?;
            }
            Ok(file)
        };
        create().map_err(self.failed("create"))
    }

    fn refuse_damage(reader: &LedgerReader<S>) -> Result<()> {
        match &reader.flaw {
            Some(flaw @ LedgerFlaw::Damaged { .. }) => Err(flaw.clone().into()),
            _ => Ok(()),
        }
    }

    /// Fails if the ledger is damaged.
    pub fn require_sound(&self, cancel: &Cancel) -> Result<()> {
        Self::refuse_damage(&*self.caught_up(cancel)?)
    }

    /// Fails now if an append would, so that an engine is not told of a step that cannot be recorded.
    pub fn require_writable(&self) -> Result<()> {
        self.open_for_writing().map(drop)
    }

    /// Under the lock, lets `decide` look at the newest state and appends its event. Returns once the line is synced.
    pub fn append(&self, cancel: &Cancel, decide: impl FnOnce(&S) -> Result<Event>) -> Result<()> {
        let mut reader = self.reader();
        let mut file = self.open_for_writing()?;
        wait_for_lock("the ledger's lock", cancel, LOCK_PATIENCE, || file.try_lock())?;
        reader.catch_up(&file, &self.path).map_err(self.failed("read"))?;
        Self::refuse_damage(&reader)?;

        let event = decide(&reader.state)?;
        let line = line::encode(event, reader.last_hash.clone());
        let line = line.map_err(|error| self.failed("write to")(error.into()))?;
        // Never write what could not be read back.
        reader.admit(&line)?;

        let start = reader.end;
        let bytes = [if reader.lacks_newline { &b"\n"[..] } else { b"" }, &line, b"\n"].concat();
        let mut write = || {
            if reader.flaw.is_some() {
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

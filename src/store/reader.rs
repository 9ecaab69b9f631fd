//! Reading the ledger's lines into state, carrying on from where the last reading stopped.

use std::fs::{File, Metadata};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::SystemTime;

use super::event::{Event, Receipt, Step};
use super::failure::{LedgerFlaw, LineProblem};
use super::line::{Entry, decode, trim};
use super::pin::Unpinned;
use crate::ids::{UnitId, sha256};

/// A state that events build up.
pub trait Fold: Default {
    /// Whether `event` makes sense here.
    fn check(&self, event: &Event) -> Result<(), LineProblem>;

    /// Takes in an event that has passed [`Self::check`]. Gives the place of each unit that it touches.
    fn apply(&mut self, event: Event) -> Vec<usize>;

    /// A unit's place in the order of creation.
    fn place(&self, id: &UnitId) -> Option<usize>;
}

/// What the file holds on a unit, beyond its state.
#[derive(Default)]
pub struct Trace {
    /// Where its events start.
    pub offsets: Vec<u64>,
    pub receipts: [Receipt; 2],
}

#[derive(Default)]
pub struct LedgerReader<S> {
    pub state: S,
    pub events: usize,
    pub(super) unpinned: Unpinned,
    /// One for each unit, in the state's order.
    traces: Vec<Trace>,
    pub flaw: Option<LedgerFlaw>,
    /// Where the sound lines end.
    pub end: u64,
    pub lacks_newline: bool,
    pub last_hash: String,
    last_start: u64,
    last_line: usize,
    lines: usize,
    /// The file's length and time at the last reading.
    stamp: Option<(u64, SystemTime)>,
}

fn stamp(metadata: &Metadata) -> Option<(u64, SystemTime)> {
    Some((metadata.len(), metadata.modified().ok()?))
}

impl<S: Fold> LedgerReader<S> {
    pub fn is_current(&self, metadata: &Metadata) -> bool {
        self.flaw.is_none() && self.stamp.is_some() && self.stamp == stamp(metadata)
    }

    pub fn catch_up(&mut self, mut file: &File, path: &Path) -> io::Result<()> {
        let metadata = file.metadata()?;
        if self.is_current(&metadata) {
            return Ok(());
        }
        if !self.can_continue(file, metadata.len())? {
            *self = Self::default();
        }
        self.stamp = None;
        file.seek(SeekFrom::Start(self.end))?;
        self.fold(BufReader::with_capacity(64 * 1024, file), path)?;
        self.stamp = stamp(&metadata);
        Ok(())
    }

    /// Only if the file has grown and still has our last event where we left it. Any other change is an edit.
    fn can_continue(&self, mut file: &File, length: u64) -> io::Result<bool> {
        if length <= self.end || self.lacks_newline || matches!(self.flaw, Some(LedgerFlaw::Damaged { .. })) {
            return Ok(false);
        }
        let mut last = Vec::new();
        file.seek(SeekFrom::Start(self.last_start))?;
        file.take(self.end - self.last_start).read_to_end(&mut last)?;
        Ok(last.ends_with(b"\n") && sha256(trim(&last)) == self.last_hash)
    }

    pub fn trace(&self, id: &UnitId) -> Option<&Trace> {
        self.traces.get(self.state.place(id)?)
    }

    /// What `line` holds, if it may come next.
    pub fn admit(&self, line: &[u8]) -> Result<Entry, LineProblem> {
        let entry = decode(line)?;
        if entry.prev != self.last_hash {
            return Err(LineProblem::BrokenChain);
        }
        self.state.check(&entry.event)?;
        Ok(entry)
    }

    fn fold(&mut self, mut reader: impl BufRead, path: &Path) -> io::Result<()> {
        self.flaw = None;
        let mut raw = Vec::new();
        while reader.read_until(b'\n', &mut raw)? > 0 {
            let line = trim(&raw);
            let is_whole = raw.ends_with(b"\n");
            if !line.is_empty() {
                match self.admit(line) {
                    Ok(entry) => self.take(entry, line),
                    Err(problem) => {
                        let is_torn = !is_whole && serde_json::from_slice::<serde::de::IgnoredAny>(line).is_err();
                        self.flaw = Some(self.flaw_in_next_line(path, problem, is_torn));
                        break;
                    }
                }
            }
            self.lines += 1;
            self.end += raw.len() as u64;
            self.lacks_newline = !is_whole;
            raw.clear();
        }
        Ok(())
    }

    fn take(&mut self, entry: Entry, line: &[u8]) {
        self.unpinned.note(&entry);
        let event = entry.event;
        if let Step::Review(review) = &event.step
            && let Some(trace) = self.state.place(&event.unit).and_then(|place| self.traces.get_mut(place))
        {
            trace.receipts[review.about.subject() as usize] = event.receipt;
        }
        for place in self.state.apply(event) {
            if self.traces.len() <= place {
                self.traces.resize_with(place + 1, Trace::default);
            }
            self.traces[place].offsets.push(self.end);
        }
        self.events += 1;
        self.last_start = self.end;
        self.last_line = self.lines + 1;
        self.last_hash = sha256(line);
    }

    fn flaw_in_next_line(&self, path: &Path, problem: LineProblem, is_torn: bool) -> LedgerFlaw {
        let path = path.to_owned();
        let line = self.lines + 1;
        if is_torn {
            return LedgerFlaw::Torn { path, line };
        }
        let from = if problem == LineProblem::BrokenChain { self.last_line.max(1) } else { line };
        LedgerFlaw::Damaged { path, line, problem, from }
    }
}

//! Reading the ledger's lines into state, carrying on from where the last reading stopped.

use std::fs::{File, Metadata};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::SystemTime;

use super::event::{Event, sha256};
use super::state::State;

const BROKEN_CHAIN: &str = "does not follow the line before it: one of the two was changed, or a line is missing";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// A writer died in the middle of the last line. Its step was never acknowledged.
    Torn { line: usize },
    Damaged {
        line: usize,
        problem: String,
        /// The first line that is in doubt. A line that was changed shows only in the hash that the next one holds.
        from: usize,
    },
}

impl Flaw {
    pub fn describe(&self, path: &Path) -> String {
        let path = path.display();
        match self {
            Self::Torn { line } => format!(
                "The last line ({line}) of {path} was cut short by an interrupted write and is dropped. \
                 That step never succeeded; the next write clears it away."
            ),
            Self::Damaged { line, problem, from } => format!(
                "The ledger is damaged: line {line} of {path} {problem}. Writes are blocked and nothing was deleted. \
                 Ask a person to restore it, or to move line {from} and all after it to another file."
            ),
        }
    }
}

/// A line without what an editor may have put around it. Lines are hashed in this form.
pub fn trim(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii()
}

#[derive(Default)]
pub struct Replay {
    pub state: State,
    pub events: usize,
    pub flaw: Option<Flaw>,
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

impl Replay {
    pub fn is_current(&self, metadata: &Metadata) -> bool {
        self.flaw.is_none() && self.stamp.is_some() && self.stamp == stamp(metadata)
    }

    pub fn catch_up(&mut self, mut file: &File) -> io::Result<()> {
        let metadata = file.metadata()?;
        if self.is_current(&metadata) {
            return Ok(());
        }
        if !self.can_continue(file, metadata.len())? {
            *self = Self::default();
        }
        self.stamp = None;
        file.seek(SeekFrom::Start(self.end))?;
        self.fold(BufReader::with_capacity(64 * 1024, file))?;
        self.stamp = stamp(&metadata);
        Ok(())
    }

    /// Only if the file has grown and still has our last event where we left it. Any other change is an edit.
    fn can_continue(&self, mut file: &File, length: u64) -> io::Result<bool> {
        if length <= self.end || self.lacks_newline || matches!(self.flaw, Some(Flaw::Damaged { .. })) {
            return Ok(false);
        }
        let mut last = Vec::new();
        file.seek(SeekFrom::Start(self.last_start))?;
        file.take(self.end - self.last_start).read_to_end(&mut last)?;
        Ok(last.ends_with(b"\n") && sha256(trim(&last)) == self.last_hash)
    }

    /// The event in `line`, if it may come next. The error completes a sentence about the line.
    pub fn admit(&self, line: &[u8]) -> Result<Event, String> {
        let event = Event::parse(line)?;
        if event.prev != self.last_hash {
            return Err(BROKEN_CHAIN.into());
        }
        self.state.check(&event)?;
        Ok(event)
    }

    fn fold(&mut self, mut reader: impl BufRead) -> io::Result<()> {
        self.flaw = None;
        let mut raw = Vec::new();
        while reader.read_until(b'\n', &mut raw)? > 0 {
            let (line, is_whole) = (trim(&raw), raw.ends_with(b"\n"));
            if !line.is_empty() {
                match self.admit(line) {
                    Ok(event) => self.state.apply(event, self.end),
                    Err(problem) => {
                        let is_torn = !is_whole && serde_json::from_slice::<serde::de::IgnoredAny>(line).is_err();
                        let line = self.lines + 1;
                        let from = if problem == BROKEN_CHAIN { self.last_line.max(1) } else { line };
                        self.flaw =
                            Some(if is_torn { Flaw::Torn { line } } else { Flaw::Damaged { line, problem, from } });
                        break;
                    }
                }
                self.events += 1;
                (self.last_start, self.last_line, self.last_hash) = (self.end, self.lines + 1, sha256(line));
            }
            self.lines += 1;
            self.end += raw.len() as u64;
            self.lacks_newline = !is_whole;
            raw.clear();
        }
        Ok(())
    }
}

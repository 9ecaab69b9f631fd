//! The end of a long run's output, kept as evidence and shown while the run goes on.

use std::time::{Duration, Instant};

use crate::context::Context;
use crate::text::{last_lines, printable};

/// Enough for a failure and a summary. It goes into the ledger with every run.
const KEPT_BYTES: usize = 4096;
const SHOWN_LINES: usize = 5;
const INTERVAL: Duration = Duration::from_millis(500);

pub struct Tail<'a> {
    context: &'a Context,
    bytes: Vec<u8>,
    started: Instant,
    reported: Option<Instant>,
}

impl<'a> Tail<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self { context, bytes: Vec::new(), started: Instant::now(), reported: None }
    }

    /// Adds output, and reports the elapsed time and the last lines if that is due.
    pub fn push(&mut self, chunk: &[u8]) {
        self.bytes.extend_from_slice(chunk);
        self.bytes.drain(..self.bytes.len().saturating_sub(KEPT_BYTES));
        let is_due = self.reported.is_none_or(|reported| reported.elapsed() >= INTERVAL);
        if let Some(report) = self.context.progress.as_ref().filter(|_| is_due) {
            self.reported = Some(Instant::now());
            let lines = last_lines(&self.text(), SHOWN_LINES);
            report(format!("{} s\n{lines}", self.started.elapsed().as_secs()).trim_end().to_owned());
        }
    }

    pub fn text(&self) -> String {
        printable(&String::from_utf8_lossy(&self.bytes)).trim_end().to_owned()
    }
}

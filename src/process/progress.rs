//! The end of a long run's output, shown while the run goes on. Secrets are masked.

use std::time::{Duration, Instant};

use crate::model::text::last_lines;
use crate::process::{Context, Masker};

/// Enough for a failure and a summary. For a run that cw made, it is what the ledger keeps.
const KEPT_BYTES: usize = 4096;
const SHOWN_LINES: usize = 5;
const INTERVAL: Duration = Duration::from_millis(500);

pub struct Tail<'a> {
    context: &'a Context,
    masker: Masker,
    bytes: Vec<u8>,
    is_cut: bool,
    started: Instant,
    reported: Option<Instant>,
}

impl<'a> Tail<'a> {
    pub fn new(context: &'a Context) -> Self {
        let masker = Masker::new(&context.env);
        Self { context, masker, bytes: Vec::new(), is_cut: false, started: Instant::now(), reported: None }
    }

    /// Adds output, and reports the elapsed time and the last lines if that is due.
    pub fn push(&mut self, chunk: &[u8]) {
        self.bytes.extend(self.masker.push(chunk));
        self.is_cut |= self.bytes.len() > KEPT_BYTES;
        self.bytes.drain(..self.bytes.len().saturating_sub(KEPT_BYTES));
        let is_due = self.reported.is_none_or(|reported| reported.elapsed() >= INTERVAL);
        if let Some(report) = self.context.progress.as_ref().filter(|_| is_due) {
            self.reported = Some(Instant::now());
            let lines = last_lines(&self.masker.printable(&self.bytes), SHOWN_LINES);
            report(format!("{} s\n{lines}", self.started.elapsed().as_secs()).trim_end().to_owned());
        }
    }

    pub fn text(&self) -> String {
        let note = if self.is_cut { "[earlier output cut]\n" } else { "" };
        let end = self.masker.printable(&[&self.bytes[..], &self.masker.rest()].concat());
        [note, end.trim_end()].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tail_says_when_it_is_not_the_whole_output() {
        let context = Context::for_test(&std::env::temp_dir());
        let (mut tail, full) = (Tail::new(&context), "a".repeat(KEPT_BYTES));
        tail.push(full.as_bytes());
        assert_eq!(tail.text(), full);
        tail.push(b"b");
        assert_eq!(tail.text(), format!("[earlier output cut]\n{}b", &full[1..]));
    }
}

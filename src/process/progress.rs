//! The end of a long run's output, shown while the run goes on. Secrets are masked.

use std::time::{Duration, Instant};

use super::Context;
use crate::secrets::Masker;
use crate::text::last_lines;

/// Enough for a failure and a summary. For a run that cw made, it is what the ledger keeps.
const KEPT_BYTES: usize = 4096;
/// Masking needs to see where a secret starts, which may be long before the part that is kept.
const HELD_BYTES: usize = 16 * KEPT_BYTES;
const SHOWN_LINES: usize = 5;
const INTERVAL: Duration = Duration::from_millis(500);

pub struct Tail<'a> {
    context: &'a Context,
    masker: Masker,
    /// As it came.
    bytes: Vec<u8>,
    phase: &'a str,
    reported: Option<Instant>,
}

impl<'a> Tail<'a> {
    pub fn new(context: &'a Context, phase: &'a str) -> Self {
        Self { context, masker: context.masker(), bytes: Vec::new(), phase, reported: None }
    }

    /// Adds output, and reports the elapsed time and the last lines if that is due.
    pub fn push(&mut self, chunk: &[u8]) {
        self.bytes.extend(chunk);
        self.bytes.drain(..self.bytes.len().saturating_sub(HELD_BYTES));
        let is_due = self.reported.is_none_or(|reported| reported.elapsed() >= INTERVAL);
        if is_due && self.context.progress.is_some() {
            self.reported = Some(Instant::now());
            // The last word may be the first half of a secret.
            let word = self.bytes.iter().rev().take_while(|byte| !byte.is_ascii_whitespace());
            let unfinished = if word.clone().any(u8::is_ascii_alphanumeric) { word.count() } else { 0 };
            let (end, _) = self.end_of(&self.bytes[..self.bytes.len() - unfinished]);
            self.context.report(self.phase, &last_lines(&end, SHOWN_LINES));
        }
    }

    /// The masked end, and whether that is less than all.
    fn end_of(&self, bytes: &[u8]) -> (String, bool) {
        let masked = self.masker.output(bytes);
        let cut = masked.len().saturating_sub(KEPT_BYTES);
        (self.masker.printable(&masked[cut..]), cut > 0 || self.bytes.len() == HELD_BYTES)
    }

    pub fn text(&self) -> String {
        let (end, is_cut) = self.end_of(&self.bytes);
        [if is_cut { "[earlier output cut]\n" } else { "" }, end.trim_end()].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tail_says_when_it_is_not_the_whole_output() {
        let context = Context::for_test(&std::env::temp_dir());
        let (mut tail, full) = (Tail::new(&context, ""), "a".repeat(KEPT_BYTES));
        tail.push(full.as_bytes());
        assert_eq!(tail.text(), full);
        tail.push(b"b");
        assert_eq!(tail.text(), format!("[earlier output cut]\n{}b", &full[1..]));
    }
}

//! Masking output as it comes, wherever its chunks happen to end.

use super::{Masker, shapes};

/// More than any key or any line with a secret takes. Past it, a line without an end is passed on in parts.
const MAX_HELD_BYTES: usize = 64 * 1024;

pub struct Stream<'a> {
    masker: &'a Masker,
    /// The unfinished line, or all since the start of an unfinished private key.
    held: Vec<u8>,
}

impl<'a> Stream<'a> {
    pub fn new(masker: &'a Masker) -> Self {
        Self { masker, held: Vec::new() }
    }

    /// Takes the next chunk, and gives what is safe to pass on.
    pub fn push(&mut self, chunk: &[u8]) -> Vec<u8> {
        self.held.extend_from_slice(chunk);
        let is_line_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
        let is_full = self.held.len() > 2 * MAX_HELD_BYTES.max(self.masker.longest());
        if !is_full && !chunk.iter().any(is_line_end) {
            return Vec::new();
        }
        let lines = &self.held[..self.held.iter().rposition(is_line_end).map_or(0, |last| last + 1)];
        let key = shapes::unfinished_key(lines).filter(|start| self.held.len() - start < MAX_HELD_BYTES);
        match lines[..key.unwrap_or(lines.len())].iter().rposition(is_line_end) {
            Some(last) => {
                let masked = self.masker.output(&self.held[..=last]);
                self.held.drain(..=last);
                masked
            }
            // A secret that is cut short here lies in the end, which stays.
            None if is_full => {
                let mut masked = self.masker.output(&self.held);
                self.held = masked.split_off(masked.len().saturating_sub(self.held.len() / 2));
                masked
            }
            None => Vec::new(),
        }
    }

    /// What was held back, for when the output has ended.
    pub fn finish(&mut self) -> Vec<u8> {
        self.masker.output(&std::mem::take(&mut self.held))
    }
}

//! The masker. Each kind of text has a method, because each loses something else if too much is hidden.

use std::cmp::Reverse;

use memchr::memmem;
use serde_json::Value;

use super::files::Secrecy;
use super::shapes::{self, MIN_CODE_BYTES, Spot};
use super::{Secret, settings};
use crate::text::printable;

pub const MASK: &str = "***";
/// Shorter values, such as `1` or `false`, are switches, and masking them would garble the output.
const MIN_BYTES: usize = 6;
/// Everyone's development passwords. They are words in test names and paths too, where a mask would only give them away.
const STOCK_WORDS: [&str; 8] =
    ["changeme", "default", "development", "example", "password", "postgres", "secret", "testing"];

#[derive(Clone, Default)]
pub struct Masker {
    known: Vec<Secret>,
}

impl Masker {
    /// Of two secrets with one value, the first gives the label.
    pub fn new(secrets: impl IntoIterator<Item = Secret>) -> Self {
        let is_telling = |Secret { value, .. }: &Secret| value.len() >= MIN_BYTES && !STOCK_WORDS.contains(&&**value);
        Self { known: secrets.into_iter().filter(is_telling).collect() }
    }

    /// For the few dozen secrets that people have, a search for each is quicker than an automaton for all.
    fn known_in(&self, text: &[u8], is_hidden: fn(&str) -> bool) -> Vec<Spot> {
        let mut spots = Vec::new();
        for Secret { name, value } in self.known.iter().filter(|secret| is_hidden(&secret.value)) {
            let starts = memmem::find_iter(text, value);
            spots.extend(starts.map(|start| Spot { range: start..start + value.len(), name: name.clone() }));
        }
        spots
    }

    /// What a program printed.
    pub fn output(&self, output: &[u8]) -> Vec<u8> {
        replace(output, [self.known_in(output, |_| true), shapes::in_text(output)], |_| MASK.into())
    }

    /// The same as text to show. It is masked after its colour codes have gone, which may stand inside a secret.
    pub fn printable(&self, output: &[u8]) -> String {
        as_text(self.output(printable(&String::from_utf8_lossy(output)).as_bytes()))
    }

    /// What someone wrote, or a reply of ours.
    pub fn text(&self, text: &str) -> String {
        self.words(text, shapes::in_text(text.as_bytes()))
    }

    pub fn command(&self, command: &str) -> String {
        self.words(command, shapes::in_command(command.as_bytes()))
    }

    /// A password such as the project's name is a word too, and hiding that word in every name would only give it away.
    fn words(&self, text: &str, spots: Vec<Spot>) -> String {
        let is_no_word = |value: &str| value.len() >= MIN_CODE_BYTES || !value.chars().all(char::is_alphabetic);
        as_text(replace(text.as_bytes(), [self.known_in(text.as_bytes(), is_no_word), spots], |_| MASK.into()))
    }

    /// Every text inside `value`.
    pub fn json(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.json(item)),
            Value::Object(fields) => {
                for (key, field) in fields {
                    match field {
                        Value::String(text) if names_a_command(key) => *text = self.command(text),
                        other => self.json(other),
                    }
                }
            }
            _ => {}
        }
    }

    /// The content or the diff of the file at `path`. A secret becomes a label, so that a reviewer sees that one is
    /// being committed. Every line keeps its number.
    pub fn code(&self, path: &str, code: &str) -> String {
        let code = code.as_bytes();
        let own = if Secrecy::of(path) >= Secrecy::Suspect { settings::spots(path, code) } else { Vec::new() };
        let spots = [self.known_in(code, |value| value.len() >= MIN_CODE_BYTES), shapes::in_code(code), own];
        as_text(replace(code, spots, |name| format!("[secret: {}]", name.trim_start_matches('-'))))
    }

    /// No known secret is longer.
    pub(super) fn longest(&self) -> usize {
        self.known.iter().map(|secret| secret.value.len()).max().unwrap_or(0)
    }
}

fn as_text(masked: Vec<u8>) -> String {
    String::from_utf8(masked).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

/// Spots that overlap share one mask.
fn replace(text: &[u8], spots: impl IntoIterator<Item = Vec<Spot>>, mask: impl Fn(&str) -> String) -> Vec<u8> {
    let mut spots: Vec<Spot> = spots.into_iter().flatten().collect();
    spots.sort_by_key(|spot| (spot.range.start, Reverse(spot.range.end)));
    let mut masked = Vec::with_capacity(text.len());
    let mut done = 0;
    for Spot { range, name } in spots {
        if range.start >= done {
            masked.extend_from_slice(&text[done..range.start]);
            masked.extend_from_slice(mask(&name).as_bytes());
        }
        done = done.max(range.end);
    }
    masked.extend_from_slice(&text[done..]);
    masked
}

/// Whether a key of a design holds a command, on any engine.
pub fn names_a_command(key: &str) -> bool {
    matches!(key, "testCommand" | "command")
}

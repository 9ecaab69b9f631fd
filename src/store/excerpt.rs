//! The part of a long ledger that bears on one branch, read without decoding the rest.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek};

use memchr::memmem::Finder;
use regex::bytes::Regex;

use super::event::Step;
use super::line::{decode, trim};
use super::reader::Fold;
use crate::ids::{TreeId, sha256};
use crate::text::list_by;

/// All units with a line in the last so many bytes are read. That is some hundreds of tasks.
pub const RECENT_BYTES: u64 = 1024 * 1024;

/// Folds the recent units, and those that name one of `trees`. None if anything is amiss, or a unit has a parent: only
/// the whole ledger tells about those.
pub fn excerpt<S: Fold>(file: &File, trees: &[TreeId]) -> io::Result<Option<S>> {
    let recent = file.metadata()?.len().saturating_sub(RECENT_BYTES);
    let Ok(tree) = Regex::new(&list_by(trees, "|")) else {
        return Ok(None);
    };
    let key = Finder::new(br#","unit":""#);
    let unit_of = |line: &[u8]| {
        let rest = &line[key.find(line)? + key.needle().len()..];
        Some(rest[..memchr::memchr(b'"', rest)?].to_vec())
    };

    // Each line's unit, start and length.
    let (mut lines, mut wanted, mut last_hash) = (Vec::new(), HashSet::new(), None);
    let (mut reader, mut raw, mut start) = (BufReader::with_capacity(64 * 1024, file), Vec::new(), 0);
    reader.rewind()?;
    while reader.read_until(b'\n', &mut raw)? > 0 {
        let Some(unit) = unit_of(&raw) else { return Ok(None) };
        if start >= recent || (!trees.is_empty() && tree.is_match(&raw)) {
            wanted.insert(unit.clone());
        }
        lines.push((unit, start, raw.len() as u64));
        start += raw.len() as u64;
        raw.clear();
    }

    let (mut state, mut reached) = (S::default(), start);
    for (_, start, length) in lines.into_iter().filter(|(unit, ..)| wanted.contains(unit)) {
        reader.seek_relative(start as i64 - reached as i64)?;
        raw.clear();
        reader.read_until(b'\n', &mut raw)?;
        let Ok(entry) = decode(trim(&raw)) else { return Ok(None) };
        let is_broken = start == reached && last_hash.is_some_and(|hash| hash != entry.prev);
        if is_broken
            || matches!(entry.event.step, Step::Create { parent: Some(_), .. })
            || state.check(&entry.event).is_err()
        {
            return Ok(None);
        }
        state.apply(entry.event);
        (reached, last_hash) = (start + length, Some(sha256(trim(&raw))));
    }
    Ok(Some(state))
}

//! The part of a long ledger that bears on one branch, read without decoding the rest.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek};

use memchr::memmem::Finder;
use regex::bytes::Regex;

use super::event::Step;
use super::line::{decode, trim};
use super::reader::Fold;
use super::values;
use crate::git::work::Branch;
use crate::ids::{TreeId, sha256};

/// All units with a line in the last so many bytes are read. That is some hundreds of tasks.
pub const RECENT_BYTES: u64 = 1024 * 1024;

/// What a question about a branch needs of older work.
pub struct Wanted {
    pub trees: Vec<TreeId>,
    /// A rebase gives its commits other trees than were signed.
    pub branch: Option<Branch>,
}

/// Folds the recent units, and those that name something wanted. None if anything is amiss, or a unit has a parent:
/// only the whole ledger tells about those.
pub fn excerpt<S: Fold>(file: &File, Wanted { trees, branch }: Wanted) -> io::Result<Option<S>> {
    let recent = file.metadata()?.len().saturating_sub(RECENT_BYTES);
    let branch = branch.map(|branch| serde_json::to_string(&values::Branch::from(branch))).transpose()?;
    let names: Vec<String> = trees.iter().map(TreeId::to_string).chain(branch.as_deref().map(regex::escape)).collect();
    let Ok(name) = Regex::new(&names.join("|")) else { return Ok(None) };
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
        if start >= recent || (!names.is_empty() && name.is_match(&raw)) {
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

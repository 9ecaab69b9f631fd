//! Making a file's signed versions again, where one squash has joined work that was done side by side.
//!
//! Each is its signed base with some of the real edit's hunks. A guess counts only if it has the signed hash.

use std::collections::{BTreeMap, BTreeSet};

use super::gap::{Gap, Hop};
use crate::failure::Result;
use crate::git::Git;
use crate::git::file::FileVersion;
use crate::git::hunks::{Hunks, blob_id};
use crate::git::work::Delta;

const MAX_FILE_BYTES: u64 = 4 * 1024 * 1024;
/// Bound the guesses for one version of one file, to about a second.
const MAX_GUESSES: usize = 50_000;
const MAX_HASHED_BYTES: usize = 256 * 1024 * 1024;

/// Writes the versions that it finds. True if one of them is in no set of the hunks, so that its edit is not there.
pub fn rebuild(git: &Git, Gap { real, signed, .. }: &Gap) -> Result<bool> {
    let ids = |hop: &Hop<'_>| [hop.old, hop.new].map(|it| it.filter(|it| it.is_plain_file()).cloned());
    let [Some(old), Some(new)] = ids(real) else { return Ok(false) };
    let steps: Vec<[FileVersion; 2]> =
        signed.iter().filter_map(|hop| ids(hop).into_iter().flatten().collect::<Vec<_>>().try_into().ok()).collect();
    let all: Vec<&str> = steps.iter().flatten().chain([&old, &new]).map(|it| it.id.as_str()).collect();
    let missing = git.missing(&all)?;
    let is_lost = |version: &FileVersion| missing.contains(version.id.as_str());
    if is_lost(&old) || is_lost(&new) {
        return Ok(false);
    }

    let mut by_base: BTreeMap<&str, (&FileVersion, BTreeSet<&str>)> = BTreeMap::new();
    for [base, result] in steps.iter().filter(|[base, result]| !is_lost(base) && is_lost(result)) {
        by_base.entry(&base.id).or_insert((base, BTreeSet::new())).1.insert(&result.id);
    }
    let mut is_absent = false;
    for (base, wanted) in by_base.into_values() {
        let Some(joined) = carried_back(git, [&old, &new], base)? else { continue };
        if git.blob_sizes(&[&base.id, &joined.id])?.into_iter().all(|bytes| bytes <= MAX_FILE_BYTES) {
            is_absent |= guess(git, &git.hunks_between(base, &joined)?, wanted)?;
        }
    }
    Ok(is_absent)
}

/// The real edit, made to an earlier version.
fn carried_back(git: &Git, [old, new]: [&FileVersion; 2], base: &FileVersion) -> Result<Option<FileVersion>> {
    if base.id == old.id {
        return Ok(Some(new.clone()));
    }
    let trees = git.flat_trees(&[old, new, base].map(|version| vec![Some(version)]))?;
    let real = Delta { base: None, base_tree: trees[0].clone(), tree: trees[1].clone() };
    let Some(tree) = git.replay_if_able(&real, &trees[2])? else { return Ok(None) };
    Ok(git.versions(tree.as_str(), |_| true)?.into_values().next())
}

/// Tries the smallest sets first. A hunk that one version has taken is in no other.
fn guess(git: &Git, hunks: &Hunks, mut wanted: BTreeSet<&str>) -> Result<bool> {
    let mut free: Vec<usize> = (0..hunks.count()).collect();
    let (mut picked, mut hashed_bytes) = (vec![0], 0);
    for _ in 0..MAX_GUESSES {
        git.context.cancel.check()?;
        let Some(like) = wanted.first().filter(|_| hashed_bytes < MAX_HASHED_BYTES) else { break };
        let Some(set) = picked.iter().map(|&place| free.get(place).copied()).collect::<Option<Vec<_>>>() else {
            return Ok(true);
        };
        let content = hunks.applied(&set);
        hashed_bytes += content.len();
        if wanted.remove(blob_id(&content, like).as_str()) {
            git.write_blob(content)?;
            free.retain(|hunk| !set.contains(hunk));
            picked = (0..set.len()).collect();
        } else {
            advance(&mut picked, free.len());
        }
    }
    Ok(false)
}

/// Goes on to the next choice of as many places among `count` or, after the last, to the first of one more.
fn advance(picked: &mut Vec<usize>, count: usize) {
    let size = picked.len();
    *picked = match (0..size).rfind(|&index| picked[index] + size - index < count) {
        Some(index) => picked[..index].iter().copied().chain(picked[index] + 1..).take(size).collect(),
        None => (0..=size).collect(),
    };
}

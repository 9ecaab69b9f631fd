//! The text of a diff, file by file.

use std::collections::HashSet;
use std::io::Read;

use super::Git;
use super::diff::{DiffEntry, Sizes};
use super::file::{ChangedFile, Edit};
use super::parse::{escaped, unreadable};
use super::run::temporary;
use crate::failure::Result;
use crate::ids::TreeId;

/// More than git's header lines take for one file, beyond what is kept of them.
const HEADER_BYTES: usize = 400;

/// A name that would break its line is quoted.
fn label(prefix: &str, path: &str) -> String {
    let name = format!("{prefix}{path}");
    if name.contains(|letter: char| letter.is_control() || letter == '"') { format!("{name:?}") } else { name }
}

/// Splits the diff of two numbered trees by file, and gives each file its real name back.
fn split(diff: &str, paths: &[String]) -> Option<Vec<String>> {
    let mut patches = vec![String::new(); paths.len()];
    let mut current = 0;
    let mut is_header = false;
    let mut old_path = "";
    let mut new_path = "";
    for line in diff.split_inclusive('\n') {
        if let Some(numbers) = line.strip_prefix("diff --git a/") {
            let (old, new) = numbers.trim_end().split_once(" b/")?;
            let old: usize = old.parse().ok()?;
            let new: usize = new.parse().ok()?;
            old_path = paths.get(old)?.as_str();
            new_path = paths.get(new)?.as_str();
            let mut header = format!("diff --git {} {}\n", label("a/", old_path), label("b/", new_path));
            if old != new {
                header += &format!("rename from {}\nrename to {}\n", label("", old_path), label("", new_path));
                patches[old] += &header;
            }
            patches[new] += &header;
            current = new;
            is_header = true;
            continue;
        }
        if line.starts_with("@@") {
            is_header = false;
        }
        let patch = patches.get_mut(current)?;
        match line {
            _ if !is_header => *patch += line,
            _ if line.starts_with("--- a/") => *patch += &format!("--- {}\n", label("a/", old_path)),
            _ if line.starts_with("+++ b/") => *patch += &format!("+++ {}\n", label("b/", new_path)),
            _ if line.starts_with("index ") || line.starts_with("rename ") => {}
            _ => *patch += line,
        }
    }
    patches.iter().all(|patch| !patch.is_empty()).then_some(patches)
}

/// Hunks that were found apart from the trees, under the header that git would give them.
pub fn patch_of(path: &str, edit: &Edit, hunks: &str) -> String {
    let (a, b) = (label("a/", path), label("b/", path));
    let (modes, old, new) = match (&edit.old, &edit.new) {
        (None, Some(new)) => (format!("new file mode {}\n", new.mode), "/dev/null", &*b),
        (Some(old), None) => (format!("deleted file mode {}\n", old.mode), &*a, "/dev/null"),
        (Some(old), Some(new)) if old.mode != new.mode => {
            (format!("old mode {}\nnew mode {}\n", old.mode, new.mode), &*a, &*b)
        }
        _ => (String::new(), &*a, &*b),
    };
    format!("diff --git {a} {b}\n{modes}--- {old}\n+++ {new}\n{hunks}")
}

/// By how much the files grow or shrink together. No diff of them is shorter.
fn growth(entries: &[DiffEntry], sizes: &Sizes) -> u64 {
    let old: u64 = entries.iter().flat_map(|entry| &entry.old).map(|version| sizes.of(version)).sum();
    let new: u64 = entries.iter().flat_map(|entry| &entry.new).map(|version| sizes.of(version)).sum();
    old.abs_diff(new)
}

impl Git<'_> {
    /// The path and patch of each of `files`, in their order, or None if they take more than `limit_bytes` together.
    /// A file that moved to another of `files` is shown as a rename, with its edits under the new path.
    pub fn patches(
        &self,
        from: &TreeId,
        to: &TreeId,
        files: &[&ChangedFile],
        limit_bytes: usize,
    ) -> Result<Option<Vec<(String, String)>>> {
        if files.is_empty() {
            return Ok(Some(Vec::new()));
        }
        let entries = self.entries_of(from, to, files)?;
        let are_large = files.iter().map(|file| file.bytes).sum::<u64>() > limit_bytes as u64;
        if are_large && growth(&entries, &self.sizes(&entries)?) > limit_bytes as u64 {
            return Ok(None);
        }
        let trees = self.numbered_trees(entries.iter())?;
        let trees = trees.each_ref().map(TreeId::as_str);
        let private = self.private_dir(from.as_str())?;
        let args = ["diff-tree", "--patch", "--text", "--find-renames", "--ignore-submodules=none"];
        let output = self.fetching(&[trees], || self.private_command(&private, &args)?.args(trees).file())?;

        let most = limit_bytes.saturating_add(HEADER_BYTES * entries.len());
        let mut diff = Vec::new();
        temporary(output.take((most as u64).saturating_add(1)).read_to_end(&mut diff))?;
        if diff.len() > most {
            return Ok(None);
        }
        let paths: Vec<String> = entries.iter().map(|entry| escaped(&entry.path)).collect();
        let patches = split(&escaped(&diff), &paths).ok_or_else(|| unreadable("diff-tree", &diff))?;
        let fits = patches.iter().map(String::len).sum::<usize>() <= limit_bytes;
        Ok(fits.then(|| paths.into_iter().zip(patches).collect()))
    }

    /// The old and the new version of each of `files`, in their order.
    pub fn versions_of(&self, from: &TreeId, to: &TreeId, files: &[&ChangedFile]) -> Result<Vec<Edit>> {
        Ok(self.entries_of(from, to, files)?.into_iter().map(Edit::from).collect())
    }

    fn entries_of(&self, from: &TreeId, to: &TreeId, files: &[&ChangedFile]) -> Result<Vec<DiffEntry>> {
        let wanted: indexmap::IndexSet<&str> = files.iter().map(|file| file.path.as_str()).collect();
        let mut entries = self.differing_entries(from, to)?;
        entries.retain(|entry| wanted.contains(escaped(&entry.path).as_str()));
        entries.sort_by_cached_key(|entry| wanted.get_index_of(escaped(&entry.path).as_str()));
        let found: HashSet<String> = entries.iter().map(|entry| escaped(&entry.path)).collect();
        match wanted.iter().find(|path| !found.contains(**path)) {
            Some(path) => Err(unreadable("diff-tree", format!("{path} missing").as_bytes())),
            None => Ok(entries),
        }
    }
}

//! Which files differ between two trees, and by how much.

use std::collections::{HashMap, HashSet};
use std::io::{self, BufRead, Read};

use super::Git;
use super::file::{ChangedFile, FileKind, FileStatus, FileVersion};
use super::parse::{escaped, records, unreadable};
use super::status::RawPath;
use crate::failure::Result;
use crate::ids::TreeId;

/// As much of a file as git reads to call it binary.
const SAMPLE_BYTES: u64 = 8000;

/// Git's word that a larger file is binary is taken without a second look.
const MAX_RECHECKED_BYTES: u64 = 16 * 1024 * 1024;

/// The size in bytes of blobs, by their hashes.
pub(super) struct Sizes(HashMap<String, u64>);

impl Sizes {
    /// Zero for a submodule.
    pub fn of(&self, version: &FileVersion) -> u64 {
        self.0.get(&version.id).copied().unwrap_or(0)
    }
}

#[derive(Clone)]
pub(super) struct DiffEntry {
    pub path: RawPath,
    pub old: Option<FileVersion>,
    pub new: Option<FileVersion>,
    /// Lines added and removed. None if they were not counted, or git calls the file binary.
    lines: Option<(u64, u64)>,
}

impl DiffEntry {
    /// From the two records that `git diff-tree -z --raw` prints for a file.
    pub fn parse(fields: &[u8], path: &[u8]) -> Option<Self> {
        let fields = escaped(fields.strip_prefix(b":")?);
        let [old_mode, new_mode, old_id, new_id, _] = fields.split(' ').collect::<Vec<_>>()[..] else { return None };
        let version =
            |mode: &str, id: &str| (mode != "000000").then(|| FileVersion { mode: mode.into(), id: id.into() });
        Some(Self { path: path.into(), old: version(old_mode, old_id), new: version(new_mode, new_id), lines: None })
    }

    fn versions(&self) -> impl Iterator<Item = &FileVersion> {
        self.old.iter().chain(&self.new)
    }

    fn describe(&self, sizes: &Sizes) -> ChangedFile {
        let status = match (&self.old, &self.new) {
            (None, _) => FileStatus::Added,
            (_, None) => FileStatus::Deleted,
            _ => FileStatus::Modified,
        };
        let latest = self.versions().last();
        let kind = match self.lines {
            _ if latest.is_some_and(FileVersion::is_submodule) => FileKind::Submodule,
            Some(_) => FileKind::Text,
            None => FileKind::Binary,
        };
        let (added, removed) = self.lines.unwrap_or_default();
        let bytes = latest.map_or(0, |version| sizes.of(version));
        ChangedFile { path: escaped(&self.path), status, kind, added, removed, bytes }
    }
}

/// Reads `git diff-tree -z --raw`, and the counts of `--numstat`, which follow in the same order.
fn parse_entries(output: &[u8]) -> Option<Vec<DiffEntry>> {
    let mut records = records(output).peekable();
    let mut entries = Vec::new();
    while let Some(fields) = records.next_if(|record| record.starts_with(b":")) {
        entries.push(DiffEntry::parse(fields, records.next()?)?);
    }
    for (entry, record) in entries.iter_mut().zip(records) {
        let [added, removed, path] = record.splitn(3, |byte| *byte == b'\t').collect::<Vec<_>>()[..] else {
            return None;
        };
        if path != entry.path {
            return None;
        }
        entry.lines = escaped(added).parse().ok().zip(escaped(removed).parse().ok());
    }
    Some(entries)
}

/// One NUL makes git call a file binary, though a program with one still runs. We want many control characters, or a
/// NUL among bytes that are not UTF-8.
pub(super) fn looks_like_text(blob: &mut dyn BufRead) -> io::Result<bool> {
    let mut sample = Vec::new();
    blob.take(SAMPLE_BYTES).read_to_end(&mut sample)?;
    // The sample may end in the middle of a character.
    let is_utf8 = str::from_utf8(&sample).err().is_none_or(|error| error.error_len().is_none());
    let controls = sample.iter().filter(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace()).count();
    Ok(!sample.contains(&0) || (is_utf8 && controls * 20 <= sample.len()))
}

impl Git<'_> {
    /// Every path that differs, in git's order. No patch is made.
    pub fn changed_files(&self, from: &TreeId, to: &TreeId) -> Result<Vec<ChangedFile>> {
        self.once(format!("files {from} {to}"), || {
            let mut entries = self.diff_entries(from, to, &["--numstat"], "")?;
            let sizes = self.sizes(&entries)?;
            self.count_text_with_nul(&mut entries, &sizes)?;
            Ok(entries.iter().map(|entry| entry.describe(&sizes)).collect())
        })
    }

    /// Only their paths, for which git reads no file.
    pub fn changed_paths(&self, from: &TreeId, to: &TreeId) -> Result<Vec<String>> {
        Ok(self.differing_entries(from, to)?.iter().map(|entry| escaped(&entry.path)).collect())
    }

    pub(super) fn differing_entries(&self, from: &TreeId, to: &TreeId) -> Result<Vec<DiffEntry>> {
        self.once(format!("entries {from} {to}"), || self.diff_entries(from, to, &[], ""))
    }

    fn diff_entries(&self, from: &TreeId, to: &TreeId, options: &[&str], attributes: &str) -> Result<Vec<DiffEntry>> {
        let trees = [from.as_str(), to.as_str()];
        let private = self.private_dir(from.as_str())?;
        private.write("info/attributes", attributes)?;
        let args = ["diff-tree", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none"];
        let output =
            self.fetching(&[trees], || self.private_command(&private, &args)?.args(options).args(trees).bytes())?;
        parse_entries(&output).ok_or_else(|| unreadable("diff-tree", &output))
    }

    pub(super) fn sizes(&self, entries: &[DiffEntry]) -> Result<Sizes> {
        let blobs = entries.iter().flat_map(DiffEntry::versions).filter(|version| !version.is_submodule());
        let ids: Vec<&str> = blobs.map(|blob| blob.id.as_str()).collect();
        let sizes = self.blob_sizes(&ids)?;
        Ok(Sizes(ids.into_iter().map(str::to_owned).zip(sizes).collect()))
    }

    /// Counts the lines of files that git calls binary, but that are or were text.
    fn count_text_with_nul(&self, entries: &mut [DiffEntry], sizes: &Sizes) -> Result<()> {
        let versions = entries.iter().filter(|entry| entry.lines.is_none()).flat_map(DiffEntry::versions);
        let readable = versions.filter(|version| (1..=MAX_RECHECKED_BYTES).contains(&sizes.of(version)));
        let ids: Vec<&str> = readable.map(|version| version.id.as_str()).collect();
        let verdicts = self.read_blobs(&ids, looks_like_text)?;
        let text_ids: HashSet<String> =
            ids.into_iter().zip(verdicts).filter(|(_, is_text)| *is_text).map(|(id, _)| id.to_owned()).collect();

        let is_text = |entry: &DiffEntry| entry.lines.is_none() && entry.versions().any(|it| text_ids.contains(&it.id));
        let mut texts: Vec<&mut DiffEntry> = entries.iter_mut().filter(|entry| is_text(entry)).collect();
        if texts.is_empty() {
            return Ok(());
        }
        let [old, new] = self.numbered_trees(texts.iter().map(|entry| &**entry))?;
        for (entry, counted) in texts.iter_mut().zip(self.diff_entries(&old, &new, &["--numstat"], "* diff\n")?) {
            entry.lines = Some(counted.lines.unwrap_or_default());
        }
        Ok(())
    }

    /// The flat trees of the old and of the new versions. Diffing them selects any number of files, with any names,
    /// which a command line could not carry.
    pub(super) fn numbered_trees<'e>(&self, entries: impl Iterator<Item = &'e DiffEntry>) -> Result<[TreeId; 2]> {
        let (old, new) = entries.map(|entry| (entry.old.as_ref(), entry.new.as_ref())).unzip();
        self.flat_trees(&[old, new])?.try_into().map_err(|_| unreadable("mktree", b""))
    }
}

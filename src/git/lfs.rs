//! Files that Git LFS keeps. A tree holds only a pointer to each, which tells a reviewer nothing.

use std::fs;
use std::io::{self, BufRead, BufReader, Read};
use std::path::PathBuf;

use super::Git;
use super::diff::looks_like_text;
use super::file::FileVersion;
use super::run::temporary;
use crate::failure::Result;
use crate::ids::{TreeId, sha256};

/// The format allows no more.
pub const MAX_POINTER_BYTES: u64 = 1024;
/// A file is compared in memory.
const MAX_READ_BYTES: u64 = 16 * 1024 * 1024;

/// What one version of a file really holds.
#[derive(Debug, PartialEq, Eq)]
pub enum Held {
    Text(Vec<u8>),
    Binary,
    /// Text past the limit.
    LongText,
    /// In LFS, and not in this clone.
    Absent,
}

pub struct Version {
    pub is_in_lfs: bool,
    pub held: Held,
}

/// The hash of the content that a pointer stands for.
fn pointed_at(blob: &[u8]) -> Option<&str> {
    let text = str::from_utf8(blob).ok()?.trim_start();
    let hash = text.lines().find_map(|line| line.trim_end().strip_prefix("oid sha256:"))?;
    (text.starts_with("version http") && hash.len() == 64 && TreeId::parse(hash).is_some()).then_some(hash)
}

impl Git<'_> {
    /// For each version, whether it is a pointer.
    pub fn are_lfs_pointers(&self, versions: &[&FileVersion]) -> Result<Vec<bool>> {
        let ids: Vec<&str> = versions.iter().map(|version| version.id.as_str()).collect();
        self.read_blobs(&ids, |blob| {
            let mut start = Vec::new();
            blob.take(MAX_POINTER_BYTES + 1).read_to_end(&mut start)?;
            Ok(start.len() as u64 <= MAX_POINTER_BYTES && pointed_at(&start).is_some())
        })
    }

    /// Follows a pointer, and fetches nothing.
    pub fn real_version(&self, version: &FileVersion) -> Result<Version> {
        let blob = if version.is_submodule() { None } else { self.read_blobs(&[&version.id], read_held)?.pop() };
        let blob = blob.unwrap_or(Held::Binary);
        let hash = if let Held::Text(text) = &blob { pointed_at(text) } else { None };
        let Some(hash) = hash else { return Ok(Version { is_in_lfs: false, held: blob }) };
        let file = self.lfs_storage()?.join("objects").join(&hash[..2]).join(&hash[2..4]).join(hash);
        let held = match fs::File::open(file).and_then(|file| read_held(&mut BufReader::new(file))) {
            Ok(Held::Text(text)) if sha256(&text) != hash => Held::Absent,
            held => held.unwrap_or(Held::Absent),
        };
        Ok(Version { is_in_lfs: true, held })
    }

    fn lfs_storage(&self) -> Result<PathBuf> {
        let configured = self.command(&["config", "--type=path", "lfs.storage"])?.answer()?;
        Ok(self.common_dir()?.join(configured.as_deref().unwrap_or("lfs")))
    }

    /// The hunks between two texts, neither of which enters the repository. None if they take more than `limit_bytes`.
    pub fn hunks(&self, old: &[u8], new: &[u8], limit_bytes: usize) -> Result<Option<String>> {
        let private = self.private_dir("")?;
        temporary(fs::write(private.path().join("old"), old))?;
        temporary(fs::write(private.path().join("new"), new))?;
        let diff = self.private_command(&private, &["diff", "--no-index", "--text", "old", "new"])?;
        let mut output = diff.output()?;
        if !matches!(output.code, Some(0 | 1)) {
            return Err(output.failure());
        }
        let hunks = output.text()?.split_once("\n@@").map(|(_, rest)| format!("@@{rest}\n")).unwrap_or_default();
        Ok(Some(hunks).filter(|hunks| hunks.len() <= limit_bytes))
    }
}

fn read_held(content: &mut dyn BufRead) -> io::Result<Held> {
    let mut bytes = Vec::new();
    content.take(MAX_READ_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(match looks_like_text(&mut &bytes[..])? {
        false => Held::Binary,
        true if bytes.len() as u64 > MAX_READ_BYTES => Held::LongText,
        true => Held::Text(bytes),
    })
}

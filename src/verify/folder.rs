//! The folder of sign-offs: reading the records that a commit adds, and writing and removing them in a worktree.

use std::collections::HashSet;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::failure::SignOffFailure;
use super::record::{Damage, MAX_RECORD_BYTES, Record, is_record_name};
use crate::failure::{Failure, Result};
use crate::git::Git;
use crate::git::file::Edit;
use crate::git::work::{Delta, SIGNOFF_DIR};
use crate::ids::CommitId;
use crate::process::unless_missing;

/// For all the records that one head adds. It bounds the memory that a stranger's branch can take.
const MAX_TOTAL_BYTES: u64 = 32 * 1024 * 1024;

/// The rest of a path in the folder.
pub fn name_in_folder(path: &str) -> Option<&str> {
    path.strip_prefix(SIGNOFF_DIR)?.strip_prefix('/')
}

pub fn path_of(name: &str) -> String {
    format!("{SIGNOFF_DIR}/{name}")
}

#[derive(Default)]
pub struct Added {
    pub records: Vec<Record>,
    /// By path.
    pub damaged: Vec<(String, Damage)>,
}

/// Reads the files that `edits` put into the folder. They are read from git, so a checkout's line ends do not count.
pub fn read_added(git: &Git, edits: &[Edit]) -> Result<Added> {
    let mut added = Added::default();
    let (mut names, mut ids) = (Vec::new(), Vec::new());
    for edit in edits {
        let (Some(name), Some(version)) = (name_in_folder(&edit.path), &edit.new) else { continue };
        if is_record_name(name) && version.is_plain_file() {
            names.push(name);
            ids.push(version.id.as_str());
        } else {
            added.damaged.push((edit.path.clone(), Damage::Stray));
        }
    }

    let (mut small_names, mut small_ids, mut total) = (Vec::new(), Vec::new(), 0);
    for ((name, id), size) in names.into_iter().zip(&ids).zip(git.blob_sizes(&ids)?) {
        if size > MAX_RECORD_BYTES {
            added.damaged.push((path_of(name), Damage::TooLarge));
            continue;
        }
        small_names.push(name);
        small_ids.push(*id);
        total += size;
    }
    if total > MAX_TOTAL_BYTES {
        return Err(SignOffFailure::TooManyRecords { limit: MAX_TOTAL_BYTES }.into());
    }

    for (name, bytes) in small_names.into_iter().zip(git.blobs(&small_ids)?) {
        match Record::open(name, &bytes) {
            Ok(record) => added.records.push(record),
            Err(Damage::Newer(version)) => {
                return Err(SignOffFailure::NewerRecord { path: path_of(name), version }.into());
            }
            Err(damage) => added.damaged.push((path_of(name), damage)),
        }
    }
    Ok(added)
}

/// The folder in the worktree at `root`. A link on the way to it could lead anywhere, and is refused.
fn in_worktree(root: &Path) -> Result<PathBuf> {
    let mut dir = root.to_owned();
    for part in SIGNOFF_DIR.split('/') {
        dir.push(part);
        if fs::symlink_metadata(&dir).is_ok_and(|found| !found.is_dir()) {
            return Err(SignOffFailure::NotAFolder(dir).into());
        }
    }
    Ok(dir)
}

pub fn holds(root: &Path, record: &Record) -> bool {
    let name = record.file_name();
    in_worktree(root).is_ok_and(|dir| read(&dir.join(&name), &name).is_some())
}

/// Writes the record, unless it is there already, and gives its path from `root`.
pub fn write(root: &Path, record: &Record) -> Result<String> {
    let dir = in_worktree(root)?;
    let name = record.file_name();
    let text = record.to_text();
    if text.len() as u64 > MAX_RECORD_BYTES {
        return Err(
            SignOffFailure::RecordTooLarge { unit: record.sign_off.unit.clone(), limit: MAX_RECORD_BYTES }.into()
        );
    }
    let file = dir.join(&name);
    if read(&file, &name).is_some() {
        return Ok(path_of(&name));
    }
    let put = || {
        fs::create_dir_all(&dir)?;
        unless_missing(fs::remove_file(&file))?;
        fs::File::create_new(&file)?.write_all(text.as_bytes()).inspect_err(|_| drop(fs::remove_file(&file)))
    };
    put().map_err(|error| Failure::io(&format!("write {}", file.display()), error))?;
    Ok(path_of(&name))
}

/// Removes the worktree's records of that very change, and gives their paths. They are found by what they say, since
/// a record's name also depends on what was masked in it.
pub fn remove_those_on(root: &Path, delta: &Delta) -> Result<Vec<String>> {
    let mut removed = Vec::new();
    for entry in fs::read_dir(in_worktree(root)?).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if read(&entry.path(), &name).is_some_and(|record| record.sign_off.delta.is_same_as(delta)) {
            removed.extend(remove(root, &name)?);
        }
    }
    Ok(removed)
}

/// The worktree's records that the commit `merged` lacks.
pub fn unmerged(git: &Git, root: &Path, merged: Option<&CommitId>) -> Result<Vec<Record>> {
    let dir = in_worktree(root)?;
    let names =
        fs::read_dir(&dir).into_iter().flatten().flatten().map(|it| it.file_name().to_string_lossy().into_owned());
    let mut names: Vec<String> = names.collect();
    if let Some(merged) = merged.filter(|_| !names.is_empty()) {
        let held = git.inside_folders(merged, &[SIGNOFF_DIR]).map(HashSet::<String>::from_iter)?;
        names.retain(|name| !held.contains(&path_of(name)));
    }
    Ok(names.iter().filter_map(|name| read(&dir.join(name), name)).collect())
}

fn read(file: &Path, name: &str) -> Option<Record> {
    fs::symlink_metadata(file).ok().filter(|it| it.is_file() && it.len() <= MAX_RECORD_BYTES)?;
    Record::open(name, &fs::read(file).ok()?).ok()
}

/// Gives the record's path from `root`, if it was there.
pub fn remove(root: &Path, name: &str) -> Result<Option<String>> {
    let file = in_worktree(root)?.join(name);
    let failed = |error| Failure::io(&format!("remove {}", file.display()), error);
    let removed = unless_missing(fs::remove_file(&file)).map_err(failed)?;
    Ok(removed.map(|()| path_of(name)))
}

/// Removes the worktree's copies of the records that `commit` holds, and gives their paths.
pub fn remove_those_of(git: &Git, commit: &CommitId) -> Result<Vec<String>> {
    let held = git.versions(commit.as_str(), |path| name_in_folder(path).is_some_and(is_record_name))?;
    let mut removed = Vec::new();
    for name in held.keys().filter_map(|path| name_in_folder(path)) {
        removed.extend(remove(&git.repo.root, name)?);
    }
    removed.sort();
    Ok(removed)
}

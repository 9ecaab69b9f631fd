//! What runs leave on a bench.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::process::remove_any;

/// How much of it outlasts a clearing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    /// What git ignores, which is build output.
    Ignored,
    /// Only the folders that a tool has tagged as its cache, as cargo does. Such a tool survives being stopped.
    Caches,
    Nothing,
}

/// Removes the `untracked` paths in `dir`, but not the `supplies` among or inside them.
pub fn clear(dir: &Path, untracked: &[PathBuf], supplies: &[PathBuf], keep: Keep) {
    let around: HashSet<&Path> = supplies.iter().flat_map(|supply| supply.ancestors().skip(1)).collect();
    let supplies: HashSet<&Path> = supplies.iter().map(PathBuf::as_path).collect();
    let mut paths: Vec<PathBuf> = untracked.iter().map(|path| dir.join(path).components().collect()).collect();
    while let Some(path) = paths.pop() {
        if path.ancestors().any(|it| supplies.contains(it))
            || (keep != Keep::Nothing && path.join("CACHEDIR.TAG").is_file())
        {
            continue;
        }
        if around.contains(&*path) && !path.is_symlink() {
            paths.extend(fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path()));
        } else {
            remove_any(&path);
        }
    }
}

/// The size of all in `dir` but the `supplies`.
pub fn bytes_in(dir: &Path, supplies: &[PathBuf]) -> u64 {
    let supplies: HashSet<&PathBuf> = supplies.iter().collect();
    let (mut folders, mut bytes) = (vec![dir.to_owned()], 0);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            match entry.metadata() {
                _ if supplies.contains(&entry.path()) => {}
                Ok(metadata) if metadata.is_dir() => folders.push(entry.path()),
                metadata => bytes += metadata.map_or(0, |metadata| metadata.len()),
            }
        }
    }
    bytes
}

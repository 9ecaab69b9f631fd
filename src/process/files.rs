//! Files and their paths: reading what people saved, and waiting for locks.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use super::Cancel;
use crate::failure::{Failure, Result};
use crate::text::MAX_INPUT_BYTES;

const DEPENDENCY_DIRS: [&str; 7] = ["node_modules", "bower_components", "vendor", "deps", "Pods", ".yarn", ".bundle"];

/// Whether a package manager fills this folder.
pub fn is_dependency_dir(dir: &Path) -> bool {
    let name = dir.file_name().unwrap_or_default().to_string_lossy();
    DEPENDENCY_DIRS.contains(&&*name) || name.ends_with(".egg-info") || dir.join("pyvenv.cfg").is_file()
}

/// Reads a text file as people save it: UTF-8, or UTF-16 with its byte order mark.
pub fn read_file(path: &Path) -> io::Result<String> {
    // Asked before opening: opening a named pipe would wait for a writer.
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_INPUT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_INPUT_BYTES {
        return Err(io::Error::other("it is larger than the limit of 10 MB"));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text.into_owned()),
        _ => Err(io::Error::other("its encoding is unknown (save it as UTF-8)")),
    }
}

/// None in place of the error that a file is not there.
pub fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

/// Takes a file or a folder away from all but its owner. It does nothing where we are not the owner, or on Windows,
/// where a file has the rights of its folder.
pub fn keep_to_owner(_path: &Path) {
    #[cfg(unix)]
    if let Ok(metadata) = fs::metadata(_path) {
        use std::os::unix::fs::PermissionsExt;
        let mode = metadata.permissions().mode();
        if mode & 0o077 != 0 {
            let _ = fs::set_permissions(_path, PermissionsExt::from_mode(mode & !0o077));
        }
    }
}

/// Removes a file, a link or a folder, if it can. It follows no link.
pub fn remove_any(path: &Path) {
    if fs::remove_file(path).is_err() && path.symlink_metadata().is_ok() {
        super::scratch::remove(path);
    }
}

pub fn link(destination: &Path, at: &Path, _is_dir: bool) -> io::Result<()> {
    #[cfg(unix)]
    let linked = std::os::unix::fs::symlink(destination, at);
    #[cfg(windows)]
    let linked = match _is_dir {
        true => std::os::windows::fs::symlink_dir(destination, at),
        false => std::os::windows::fs::symlink_file(destination, at),
    };
    linked
}

/// Resolves each `..` by the text alone, so no link on disk decides where the path leads.
pub fn without_parent_steps(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(component);
        }
    }
    resolved
}

/// Waits for a file lock, which lasts until the file is closed.
pub fn wait_for_lock<T>(
    lock: &str,
    cancel: &Cancel,
    patience: Duration,
    try_lock: impl Fn() -> Result<T, TryLockError>,
) -> Result<T> {
    let attempt = || match try_lock() {
        Err(TryLockError::WouldBlock) => None,
        Err(TryLockError::Error(error)) => Some(Err(Failure::io(&format!("take {lock}"), error))),
        Ok(taken) => Some(Ok(taken)),
    };
    cancel.wait_for(lock, patience, attempt)?
}

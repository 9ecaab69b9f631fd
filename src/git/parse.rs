//! Reading what git prints.

use std::path::PathBuf;

use super::failure::GitFailure;
use crate::failure::Failure;

/// Bytes as text. One that is not UTF-8 is written as `\xNN`, so that different bytes do not all look alike.
pub(super) fn escaped(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    text
}

/// A path as git prints it with `-z`. On Windows that is always UTF-8.
pub(super) fn path_of(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    escaped(bytes).into()
}

/// The records of output that was asked for with `-z`.
pub(super) fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|record| !record.is_empty())
}

/// For output that is not in the form that git documents.
pub(super) fn unreadable(command: &str, output: &[u8]) -> Failure {
    GitFailure::GitFailed { command: command.into(), stderr: escaped(&output[..output.len().min(200)]) }.into()
}

/// For what a tree names and the repository lacks.
pub(super) fn absent(name: &str) -> Failure {
    unreadable("cat-file", format!("{name} missing").as_bytes())
}

//! Reading a file's lines.

use schemars::JsonSchema;
use serde::Deserialize;

use super::failure::BrowseFailure;
use super::list::{LsArguments, ls};
use super::page::{LABEL_BYTES, Portion, Portioner};
use super::paths::locate;
use super::{Browsed, MAX_FILE_BYTES};
use crate::failure::Result;
use crate::git::Git;
use crate::git::browse::{Blob, Node, TreeEntry};
use crate::ids::TreeId;
use crate::secrets::Masker;
use crate::text::head;

const DEFAULT_LINES: usize = 2000;

/// Git calls a file binary if it has a NUL this near its start.
const BINARY_PROBE_BYTES: usize = 8000;

/// No file system makes a link with a longer target.
const MAX_TARGET_BYTES: u64 = 4096;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ReadArguments {
    path: String,
    offset: Option<usize>,
    limit: Option<usize>,
    /// Only to continue a cut line
    column: Option<usize>,
}

/// Which part of a file is wanted.
#[derive(Clone, Copy, Default)]
pub(super) struct Part {
    offset: Option<usize>,
    limit: Option<usize>,
    column: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileLines {
    pub lines: Portion<String>,
    pub total_lines: usize,
    /// The character, counted from 1, at which the first line shown starts.
    pub column: usize,
    /// Where that line goes on, if it is longer than a page. It is then the only line.
    pub next_column: Option<usize>,
    /// Whether bytes that are no valid text were replaced.
    pub is_lossy: bool,
}

pub(super) struct Decoded {
    pub text: String,
    pub is_binary: bool,
    is_lossy: bool,
}

/// UTF-8, or UTF-16 with its byte order mark. It is masked whole: one line of a key would not show what it is.
pub(super) fn decode(masker: &Masker, path: &str, bytes: &[u8]) -> Decoded {
    let (text, _, is_lossy) = encoding_rs::UTF_8.decode(bytes);
    Decoded { is_binary: head(&text, BINARY_PROBE_BYTES).contains('\0'), text: masker.code(path, &text), is_lossy }
}

pub(super) fn read(git: &Git, tree: &TreeId, arguments: &ReadArguments, page_bytes: usize) -> Result<Browsed> {
    let ReadArguments { offset, limit, column, .. } = *arguments;
    let entry = locate(git, tree, Some(&arguments.path))?;
    match &entry.node {
        Node::Directory(directory) => ls(git, directory, &LsArguments { path: None, offset, limit }, page_bytes),
        _ => open(git, entry, Part { offset, limit, column }, page_bytes),
    }
}

/// Shows an entry that is no directory.
pub(super) fn open(git: &Git, entry: TreeEntry, part: Part, page_bytes: usize) -> Result<Browsed> {
    match &entry.node {
        Node::File(blob) if blob.size <= MAX_FILE_BYTES => {
            let bytes = content(git, blob)?;
            let decoded = decode(&git.context.masker(), &entry.path, &bytes);
            if decoded.is_binary {
                return Ok(Browsed::Binary { path: entry.path, size: blob.size });
            }
            Ok(Browsed::File(lines_in(&decoded, part, page_bytes)?))
        }
        Node::Link(blob) if blob.size <= MAX_TARGET_BYTES => {
            let target = String::from_utf8_lossy(&content(git, blob)?).into_owned();
            Ok(Browsed::Link { path: entry.path, target })
        }
        _ => Ok(Browsed::Unopened(entry)),
    }
}

fn content(git: &Git, blob: &Blob) -> Result<Vec<u8>> {
    let mut content = Vec::new();
    git.stream_blobs(&[blob], |_, bytes| content = bytes.to_vec())?;
    Ok(content)
}

fn lines_in(decoded: &Decoded, part: Part, page_bytes: usize) -> Result<FileLines, BrowseFailure> {
    let column = part.column.unwrap_or(1).max(1);
    let first_number = part.offset.unwrap_or(1).max(1);
    let mut pager = Portioner::new(part.offset, part.limit, DEFAULT_LINES, page_bytes);
    let mut total_lines = 0;
    for line in decoded.text.lines() {
        total_lines += 1;
        let line = if total_lines == first_number { from_column(line, column)? } else { line };
        pager.offer(line, line.len() + LABEL_BYTES);
    }
    let Portion { offset, items, next } = pager.finish()?;

    // Only a page's first line can be too long for it.
    let too_long = items.first().filter(|line| line.len() > page_bytes);
    let next_column = too_long.map(|line| column + head(line, page_bytes).chars().count());
    let items = items.iter().map(|line| head(line, page_bytes).to_owned()).collect();
    Ok(FileLines {
        lines: Portion { offset, items, next },
        total_lines,
        column,
        next_column,
        is_lossy: decoded.is_lossy,
    })
}

fn from_column(line: &str, column: usize) -> Result<&str, BrowseFailure> {
    match line.char_indices().nth(column - 1) {
        Some((start, _)) => Ok(&line[start..]),
        None if column == 1 => Ok(line),
        None => Err(BrowseFailure::ColumnPastEnd { column, length: line.chars().count() }),
    }
}

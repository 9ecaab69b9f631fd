//! Reading trees and blobs as they are stored. These commands heed no attribute, filter or pathspec.

use super::Git;
use super::failure::GitFailure;
use crate::failure::{Failure, Result};
use crate::ids::TreeId;

/// A blob that this clone holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blob {
    id: String,
    pub size: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Node {
    Directory(TreeId),
    File(Blob),
    /// A symbolic link, whose blob holds its target.
    Link(Blob),
    Submodule {
        commit: String,
    },
    /// A blob that a partial clone has not fetched.
    Absent,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TreeEntry {
    pub path: String,
    pub node: Node,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    Children,
    Descendants,
}

impl Git<'_> {
    /// Shows `visit` each entry in git's order, with its path from `tree`. The listing is never held in memory.
    pub fn walk_tree(&self, tree: &TreeId, depth: Depth, mut visit: impl FnMut(TreeEntry)) -> Result<()> {
        let mut args = vec!["ls-tree", "-z", "--long", "--full-tree"];
        if depth == Depth::Descendants {
            args.extend(["-r", "-t"]);
        }
        args.extend(["--end-of-options", tree.as_str()]);

        let mut record = Vec::new();
        let mut is_understood = true;
        self.stream_objects(&args, String::new(), |chunk| {
            for piece in chunk.split_inclusive(|&byte| byte == 0) {
                record.extend_from_slice(piece);
                let Some(whole) = record.strip_suffix(&[0]) else { continue };
                match parse_entry(&String::from_utf8_lossy(whole)) {
                    Some(entry) => visit(entry),
                    None => is_understood = false,
                }
                record.clear();
            }
        })?;
        if is_understood && record.is_empty() { Ok(()) } else { Err(unexpected("ls-tree")) }
    }

    /// Shows `visit` each blob's place in `blobs`, and its bytes. All are in memory at once, so mind their sizes.
    pub fn stream_blobs(&self, blobs: &[&Blob], mut visit: impl FnMut(usize, &[u8])) -> Result<()> {
        let ids = blobs.iter().map(|blob| format!("{}\n", blob.id)).collect();
        let mut output = Vec::new();
        self.stream_objects(&["cat-file", "--batch", "--buffer"], ids, |chunk| output.extend_from_slice(chunk))?;

        let mut rest = output.as_slice();
        for (index, blob) in blobs.iter().enumerate() {
            let (content, after) = split_blob(rest, blob).ok_or_else(|| unexpected("cat-file"))?;
            visit(index, content);
            rest = after;
        }
        Ok(())
    }

    fn stream_objects(&self, args: &[&str], stdin: String, watcher: impl FnMut(&[u8])) -> Result<()> {
        // Otherwise a listing of a partial clone fetches every blob, one by one, to learn its size.
        self.command(args)?.env("GIT_NO_LAZY_FETCH", "1").stdin(stdin).stream(watcher)
    }
}

fn unexpected(command: &str) -> Failure {
    GitFailure::UnexpectedOutput { name: command.into() }.into()
}

/// Reads `<mode> <type> <id> <size>\t<path>`.
fn parse_entry(record: &str) -> Option<TreeEntry> {
    let (fields, path) = record.split_once('\t')?;
    let [mode, kind, id, size] = fields.split_whitespace().collect::<Vec<_>>()[..] else { return None };
    let blob = || Some(Blob { id: id.to_owned(), size: size.parse().ok()? });
    let node = match kind {
        "tree" => Node::Directory(TreeId::parse(id)?),
        "commit" => Node::Submodule { commit: id.to_owned() },
        "blob" if size == "BAD" => Node::Absent,
        "blob" if mode == "120000" => Node::Link(blob()?),
        "blob" => Node::File(blob()?),
        _ => return None,
    };
    Some(TreeEntry { path: path.to_owned(), node })
}

/// Splits a batch's output into its first blob's content, and what follows that blob.
fn split_blob<'a>(output: &'a [u8], blob: &Blob) -> Option<(&'a [u8], &'a [u8])> {
    let header = format!("{} blob {}\n", blob.id, blob.size);
    let (content, rest) = output.strip_prefix(header.as_bytes())?.split_at_checked(blob.size.try_into().ok()?)?;
    Some((content, rest.strip_prefix(b"\n")?))
}

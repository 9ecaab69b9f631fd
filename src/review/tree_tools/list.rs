//! Listing a directory, and finding paths by a glob.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Browsed;
use super::glob::PathGlob;
use super::page::{LABEL_BYTES, Portioner};
use super::paths::{file_name, join, locate};
use super::read::{Part, open};
use crate::failure::Result;
use crate::git::Git;
use crate::git::browse::{Depth, Node, TreeEntry};
use crate::ids::TreeId;

const DEFAULT_ENTRIES: usize = 500;
const DEFAULT_PATHS: usize = 1000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct LsArguments {
    pub path: Option<String>,
    pub offset: Option<usize>,
    pub limit: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct FindArguments {
    pattern: String,
    path: Option<String>,
    offset: Option<usize>,
    limit: Option<usize>,
}

pub(super) fn ls(git: &Git, tree: &TreeId, arguments: &LsArguments, page_bytes: usize) -> Result<Browsed> {
    let start = locate(git, tree, arguments.path.as_deref())?;
    let mut pager = Portioner::new(arguments.offset, arguments.limit, DEFAULT_ENTRIES, page_bytes);
    match &start.node {
        Node::Directory(directory) => git.walk_tree(directory, Depth::Children, |entry| offer(&mut pager, entry))?,
        Node::File(_) => offer(&mut pager, start),
        _ => return open(git, start, Part::default(), page_bytes),
    }
    Ok(Browsed::Listing(pager.finish()?))
}

pub(super) fn find(git: &Git, tree: &TreeId, arguments: &FindArguments, page_bytes: usize) -> Result<Browsed> {
    let glob = PathGlob::new(&arguments.pattern)?;
    let start = locate(git, tree, arguments.path.as_deref())?;
    let mut pager = Portioner::new(arguments.offset, arguments.limit, DEFAULT_PATHS, page_bytes);
    match &start.node {
        Node::Directory(directory) => git.walk_tree(directory, Depth::Descendants, |entry| {
            if glob.matches(&entry.path) {
                offer(&mut pager, TreeEntry { path: join(&start.path, &entry.path), node: entry.node });
            }
        })?,
        Node::File(_) if glob.matches(file_name(&start.path)) => offer(&mut pager, start),
        Node::File(_) => {}
        _ => return open(git, start, Part::default(), page_bytes),
    }
    Ok(Browsed::Found(pager.finish()?))
}

fn offer(pager: &mut Portioner<TreeEntry>, entry: TreeEntry) {
    let bytes = entry.path.len() + LABEL_BYTES;
    pager.offer(entry, bytes);
}

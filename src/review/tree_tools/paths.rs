//! From the path that a model wrote to an entry of the tree.

use std::path::Path;

use super::failure::BrowseFailure;
use crate::failure::Result;
use crate::git::Git;
use crate::git::browse::{Depth, Node, TreeEntry};
use crate::ids::TreeId;
use crate::process::without_parent_steps;

/// The entry at `path`, or the link or submodule that the path leads into. The top has the empty path.
pub(super) fn locate(git: &Git, tree: &TreeId, path: Option<&str>) -> Result<TreeEntry> {
    let mut entry = TreeEntry { path: String::new(), node: Node::Directory(tree.clone()) };
    for name in names_below(&git.repo.root, path.unwrap_or_default())? {
        let child = match &entry.node {
            Node::Directory(directory) => child(git, directory, &name)?,
            Node::Link(_) | Node::Submodule { .. } => break,
            Node::File(_) | Node::Absent => None,
        };
        let Some(node) = child else { return Err(BrowseFailure::NotFound { parent: entry.path, name }.into()) };
        entry = TreeEntry { path: join(&entry.path, &name), node };
    }
    Ok(entry)
}

pub(super) fn join(directory: &str, path: &str) -> String {
    if directory.is_empty() { path.to_owned() } else { format!("{directory}/{path}") }
}

pub(super) fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

fn child(git: &Git, directory: &TreeId, name: &str) -> Result<Option<Node>> {
    let mut found = None;
    git.walk_tree(directory, Depth::Children, |entry| {
        if entry.path == name {
            found = Some(entry.node);
        }
    })?;
    Ok(found)
}

/// Goes by the text alone: what is on disk must not decide where a path leads.
fn names_below(root: &Path, path: &str) -> Result<Vec<String>, BrowseFailure> {
    let absolute = without_parent_steps(&root.join(path));
    let below = absolute.strip_prefix(root).map_err(|_| BrowseFailure::Outside { path: path.to_owned() })?;
    Ok(below.iter().map(|name| name.to_string_lossy().into_owned()).collect())
}

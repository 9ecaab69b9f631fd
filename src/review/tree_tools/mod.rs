//! The started reviewer's tools for looking around. They see a tree from git, and never the working directory.

pub mod failure;
mod glob;
mod grep;
mod list;
mod page;
mod paths;
mod read;
pub mod specs;
pub mod words;

pub use grep::{FoundLine, Hit, Matches};
pub use page::Portion;
pub use read::FileLines;
use serde::de::DeserializeOwned;
use serde_json::Value;
use strum::{EnumString, IntoStaticStr, VariantArray};

use crate::failure::Result;
use crate::git::Git;
use crate::git::browse::TreeEntry;
use crate::ids::TreeId;
use failure::BrowseFailure;

/// A file is read whole, into Pi's process.
pub const MAX_FILE_BYTES: u64 = 16 * 1024 * 1024;

/// Compiling a pattern takes memory and stack that grow with its length.
const MAX_PATTERN_BYTES: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum TreeTool {
    Read,
    Grep,
    Find,
    Ls,
}

/// What a tool saw. Paths are from the top of the repository.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Browsed {
    File(FileLines),
    Binary {
        path: String,
        size: u64,
    },
    Link {
        path: String,
        target: String,
    },
    /// A submodule, a blob past [`MAX_FILE_BYTES`], or one that this clone lacks.
    Unopened(TreeEntry),
    /// A directory's entries, by their names alone.
    Listing(Portion<TreeEntry>),
    Found(Portion<TreeEntry>),
    Searched(Matches),
}

/// Answers one call of a [`TreeTool`]. A relative path starts at the top of the repository.
pub fn browse(git: &Git, tree: &TreeId, tool: &str, arguments: &Value, page_bytes: usize) -> Result<Browsed> {
    match tool.parse().map_err(|_| BrowseFailure::UnknownTool { tool: tool.to_owned() })? {
        TreeTool::Read => read::read(git, tree, &parse(arguments)?, page_bytes),
        TreeTool::Grep => grep::grep(git, tree, &parse(arguments)?, page_bytes),
        TreeTool::Find => list::find(git, tree, &parse(arguments)?, page_bytes),
        TreeTool::Ls => list::ls(git, tree, &parse(arguments)?, page_bytes),
    }
}

/// Unlike `input::read`, this trims nothing: a space may be a part of a pattern.
pub(super) fn parse<T: DeserializeOwned>(arguments: &Value) -> Result<T, BrowseFailure> {
    serde_path_to_error::deserialize(arguments)
        .map_err(|error| BrowseFailure::BadArguments { detail: error.to_string() })
}

fn require_short(pattern: &str) -> Result<(), BrowseFailure> {
    if pattern.len() > MAX_PATTERN_BYTES {
        return Err(BrowseFailure::PatternTooLong { max_bytes: MAX_PATTERN_BYTES });
    }
    Ok(())
}

#[cfg(test)]
#[cfg(unix)]
mod tests;

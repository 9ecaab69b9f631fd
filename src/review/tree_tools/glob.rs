//! Globs as Pi's own tools read them.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::failure::BrowseFailure;
use super::paths::file_name;
use super::require_short;

pub(super) struct PathGlob {
    // A set, because a single glob's matcher panics where a set gives an error.
    set: GlobSet,
    /// A glob without a slash matches names at any depth.
    is_for_names: bool,
    is_negated: bool,
}

impl PathGlob {
    pub fn new(text: &str) -> Result<Self, BrowseFailure> {
        require_short(text)?;
        let glob = text.strip_prefix('!').unwrap_or(text);
        if glob.starts_with('/') {
            return Err(BrowseFailure::AbsoluteGlob { glob: text.to_owned() });
        }
        let set = GlobBuilder::new(glob.trim_start_matches("./").trim_end_matches('/'))
            .literal_separator(true)
            .backslash_escape(true)
            .build()
            .and_then(|glob| GlobSetBuilder::new().add(glob).build())
            .map_err(|error| BrowseFailure::BadGlob { detail: error.kind().to_string() })?;
        Ok(Self { set, is_for_names: !glob.trim_end_matches('/').contains('/'), is_negated: text.starts_with('!') })
    }

    /// `path` is from the directory that is searched.
    pub fn matches(&self, path: &str) -> bool {
        let subject = if self.is_for_names { file_name(path) } else { path };
        self.set.is_match(subject) != self.is_negated
    }
}

//! Sets of paths, written as in `.gitignore` but without `!`.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::input::Text;
use crate::text::excerpt;

/// Bounds the work of compiling one pattern.
const MAX_PATTERN_BYTES: usize = 256;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<Text>", into = "Vec<String>")]
#[schemars(with = "Vec<String>", inline)]
pub struct Globs {
    patterns: Vec<String>,
    set: GlobSet,
}

impl TryFrom<Vec<Text>> for Globs {
    type Error = String;

    fn try_from(patterns: Vec<Text>) -> Result<Self, String> {
        let rules = "use /, close each [ and {, keep to 256 bytes, and leave out ! and ..";
        Self::new(patterns.into_iter().map(String::from).collect())
            .map_err(|pattern| format!("has a wrong glob, \"{}\" ({rules})", excerpt(&pattern)))
    }
}

impl From<Globs> for Vec<String> {
    fn from(globs: Globs) -> Self {
        globs.patterns
    }
}

impl PartialEq for Globs {
    fn eq(&self, other: &Self) -> bool {
        self.patterns == other.patterns
    }
}

impl Globs {
    /// The error is the first pattern that cannot be used.
    pub fn new(patterns: Vec<String>) -> Result<Self, String> {
        let mut set = GlobSetBuilder::new();
        for pattern in &patterns {
            for form in forms(pattern).ok_or(pattern)? {
                set.add(GlobBuilder::new(&form).literal_separator(true).build().map_err(|_| pattern)?);
            }
        }
        let set = set.build().map_err(|_| patterns.join(" "))?;
        Ok(Self { patterns, set })
    }

    pub fn patterns(&self) -> &[String] {
        &self.patterns
    }

    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    /// `path` is relative to the top of the repository, as git gives it.
    pub fn matches(&self, path: &str) -> bool {
        self.set.is_match(path)
    }
}

/// The globs for what a pattern names, and for all that lies beneath it.
fn forms(pattern: &str) -> Option<Vec<String>> {
    let leaves_repository = pattern.split('/').any(|part| part == "..");
    if pattern.len() > MAX_PATTERN_BYTES || pattern.starts_with('!') || pattern.contains('\\') || leaves_repository {
        return None;
    }
    let name = pattern.trim_end_matches('/');
    let glob = match name.strip_prefix("./").or_else(|| name.strip_prefix('/')) {
        _ if name.is_empty() || name == "." => return None,
        Some(from_top) => from_top.to_owned(),
        None if name.contains('/') => name.to_owned(),
        None => format!("**/{name}"),
    };
    // `docs/*` means one level: it would otherwise be no different from `docs/**`.
    Some(if glob.ends_with('*') { vec![glob] } else { vec![format!("{glob}/**"), glob] })
}

//! Withholding a setting can do harm too. Tests that lose the one that points them at a test database may fall back to
//! the developer's, and empty that. They are then not run at all.

use std::path::Path;

use super::credentials::{Variables, Withholding};
use crate::failure::Result;
use crate::git::Git;
use crate::process::small_text;
use crate::secrets::{chooses_database, databases_in_file, is_read_by_postgres};

/// Those of the `withheld` variables that choose a database for the code in `worktree`.
pub fn database_variables(git: &Git, worktree: &Path, withheld: &Variables) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for (name, value) in withheld {
        if chooses_database(name, value) && (is_read_by_postgres(name) || git.mentions(worktree, name)?) {
            found.push(name.clone());
        }
    }
    Ok(found)
}

/// The files kept from `copy` that choose a database for tests, or in place of a tracked file, as `.env.local` does
/// beside `.env`. Without any other, the tests are as they would be in a fresh clone.
pub fn database_files(withholding: &Withholding, worktree: &Path, copy: &Path) -> Vec<String> {
    let is_for_tests = |text: &str| text.to_ascii_lowercase().contains("test");
    let overrides_one = |path: &str| {
        let mut shorter = path.match_indices('.').map(|(dot, _)| &path[..dot]);
        shorter.any(|other| copy.join(other).is_file() && !withholding.lend.matches(other))
    };
    let mut files = withholding.files();
    files.retain(|path| {
        let settings = databases_in_file(&small_text(&worktree.join(path)).unwrap_or_default());
        settings.iter().any(|setting| is_for_tests(setting) || is_for_tests(path) || overrides_one(path))
    });
    files
}

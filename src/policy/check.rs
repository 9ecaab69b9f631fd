//! A command that a change must pass.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::globs::Globs;
use crate::input::must_be;
use crate::process::shell_word;
use crate::text::list_by;

/// The name under which an author's own test command runs.
pub const OWN_CHECK: &str = "testCommand";

/// That of a command from the policy's `format`.
pub const FORMAT: &str = "formatter";
/// Stands for some of the change's files, in a `focus` or a `format`.
pub const FILES: &str = "{files}";

/// A command that must pass before a change is signed.
#[derive(Clone, Debug, PartialEq)]
pub struct Check {
    pub name: String,
    pub run: String,
    /// Relative to the top of the repository. `None` is the top.
    pub cwd: Option<String>,
    /// It runs only for a change that touches one of these. With none, it runs for every change.
    pub paths: Globs,
    pub timeout_seconds: Option<u32>,
    /// Whether this check runs the tests, and so gives the red evidence.
    pub tests: bool,
    /// A command for just the changed tests.
    pub focus: Option<String>,
}

impl Check {
    /// For every change, at the top of the worktree.
    pub fn new(name: &str, run: &str) -> Self {
        let name = name.to_owned();
        let run = run.to_owned();
        Self { name, run, cwd: None, paths: Globs::default(), timeout_seconds: None, tests: false, focus: None }
    }

    /// An author's own test command. `cwd` is relative to the top of the worktree, as [`inner_path`] gives it.
    pub fn own(command: &str, cwd: Option<&str>) -> Self {
        let cwd = cwd.filter(|cwd| !matches!(*cwd, "" | ".")).map(str::to_owned);
        Self { cwd, tests: true, ..Self::new(OWN_CHECK, command) }
    }

    /// Its directory as a [`CheckRun`] names it.
    pub fn dir(&self) -> &str {
        self.cwd.as_deref().unwrap_or(".")
    }

    /// Its directory in the worktree or copy whose top is `root`.
    pub fn dir_in(&self, root: &Path) -> PathBuf {
        self.cwd.as_ref().map_or_else(|| root.to_owned(), |cwd| root.join(cwd))
    }

    /// Whether running `command` in `cwd` counts as this check. Its name plays no part.
    pub fn is_run_by(&self, command: &str, cwd: &str) -> bool {
        command == self.run && cwd == self.dir()
    }

    pub fn applies_to(&self, path: &str) -> bool {
        self.paths.is_empty() || self.paths.matches(path)
    }
}

/// A relative path in its plain form, with `.` for the top. `None` if it is absolute or could leave the repository.
pub fn inner_path(path: &str) -> Option<String> {
    let path = path.replace('\\', "/");
    let is_absolute = path.starts_with(['/', '~']) || path.get(1..2) == Some(":");
    let parts: Vec<&str> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    if is_absolute || parts.contains(&"..") || path.contains(char::is_control) {
        return None;
    }
    Some(if parts.is_empty() { ".".into() } else { parts.join("/") })
}

/// An [`inner_path`] in an input. Blank text is the top.
#[derive(Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct InnerPath(pub String);

impl TryFrom<String> for InnerPath {
    type Error = String;

    fn try_from(path: String) -> Result<Self, String> {
        inner_path(&path).map(Self).ok_or_else(|| must_be("a path inside the repository, from its top", path))
    }
}

impl InnerPath {
    pub fn below_top(self) -> Option<String> {
        Some(self.0).filter(|path| path != ".")
    }
}

/// An author's own test command.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TestCommand {
    pub command: String,
    /// Relative to the top of the worktree.
    pub cwd: Option<String>,
}

impl TestCommand {
    pub fn as_check(&self) -> Check {
        Check::own(&self.command, self.cwd.as_deref())
    }
}

/// `command`, with each of `paths` as one word in place of [`FILES`].
pub fn with_files(command: &str, paths: &[&str]) -> String {
    // No name may pass for an option.
    let word = |path: &&str| shell_word(&if path.starts_with('-') { format!("./{path}") } else { path.to_string() });
    // The words have quotes of their own, which a second pair would undo.
    let bare = command.replace(&format!("'{FILES}'"), FILES).replace(&format!("\"{FILES}\""), FILES);
    bare.replace(FILES, &list_by(paths.iter().map(word), " "))
}

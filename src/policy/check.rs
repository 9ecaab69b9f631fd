//! A command that a change must pass.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::globs::Globs;

/// The name under which an author's own test command runs.
pub const OWN_CHECK: &str = "testCommand";

/// A command that must pass before a change is signed.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Check {
    /// Names the check in results and sign-offs. No two checks share one.
    #[cfg_attr(test, schemars(length(min = 1, max = 64)))]
    pub name: String,
    /// A shell command. It passes by exiting with 0.
    #[cfg_attr(test, schemars(length(min = 1)))]
    pub run: String,
    /// The directory to run in, relative to the top of the repository. Default: the top.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    /// It runs only for a change that touches one of these globs. Default: for every change.
    #[serde(default, skip_serializing_if = "Globs::is_empty")]
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub paths: Globs,
    /// Default: the user's timeoutSeconds setting.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(range(min = 1, max = 86_400)))]
    pub timeout_seconds: Option<u32>,
    /// Whether this check runs the tests, and so gives the red evidence.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[cfg_attr(test, schemars(with = "bool"))]
    pub tests: bool,
}

impl Check {
    /// For every change, at the top of the worktree.
    pub fn new(name: &str, run: &str) -> Self {
        let name = name.to_owned();
        let run = run.to_owned();
        Self { name, run, cwd: None, paths: Globs::default(), timeout_seconds: None, tests: false }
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

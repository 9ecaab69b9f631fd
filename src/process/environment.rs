//! The caller's environment. Rust's own is stale in worker threads and under Bun.

use std::env;
use std::path::{Path, PathBuf};

/// Git sets these inside its hooks, where they would point a child at another repository than the one it runs in.
const GIT_REDIRECTIONS: [&str; 11] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

#[derive(Clone, Debug, Default)]
pub struct Environment(Vec<(String, String)>);

fn same_name(a: &str, b: &str) -> bool {
    if cfg!(windows) { a.eq_ignore_ascii_case(b) } else { a == b }
}

impl FromIterator<(String, String)> for Environment {
    fn from_iter<T: IntoIterator<Item = (String, String)>>(variables: T) -> Self {
        Self(variables.into_iter().collect())
    }
}

impl Environment {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.iter().find(|(own, _)| same_name(own, name)).map(|(_, value)| value)
    }

    /// The folder that a variable names.
    pub fn dir(&self, name: &str) -> Option<PathBuf> {
        self.get(name).map(PathBuf::from).filter(|dir| dir.is_absolute())
    }

    pub fn home(&self) -> Option<PathBuf> {
        self.dir(if cfg!(windows) { "USERPROFILE" } else { "HOME" })
    }

    /// Our folder in the user's cache.
    pub fn cache_dir(&self) -> Option<PathBuf> {
        let usual = match env::consts::OS {
            "windows" => self.dir("LOCALAPPDATA"),
            "macos" => self.home().map(|home| home.join("Library/Caches")),
            _ => self.home().map(|home| home.join(".cache")),
        };
        Some(self.dir("XDG_CACHE_HOME").or(usual)?.join("countersign"))
    }

    pub fn set(&mut self, name: &str, value: String) {
        self.0.retain(|(own, _)| !same_name(own, name));
        self.0.push((name.into(), value));
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// What every child gets: all variables but `GIT_DIR` and its kin.
    pub fn without_git_redirections(&self) -> impl Iterator<Item = (&str, &str)> {
        self.iter().filter(|(name, _)| !GIT_REDIRECTIONS.iter().any(|redirection| same_name(name, redirection)))
    }

    fn path(&self) -> impl Iterator<Item = PathBuf> {
        env::split_paths(self.get("PATH").unwrap_or_default())
    }

    /// Each program of that name on PATH. Relative entries are skipped: a project's file could pose as the program.
    pub fn programs(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        self.path().filter(|dir| dir.is_absolute()).filter_map(move |dir| which::which(dir.join(name)).ok())
    }

    pub fn retain_path(&mut self, keep: impl Fn(&Path) -> bool) {
        let path = env::join_paths(self.path().filter(|dir| keep(dir))).unwrap_or_default();
        self.set("PATH", path.to_string_lossy().into_owned());
    }

    /// Puts `dir` first on PATH, unless its name holds the separator and so cannot stand there.
    pub fn prepend_path(&mut self, dir: &Path) {
        if let Ok(path) = env::join_paths([dir.to_owned()].into_iter().chain(self.path())) {
            self.set("PATH", path.to_string_lossy().into_owned());
        }
    }
}

//! The caller's environment. Rust's own is stale in worker threads and under Bun.

use std::env;
use std::path::{Path, PathBuf};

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

    pub fn set(&mut self, name: &str, value: String) {
        self.0.retain(|(own, _)| !same_name(own, name));
        self.0.push((name.into(), value));
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    fn path(&self) -> impl Iterator<Item = PathBuf> {
        env::split_paths(self.get("PATH").unwrap_or_default())
    }

    /// Each program of that name on PATH. Relative entries are skipped: a project's file could pose as the program.
    pub fn programs(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        self.path().filter(|dir| dir.is_absolute()).filter_map(move |dir| which::which(dir.join(name)).ok())
    }

    /// Puts `dir` first on PATH, unless its name holds the separator and so cannot stand there.
    pub fn prepend_path(&mut self, dir: &Path) {
        if let Ok(path) = env::join_paths([dir.to_owned()].into_iter().chain(self.path())) {
            self.set("PATH", path.to_string_lossy().into_owned());
        }
    }
}

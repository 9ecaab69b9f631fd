//! This package, as other processes start it.

use std::path::Path;

/// How to start the `countersign` command.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub node: String,
    pub cli: String,
}

impl Program {
    /// `path` is from the package's top.
    pub fn package_file(&self, path: &str) -> String {
        Path::new(&self.cli).ancestors().nth(2).unwrap_or(Path::new("")).join(path).to_string_lossy().into_owned()
    }
}

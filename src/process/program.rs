//! This package, as other processes start it.

use std::path::Path;

/// How to start the `countersign` command.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub node: String,
    pub cli: String,
}

impl Program {
    pub fn package_dir(&self) -> &Path {
        Path::new(&self.cli).ancestors().nth(2).unwrap_or(Path::new(""))
    }

    /// `path` is from the package's top.
    pub fn package_file(&self, path: &str) -> String {
        self.package_dir().join(path).to_string_lossy().into_owned()
    }
}

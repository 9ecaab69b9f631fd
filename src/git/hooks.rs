//! Where git looks for this repository's hooks.

use std::path::PathBuf;

use super::Git;
use crate::model::failure::Result;

impl Git<'_> {
    pub fn hooks_dir(&self) -> Result<PathBuf> {
        let values = self.command(&["config", "--type=path", "--get-all", "core.hooksPath"])?.text()?;
        // The last value is our own, which turns hooks off for the commands that we run.
        match values.lines().rev().nth(1) {
            Some(path) => Ok(self.repo.root.join(path)),
            None => Ok(self.common_dir()?.join("hooks")),
        }
    }
}

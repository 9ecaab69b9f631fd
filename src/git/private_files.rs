//! Where in a worktree its user may keep secrets.

use std::fs;

use super::Git;
use super::parse::{escaped, records};
use crate::model::failure::Result;
use crate::model::secrets::{is_credential_file, is_settings_file};

/// Of a folder that git tracks nothing in, only this many entries are looked at, and no deeper ones.
const MAX_ENTRIES: usize = 1000;

impl Git<'_> {
    /// The credential files, and the files of settings that git ignores or is told to overlook.
    pub fn private_files(&self) -> Result<Vec<String>> {
        let listed = self.command(&["ls-files", "-z", "-v", "--cached", "--others", "--directory"])?.bytes()?;
        let mut files = Vec::new();
        let mut loose_settings = Vec::new();
        for record in records(&listed) {
            let [tag, b' ', path @ ..] = record else { continue };
            let path = escaped(path);
            match tag {
                b'?' if path.ends_with('/') => files.extend(self.credentials_in(&path)),
                _ if is_credential_file(&path) => files.push(path),
                b'H' => {}
                _ if !is_settings_file(&path) => {}
                b'?' => loose_settings.push(format!("./{path}")),
                _ => files.push(path),
            }
        }
        if !loose_settings.is_empty() {
            let ignored =
                self.command(&["check-ignore", "-z", "--stdin"])?.stdin(loose_settings.join("\0")).answer()?;
            files.extend(ignored.unwrap_or_default().split_terminator('\0').map(str::to_owned));
        }
        Ok(files)
    }

    fn credentials_in(&self, folder: &str) -> impl Iterator<Item = String> {
        let entries = fs::read_dir(self.repo.root.join(folder)).into_iter().flatten().flatten().take(MAX_ENTRIES);
        entries.map(move |entry| format!("{folder}{}", entry.file_name().display())).filter(|it| is_credential_file(it))
    }
}

//! Where in a worktree its user may keep secrets, and whether its code asks for one.

use std::fs;
use std::panic::resume_unwind;
use std::path::Path;
use std::thread;

use super::Git;
use super::parse::{escaped, records};
use crate::failure::Result;
use crate::secrets::Secrecy;

/// Of an ignored folder, only this many entries are looked at, and no deeper ones.
const MAX_ENTRIES: usize = 1000;

impl Git<'_> {
    /// The files that are or may be credentials, and the files of settings that git ignores or is told to overlook.
    pub fn private_files(&self) -> Result<Vec<String>> {
        let list = |options: &[&str]| {
            self.command(&["ls-files", "-z", "--others", "--exclude-standard"])?.args(options).bytes()
        };
        // Each walks the whole worktree.
        let (seen, ignored) = thread::scope(|scope| {
            let ignored = scope.spawn(|| list(&["--ignored", "--directory"]));
            (list(&["--cached", "-v"]), ignored.join().unwrap_or_else(|panic| resume_unwind(panic)))
        });
        let mut files = Vec::new();
        for record in records(&seen?) {
            let [tag, b' ', path @ ..] = record else { continue };
            let (path, is_overlooked) = (escaped(path), *tag == b'S' || tag.is_ascii_lowercase());
            if Secrecy::of(&path) >= if is_overlooked { Secrecy::Settings } else { Secrecy::Suspect } {
                files.push(path);
            }
        }
        for path in records(&ignored?).map(escaped) {
            if path.ends_with('/') {
                let entries =
                    fs::read_dir(self.repo.root.join(&path)).into_iter().flatten().flatten().take(MAX_ENTRIES);
                let paths = entries.map(|entry| format!("{path}{}", entry.file_name().display()));
                files.extend(paths.filter(|path| Secrecy::of(path) >= Secrecy::Suspect));
            } else if Secrecy::of(&path) >= Secrecy::Settings {
                files.push(path);
            }
        }
        Ok(files)
    }

    /// Whether a file that git does not ignore has `name` as a word.
    pub fn mentions(&self, worktree: &Path, name: &str) -> Result<bool> {
        let search = ["grep", "--quiet", "--untracked", "--no-recurse-submodules", "--word-regexp", "-F", "-e", name];
        Ok(self.command(&search)?.within(worktree).answer()?.is_some())
    }
}

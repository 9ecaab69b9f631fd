//! Where in a worktree its user may keep secrets, and whether its code asks for one.

use std::collections::VecDeque;
use std::fs;
use std::panic::resume_unwind;
use std::path::Path;
use std::thread;

use super::Git;
use super::parse::{escaped, records};
use crate::failure::Result;
use crate::process::is_dependency_dir;
use crate::secrets::Secrecy;

/// Of an ignored folder, only this many entries are looked at.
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
                let paths = nearest_entries(&self.repo.root, path).into_iter();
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

/// What lies in `folder`, level by level. The packages in a folder of dependencies hold nothing of the user's.
fn nearest_entries(root: &Path, folder: String) -> Vec<String> {
    let (mut paths, mut folders) = (Vec::new(), VecDeque::from([folder]));
    while let Some(folder) = folders.pop_front().filter(|_| paths.len() < MAX_ENTRIES) {
        let dir = root.join(&folder);
        let is_own = !is_dependency_dir(&dir);
        for entry in fs::read_dir(dir).into_iter().flatten().flatten().take(MAX_ENTRIES - paths.len()) {
            let path = format!("{folder}{}", entry.file_name().display());
            if is_own && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push_back(format!("{path}/"));
            }
            paths.push(path);
        }
    }
    paths
}

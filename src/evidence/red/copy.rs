//! Giving an exported tree what git does not hold: dependencies and submodules.
//!
//! They are copied, never linked. Through a link, `npm ci` would empty the user's own folder.

use std::fs::{self, File};
use std::io;
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

use super::outcome::RedReason;
use super::trial::{Inconclusive, Trials};
use crate::evidence::bench::relocate::Relocation;
use crate::process::unless_missing;

/// Other ignored folders are taken for build output, which may be stale or name the user's paths.
const DEPENDENCY_DIRS: [&str; 7] = ["node_modules", "bower_components", "vendor", "deps", "Pods", ".yarn", ".bundle"];

/// Ignored files are copied, such as a lock file, unless they are credentials, compiler output or large.
const COMPILED: [&str; 4] = ["pyc", "o", "class", "tsbuildinfo"];
const MAX_LOOSE_BYTES: u64 = 64 * 1024 * 1024;

/// No script or path file is larger.
const MAX_SCRIPT_BYTES: u64 = 256 * 1024;

fn is_dependency_dir(dir: &Path) -> bool {
    let name = dir.file_name().unwrap_or_default().to_string_lossy();
    DEPENDENCY_DIRS.contains(&&*name) || name.ends_with(".egg-info") || dir.join("pyvenv.cfg").is_file()
}

/// The files in which installers write absolute paths: launchers, `activate`, and Python's editable installs.
fn may_name_worktree(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let is_launcher =
        file.parent().is_some_and(|dir| ["bin", ".bin", "Scripts"].iter().any(|name| dir.ends_with(name)));
    is_launcher || name.ends_with(".pth") || name.ends_with(".egg-link") || name.contains("_editable_")
}

pub struct Copier<'a> {
    trials: &'a Trials<'a>,
    relocation: &'a Relocation<'a>,
    /// Folders outside the worktree that are being or have been copied, each with its copy.
    adopted: Vec<(PathBuf, PathBuf)>,
    /// The keys that a dependency ships are no credentials of the user's.
    is_in_dependency: bool,
}

impl<'a> Copier<'a> {
    pub fn new(trials: &'a Trials<'a>, relocation: &'a Relocation<'a>) -> Self {
        Self { trials, relocation, adopted: Vec::new(), is_in_dependency: false }
    }

    pub fn complete(mut self) -> Result<(), Inconclusive> {
        self.mend_export(Path::new(""))?;
        for path in &self.trials.ignored {
            let source = self.relocation.from.join(path);
            let target = self.relocation.to.join(path);
            let is_compiled = source.extension().is_some_and(|own| COMPILED.iter().any(|compiled| own == *compiled));
            let is_wanted = match source.metadata() {
                Ok(_) if self.trials.withholding.lends_in(path) => true,
                Ok(metadata) if metadata.is_dir() => is_dependency_dir(&source),
                Ok(metadata) => metadata.len() <= MAX_LOOSE_BYTES && !is_compiled,
                Err(_) => false,
            };
            if is_wanted && target.symlink_metadata().is_err() {
                fs::create_dir_all(target.parent().unwrap_or(&target))?;
                self.copy(&source, &target)?;
            }
        }
        self.lend_left_out()
    }

    /// What is beside the change and not ignored reaches a copy only by being lent.
    fn lend_left_out(&self) -> Result<(), Inconclusive> {
        let Trials { worktree, withholding, .. } = self.trials;
        for path in self.trials.left_out {
            let (source, target) = (worktree.join(path), self.relocation.to.join(path));
            if !withholding.keeps_back(worktree, path) && withholding.lend.matches(path) && source.is_file() {
                fs::create_dir_all(target.parent().unwrap_or(&target))?;
                // It may be a link, which leads anywhere.
                unless_missing(fs::remove_file(&target))?;
                fs::copy(source, target)?;
            }
        }
        Ok(())
    }

    fn is_kept_back(&self, source: &Path) -> bool {
        let Trials { worktree, withholding, .. } = self.trials;
        let path = source.strip_prefix(worktree).ok().filter(|_| !self.is_in_dependency);
        path.is_some_and(|path| withholding.keeps_back(worktree, &path.to_string_lossy().replace(MAIN_SEPARATOR, "/")))
    }

    /// Fills submodules, which are exported as empty folders, and keeps tracked links from leading out of the copy.
    fn mend_export(&mut self, path: &Path) -> Result<(), Inconclusive> {
        let source = self.relocation.from.join(path);
        let target = self.relocation.to.join(path);
        let entries = fs::read_dir(&target)?.collect::<io::Result<Vec<_>>>()?;
        if entries.is_empty() && source.is_dir() {
            return self.copy_dir(&source, &target);
        }
        for entry in entries {
            let path = path.join(entry.file_name());
            let kind = entry.file_type()?;
            if kind.is_dir() {
                self.mend_export(&path)?;
            } else if kind.is_symlink() && leads_out(&path, &fs::read_link(entry.path())?) {
                let source = self.relocation.from.join(&path);
                let is_foreign =
                    dunce::canonicalize(&source).is_ok_and(|real| real.is_dir() && self.copy_of(&real).is_none());
                // A link that was put back cannot be followed from the worktree.
                let was_put_back = fs::read_link(&source).ok() != fs::read_link(entry.path()).ok();
                if was_put_back || (is_foreign && !is_dependency_dir(&source)) {
                    return Err(RedReason::LinkLeavesProject { path: path.to_string_lossy().into_owned() }.into());
                }
                fs::remove_file(entry.path())?;
                self.copy(&source, &entry.path())?;
            }
        }
        Ok(())
    }

    fn copy(&mut self, source: &Path, target: &Path) -> Result<(), Inconclusive> {
        self.trials.check_time()?;
        if self.is_kept_back(source) {
            return Ok(());
        }
        let metadata = source.symlink_metadata()?;
        if metadata.is_symlink() {
            self.copy_link(source, target)?;
        } else if metadata.is_dir() {
            self.copy_dir(source, target)?;
        } else if metadata.is_file() {
            self.copy_file(source, target, &metadata)?;
        }
        Ok(())
    }

    fn copy_dir(&mut self, source: &Path, target: &Path) -> Result<(), Inconclusive> {
        fs::create_dir_all(target)?;
        let was_in_dependency = self.is_in_dependency;
        self.is_in_dependency = was_in_dependency || is_dependency_dir(source);
        for entry in fs::read_dir(source)? {
            let name = entry?.file_name();
            // A `.git` file leads back to the user's repository, and a cache holds the results of other code.
            if ![".git", ".cache", ".vite"].iter().any(|skipped| name == *skipped) {
                self.copy(&source.join(&name), &target.join(&name))?;
            }
        }
        self.is_in_dependency = was_in_dependency;
        Ok(())
    }

    fn copy_file(&self, source: &Path, target: &Path, metadata: &fs::Metadata) -> io::Result<()> {
        let is_script = metadata.len() <= MAX_SCRIPT_BYTES && may_name_worktree(source);
        if is_script && let Ok(text) = fs::read_to_string(source) {
            fs::write(target, self.relocation.text(&text))?;
            return fs::set_permissions(target, metadata.permissions());
        }
        fs::copy(source, target)?;
        // With its own time, a dependency's bytecode stays valid and a generated file stays older than its source.
        let _ = File::open(target).and_then(|file| file.set_modified(metadata.modified()?));
        Ok(())
    }

    /// A link into the worktree leads into the copy. What a link reaches elsewhere is copied, except a program.
    fn copy_link(&mut self, source: &Path, target: &Path) -> Result<(), Inconclusive> {
        // A link that leads nowhere is of no use to the tests.
        let Ok(real) = dunce::canonicalize(source) else { return Ok(()) };
        if let Some(copied) = self.copy_of(&real) {
            return Ok(link(&copied, target, real.is_dir())?);
        }
        if real.is_dir() {
            if self.relocation.from.starts_with(&real) || self.relocation.to.starts_with(&real) {
                let path = source.strip_prefix(self.relocation.from).unwrap_or(source);
                return Err(RedReason::LinkLeavesProject { path: path.to_string_lossy().into_owned() }.into());
            }
            self.adopted.push((real.clone(), target.to_owned()));
            return self.copy_dir(&real, target);
        }
        // An interpreter finds its library from where it really is.
        if which::which(&real).is_ok() { Ok(link(&real, target, false)?) } else { self.copy(&real, target) }
    }

    fn copy_of(&self, real: &Path) -> Option<PathBuf> {
        let adopted = self.adopted.iter().map(|(from, to)| (from.as_path(), to.as_path()));
        let mut places = adopted.chain([(self.relocation.from, self.relocation.to)]);
        places.find_map(|(from, to)| Some(to.join(real.strip_prefix(from).ok()?)))
    }
}

/// Whether a link at the relative path `at` names a place above the top.
fn leads_out(at: &Path, destination: &Path) -> bool {
    let ups = destination.components().filter(|part| *part == Component::ParentDir).count();
    destination.has_root() || ups >= at.components().count()
}

pub fn link(destination: &Path, at: &Path, _is_dir: bool) -> io::Result<()> {
    #[cfg(unix)]
    let linked = std::os::unix::fs::symlink(destination, at);
    #[cfg(windows)]
    let linked = match _is_dir {
        true => std::os::windows::fs::symlink_dir(destination, at),
        false => std::os::windows::fs::symlink_file(destination, at),
    };
    linked
}

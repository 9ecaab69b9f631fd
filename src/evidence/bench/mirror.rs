//! Keeping the supplies on a bench as the user has them. Only a folder that has changed, on either side, is copied.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, File, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::relocate::Relocation;
use super::{Clock, Inconclusive};
use crate::process::{link, remove_any};

/// No script or path file is larger.
const MAX_SCRIPT_BYTES: u64 = 256 * 1024;

#[derive(Hash)]
pub enum Kind {
    Folder,
    /// `elsewhere` is where a link to it leads.
    File {
        stamp: u64,
        elsewhere: Option<PathBuf>,
    },
    Link {
        to: PathBuf,
        is_dir: bool,
    },
}

#[derive(Hash)]
pub struct Item {
    pub name: OsString,
    pub kind: Kind,
}

/// What is copied as a whole: a loose file, or what lies right inside a folder.
pub struct Part {
    pub target: PathBuf,
    source: PathBuf,
    is_folder: bool,
    items: Vec<Item>,
    digest: u64,
}

impl Part {
    pub fn folder(target: PathBuf, source: PathBuf, items: Vec<Item>) -> Self {
        Self { target, source, is_folder: true, digest: items.iter().map(hash).fold(0, u64::wrapping_add), items }
    }

    pub fn loose(target: PathBuf, source: PathBuf, item: Item) -> Self {
        Self { is_folder: false, ..Self::folder(target, source, vec![item]) }
    }
}

/// For each part on the bench, the digests of its source and of its copy when that was made.
#[derive(Default, Serialize, Deserialize)]
pub struct Copied(HashMap<String, (u64, u64)>);

impl Copied {
    /// The parts that no run has changed.
    pub fn intact(&self) -> HashSet<String> {
        let intact = self.0.iter().filter(|(target, (_, copy))| digest_of(Path::new(target)).ok() == Some(*copy));
        intact.map(|(target, _)| target.clone()).collect()
    }
}

pub struct Mirror<'a> {
    /// Nothing is written outside it.
    pub bench: &'a Path,
    pub relocation: &'a Relocation,
    pub clock: &'a Clock,
    /// Where nothing has been built yet, a copy may keep its time, and a dependency's bytecode then stays valid.
    /// Otherwise a file with an old time would not be built again.
    pub keeps_times: bool,
    /// Until one has failed.
    pub tries_reflinks: bool,
}

impl Mirror<'_> {
    pub fn update(
        &mut self,
        copied: &mut Copied,
        intact: &HashSet<String>,
        parts: &[Part],
    ) -> Result<(), Inconclusive> {
        let wanted: HashSet<_> = parts.iter().map(|part| part.target.to_string_lossy()).collect();
        for (gone, _) in copied.0.extract_if(|target, _| !wanted.contains(target.as_str())) {
            self.remove(Path::new(&gone));
        }
        for part in parts {
            let key = part.target.to_string_lossy();
            let is_same = copied.0.get(&*key).is_some_and(|(source, _)| *source == part.digest);
            // It may have gone with its folder just now.
            if !is_same || !intact.contains(&*key) || part.target.symlink_metadata().is_err() {
                self.copy_part(part)?;
                copied.0.insert(key.into_owned(), (part.digest, digest_of(&part.target)?));
            }
        }
        Ok(())
    }

    /// Never through a link.
    pub fn remove(&self, target: &Path) {
        let parent = target.parent().filter(|parent| parent.starts_with(self.bench));
        if parent.is_some_and(|parent| dunce::canonicalize(parent).is_ok_and(|real| real == parent)) {
            remove_any(target);
        }
    }

    pub fn copy_part(&mut self, part: &Part) -> Result<(), Inconclusive> {
        let Part { target, source, items, .. } = part;
        if !part.is_folder {
            self.make_folder(target.parent().unwrap_or(self.bench))?;
            remove_any(target);
            items.iter().try_for_each(|item| self.place(&item.kind, source, target))?;
            if !target.is_symlink() && is_built(target) {
                set_time(target, SystemTime::UNIX_EPOCH + Duration::from_secs(1))?;
            }
            return Ok(());
        }
        self.make_folder(target)?;
        let folders: HashSet<_> =
            items.iter().filter(|it| matches!(it.kind, Kind::Folder)).map(|it| &it.name).collect();
        for entry in fs::read_dir(target)? {
            let entry = entry?;
            if !entry.file_type()?.is_dir() || !folders.contains(&entry.file_name()) {
                remove_any(&entry.path());
            }
        }
        items.iter().try_for_each(|item| self.place(&item.kind, &source.join(&item.name), &target.join(&item.name)))
    }

    /// In place of any link or file that a run has left on the way to it.
    fn make_folder(&self, dir: &Path) -> io::Result<()> {
        if let Some(parent) = dir.parent().filter(|parent| parent.starts_with(self.bench)) {
            self.make_folder(parent)?;
        }
        if dir.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
            return Ok(());
        }
        remove_any(dir);
        fs::create_dir(dir)
    }

    /// Nothing but a folder may be at `target`.
    pub fn place(&mut self, kind: &Kind, source: &Path, target: &Path) -> Result<(), Inconclusive> {
        self.clock.check()?;
        match kind {
            Kind::Folder => fs::create_dir_all(target)?,
            Kind::Link { to, is_dir } => link(to, target, *is_dir)?,
            Kind::File { elsewhere, .. } => self.copy_file(elsewhere.as_deref().unwrap_or(source), target)?,
        }
        Ok(())
    }

    fn copy_file(&mut self, source: &Path, target: &Path) -> io::Result<()> {
        let metadata = source.metadata()?;
        let is_script = metadata.len() <= MAX_SCRIPT_BYTES && may_name_worktree(source);
        if is_script && let Ok(text) = fs::read_to_string(source) {
            fs::write(target, self.relocation.text(&text))?;
            return fs::set_permissions(target, metadata.permissions());
        }
        self.tries_reflinks = self.tries_reflinks && reflink_copy::reflink(source, target).is_ok();
        if self.tries_reflinks {
            fs::set_permissions(target, metadata.permissions())?;
        } else {
            fs::copy(source, target)?;
        }
        set_time(target, if self.keeps_times { metadata.modified()? } else { SystemTime::now() })
    }
}

fn set_time(file: &Path, time: SystemTime) -> io::Result<()> {
    // Windows sets a time only through a handle that may write, and Unix gives none for a read-only file.
    let file = File::options().read(true).write(cfg!(windows)).open(file);
    file.and_then(|file| file.set_modified(time)).or_else(|error| if cfg!(windows) { Ok(()) } else { Err(error) })
}

/// A program or a library, which the user may have built from the change. It must never look up to date.
fn is_built(file: &Path) -> bool {
    let is_library = ["a", "so", "dylib", "dll", "lib", "node", "wasm", "jar"].map(OsStr::new);
    file.extension().is_some_and(|own| is_library.contains(&own)) || which::which(file).is_ok()
}

/// The files in which installers write absolute paths: launchers, `activate`, and Python's editable installs.
fn may_name_worktree(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let is_launcher =
        file.parent().is_some_and(|dir| ["bin", ".bin", "Scripts"].iter().any(|name| dir.ends_with(name)));
    is_launcher || name.ends_with(".pth") || name.ends_with(".egg-link") || name.contains("_editable_")
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// It changes when a file is written or replaced. Installers give many files one time, so that alone would not.
pub fn stamp(metadata: &Metadata) -> u64 {
    #[cfg(unix)]
    let identity = {
        use std::os::unix::fs::MetadataExt;
        (metadata.ino(), metadata.mode())
    };
    #[cfg(not(unix))]
    let identity = metadata.created().ok();
    hash((identity, metadata.len(), metadata.modified().ok()))
}

fn digest_of(target: &Path) -> io::Result<u64> {
    let metadata = target.symlink_metadata()?;
    if !metadata.is_dir() {
        return Ok(stamp(&metadata));
    }
    fs::read_dir(target)?.try_fold(0, |digest: u64, entry| {
        let entry = entry?;
        let stamp = if entry.file_type()?.is_dir() { 0 } else { stamp(&entry.metadata()?) };
        Ok(digest.wrapping_add(hash((entry.file_name(), stamp))))
    })
}

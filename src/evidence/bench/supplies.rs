//! What a bench needs and git does not hold: dependencies, submodules, small ignored files, and what is lent.
//!
//! They are copied, never linked. Through a link, `npm ci` would empty the user's own folder.

use std::fs::{self, Metadata};
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

use super::credentials::Withholding;
use super::mirror::{Item, Kind, Part, stamp};
use super::relocate::Relocation;
use super::{Clock, Inconclusive};
use crate::evidence::red::RedReason;
use crate::git::checkout::Special;
use crate::ids::sha256;
use crate::process::is_dependency_dir;
use crate::text::short;

/// A `.git` file leads back to the user's repository, and a cache holds the results of other code.
const NEVER_COPIED: [&str; 4] = [".git", ".cache", ".vite", ".vite-temp"];

/// Ignored files are copied, such as a lock file, unless they are credentials, compiler output or large.
const COMPILED: [&str; 4] = ["pyc", "o", "class", "tsbuildinfo"];
const MAX_LOOSE_BYTES: u64 = 64 * 1024 * 1024;

#[derive(Default)]
pub struct Supplies {
    /// A folder comes before those inside it.
    pub parts: Vec<Part>,
    /// Where the outermost of them lie on the bench.
    pub roots: Vec<PathBuf>,
    /// The change's links that lead out of the project, each with what it says and what takes its place.
    pub links: Vec<(PathBuf, PathBuf, Option<Kind>)>,
    /// The ignored folders that were taken for build output.
    pub left_behind: Vec<String>,
    /// Where all that is lent lies on the bench.
    pub lent: Vec<PathBuf>,
    /// Those of them that are not ignored.
    pub over_tree: Vec<PathBuf>,
    pub bytes: u64,
}

/// A folder that is being copied: the worktree, or one that a link leads to.
#[derive(Clone)]
struct Origin {
    from: PathBuf,
    to: PathBuf,
}

pub struct Survey<'a> {
    withholding: &'a Withholding,
    clock: &'a Clock,
    /// The worktree comes first.
    origins: Vec<Origin>,
    /// Where the others' copies go.
    outside: PathBuf,
    found: Supplies,
}

impl<'a> Survey<'a> {
    pub fn new(relocation: &Relocation, outside: PathBuf, withholding: &'a Withholding, clock: &'a Clock) -> Self {
        let origins = vec![Origin { from: relocation.from.clone(), to: relocation.to.clone() }];
        Self { withholding, clock, origins, outside, found: Supplies::default() }
    }

    /// `left_out` is beside the change and not ignored, and reaches a bench only by being lent.
    pub fn of(mut self, ignored: &[String], left_out: &[String], special: &Special) -> Result<Supplies, Inconclusive> {
        let project = &self.origins[0].clone();
        for path in ignored {
            let source = project.from.join(path);
            let is_compiled = source.extension().is_some_and(|own| COMPILED.iter().any(|compiled| own == *compiled));
            match source.metadata() {
                Ok(_) if self.withholding.lends_in(&project.from, path) => {}
                // It is taken for build output, which may be stale or name the user's paths.
                Ok(metadata) if metadata.is_dir() && !is_dependency_dir(&source) => {
                    self.found.left_behind.push(path.clone());
                    continue;
                }
                Ok(metadata) if metadata.is_dir() || (metadata.len() <= MAX_LOOSE_BYTES && !is_compiled) => {}
                _ => continue,
            }
            self.add_root(project, Path::new(path))?;
        }
        let lent = left_out.iter().filter(|path| !self.withholding.keeps_back(&project.from, path));
        let lent: Vec<&Path> = lent
            .filter(|path| self.withholding.lends_all || self.withholding.lend.matches(path))
            .map(Path::new)
            .collect();
        self.found.over_tree = lent.iter().map(|path| project.to.join(path)).collect();
        self.found.lent.extend(self.found.over_tree.clone());
        for path in lent.into_iter().chain(special.submodules.iter().map(PathBuf::as_path)) {
            self.add_root(project, path)?;
        }
        for path in &special.links {
            self.add_tracked_link(project, path)?;
        }
        Ok(self.found)
    }

    fn add_root(&mut self, origin: &Origin, path: &Path) -> Result<(), Inconclusive> {
        let Ok(metadata) = origin.from.join(path).symlink_metadata() else { return Ok(()) };
        let Some(item) = self.item(origin, path, &metadata, false)? else { return Ok(()) };
        let target = origin.to.join(path);
        self.found.roots.push(target.clone());
        if let Kind::Folder = item.kind {
            return self.add_folder(origin, path, false);
        }
        self.found.parts.push(Part::loose(target, origin.from.join(path), item));
        Ok(())
    }

    /// The keys that a dependency ships are no credentials of the user's. The installer's own files, which lie
    /// beside the dependencies, may be.
    fn add_folder(&mut self, origin: &Origin, path: &Path, is_in_dependency: bool) -> Result<(), Inconclusive> {
        self.clock.check()?;
        let source = origin.from.join(path);
        let mut items = Vec::new();
        for entry in fs::read_dir(&source)? {
            let (entry, is_skipped) = (entry?, |name| NEVER_COPIED.iter().any(|skipped| name == *skipped));
            if !is_skipped(entry.file_name()) {
                items.extend(self.item(origin, &path.join(entry.file_name()), &entry.metadata()?, is_in_dependency)?);
            }
        }
        let folders = items.iter().filter(|item| matches!(item.kind, Kind::Folder));
        let folders: Vec<PathBuf> = folders.map(|item| path.join(&item.name)).collect();
        self.found.parts.push(Part::folder(origin.to.join(path).components().collect(), source, items));
        let is_in_dependency = is_in_dependency || is_dependency_dir(&origin.from.join(path));
        folders.iter().try_for_each(|folder| self.add_folder(origin, folder, is_in_dependency))
    }

    fn item(
        &mut self,
        origin: &Origin,
        path: &Path,
        metadata: &Metadata,
        is_in_dependency: bool,
    ) -> Result<Option<Item>, Inconclusive> {
        let to_guard = (!is_in_dependency).then(|| path.to_string_lossy().replace(MAIN_SEPARATOR, "/"));
        if to_guard.as_ref().is_some_and(|path| self.withholding.lends(&origin.from, path)) {
            self.found.lent.push(origin.to.join(path));
        }
        let kind = if to_guard.is_some_and(|path| self.withholding.keeps_back(&origin.from, &path)) {
            None
        } else if metadata.is_symlink() {
            self.follow(origin, path)?
        } else if metadata.is_file() {
            self.found.bytes += metadata.len();
            Some(Kind::File { stamp: stamp(metadata), elsewhere: None })
        } else {
            metadata.is_dir().then_some(Kind::Folder)
        };
        Ok(kind.map(|kind| Item { name: path.file_name().unwrap_or_default().into(), kind }))
    }

    fn add_tracked_link(&mut self, project: &Origin, path: &Path) -> Result<(), Inconclusive> {
        let source = project.from.join(path);
        let Some(says) = fs::read_link(&source).ok().filter(|says| leads_out(path, says)) else { return Ok(()) };
        let is_foreign = dunce::canonicalize(&source).is_ok_and(|real| real.is_dir() && self.copy_of(&real).is_none());
        if is_foreign && !is_dependency_dir(&source) {
            return Err(link_leaves(path));
        }
        let kind = self.item(project, path, &source.symlink_metadata()?, false)?.map(|item| item.kind);
        self.found.links.push((path.into(), says, kind));
        Ok(())
    }

    /// A link into the worktree leads into the bench. What a link reaches elsewhere is copied, except a program.
    fn follow(&mut self, origin: &Origin, path: &Path) -> Result<Option<Kind>, Inconclusive> {
        let source = origin.from.join(path);
        let says = fs::read_link(&source)?;
        if !leads_out(path, &says) {
            return Ok(Some(Kind::Link { to: says, is_dir: cfg!(windows) && source.is_dir() }));
        }
        // A link that leads nowhere is of no use to the tests.
        let Ok(real) = dunce::canonicalize(&source) else { return Ok(None) };
        let is_dir = real.is_dir();
        let to = match self.copy_of(&real) {
            Some(copied) => copied,
            None if is_dir => self.adopt(real).ok_or_else(|| link_leaves(path))??,
            // An interpreter finds its library from where it really is.
            None if which::which(&real).is_ok() => real,
            None if real.is_file() => {
                return Ok(Some(Kind::File { stamp: stamp(&real.metadata()?), elsewhere: Some(real) }));
            }
            None => return Ok(None),
        };
        Ok(Some(Kind::Link { to, is_dir }))
    }

    /// Gives the place of its copy, which keeps its name. None for a folder that holds the project or the bench.
    fn adopt(&mut self, from: PathBuf) -> Option<Result<PathBuf, Inconclusive>> {
        if self.origins[0].from.starts_with(&from) || self.outside.starts_with(&from) {
            return None;
        }
        let parent = sha256(from.parent()?.as_os_str().as_encoded_bytes());
        let origin = Origin { to: self.outside.join(short(&parent)).join(from.file_name()?), from };
        self.origins.push(origin.clone());
        self.found.roots.push(origin.to.clone());
        Some(self.add_folder(&origin, Path::new(""), false).map(|()| origin.to))
    }

    fn copy_of(&self, real: &Path) -> Option<PathBuf> {
        self.origins.iter().find_map(|origin| Some(origin.to.join(real.strip_prefix(&origin.from).ok()?)))
    }
}

/// Whether a link at the relative path `at` names a place above the top.
pub fn leads_out(at: &Path, destination: &Path) -> bool {
    let ups = destination.components().filter(|part| *part == Component::ParentDir).count();
    destination.has_root() || ups >= at.components().count()
}

pub fn link_leaves(path: &Path) -> Inconclusive {
    RedReason::LinkLeavesProject { path: path.to_string_lossy().into_owned() }.into()
}

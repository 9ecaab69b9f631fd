//! Files whose own patch would not do: lock files, which are long, and LFS files, of which git holds only a pointer.
//!
//! Each is always compared with the change's base, so that whether it counts as shown does not depend on the round.

use super::diff::{FilePatch, Hidden, Patch, hidden};
use super::lock_file;
use super::reading::MAX_DIFF_BYTES;
use crate::failure::Result;
use crate::git::failure::GitFailure;
use crate::git::file::{ChangedFile, Edit, FileKind, FileStatus, FileVersion};
use crate::git::lfs::{Held, MAX_POINTER_BYTES, Version};
use crate::git::{Git, patch_of};
use crate::ids::TreeId;
use crate::policy::Policy;

pub const MAX_LOCK_DIFF_BYTES: usize = 20 * 1024;
/// For all of them together, beside the rest of the diff. Text that a change moves into LFS counts as the rest does.
const MAX_TOTAL_BYTES: usize = 256 * 1024;
/// A pointer has three lines and 125 bytes, and more only with extensions.
const MAX_POINTER_LINES: u64 = 13;
const MIN_POINTER_BYTES: u64 = 100;

pub struct Special {
    pub file: ChangedFile,
    pub view: Showing,
}

pub enum Showing {
    Shown(FilePatch),
    /// Text that the change moves into LFS, which must be shown.
    Moved(FilePatch),
    /// With a digest, for a lock file.
    Hidden(Hidden, Option<Patch>),
    /// It must be shown, and is past the limit.
    TooLarge,
}

struct Viewer<'a> {
    git: &'a Git<'a>,
    trees: [&'a TreeId; 2],
    room: usize,
    edits_attributes: bool,
}

pub fn views(git: &Git, from: &TreeId, to: &TreeId, files: &[ChangedFile], policy: &Policy) -> Result<Vec<Special>> {
    let edits_attributes = files.iter().any(|file| file.path.rsplit('/').next() == Some(".gitattributes"));
    let mut viewer = Viewer { git, trees: [from, to], room: MAX_TOTAL_BYTES, edits_attributes };
    let mut views = Vec::new();
    for file in files.iter().filter(|file| hidden(file, policy) == Some(Hidden::LockFile)) {
        views.push(Special { file: file.clone(), view: viewer.lock_file(file)? });
    }
    for (file, edit) in viewer.pointers(files.iter().filter(|file| hidden(file, policy).is_none()))? {
        views.push(Special { file: file.clone(), view: viewer.lfs_file(file, &edit)? });
    }
    Ok(views)
}

/// Whether a file was text in git itself. One that was cannot be hidden by moving it into LFS.
pub fn was_plain_text(old: Option<&Version>) -> bool {
    matches!(old, Some(Version { is_in_lfs: false, held: Held::Text(_) | Held::LongText }))
}

impl Viewer<'_> {
    fn real(&self, version: Option<&FileVersion>) -> Result<Option<Version>> {
        version.map(|version| self.git.real_version(version)).transpose()
    }

    fn lock_file(&mut self, file: &ChangedFile) -> Result<Showing> {
        let [from, to] = self.trees;
        let Some(edit) = &self.git.versions_of(from, to, &[file])?.pop() else {
            return Ok(Showing::Hidden(Hidden::LockFile, None));
        };
        let text = |version: Option<Version>| match version.map(|version| version.held) {
            None => Some(Vec::new()),
            Some(Held::Text(text)) => Some(text),
            Some(_) => None,
        };
        let Some((old, new)) = text(self.real(edit.old.as_ref())?).zip(text(self.real(edit.new.as_ref())?)) else {
            return Ok(Showing::Hidden(Hidden::LockFile, None));
        };
        if let Some(patch) = self.patch(file, edit, &old, &new, MAX_LOCK_DIFF_BYTES.min(self.room))? {
            return Ok(Showing::Shown(patch));
        }
        let digest = lock_file::digest(&String::from_utf8_lossy(&old), &String::from_utf8_lossy(&new));
        Ok(Showing::Hidden(Hidden::LockFile, digest.map(|digest| Patch::Digest { path: file.path.clone(), digest })))
    }

    fn patch(
        &mut self,
        file: &ChangedFile,
        edit: &Edit,
        old: &[u8],
        new: &[u8],
        limit_bytes: usize,
    ) -> Result<Option<FilePatch>> {
        let Some(hunks) = self.git.hunks(old, new, limit_bytes)? else { return Ok(None) };
        self.room = self.room.saturating_sub(hunks.len());
        Ok(Some(FilePatch { path: file.path.clone(), text: patch_of(&file.path, edit, &hunks) }))
    }

    /// The files that the change leaves as pointers. Most changes have no file of a pointer's size, and ask git nothing.
    fn pointers<'f>(&self, files: impl Iterator<Item = &'f ChangedFile>) -> Result<Vec<(&'f ChangedFile, Edit)>> {
        let may_point = |file: &&ChangedFile| {
            let is_sized =
                (MIN_POINTER_BYTES..=MAX_POINTER_BYTES).contains(&file.bytes) && file.added <= MAX_POINTER_LINES;
            is_sized && file.kind == FileKind::Text && file.status != FileStatus::Deleted
        };
        let files: Vec<&ChangedFile> = files.filter(may_point).collect();
        if files.is_empty() {
            return Ok(Vec::new());
        }
        let edits = self.git.versions_of(self.trees[0], self.trees[1], &files)?;
        let are_pointers = self.git.are_lfs_pointers(&edits.iter().flat_map(|edit| &edit.new).collect::<Vec<_>>())?;
        Ok(files
            .into_iter()
            .zip(edits)
            .zip(are_pointers)
            .filter_map(|(it, is_pointer)| is_pointer.then_some(it))
            .collect())
    }

    fn lfs_file(&mut self, file: &ChangedFile, edit: &Edit) -> Result<Showing> {
        let old = self.real(edit.old.as_ref())?;
        let new = self.real(edit.new.as_ref())?.map_or(Held::Absent, |new| new.held);
        let was_text = was_plain_text(old.as_ref());
        let is_moved = was_text || (self.edits_attributes && !old.as_ref().is_some_and(|old| old.is_in_lfs));
        let old = match old.map(|old| old.held) {
            Some(Held::Text(text)) => text,
            _ => Vec::new(),
        };
        Ok(match new {
            Held::Text(new) if is_moved => {
                self.patch(file, edit, &old, &new, MAX_DIFF_BYTES)?.map_or(Showing::TooLarge, Showing::Moved)
            }
            Held::Text(new) => self
                .patch(file, edit, &old, &new, self.room)?
                .map_or(Showing::Hidden(Hidden::Lfs, None), Showing::Shown),
            Held::Absent if is_moved => return Err(GitFailure::LfsAbsent { path: file.path.clone() }.into()),
            Held::LongText if is_moved => Showing::TooLarge,
            // As for any file that was text, a NUL does not hide it. No reviewer can read it, so a person decides.
            Held::Binary if was_text => Showing::TooLarge,
            Held::Absent | Held::LongText | Held::Binary => Showing::Hidden(Hidden::Lfs, None),
        })
    }
}

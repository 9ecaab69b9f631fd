//! How much of one change's edits another holds, line by line.

use std::collections::{HashMap, HashSet};

use super::Git;
use super::file::{Edit, FileVersion};
use crate::failure::Result;

/// A larger file is compared by its hash alone.
const MAX_READ_BYTES: u64 = 1024 * 1024;
/// With fewer letters than this in common, a file is not taken for another under a new name.
const MIN_MOVED_BYTES: usize = 20;

/// What has become of one file's earlier edit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Overlap {
    pub path: String,
    /// The size of the lines that it brought, or else of those that it took out. Never 0.
    pub size: usize,
    /// How much of that the later edits do too.
    pub held: usize,
    /// The later edits make the same file, or take out or bring one of the same lines.
    pub meets: bool,
    /// Both edit the file, and it has no lines to go by.
    pub is_blind: bool,
}

impl Overlap {
    pub fn is_held(&self) -> bool {
        self.held * 2 >= self.size
    }
}

/// Without their white space, so that formatting changes nothing. A line of punctuation alone tells nothing.
type Lines = HashSet<Vec<u8>>;

fn size(lines: impl IntoIterator<Item = impl AsRef<[u8]>>) -> usize {
    lines.into_iter().map(|line| line.as_ref().len()).sum()
}

fn squeezed_lines(blob: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let squeezed = |line: &[u8]| line.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect();
    blob.split(|byte| *byte == b'\n').map(squeezed)
}

struct Texts(HashMap<String, Lines>);

impl Texts {
    /// The lines that an edit brings, and those that it takes out.
    fn of(&self, edit: &Edit) -> (Lines, Lines) {
        let none = &Lines::new();
        let [old, new] = [&edit.old, &edit.new].map(|it| it.as_ref().and_then(|it| self.0.get(&it.id)).unwrap_or(none));
        (new - old, old - new)
    }

    fn overlap(&self, earlier: &Edit, later: &Edit) -> Overlap {
        let ((brought, taken), (also_brought, also_taken)) = (self.of(earlier), self.of(later));
        let (size_of_all, held) = match brought.is_empty() {
            true => (size(&taken), size(taken.intersection(&also_taken))),
            false => (size(&brought), size(brought.intersection(&also_brought))),
        };
        let size = size_of_all.max(1);
        let held = if earlier.new == later.new { size } else { held };
        let is_made_again = earlier.old.is_none() && later.old.is_none();
        let meets = held > 0 || size_of_all == 0 || is_made_again || !taken.is_disjoint(&also_taken);
        Overlap { path: earlier.shown_path(), size, held, meets, is_blind: size_of_all == 0 }
    }
}

impl Git<'_> {
    /// One for each of the `earlier` edits. Nothing is read, and the list is empty, where no file could be the same.
    pub fn overlap(&self, earlier: &[Edit], later: &[Edit]) -> Result<Vec<Overlap>> {
        let by_path: HashMap<&String, &Edit> = later.iter().map(|edit| (&edit.path, edit)).collect();
        let extension = |edit: &Edit| edit.path.rsplit_once('.').map(|(_, it)| it.to_owned());
        let gone: HashSet<_> = earlier.iter().filter(|it| !by_path.contains_key(&it.path)).map(extension).collect();
        let new_files: Vec<&Edit> =
            later.iter().filter(|it| it.old.is_none() && gone.contains(&extension(it))).collect();
        let shared: Vec<&Edit> = earlier.iter().filter_map(|edit| by_path.get(&edit.path).copied()).collect();
        if shared.is_empty() && new_files.is_empty() {
            return Ok(Vec::new());
        }
        let texts = self.texts(earlier.iter().chain(shared).chain(new_files.iter().copied()))?;
        let in_new_files: Lines = new_files.iter().flat_map(|edit| texts.of(edit).0).collect();
        let moved = |edit: &Edit| {
            let (brought, taken) = texts.of(edit);
            let held = Some(size(brought.intersection(&in_new_files))).filter(|held| *held >= MIN_MOVED_BYTES);
            let size = size(if brought.is_empty() { &taken } else { &brought }).max(1);
            let held = held.filter(|held| held * 2 >= size).unwrap_or(0);
            Overlap { path: edit.shown_path(), size, held, meets: held > 0, is_blind: false }
        };
        let one = |edit: &Edit| by_path.get(&edit.path).map_or_else(|| moved(edit), |later| texts.overlap(edit, later));
        Ok(earlier.iter().map(one).collect())
    }

    /// Whether `later` holds the `earlier` edit, and has one of these lines from it. They count from 1, in its result.
    pub fn gave_any_of(&self, earlier: &Edit, later: &Edit, numbers: &[u32]) -> Result<bool> {
        let Some(result) = later.new.as_ref().filter(|_| !numbers.is_empty()) else { return Ok(false) };
        let texts = self.texts([earlier, later].into_iter())?;
        if !texts.0.contains_key(&result.id) || !texts.overlap(earlier, later).is_held() {
            return Ok(false);
        }
        let from_earlier = &texts.of(earlier).0 & &texts.of(later).0;
        let blob = self.blobs(&[&result.id])?.concat();
        Ok(squeezed_lines(&blob)
            .zip(1..)
            .any(|(line, number)| numbers.contains(&number) && from_earlier.contains(&line)))
    }

    fn texts<'e>(&self, edits: impl Iterator<Item = &'e Edit>) -> Result<Texts> {
        let versions =
            edits.flat_map(|edit| edit.old.iter().chain(&edit.new)).filter(|it| FileVersion::is_plain_file(it));
        let ids = Vec::from_iter(versions.map(|version| version.id.as_str()).collect::<HashSet<_>>());
        let objects = self.look_up(&ids)?.into_iter().flatten().filter(|object| object.bytes <= MAX_READ_BYTES);
        let ids: Vec<String> = objects.map(|object| object.id).collect();
        let tells = |line: &Vec<u8>| !line.iter().all(u8::is_ascii_punctuation);
        let lines = |blob: Vec<u8>| squeezed_lines(&blob).filter(tells).collect();
        let blobs = self.blobs(&ids.iter().map(String::as_str).collect::<Vec<_>>())?;
        Ok(Texts(ids.into_iter().zip(blobs.into_iter().map(lines)).collect()))
    }
}

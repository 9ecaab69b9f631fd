//! The separate edits between two versions of a file, and the versions that only some of them give.

use std::ops::Range;

use sha1::Sha1;
use sha2::{Digest, Sha256};

use super::Git;
use super::file::FileVersion;
use crate::failure::Result;

/// Lines of the old version, and those of the new that take their place.
type Hunk = [Range<usize>; 2];

pub struct Hunks {
    /// Of the old version and of the new, each with its line end.
    lines: [Vec<Vec<u8>>; 2],
    hunks: Vec<Hunk>,
}

impl Hunks {
    pub fn count(&self) -> usize {
        self.hunks.len()
    }

    /// The old version with the hunks at these places, which are in rising order.
    pub fn applied(&self, places: &[usize]) -> Vec<u8> {
        let ([old, new], mut next) = (&self.lines, 0);
        let mut parts = Vec::new();
        for [taken, brought] in places.iter().filter_map(|&place| self.hunks.get(place)) {
            parts.extend([old.get(next..taken.start), new.get(brought.clone())]);
            next = taken.end;
        }
        parts.into_iter().chain([old.get(next..)]).flatten().flatten().map(Vec::as_slice).collect::<Vec<_>>().concat()
    }
}

/// The hash that git would give `content`, in a repository whose hashes are as long as `like`.
pub fn blob_id(content: &[u8], like: &str) -> String {
    let header = format!("blob {}\0", content.len());
    match like.len() {
        64 => hex::encode(Sha256::new().chain_update(header).chain_update(content).finalize()),
        _ => hex::encode(Sha1::new().chain_update(header).chain_update(content).finalize()),
    }
}

/// From `@@ -3,2 +3 @@`.
fn hunk(header: &str) -> Option<Hunk> {
    let side = |text: &str| {
        let (start, count) = text.split_once(',').unwrap_or((text, "1"));
        let (start, count): (usize, usize) = (start.parse().ok()?, count.parse().ok()?);
        // An empty side names the line before it.
        let start = start.checked_sub(usize::from(count > 0))?;
        Some(start..start + count)
    };
    let (old, new) = header.strip_prefix("@@ -")?.split_once(" @@")?.0.split_once(" +")?;
    Some([side(old)?, side(new)?])
}

impl Git<'_> {
    /// Both versions are read whole: ask for their sizes first.
    pub fn hunks_between(&self, old: &FileVersion, new: &FileVersion) -> Result<Hunks> {
        let private = self.private_dir(&old.id)?;
        let args = ["diff", "--text", "--unified=0", "--diff-algorithm=histogram", &old.id, &new.id];
        let patch = self.private_command(&private, &args)?.text()?;
        let mut lines = self.blobs(&[&old.id, &new.id])?.into_iter();
        let lines = [lines.next(), lines.next()]
            .map(|blob| blob.unwrap_or_default().split_inclusive(|byte| *byte == b'\n').map(<[u8]>::to_vec).collect());
        Ok(Hunks { lines, hunks: patch.lines().filter_map(hunk).collect() })
    }
}

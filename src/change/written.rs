//! What a file holds, and when it was written.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::ids::sha256;

/// Past it, a file counts as changed whenever it is written, even with the same bytes.
const MAX_HASHED_BYTES: u64 = 1024 * 1024;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum OnDisk {
    Missing,
    Hash(String),
}

/// Nothing for a link, a submodule or a large file.
pub fn content(file: &Path) -> Option<OnDisk> {
    let Ok(metadata) = file.symlink_metadata() else { return Some(OnDisk::Missing) };
    if !metadata.is_file() || metadata.len() > MAX_HASHED_BYTES {
        return None;
    }
    fs::read(file).ok().map(|bytes| OnDisk::Hash(sha256(&bytes)))
}

/// Deleting a file writes to the nearest folder that is left.
pub fn time_of(file: &Path) -> Option<SystemTime> {
    written_at(&file.ancestors().find_map(|path| path.symlink_metadata().ok())?)
}

/// For each file name, when a file of that name last went from one of `paths`.
pub fn gone_by_name<'p>(root: &Path, paths: impl Iterator<Item = &'p String>) -> HashMap<OsString, SystemTime> {
    let gone = paths.map(|path| root.join(path)).filter(|file| file.symlink_metadata().is_err());
    let mut gone: Vec<_> = gone.filter_map(|file| Some((file.file_name()?.to_owned(), time_of(&file)?))).collect();
    gone.sort_by_key(|(_, time)| *time);
    gone.into_iter().collect()
}

/// Whether a file with that time may have been written after `moment`. The clock for files lags by a tick, and some
/// disks keep only every other second.
pub fn may_follow(time: SystemTime, moment: SystemTime) -> bool {
    let is_coarse = time.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|age| age.subsec_nanos() == 0);
    time + Duration::from_millis(if is_coarse { 2000 } else { 20 }) >= moment
}

/// Unlike the time of modification, this also moves with a rename or a `chmod`.
#[cfg(unix)]
fn written_at(metadata: &Metadata) -> Option<SystemTime> {
    use std::os::unix::fs::MetadataExt;
    let (seconds, nanoseconds) = (metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
    SystemTime::UNIX_EPOCH.checked_add(Duration::new(seconds, nanoseconds))
}

#[cfg(not(unix))]
fn written_at(metadata: &Metadata) -> Option<SystemTime> {
    metadata.modified().ok().max(metadata.created().ok())
}

//! The started reviewers' transcripts, kept beside the ledger for a person to look into.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::json;
use tempfile::NamedTempFile;

use crate::failure::{Failure, Result};
use crate::ids::{SessionId, sha256};
use crate::process::unless_missing;

const DIRECTORY: &str = "transcripts";

struct Bounds {
    count: usize,
    total_bytes: u64,
    bytes_each: usize,
}

/// One transcript has room for the largest diff that can be delivered, and as much again.
const LIMITS: Bounds = Bounds { count: 100, total_bytes: 32 * 1024 * 1024, bytes_each: 2 * 1024 * 1024 };

/// Room for the line that stands for what was cut.
const MARKER_BYTES: usize = 128;

pub fn transcripts_dir(state_dir: &Path) -> PathBuf {
    state_dir.join(DIRECTORY)
}

/// Stores `text`, which is JSON lines, and removes the oldest transcripts that no longer fit.
pub fn save_transcript(state_dir: &Path, session: &SessionId, text: &str) -> Result<PathBuf> {
    let directory = transcripts_dir(state_dir);
    save(&directory, session, text, &LIMITS).map_err(|error| Failure::io("save the reviewer's transcript", error))
}

fn save(directory: &Path, session: &SessionId, text: &str, limits: &Bounds) -> io::Result<PathBuf> {
    let text = shorten(text, limits.bytes_each);
    let path = directory.join(file_name(session));
    fs::create_dir_all(directory)?;
    // First, so that a full disk gets the room back.
    make_room(directory, text.len() as u64, limits)?;
    let mut file = NamedTempFile::new_in(directory)?;
    file.write_all(text.as_bytes())?;
    file.persist(&path)?;
    Ok(path)
}

/// The host chooses a session's id, so it may be no fit name for a file.
fn file_name(session: &SessionId) -> String {
    let id = session.as_str();
    let is_plain = (1..=64).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    if is_plain { format!("{id}.jsonl") } else { format!("{}.jsonl", sha256(id.as_bytes())) }
}

/// Keeps whole lines from both ends: the start says what was asked, and the end how it came out.
fn shorten(text: &str, max_bytes: usize) -> Cow<'_, str> {
    if text.len() <= max_bytes {
        return Cow::Borrowed(text);
    }
    let room = max_bytes - MARKER_BYTES;
    let start_length = fitting_bytes(text.split_inclusive('\n'), room / 2);
    let end_length = fitting_bytes(text.split_inclusive('\n').rev(), room - start_length);
    let (start, rest) = text.split_at(start_length);
    let (omitted, end) = rest.split_at(rest.len() - end_length);
    let marker = json!({ "type": "cut", "omittedLines": omitted.lines().count(), "omittedBytes": omitted.len() });
    Cow::Owned(format!("{start}{marker}\n{end}"))
}

/// The length of as many of the first lines as fit in `room`.
fn fitting_bytes<'a>(lines: impl Iterator<Item = &'a str>, room: usize) -> usize {
    let mut bytes = 0;
    for line in lines {
        if bytes + line.len() > room {
            break;
        }
        bytes += line.len();
    }
    bytes
}

/// Temporary files count too, so that those of a crashed Pi go in their turn. Another Pi may be removing the same files.
fn make_room(directory: &Path, new_bytes: u64, limits: &Bounds) -> io::Result<()> {
    let mut files = Vec::new();
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        if let Some(metadata) = unless_missing(entry.metadata())?.filter(fs::Metadata::is_file) {
            files.push((metadata.modified()?, entry.path(), metadata.len()));
        }
    }
    files.sort();

    let mut count = 1;
    let mut bytes = new_bytes;
    for (_, path, size) in files.iter().rev() {
        count += 1;
        bytes += size;
        if count > limits.count || bytes > limits.total_bytes {
            unless_missing(fs::remove_file(path))?;
        }
    }
    Ok(())
}

/// The started reviewers' transcripts. The oldest are removed to make room.
pub struct Transcripts {
    /// Relative to the caller's directory, if it lies there.
    pub dir: PathBuf,
    pub kept: HashSet<String>,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names_in(directory: &Path) -> Vec<String> {
        let entries = fs::read_dir(directory).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    #[test]
    fn a_thousand_reviews_leave_the_newest_hundred() {
        let state = tempfile::tempdir().unwrap();
        for number in 0..1000 {
            let path = save_transcript(state.path(), &SessionId::new(format!("{number:03}")), "{}\n").unwrap();
            assert_eq!(fs::read_to_string(path).unwrap(), "{}\n");
        }
        let newest: Vec<_> = (900..1000).map(|number| format!("{number}.jsonl")).collect();
        assert_eq!(names_in(&state.path().join(DIRECTORY)), newest);
    }

    #[test]
    fn the_oldest_go_when_the_bytes_run_out() {
        let directory = tempfile::tempdir().unwrap();
        let limits = Bounds { total_bytes: 25, ..LIMITS };
        for id in ["a", "b", "c", "d"] {
            save(directory.path(), &SessionId::new(id), "123456789\n", &limits).unwrap();
        }
        assert_eq!(names_in(directory.path()), ["c.jsonl", "d.jsonl"]);
    }

    #[test]
    fn a_long_transcript_keeps_both_ends_and_says_what_went() {
        let state = tempfile::tempdir().unwrap();
        let long = format!("\"{}\"\n", "é".repeat(LIMITS.bytes_each / 2));
        let text = format!("\"asked\"\n{long}\"between\"\n{long}\"verdict\"\n");
        let path = save_transcript(state.path(), &SessionId::new("long"), &text).unwrap();
        let marker = json!({ "type": "cut", "omittedLines": 3, "omittedBytes": 2 * long.len() + 10 });
        assert_eq!(fs::read_to_string(path).unwrap(), format!("\"asked\"\n{marker}\n\"verdict\"\n"));
    }

    #[test]
    fn no_cut_passes_the_limit() {
        let text = "[1234567]\n".repeat(100);
        assert_eq!(shorten(&text, 1000), text);
        for max_bytes in MARKER_BYTES..1000 {
            assert!(shorten(&text, max_bytes).len() <= max_bytes);
        }
    }

    #[test]
    fn an_odd_session_id_stays_in_the_directory() {
        let state = tempfile::tempdir().unwrap();
        for id in ["../ledger", "", &"x".repeat(300)] {
            let path = save_transcript(state.path(), &SessionId::new(id), "{}\n").unwrap();
            assert_eq!(path, state.path().join(DIRECTORY).join(format!("{}.jsonl", sha256(id.as_bytes()))));
        }
    }

    #[test]
    fn a_directory_that_cannot_be_made_is_an_error() {
        let state = tempfile::tempdir().unwrap();
        fs::write(state.path().join(DIRECTORY), "").unwrap();
        assert!(save_transcript(state.path(), &SessionId::new("a"), "{}\n").is_err());
    }
}

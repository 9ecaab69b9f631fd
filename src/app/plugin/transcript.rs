//! What Codex writes into a session's transcript, and tells no hook. An ephemeral session has none.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde_json::Value;

/// Enough for the line of a command that has just ended, with its output.
const TAIL_BYTES: u64 = 4 * 1024 * 1024;

/// From its first line.
pub fn fact(transcript: &Path, key: &str) -> Option<String> {
    let reader = BufReader::new(File::open(transcript).ok()?);
    let first: Value = serde_json::Deserializer::from_reader(reader).into_iter().next()?.ok()?;
    first["payload"][key].as_str().map(str::to_owned)
}

/// When a command that has ended really began, after any wait for the user's permission.
pub fn start_of(transcript: &Path, call: &str) -> Option<SystemTime> {
    let (mut file, mut tail) = (File::open(transcript).ok()?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(TAIL_BYTES))).ok()?;
    file.read_to_end(&mut tail).ok()?;
    let mut lines =
        tail.rsplit(|byte| *byte == b'\n').filter(|line| memchr::memmem::find(line, call.as_bytes()).is_some());
    lines.find_map(|line| {
        let payload = serde_json::from_slice::<Value>(line).ok()?.get_mut("payload")?.take();
        let took: Duration = serde_json::from_value(payload["item"]["duration"].clone()).ok()?;
        let ended =
            Duration::from_millis(payload["completed_at_ms"].as_u64().filter(|_| payload["item"]["id"] == call)?);
        UNIX_EPOCH.checked_add(ended.checked_sub(took)?)
    })
}

//! The whole output of a check, in a file. Both a file and the folder are bounded.

use std::collections::VecDeque;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use tempfile::NamedTempFile;

/// A longer log keeps this much of its start, and of its end.
const START_BYTES: usize = 4 * 1024 * 1024;
const END_BYTES: usize = 1024 * 1024;

/// Past either, the oldest logs go.
const MAX_LOGS: usize = 200;
const MAX_FOLDER_BYTES: u64 = 64 * 1024 * 1024;

const SUFFIX: &str = ".log";

/// Dropped unfinished, it leaves no file.
pub struct LogFile {
    file: NamedTempFile,
    total: usize,
    end: VecDeque<u8>,
}

impl LogFile {
    pub fn create(dir: &Path) -> io::Result<Self> {
        fs::create_dir_all(dir)?;
        remove_old(dir)?;
        // Names sort by age.
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
        let file = tempfile::Builder::new().prefix(&format!("{now}-")).suffix(SUFFIX).tempfile_in(dir)?;
        Ok(Self { file, total: 0, end: VecDeque::new() })
    }

    pub fn push(&mut self, output: &[u8]) -> io::Result<()> {
        let (start, end) = output.split_at(START_BYTES.saturating_sub(self.total).min(output.len()));
        self.total = self.total.saturating_add(output.len());
        self.end.extend(end);
        self.end.drain(..self.end.len().saturating_sub(END_BYTES));
        self.file.write_all(start)
    }

    pub fn finish(mut self) -> io::Result<PathBuf> {
        let cut = self.total.saturating_sub(START_BYTES + END_BYTES);
        if cut > 0 {
            write!(self.file, "\n[{cut} bytes cut]\n")?;
        }
        self.file.write_all(self.end.make_contiguous())?;
        Ok(self.file.keep()?.1)
    }
}

/// Makes room for one more log.
fn remove_old(dir: &Path) -> io::Result<()> {
    let mut logs: Vec<_> = fs::read_dir(dir)?.flatten().collect();
    logs.retain(|log| log.file_name().to_string_lossy().ends_with(SUFFIX));
    logs.sort_by_cached_key(fs::DirEntry::file_name);
    let mut bytes = (START_BYTES + END_BYTES) as u64;
    for (newer, log) in logs.iter().rev().enumerate() {
        bytes += log.metadata().map_or(0, |metadata| metadata.len());
        if newer + 1 >= MAX_LOGS || bytes > MAX_FOLDER_BYTES {
            // Another call may have removed it first.
            let _ = fs::remove_file(log.path());
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write(dir: &Path, chunks: &[&[u8]]) -> PathBuf {
        let mut log = LogFile::create(dir).unwrap();
        chunks.iter().for_each(|chunk| log.push(chunk).unwrap());
        log.finish().unwrap()
    }

    #[test]
    fn a_long_log_keeps_its_start_and_end_and_says_what_is_missing() {
        let dir = tempfile::tempdir().unwrap();
        let (start, end) = ("s".repeat(START_BYTES), "e".repeat(END_BYTES));
        let log = write(dir.path(), &[start.as_bytes(), b"middle", end.as_bytes()]);
        assert!(fs::read_to_string(log).unwrap() == format!("{start}\n[6 bytes cut]\n{end}"));
    }

    #[test]
    fn the_folder_is_bounded_in_files_and_in_bytes() {
        let dir = tempfile::tempdir().unwrap();
        let logs: Vec<_> = (0..1000).map(|_| write(dir.path(), &[b"ok"])).collect();
        assert_eq!(fs::read_dir(dir.path()).unwrap().count(), MAX_LOGS);
        assert_eq!((logs[0].exists(), logs[999].exists()), (false, true));

        fs::File::create(&logs[900]).unwrap().set_len(MAX_FOLDER_BYTES).unwrap();
        write(dir.path(), &[b"ok"]);
        assert_eq!((logs[900].exists(), logs[999].exists()), (false, true));
    }
}

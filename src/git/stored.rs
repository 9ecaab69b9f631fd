//! Reading a few named files from a commit.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

use super::Git;
use super::failure::GitFailure;
use super::parse::{absent, escaped, records};
use super::run::temporary;
use crate::failure::Result;
use crate::ids::CommitId;

/// Keeps a command line within what Windows allows.
const PATHS_A_COMMAND: usize = 100;

/// What a commit has at a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Committed {
    Missing,
    /// A folder, or a link that leads to no file in the commit.
    NotAFile,
    /// `start` is all of it, unless `size` is over the limit.
    File {
        start: Vec<u8>,
        size: usize,
    },
}

impl Git<'_> {
    /// Reads files of a commit, following links. No path may hold a line break.
    pub fn read_stored(&self, commit: &CommitId, paths: &[&str], max_bytes: usize) -> Result<Vec<Committed>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        self.once(format!("stored {commit} {paths:?} {max_bytes}"), || self.read_anew(commit, paths, max_bytes))
    }

    fn read_anew(&self, commit: &CommitId, paths: &[&str], max_bytes: usize) -> Result<Vec<Committed>> {
        // The commit is asked for first: git calls a file missing also when its commit is.
        let mut questions = format!("{commit}^{{commit}}\n");
        for path in paths {
            questions += &format!("{commit}:{path}\n");
        }
        let command = self.command(&["cat-file", "--batch", "--follow-symlinks"])?;
        let mut answers = BufReader::new(command.stdin(questions).file()?);
        if temporary(next_answer(&mut answers, 0))? == Committed::Missing {
            return Err(GitFailure::UnknownRevision(commit.to_string()).into());
        }
        let mut files = Vec::new();
        let mut missing = Vec::new();
        for path in paths {
            let file = temporary(next_answer(&mut answers, max_bytes))?;
            if file == Committed::Missing {
                missing.push(*path);
            }
            files.push(file);
        }
        self.require_unlisted(commit, &missing)?;
        Ok(files)
    }

    /// The paths of all that lies right inside those of `folders` that the commit has. The top is "".
    pub fn inside_folders(&self, commit: &CommitId, folders: &[&str]) -> Result<Vec<String>> {
        let insides: Vec<String> = folders.iter().map(|folder| format!("./{folder}/")).collect();
        let entries = self.listed(commit, &insides)?;
        Ok(entries.iter().filter_map(|entry| Some(entry.split_once('\t')?.1.to_owned())).collect())
    }

    fn listed(&self, commit: &CommitId, paths: &[impl AsRef<str>]) -> Result<Vec<String>> {
        let mut entries = Vec::new();
        for paths in paths.chunks(PATHS_A_COMMAND) {
            let command = self.command(&["ls-tree", "-z", commit.as_str(), "--"])?;
            let listed = command.args(paths.iter().map(AsRef::as_ref)).env("GIT_LITERAL_PATHSPECS", "1").bytes()?;
            entries.extend(records(&listed).map(escaped));
        }
        Ok(entries)
    }

    /// Git also calls a file missing when the commit has it and the clone lacks its content.
    fn require_unlisted(&self, commit: &CommitId, paths: &[&str]) -> Result<()> {
        for entry in self.listed(commit, paths)? {
            if let Some((fields, path)) = entry.split_once('\t')
                && fields.contains(" blob ")
                && paths.contains(&path)
            {
                return Err(absent(&format!("{commit}:{path}")));
            }
        }
        Ok(())
    }
}

/// One answer of `git cat-file --batch`: a header and, if that ends with a size, so many bytes and a line break.
fn next_answer(answers: &mut BufReader<File>, max_bytes: usize) -> io::Result<Committed> {
    let mut header = String::new();
    answers.read_line(&mut header)?;
    let mut words = header.trim_end().rsplit(' ');
    let Some(Ok(size)) = words.next().map(str::parse::<usize>) else { return Ok(Committed::Missing) };
    let mut start = Vec::new();
    answers.take(size.min(max_bytes) as u64).read_to_end(&mut start)?;
    answers.seek_relative((size - start.len()) as i64 + 1)?;
    Ok(match words.next() {
        Some("blob") => Committed::File { start, size },
        Some("notdir") => Committed::Missing,
        _ => Committed::NotAFile,
    })
}

//! Looking up objects, and making trees and commits that no branch holds.

use std::io::{self, BufRead, BufReader, Read};

use super::Git;
use super::failure::GitFailure;
use super::parse::{records, unreadable};
use super::run::temporary;
use super::work::SIGNOFF_DIR;
use crate::failure::Result;
use crate::ids::{CommitId, TreeId};

pub(super) struct GitObject {
    pub id: String,
    pub kind: String,
    pub bytes: u64,
}

impl GitObject {
    /// From a line of `git cat-file --batch-check`. None for one that is missing.
    fn parse(line: &str) -> Option<Self> {
        let [id, kind, bytes] = line.trim_end().split(' ').collect::<Vec<_>>()[..] else { return None };
        Some(Self { id: id.into(), kind: kind.into(), bytes: bytes.parse().ok()? })
    }
}

/// The text of a commit that depends on nothing but its tree and parent.
pub(super) fn private_commit(tree: &str, parent: Option<&CommitId>) -> String {
    const NOBODY: &str = "countersign <countersign@invalid> 1000000000 +0000";
    let parent = parent.map(|parent| format!("parent {parent}\n")).unwrap_or_default();
    format!("tree {tree}\n{parent}author {NOBODY}\ncommitter {NOBODY}\n\ncountersign snapshot\n")
}

fn one_per_line(names: &[impl AsRef<str>]) -> String {
    names.iter().flat_map(|name| [name.as_ref(), "\n"]).collect()
}

impl Git<'_> {
    /// One answer for each name. A name holds no line end.
    pub(super) fn look_up(&self, names: &[impl AsRef<str>]) -> Result<Vec<Option<GitObject>>> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let text = self.command(&["cat-file", "--batch-check", "--buffer"])?.stdin(one_per_line(names)).text()?;
        let objects: Vec<_> = text.lines().map(GitObject::parse).collect();
        if objects.len() == names.len() { Ok(objects) } else { Err(unreadable("cat-file", text.as_bytes())) }
    }

    /// What `read` makes of each blob, which is never held in memory whole.
    pub(super) fn read_blobs<T>(
        &self,
        ids: &[&str],
        read: impl Fn(&mut dyn BufRead) -> io::Result<T>,
    ) -> Result<Vec<T>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let mut output = BufReader::new(self.command(&["cat-file", "--batch"])?.stdin(one_per_line(ids)).file()?);
        let mut results = Vec::new();
        for id in ids {
            let mut header = String::new();
            temporary(output.read_line(&mut header))?;
            let object = GitObject::parse(&header).ok_or_else(|| GitFailure::ObjectGone { id: (*id).into() })?;
            let mut blob = output.by_ref().take(object.bytes);
            results.push(temporary(read(&mut blob))?);
            let rest_and_line_end = blob.limit() as i64 + 1;
            temporary(output.seek_relative(rest_and_line_end))?;
        }
        Ok(results)
    }

    pub(super) fn empty_tree(&self) -> Result<TreeId> {
        Ok(TreeId::new(self.command(&["mktree"])?.text()?))
    }

    /// A commit's tree without the folder of sign-offs.
    pub fn stripped_tree(&self, commit: &CommitId) -> Result<TreeId> {
        self.strip(commit.as_str())
    }

    pub(super) fn strip(&self, commit_or_tree: &str) -> Result<TreeId> {
        self.once(format!("strip {commit_or_tree}"), || self.write_stripped(commit_or_tree))
    }

    fn write_stripped(&self, commit_or_tree: &str) -> Result<TreeId> {
        let names = [format!("{commit_or_tree}^{{tree}}"), format!("{commit_or_tree}:{SIGNOFF_DIR}")];
        match &self.look_up(&names)?[..] {
            [Some(root), Some(folder)] if folder.kind == "tree" => match self.without(&root.id, SIGNOFF_DIR)? {
                Some(tree) => Ok(tree),
                None => self.empty_tree(),
            },
            [Some(root), _] => Ok(TreeId::new(root.id.as_str())),
            _ => Err(GitFailure::ObjectGone { id: commit_or_tree.into() }.into()),
        }
    }

    /// `tree` without the directory at `path`. None if nothing is left.
    fn without(&self, tree: &str, path: &str) -> Result<Option<TreeId>> {
        let (name, below) = path.split_once('/').map_or((path, None), |(name, below)| (name, Some(below)));
        let mut entries = Vec::new();
        for entry in records(&self.command(&["ls-tree", "-z", tree])?.bytes()?) {
            if entry.splitn(2, |byte| *byte == b'\t').nth(1) != Some(name.as_bytes()) {
                entries.extend([entry, b"\0"].concat());
            } else if let Some(below) = below
                && let Some(rest) = self.without(&format!("{tree}:{name}"), below)?
            {
                entries.extend(format!("040000 tree {rest}\t{name}\0").bytes());
            }
        }
        if entries.is_empty() {
            return Ok(None);
        }
        Ok(Some(TreeId::new(self.command(&["mktree", "-z", "--missing"])?.stdin(entries).text()?)))
    }

    /// Git's name for a file, on one line. None for a path that can name no file in a tree.
    fn file_name(&self, commit_or_tree: &str, path: &str) -> Result<Option<String>> {
        if path.contains('\0') || path.split('/').any(|part| matches!(part, "" | "..")) {
            return Ok(None);
        }
        let name = format!("{commit_or_tree}:{path}");
        if name.contains(['\n', '\r']) {
            return self.command(&["rev-parse", "--quiet", "--verify", "--end-of-options", &name])?.answer();
        }
        Ok(Some(name))
    }

    /// The number of lines of each of `paths`, in their order. None where `tree` has no such file.
    pub fn line_counts(&self, tree: &TreeId, paths: &[&str]) -> Result<Vec<Option<u64>>> {
        let mut names = Vec::new();
        for path in paths {
            // The tree itself stands in for an impossible path: it is no file either.
            names.push(self.file_name(tree.as_str(), path)?.unwrap_or_else(|| tree.to_string()));
        }
        let objects = self.look_up(&names)?;
        let blobs: Vec<_> = objects.iter().map(|object| object.as_ref().filter(|it| it.kind == "blob")).collect();
        let ids: Vec<&str> = blobs.iter().flatten().map(|blob| blob.id.as_str()).collect();
        let mut counts = self.read_blobs(&ids, count_lines)?.into_iter();
        Ok(blobs.iter().map(|blob| blob.and_then(|_| counts.next())).collect())
    }
}

fn count_lines(blob: &mut dyn BufRead) -> io::Result<u64> {
    let mut lines = 0;
    while blob.skip_until(b'\n')? > 0 {
        lines += 1;
    }
    Ok(lines)
}

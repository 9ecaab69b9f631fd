//! What differs in a worktree, and the tree of its files. The user's index is only ever read.

use std::collections::HashSet;
use std::env;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::parse::{escaped, path_of, records};
use super::run::{Command, temporary};
use super::work::{Branch, LeftOut, MAX_UNTRACKED_BYTES, SIGNOFF_DIR, Unasked};
use super::{Git, Repo};
use crate::failure::Result;
use crate::ids::{CommitId, TreeId};
use crate::process::scratch::Scratch;
use crate::process::{is_credential, unless_missing};

/// A path as git has it, which need not be UTF-8.
pub(super) type RawPath = Vec<u8>;

/// Files in the folder of sign-offs are left out of every list.
#[derive(Default)]
pub(super) struct WorktreeStatus {
    dir: PathBuf,

    pub head: Option<CommitId>,
    branch: Option<String>,
    /// Tracked paths where the index or the file differs from HEAD, as git itself would tell.
    pub changed: Vec<RawPath>,
    /// Those of them where the index does.
    pub staged: Vec<RawPath>,
    edited: Vec<RawPath>,
    deleted: Vec<RawPath>,
    /// Files that differ from the index, and are marked assume-unchanged or skip-worktree.
    pub overlooked: Vec<RawPath>,
    pub untracked: Vec<RawPath>,
    pub has_conflicts: bool,
    pub nested_repositories: Vec<String>,
    pub edited_submodules: Vec<String>,
    pub submodules_with_untracked: Vec<String>,
}

/// The files that git is told to overlook.
type Marked = HashSet<RawPath>;

struct IndexCopy(Scratch);

impl IndexCopy {
    fn path(&self) -> PathBuf {
        self.0.path().join("index")
    }

    /// The copy keeps the time of the original, by which git knows which entries it cannot trust.
    fn of(index: &Path) -> io::Result<Self> {
        let copy = Self(Scratch::create_in(&env::temp_dir())?);
        let Some(mut original) = unless_missing(File::open(index))? else { return Ok(copy) };
        let mut file = File::create(copy.path())?;
        io::copy(&mut original, &mut file)?;
        file.set_modified(original.metadata()?.modified()?)?;
        Ok(copy)
    }
}

pub(super) fn is_signoff(path: &[u8]) -> bool {
    path.strip_prefix(SIGNOFF_DIR.as_bytes()).is_some_and(|rest| rest.starts_with(b"/"))
}

impl WorktreeStatus {
    pub fn branch(&self) -> Branch {
        self.branch.clone().map_or_else(|| Branch::Detached(self.dir.to_string_lossy().into()), Branch::Named)
    }

    /// Why a snapshot does not take this untracked file, if it does not. A large one is not even opened.
    pub fn why_left_out(&self, path: &[u8]) -> Option<Unasked> {
        let file = self.dir.join(path_of(path));
        let metadata = file.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
        if metadata.len() > MAX_UNTRACKED_BYTES {
            return Some(Unasked::Large);
        }
        is_credential(&file, &escaped(path)).then_some(Unasked::Credential)
    }

    /// Forgets the files that are not `is_wanted`, and gives them.
    pub fn narrow(&mut self, is_wanted: impl Fn(&str) -> bool) -> Vec<LeftOut> {
        let is_other = |path: &mut RawPath| !is_wanted(&escaped(path));
        let edits: Vec<RawPath> = self.changed.extract_if(.., is_other).collect();
        let files: Vec<RawPath> = self.untracked.extract_if(.., is_other).collect();
        [&mut self.edited, &mut self.deleted].into_iter().for_each(|paths| paths.retain_mut(|it| !is_other(it)));
        self.edited_submodules.retain(|path| is_wanted(path));
        self.submodules_with_untracked.retain(|path| is_wanted(path));
        let nested = self.nested_repositories.extract_if(.., |path| !is_wanted(path));
        let nested: Vec<LeftOut> = nested.map(|path| LeftOut { path, why: Unasked::OtherFile }).collect();
        let edits = edits.iter().map(|path| LeftOut { path: escaped(path), why: Unasked::OtherEdit });
        let file = |path: &RawPath| LeftOut {
            path: escaped(path),
            why: self.why_left_out(path).unwrap_or(Unasked::OtherFile),
        };
        edits.chain(files.iter().map(file)).chain(nested).collect()
    }

    /// Takes in one record of `git status --porcelain=v2`.
    fn add(&mut self, record: &[u8], marked: &Marked) {
        let fields_before_path = match record.first() {
            Some(b'?') => 1,
            Some(b'#') => 2,
            Some(b'u') => 10,
            _ => 8,
        };
        let fields: Vec<&[u8]> = record.splitn(fields_before_path + 1, |byte| *byte == b' ').collect();
        match fields[..] {
            [b"#", b"branch.oid", id] => self.head = CommitId::parse(&escaped(id)),
            [b"#", b"branch.head", name] if name != b"(detached)" => self.branch = Some(escaped(name)),
            [b"#", ..] => {}
            [.., path] if is_signoff(path) => {}
            [b"?", path] if path.ends_with(b"/") => self.nested_repositories.push(escaped(path)),
            [b"?", path] => self.untracked.push(path.into()),
            // `git add -N` has stored nothing, and agents run it on everything just to see a diff.
            [b"1", b".A", .., path] => self.untracked.push(path.into()),
            [_, [in_index, in_worktree], .., path] if *in_worktree != b'.' && marked.contains(path) => {
                self.overlooked.push(path.into());
                self.changed.extend((*in_index != b'.').then(|| path.into()));
                self.staged.extend((*in_index != b'.').then(|| path.into()));
            }
            [kind, [in_index, in_worktree], submodule, .., path] => {
                self.staged.extend((*in_index != b'.').then(|| path.into()));
                self.has_conflicts |= kind == b"u";
                self.changed.push(path.into());
                match in_worktree {
                    b'D' if kind != b"u" => self.deleted.push(path.into()),
                    b'.' => {}
                    _ => self.edited.push(path.into()),
                }
                if submodule.contains(&b'M') {
                    self.edited_submodules.push(escaped(path));
                }
                if submodule.contains(&b'U') {
                    self.submodules_with_untracked.push(escaped(path));
                }
            }
            _ => {}
        }
    }
}

impl Git<'_> {
    /// Whether a plain `git add` would pass over a new file, which is ignored or lies outside a sparse checkout.
    pub fn would_skip(&self, worktree: &Path, path: &str) -> Result<bool> {
        // Even a dry run locks its index, so it gets none of the user's.
        let scratch = temporary(Scratch::create_in(&std::env::temp_dir()))?;
        let dry_run = self.command_with(&["core.fsmonitor=false"], &["add", "--dry-run", "--", path])?.within(worktree);
        Ok(dry_run.env("GIT_INDEX_FILE", scratch.path().join("index")).answer()?.is_none())
    }

    pub(super) fn status_of(&self, dir: &Path) -> Result<WorktreeStatus> {
        let (marked, unmarked_index) = self.index_without_marks(dir)?;
        let format = ["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"];
        let mut command =
            self.command(&format)?.args(["--untracked-files=all", "--ignore-submodules=none"]).within(dir);
        if let Some(index) = &unmarked_index {
            command = command.env("GIT_INDEX_FILE", index.path());
        }
        let output = command.bytes()?;
        let mut status = WorktreeStatus { dir: dir.to_owned(), ..WorktreeStatus::default() };
        records(&output).for_each(|record| status.add(record, &marked));
        // This repository's other worktrees are often kept inside the main one.
        status.nested_repositories.retain(|path| !self.is_own_worktree(&dir.join(path)));
        Ok(status)
    }

    fn is_own_worktree(&self, dir: &Path) -> bool {
        let real_common_dir = |repo: &Repo| fs::canonicalize(repo.common_dir.as_ref()?).ok();
        let is_top = |repo: &Repo| dunce::canonicalize(dir).is_ok_and(|dir| dir == repo.root);
        Repo::around(dir).is_ok_and(|other| is_top(&other) && real_common_dir(&other) == real_common_dir(self.repo))
    }

    pub(super) fn git_dir_of(&self, worktree: &Path) -> Result<PathBuf> {
        let dot_git = worktree.join(".git");
        if dot_git.is_dir() {
            return Ok(dot_git);
        }
        Ok(self.command(&["rev-parse", "--absolute-git-dir"])?.within(worktree).text()?.into())
    }

    fn copy_index(&self, dir: &Path) -> Result<IndexCopy> {
        temporary(IndexCopy::of(&self.git_dir_of(dir)?.join("index")))
    }

    fn with_index(&self, dir: &Path, index: &IndexCopy, args: &[&str]) -> Result<Command<'_>> {
        Ok(self.command(args)?.within(dir).env("GIT_INDEX_FILE", index.path()))
    }

    fn update_index(&self, dir: &Path, index: &IndexCopy, options: &[&str], paths: &[RawPath]) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let command = self.with_index(dir, index, &["update-index"])?.args(options).args(["-z", "--stdin"]);
        command.stdin(paths.join(&0)).bytes().map(drop)
    }

    /// Git does not look at a file marked assume-unchanged or skip-worktree, but the checks would read it.
    /// A skipped file that is absent keeps its mark: that is a sparse checkout, not a deletion.
    fn index_without_marks(&self, dir: &Path) -> Result<(Marked, Option<IndexCopy>)> {
        let mut assumed = Vec::new();
        let mut skipped = Vec::new();
        for record in records(&self.command(&["ls-files", "-v", "-z"])?.within(dir).bytes()?) {
            let [tag, b' ', path @ ..] = record else { continue };
            if tag.is_ascii_lowercase() {
                assumed.push(path.to_vec());
            }
            if tag.eq_ignore_ascii_case(&b'S') && dir.join(path_of(path)).symlink_metadata().is_ok() {
                skipped.push(path.to_vec());
            }
        }
        if assumed.is_empty() && skipped.is_empty() {
            return Ok(Default::default());
        }
        let index = self.copy_index(dir)?;
        self.update_index(dir, &index, &["--no-assume-unchanged"], &assumed)?;
        self.update_index(dir, &index, &["--no-skip-worktree"], &skipped)?;
        Ok((assumed.into_iter().chain(skipped).collect(), Some(index)))
    }

    /// The tree of the tracked files as they are on disk, but for overlooked edits, and of `new_files`.
    pub(super) fn tree_on_disk(&self, status: &WorktreeStatus, new_files: &[RawPath]) -> Result<TreeId> {
        let dir = &status.dir;
        let index = self.copy_index(dir)?;
        self.update_index(dir, &index, &["--force-remove"], &status.deleted)?;
        self.update_index(dir, &index, &["--add", "--remove", "--replace"], &[&status.edited, new_files].concat())?;
        Ok(TreeId::new(self.with_index(dir, &index, &["write-tree", "--missing-ok"])?.text()?))
    }
}

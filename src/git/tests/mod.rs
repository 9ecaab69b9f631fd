//! Tests on real repositories.

mod base;
mod diff;
mod end;
mod rewrites;
mod worktree;

use std::path::Path;
use std::process::Command;
use std::rc::Rc;

use tempfile::TempDir;

use super::failure::GitFailure;
use super::file::ChangedFile;
use super::snapshot::Snapshot;
use super::target::Target;
use super::work::*;
use super::{Git, Repo};
use crate::failure::{Failure, Result};
use crate::ids::CommitId;
use crate::process::Context;

/// `c NAME` commits a file of that name, with that subject.
const PRELUDE: &str = r#"set -e
export GIT_AUTHOR_NAME=a GIT_AUTHOR_EMAIL=a@example.com GIT_COMMITTER_NAME=a GIT_COMMITTER_EMAIL=a@example.com
export GIT_EDITOR=true GIT_ALLOW_PROTOCOL=file GIT_CONFIG_NOSYSTEM=1
c() { for name; do echo "$name" >>"$name"; git add "$name"; git commit -qm "$name"; done; }
signoff() { mkdir -p .countersign/signoffs; echo {} >".countersign/signoffs/$1.json"; git add .countersign; git commit -qm "$1"; }
"#;

struct Project {
    temp: Rc<TempDir>,
    context: Context,
    repo: Repo,
}

fn shell(dir: &Path, script: &str) -> String {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", &format!("{PRELUDE}{script}")]).current_dir(dir);
    let output = command.env_clear().env("PATH", std::env::var("PATH").unwrap()).output().unwrap();
    let stdout = String::from_utf8_lossy(&output.stdout).trim().to_owned();
    assert!(output.status.success(), "{script}\n{stdout}\n{}", String::from_utf8_lossy(&output.stderr));
    stdout
}

impl Project {
    /// A repository on `main` with the commit `root`, after `script`.
    fn new(script: &str) -> Self {
        Self::unborn("", &format!("c root; {script}"))
    }

    fn unborn(init_options: &str, script: &str) -> Self {
        let temp = Rc::new(TempDir::new().unwrap());
        shell(temp.path(), &format!("git init -q -b main {init_options} repo; cd repo; {script}"));
        Self::open(&temp.path().join("repo"), temp)
    }

    fn open(dir: &Path, temp: Rc<TempDir>) -> Self {
        Self { context: Context::for_test(dir), repo: Repo::around(dir).unwrap(), temp }
    }

    /// Another repository or worktree, by its path from this one.
    fn at(&self, path: &str) -> Self {
        Self::open(&self.repo.root.join(path), self.temp.clone())
    }

    fn sh(&self, script: &str) -> String {
        shell(&self.repo.root, script)
    }

    fn git(&self) -> Git<'_> {
        Git { context: &self.context, repo: &self.repo }
    }

    fn id(&self, revision: &str) -> CommitId {
        CommitId::new(self.sh(&format!("git rev-parse {revision}")))
    }

    fn target(&self) -> Option<Target> {
        self.git().target(None).unwrap()
    }

    fn design(&self) -> Start {
        let Snapshot { head, branch, .. } = self.git().snapshot().unwrap();
        Start::Design { head, branch: Some(branch) }
    }

    fn try_work(&self, start: &Start, previous: Option<&Work>) -> Result<(Work, Vec<WorkNote>)> {
        self.git().work(None, start.clone(), previous, self.target().as_ref())
    }

    fn work(&self, start: &Start, previous: Option<&Work>) -> Work {
        self.try_work(start, previous).unwrap().0
    }

    fn submit(&self) -> Work {
        self.work(&Start::Target, None)
    }

    fn files(&self, work: &Work) -> Vec<ChangedFile> {
        self.git().changed_files(&work.delta.base_tree, &work.delta.tree).unwrap()
    }

    fn paths(&self, work: &Work) -> String {
        self.files(work).into_iter().map(|file| file.path).collect::<Vec<_>>().join(" ")
    }

    /// The changed paths and the notes.
    fn shown(&self, start: &Start, previous: Option<&Work>) -> (String, Vec<WorkNote>) {
        let (work, notes) = self.try_work(start, previous).unwrap();
        (self.paths(&work), notes)
    }

    fn patches(&self, work: &Work, limit: usize) -> Option<Vec<(String, String)>> {
        let files = self.files(work);
        let Delta { base_tree, tree, .. } = &work.delta;
        self.git().patches(base_tree, tree, &files.iter().collect::<Vec<_>>(), limit).unwrap()
    }

    fn patch(&self, work: &Work) -> String {
        self.patches(work, 1 << 20).unwrap().into_iter().map(|(_, patch)| patch).collect()
    }
}

fn named(name: &str) -> Branch {
    Branch::Named(name.into())
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, expected: GitFailure) {
    assert_eq!(result.unwrap_err(), Failure::from(expected));
}

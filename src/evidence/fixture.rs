//! A real repository for the tests of this module.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use tempfile::TempDir;

use super::outcome::CheckRun;
use super::red::Red;
use super::{RedRequest, red_evidence};
use crate::failure::Result;
use crate::git::{Git, Repo};
use crate::ids::{CommitId, TreeId};
use crate::policy::Policy;
use crate::policy::check::Check;
use crate::process::{Context, Spawn};

pub struct Project {
    /// Holds the project, its TMPDIR and its logs, side by side.
    pub outer: TempDir,
    pub root: PathBuf,
    pub context: Context,
    pub policy: Policy,
}

impl Project {
    pub fn new() -> Self {
        let outer = tempfile::tempdir().unwrap();
        let [root, temp] = ["project", "temp"].map(|name| outer.path().canonicalize().unwrap().join(name));
        [&root, &temp].into_iter().for_each(|dir| fs::create_dir(dir).unwrap());
        let mut context = Context::for_test(&root);
        // Toolchain managers find their programs through these.
        for name in ["CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN"] {
            std::env::var(name).into_iter().for_each(|value| context.env.set(name, value));
        }
        context.env.set("HOME", outer.path().join("home").display().to_string());
        context.env.set("GIT_CONFIG_GLOBAL", "/dev/null".into());
        context.env.set("TMPDIR", temp.display().to_string());
        let project = Self { outer, root, context, policy: Policy::default() };
        project.sh("git init -q && git config user.name t && git config user.email t@example.com");
        project
    }

    pub fn sh(&self, line: &str) -> String {
        let finished = Spawn::shell(&self.context, line).run().unwrap();
        assert!(finished.status(line).unwrap().success(), "{line}: {}{}", finished.stdout, finished.stderr);
        finished.stdout.trim().to_owned()
    }

    pub fn write(&self, files: &[(&str, &str)]) {
        for (path, text) in files {
            fs::create_dir_all(self.root.join(path).parent().unwrap()).unwrap();
            fs::write(self.root.join(path), text).unwrap();
        }
    }

    pub fn commit(&self, files: &[(&str, &str)]) -> CommitId {
        self.write(files);
        CommitId::new(self.sh("git add -A && git commit -q --allow-empty -m change && git rev-parse HEAD"))
    }

    pub fn with_git<T>(&self, work: impl FnOnce(&Git) -> T) -> T {
        work(&Git { context: &self.context, repo: &Repo::around(&self.root).unwrap() })
    }

    pub fn run(&self, check: &Check) -> Result<CheckRun> {
        super::run(&self.context, &self.root, check, &self.outer.path().join("logs"))
    }

    /// Red evidence for the last commit. It asserts that the project, `.git` included, is untouched and no copy is left.
    pub fn try_red(&self, check: &Check) -> Result<Red> {
        let [base_tree, tree] = &["HEAD~", "HEAD"].map(|name| TreeId::new(self.sh(&format!("git rev-parse {name}:"))));
        let paths = &self.with_git(|git| git.changed_paths(base_tree, tree)).unwrap();
        let request = RedRequest {
            worktree: &self.root,
            base_tree,
            tree,
            paths,
            check: Some(check),
            policy: &self.policy,
            usual_output: "",
            left_out: &[],
        };
        let before = files(&self.root);
        let red = self.with_git(|git| red_evidence(&self.context, git, &request));
        assert!(files(&self.root) == before, "the project was touched");
        let temp = fs::read_dir(self.outer.path().join("temp")).unwrap();
        assert!(!temp.flatten().any(|entry| entry.file_name().to_string_lossy().starts_with("countersign")));
        red
    }

    pub fn red(&self, command: &str) -> Red {
        self.try_red(&Check::own(command, None)).unwrap()
    }
}

/// The size and time of everything beneath `dir`.
pub fn files(dir: &Path) -> BTreeMap<PathBuf, (u64, SystemTime)> {
    let mut all = BTreeMap::new();
    for entry in fs::read_dir(dir).unwrap().map(|entry| entry.unwrap()) {
        let metadata = entry.metadata().unwrap();
        all.insert(entry.path(), (metadata.len(), metadata.modified().unwrap()));
        if metadata.is_dir() {
            all.extend(files(&entry.path()));
        }
    }
    all
}

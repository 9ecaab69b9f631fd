//! A real repository for the tests of this module.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use tempfile::TempDir;

use super::bench::Site;
use super::outcome::CheckRun;
use super::red::{Plan, Red, RedRequest, plan};
use crate::failure::Result;
use crate::git::{Git, Repo};
use crate::ids::{CommitId, TreeId};
use crate::policy::Policy;
use crate::policy::check::Check;
use crate::process::{Context, Spawn};

pub const TEST: &str = "sh tests/t.sh";

pub struct Project {
    /// Holds the project, its home, its TMPDIR and its logs, side by side.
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

    /// A project whose last commit changes `value` from 1 to 2, and adds `test` as `tests/t.sh`.
    pub fn shell_fix(test: &str) -> Self {
        let project = Self::new();
        project.commit(&[("lib.sh", "value=1"), (".gitignore", "node_modules/\nout/\nlocal.lock\n")]);
        project.commit(&[("lib.sh", "value=2"), ("tests/t.sh", &format!("set -e\n. ./lib.sh\n{test}"))]);
        project
    }

    pub fn with_git<T>(&self, work: impl FnOnce(&Git) -> T) -> T {
        work(&Git { context: &self.context, repo: &Repo::around(&self.root).unwrap() })
    }

    pub fn run(&self, check: &Check) -> Result<CheckRun> {
        super::run(&self.context, &self.root, check, &self.outer.path().join("logs"))
    }

    pub fn tree(&self, commit: &str) -> TreeId {
        TreeId::new(self.sh(&format!("git rev-parse {commit}:")))
    }

    /// Where the last commit was checked.
    pub fn site(&self) -> Site {
        let (context, policy) = (self.context.clone(), self.policy.clone());
        Site {
            context,
            repo: Repo::around(&self.root).unwrap(),
            policy,
            tree: self.tree("HEAD"),
            left_out: Vec::new(),
            is_asked_for: false,
            is_foreign: false,
        }
    }

    /// Red evidence for the last commit. It asserts that the project is untouched, and `.git` too but for its objects.
    pub fn try_red(&self, check: &Check) -> Result<Red> {
        let (site, base_tree) = (&self.site(), &self.tree("HEAD~"));
        let paths = &site.git().changed_paths(base_tree, &site.tree).unwrap();
        let request = RedRequest { site, base_tree, paths, focus: None, check: Some(check), usual_run: None };
        let look = || files(&self.root).into_iter().filter(|(path, _)| !is_refreshed(path));
        let before: Vec<_> = look().collect();
        let red = match plan(&request)? {
            Plan::Settled(red) => Ok(red),
            Plan::Due(experiment) => experiment.run(),
        };
        assert!(look().eq(before), "the project was touched");
        red
    }

    /// The checkout of its first bench.
    pub fn bench(&self) -> PathBuf {
        self.sh("echo $HOME/.cache/countersign/bench-*-1/top/project").into()
    }

    pub fn red(&self, command: &str) -> Red {
        self.try_red(&Check::own(command, None)).unwrap()
    }
}

/// Git gives these a new time when it uses them.
fn is_refreshed(path: &Path) -> bool {
    [".git/objects", ".git/sharedindex."].iter().any(|part| path.to_string_lossy().contains(part))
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

//! A project's policy: its checks, its guidelines, and which paths are tests, generated or exempt.

pub mod check;
pub mod failure;
mod file;
pub mod globs;
pub mod guidelines;
mod imports;
pub mod load;
pub mod propose;
pub mod settings;
pub mod words;

use crate::input::{self, Object};
use check::Check;
use file::PolicyFile;
use globs::Globs;

pub const POLICY_FILE: &str = ".countersign/policy.json";
pub const MAX_POLICY_BYTES: usize = 64 * 1024;

/// Beside the context files.
const DEFAULT_GUIDELINES: [&str; 1] = ["REVIEW.md"];

const DEFAULT_TEST_FILES: [&str; 8] = [
    "**/{test,tests,Tests,spec,e2e,testdata,__test__,__tests__,__mocks__,__snapshots__,__fixtures__}/**",
    "*.{test,spec}.*",
    "*_{test,tests,spec}.*",
    "test_*.py",
    "conftest.py",
    "{test,tests}.{js,mjs,cjs,ts,py,rs}",
    "*{Test,Tests}.{java,kt,cs,php,swift}",
    "*.Tests/",
];

const LOCK_FILES: [&str; 22] = [
    "Cargo.lock",
    "Gemfile.lock",
    "Package.resolved",
    "Pipfile.lock",
    "Podfile.lock",
    "bun.lock",
    "bun.lockb",
    "composer.lock",
    "deno.lock",
    "flake.lock",
    "go.sum",
    "gradle.lockfile",
    "mix.lock",
    "npm-shrinkwrap.json",
    "package-lock.json",
    "packages.lock.json",
    "pdm.lock",
    "pnpm-lock.yaml",
    "poetry.lock",
    "pubspec.lock",
    "uv.lock",
    "yarn.lock",
];

/// What a change to this project must pass before it is signed. It is read from the branch that work merges into.
///
/// `file.rs` says what each field means.
#[derive(Clone, Debug, PartialEq)]
pub struct Policy {
    pub checks: Vec<Check>,
    pub format: Vec<Check>,
    pub guidelines: Vec<String>,
    pub test_files: Globs,
    pub generated: Globs,
    pub exempt: Globs,
    pub red_seconds: u32,
    pub lend: Globs,
    pub share: bool,
    hash: String,
}

/// What holds where there is no policy.
impl Default for Policy {
    fn default() -> Self {
        PolicyFile::default().into_policy(Object::new())
    }
}

impl Policy {
    /// The policy, or the first thing that is wrong with it.
    pub fn parse(text: &str) -> Result<Self, Vec<String>> {
        let written = input::parse_object(text).map_err(|problem| vec![format!("it {problem}")])?;
        let file = PolicyFile::read(&written).map_err(|mistake| vec![mistake.to_string()])?;
        Ok(file.into_policy(written))
    }

    /// Of what the file says. Line ends, layout, `$schema` and the order and case of keys do not change it.
    pub fn hash(&self) -> &str {
        &self.hash
    }

    /// The checks that a change to these paths must pass.
    pub fn checks_for(&self, paths: &[impl AsRef<str>]) -> Vec<&Check> {
        let is_touched =
            |check: &&Check| check.paths.is_empty() || paths.iter().any(|path| check.applies_to(path.as_ref()));
        self.checks.iter().filter(is_touched).collect()
    }

    /// The check that gives red evidence for a change: of those with `tests` or a `focus`, one that covers a changed test.
    pub fn tests_for(&self, paths: &[impl AsRef<str>]) -> Option<&Check> {
        let tests: Vec<&str> = paths.iter().map(AsRef::as_ref).filter(|path| self.is_test_file(path)).collect();
        self.checks_for(&tests)
            .into_iter()
            .chain(self.checks_for(paths))
            .find(|check| check.tests || check.focus.is_some())
    }

    pub fn has_default_guidelines(&self) -> bool {
        self.guidelines == DEFAULT_GUIDELINES
    }

    pub fn has_default_test_files(&self) -> bool {
        self.test_files.patterns() == DEFAULT_TEST_FILES
    }

    pub fn is_test_file(&self, path: &str) -> bool {
        self.test_files.matches(path)
    }

    pub fn is_generated(&self, path: &str) -> bool {
        !is_ours(path) && self.generated.matches(path)
    }

    pub fn is_exempt(&self, path: &str) -> bool {
        !is_ours(path) && self.exempt.matches(path)
    }
}

/// Whether a path is in `.countersign/`, also on a file system that ignores letter case.
pub fn is_ours(path: &str) -> bool {
    path.split('/').next().is_some_and(|top| top.eq_ignore_ascii_case(".countersign"))
}

pub fn is_lock_file(path: &str) -> bool {
    !is_ours(path) && path.rsplit('/').next().is_some_and(|name| LOCK_FILES.contains(&name))
}

#[cfg(test)]
mod tests;

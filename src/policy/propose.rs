//! A first policy, made from what the project already has.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::POLICY_FILE;
use super::check::Check;
use super::failure::PolicyFailure;
use crate::failure::Result;
use crate::process::read_file;

#[derive(Clone, Debug, PartialEq)]
pub struct Proposal {
    /// Empty if the project has nothing that we know.
    pub checks: Vec<Check>,
    /// The policy file's content.
    pub text: String,
}

/// Looks at the top of the project only, and runs nothing.
pub fn propose(root: &Path) -> Proposal {
    let mut checks = [node(root), cargo(root), python(root), go(root)].concat();
    // A Makefile beside a manifest usually wraps the same commands.
    if !checks.iter().any(|check| check.tests) {
        checks.extend(make(root));
    }
    Proposal { text: super::file::with_checks(&checks), checks }
}

/// Writes the policy file and gives its path. An existing one is never overwritten.
pub fn write_policy(root: &Path, text: &str) -> Result<PathBuf> {
    let path = root.join(POLICY_FILE);
    let not_written =
        |error: std::io::Error| PolicyFailure::PolicyNotWritten { path: path.clone(), error: error.to_string() };
    fs::create_dir_all(path.parent().unwrap_or(root)).map_err(not_written)?;
    let mut file = File::create_new(&path).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => PolicyFailure::PolicyExists { path: path.clone() },
        _ => not_written(error),
    })?;
    if let Err(error) = file.write_all(text.as_bytes()) {
        let _ = fs::remove_file(&path);
        return Err(not_written(error).into());
    }
    Ok(path)
}

fn read(root: &Path, name: &str) -> String {
    read_file(&root.join(name)).unwrap_or_default()
}

fn tests(name: &str, run: &str) -> Check {
    Check { tests: true, ..Check::new(name, run) }
}

fn node(root: &Path) -> Vec<Check> {
    let manifest = serde_json::from_str::<Value>(&read(root, "package.json")).unwrap_or_default();
    let declared = manifest["packageManager"].as_str().unwrap_or_default();
    let managers = [("pnpm", "pnpm-lock.yaml"), ("yarn", "yarn.lock"), ("bun", "bun.lock")];
    let used = managers.iter().find(|(name, lock)| declared.starts_with(name) || root.join(lock).exists());
    let manager = used.map_or("npm", |(name, _)| name);

    // `npm init` writes a test script that only fails.
    let exists = |name: &&str| manifest["scripts"][name].as_str().is_some_and(|run| !run.contains("no test specified"));
    let check = |name: &str| Check { tests: name == "test", ..Check::new(name, &format!("{manager} run {name}")) };
    ["test", "lint", "typecheck", "type-check"].into_iter().filter(exists).map(check).collect()
}

fn cargo(root: &Path) -> Vec<Check> {
    match read(root, "Cargo.toml") {
        manifest if manifest.is_empty() => Vec::new(),
        manifest if manifest.contains("[workspace]") => vec![tests("cargo test", "cargo test --workspace")],
        _ => vec![tests("cargo test", "cargo test")],
    }
}

fn python(root: &Path) -> Vec<Check> {
    let has = |name: &str| root.join(name).exists();
    let files = ["pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "requirements.txt", "requirements-dev.txt"];
    let names_pytest = files.iter().any(|name| read(root, name).contains("pytest"));
    if !names_pytest && !["pytest.ini", "conftest.py", "tests/conftest.py"].into_iter().any(has) {
        return Vec::new();
    }
    let run = if has("uv.lock") {
        "uv run pytest"
    } else if has("poetry.lock") {
        "poetry run pytest"
    } else if has(".venv/bin/pytest") {
        ".venv/bin/pytest"
    } else {
        "pytest"
    };
    vec![tests("pytest", run)]
}

fn go(root: &Path) -> Vec<Check> {
    if !root.join("go.mod").exists() {
        return Vec::new();
    }
    vec![tests("go test", "go test ./..."), Check::new("go vet", "go vet ./...")]
}

fn make(root: &Path) -> Vec<Check> {
    let makefile = ["GNUmakefile", "makefile", "Makefile"].map(|name| read(root, name)).join("\n");
    let rules = makefile.lines().filter(|line| !line.starts_with(['\t', '#'])).filter_map(|line| line.split_once(':'));
    let rules = rules.filter(|(names, rest)| !names.contains('=') && !rest.starts_with('='));
    let targets: Vec<&str> = rules.flat_map(|(names, _)| names.split_whitespace()).collect();

    let mut checks = Vec::new();
    if let Some(run) = ["test", "check"].iter().find(|name| targets.contains(name)).map(|name| format!("make {name}")) {
        checks.push(tests(&run, &run));
    }
    if targets.contains(&"lint") {
        checks.push(Check::new("make lint", "make lint"));
    }
    checks
}

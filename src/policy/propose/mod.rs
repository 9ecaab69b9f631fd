//! A first policy, made from what the project's own CI runs, or else from what the project has.

mod ci;
mod node;
mod others;
mod python;
#[cfg(test)]
mod tests;

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::POLICY_FILE;
use super::check::Check;
use super::failure::PolicyFailure;
use super::globs::Globs;
use crate::failure::Result;
use crate::process::read_file;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Proposal {
    /// Empty if the project has nothing that we know.
    pub checks: Vec<Check>,
    pub format: Vec<Check>,
    pub share: bool,
}

impl Proposal {
    /// The policy file's content.
    pub fn text(&self) -> String {
        super::file::text_of(&self.checks, &self.format, self.share)
    }
}

/// Looks at the top of the project only, and runs nothing.
pub fn propose(root: &Path) -> Proposal {
    let project = &Project { root };
    let (node, python) = (&node::Node::of(project), &python::Python::of(project));
    let of_ci = ci::checks(project, node, python);
    let mut found = [node.checks(), others::cargo(project), python.checks(), others::go(project)].concat();
    // A Justfile is written to be the way in. CMake and a Makefile beside a manifest usually build a part.
    let just = others::just(project);
    if has_tests(&just) {
        found = just;
    }
    for fallback in [others::cmake, others::make] {
        if !has_tests(&found) {
            found.extend(fallback(project));
        }
    }
    let mut checks: Vec<Check> = Vec::new();
    for check in if has_tests(&of_ci) { of_ci } else { [found, of_ci].concat() } {
        if !checks.iter().any(|it| it.name.eq_ignore_ascii_case(&check.name) || it.is_run_by(&check.run, check.dir())) {
            checks.push(check);
        }
    }
    let format = [node.format(), python.format(), others::format(project)].concat();
    Proposal { checks, format, share: false }
}

fn has_tests(checks: &[Check]) -> bool {
    checks.iter().any(|check| check.tests)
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

struct Project<'a> {
    root: &'a Path,
}

impl Project<'_> {
    /// Empty for a file that is not there.
    fn read(&self, name: &str) -> String {
        read_file(&self.root.join(name)).unwrap_or_default()
    }

    fn has(&self, name: &str) -> bool {
        self.root.join(name).exists()
    }
}

fn suite(name: &str, run: &str) -> Check {
    Check { tests: true, ..Check::new(name, run) }
}

fn formatter(run: &str, paths: &[&str]) -> Check {
    let paths = Globs::new(paths.iter().map(|glob| glob.to_string()).collect()).unwrap_or_default();
    Check { paths, ..Check::new(super::check::FORMAT, run) }
}

/// Whether a command line changes the files that it is run on, or the tests' snapshots.
fn rewrites(line: &str) -> bool {
    const FLAGS: [&str; 8] =
        ["--fix", "--write", "--apply", "--apply-unsafe", "--fix-only", "--in-place", "--update", "--updateSnapshot"];
    const FORMATTERS: [&str; 9] =
        ["fmt", "format", "black", "isort", "rustfmt", "oxfmt", "pre-commit", "tidy", "generate"];
    const ONLY_LOOKS: [&str; 5] = ["--check", "--diff", "-diff", "--check-only", "--list-different"];
    line.split(['&', ';', '|']).any(|command| {
        // As in `@black`, `$(BLACK)` or `.venv/bin/black`.
        let bare = |word: &str| {
            word.rsplit("bin/").next().unwrap_or(word).trim_matches(['@', '$', '(', ')', '{', '}']).to_owned()
        };
        let given: Vec<String> = command.trim_start().trim_start_matches('-').split_whitespace().map(bare).collect();
        let has = |words: &[&str]| given.iter().any(|word| words.iter().any(|it| it.eq_ignore_ascii_case(word)));
        let writes = has(&["prettier", "gofmt", "goimports", "gofumpt"]) && has(&["-w"])
            || has(&["jest", "vitest"]) && has(&["-u"]);
        has(&FLAGS) || writes || (has(&FORMATTERS) && !has(&ONLY_LOOKS) && !has(&["biome"]))
    })
}

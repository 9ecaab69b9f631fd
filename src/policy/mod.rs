//! A project's policy: its checks, its guidelines, and which paths are tests, generated or exempt.

pub mod check;
pub mod failure;
pub mod globs;
pub mod load;
pub mod propose;
pub mod settings;
pub mod words;

use serde::Serialize;
use serde_json::Value;

use crate::ids::sha256;
use crate::input::{self, Fields, Object};
use crate::text::excerpt;
use check::{Check, inner_path};
use globs::Globs;

pub const POLICY_FILE: &str = ".countersign/policy.json";
pub const MAX_POLICY_BYTES: usize = 64 * 1024;

const MAX_SECONDS: u32 = 86_400;
const DEFAULT_GUIDELINES: [&str; 2] = ["AGENTS.md", "REVIEW.md"];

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
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Policy {
    /// Commands that must pass.
    pub checks: Vec<Check>,
    /// Files that every reviewer is given, relative to the top of the repository.
    pub guidelines: Vec<String>,
    /// Globs for the files that red evidence keeps while it puts the others back.
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub test_files: Globs,
    /// Globs for the files that a reviewer is told of but not shown.
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub generated: Globs,
    /// Globs for the files that may change without a sign-off.
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub exempt: Globs,
    /// How long red evidence may take. 0 turns it off.
    #[cfg_attr(test, schemars(range(max = MAX_SECONDS)))]
    pub red_seconds: u32,
    /// The credentials that red evidence may use: names of variables, and globs for files. `~/` is the home folder.
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub lend: Globs,
    /// Whether a pass writes its sign-off into .countersign/signoffs.
    pub share: bool,
    #[serde(skip)]
    hash: String,
}

/// What holds where there is no policy.
impl Default for Policy {
    fn default() -> Self {
        Self {
            checks: Vec::new(),
            guidelines: DEFAULT_GUIDELINES.map(String::from).into(),
            test_files: Globs::new(DEFAULT_TEST_FILES.map(String::from).into()).unwrap_or_default(),
            generated: Globs::default(),
            exempt: Globs::default(),
            red_seconds: 120,
            lend: Globs::default(),
            share: false,
            hash: hash_of(&Object::new()),
        }
    }
}

impl Policy {
    /// The policy, or everything that is wrong with it.
    pub fn parse(text: &str) -> Result<Self, Vec<String>> {
        let object = input::parse_object(text).map_err(|problem| vec![format!("it {problem}")])?;
        let default = Self::default();
        let files = |value: &Value| input::texts(value)?.iter().map(|path| inner_path(path)).collect();
        let seconds = |value: &Value| input::word(value).filter(|seconds| *seconds <= MAX_SECONDS);

        let mut fields = Fields::new(&object);
        let policy = Self {
            checks: read_checks(&mut fields, &object),
            guidelines: fields
                .optional("guidelines", "a list of files inside the repository", files)
                .unwrap_or(default.guidelines),
            test_files: read_globs(&mut fields, "testFiles").unwrap_or(default.test_files),
            generated: read_globs(&mut fields, "generated").unwrap_or_default(),
            exempt: read_globs(&mut fields, "exempt").unwrap_or_default(),
            red_seconds: fields
                .optional("redSeconds", "a whole number from 0 to 86400", seconds)
                .unwrap_or(default.red_seconds),
            lend: read_globs(&mut fields, "lend").unwrap_or_default(),
            share: fields.optional("share", "true or false", input::word).unwrap_or(default.share),
            hash: hash_of(&object),
        };
        fields.take("$schema");
        let problems = fields.problems();
        if problems.is_empty() { Ok(policy) } else { Err(problems) }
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

    /// The check that gives red evidence for a change: of those marked `tests`, one that covers a changed test.
    pub fn tests_for(&self, paths: &[impl AsRef<str>]) -> Option<&Check> {
        let tests: Vec<&str> = paths.iter().map(AsRef::as_ref).filter(|path| self.is_test_file(path)).collect();
        self.checks_for(&tests).into_iter().chain(self.checks_for(paths)).find(|check| check.tests)
    }

    pub fn has_default_guidelines(&self) -> bool {
        self.guidelines == DEFAULT_GUIDELINES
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

fn read_globs(fields: &mut Fields, key: &'static str) -> Option<Globs> {
    let patterns = fields.optional(key, "a list of globs, such as [\"docs/**\"]", input::texts)?;
    let rules = "use /, close each [ and {, keep to 256 bytes, and leave out ! and ..";
    Globs::new(patterns)
        .inspect_err(|pattern| fields.problem(key, format!("has a wrong glob, \"{}\" ({rules})", excerpt(pattern))))
        .ok()
}

fn read_checks(fields: &mut Fields, policy: &Object) -> Vec<Check> {
    let is_nothing = |value: &Value| value.is_null() || value.as_array().is_some_and(Vec::is_empty);
    if policy.iter().all(|(key, value)| !key.eq_ignore_ascii_case("checks") || is_nothing(value)) {
        fields.take("checks");
        return Vec::new();
    }
    let mut names = Vec::new();
    fields.each("checks", |fields| {
        let check = read_check(fields);
        let name = check.name.to_lowercase();
        if !name.is_empty() && names.contains(&name) {
            fields.problem("name", format!("repeats \"{}\": give each check its own", excerpt(&check.name)));
        }
        names.push(name);
        check
    })
}

fn read_check(fields: &mut Fields) -> Check {
    let is_name = |name: &String| name.chars().count() <= 64 && !name.contains(char::is_control);
    let name = |value: &Value| input::text(value).filter(is_name);
    let command = |value: &Value| input::text(value).filter(|command| !command.contains('\0'));
    let directory = |value: &Value| inner_path(value.as_str()?.trim());
    let seconds = |value: &Value| input::word(value).filter(|seconds| (1..=MAX_SECONDS).contains(seconds));
    Check {
        name: fields.required("name", "a name of at most 64 characters", name).unwrap_or_default(),
        run: fields.required("run", "a shell command", command).unwrap_or_default(),
        cwd: fields.optional("cwd", "a directory inside the repository", directory).filter(|cwd| cwd != "."),
        paths: read_globs(fields, "paths").unwrap_or_default(),
        timeout_seconds: fields.optional("timeoutSeconds", "a whole number from 1 to 86400", seconds),
        tests: fields.optional("tests", "true or false", input::word).unwrap_or(false),
    }
}

fn hash_of(policy: &Object) -> String {
    fn plain(value: &Value) -> Value {
        match value {
            Value::Array(items) => items.iter().map(plain).collect(),
            Value::Object(object) => {
                let entries = object.iter().map(|(key, value)| (key.to_lowercase(), plain(value)));
                entries.filter(|(key, _)| key != "$schema").collect()
            }
            other => other.clone(),
        }
    }
    sha256(plain(&policy.clone().into()).to_string().as_bytes())
}

#[cfg(test)]
mod tests;

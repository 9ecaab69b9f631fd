//! The policy as a repository stores it. Every file that a release opened must still open: add keys, and rename none.
//!
//! policy.schema.json is derived from these types, with their doc comments.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::check::{Check, FORMAT, InnerPath};
use super::globs::Globs;
use super::{DEFAULT_GUIDELINES, DEFAULT_TEST_FILES, Policy};
use crate::ids::sha256;
use crate::input::{self, Mistake, Object, Text, Whole, must_be};
use crate::text::excerpt;

const MAX_SECONDS: i128 = 86_400;

/// What a change to this project must pass before it is signed. It is read from the branch that work merges into.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[schemars(rename = "Policy")]
pub(super) struct PolicyFile {
    /// Commands that must pass.
    checks: Vec<StoredCheck>,
    /// Commands that rewrite a change's files. They run in the worktree before anything is checked.
    format: Vec<StoredFormat>,
    /// Files that every reviewer is given beside the context files, from the top of the repository. [] gives none of either.
    #[schemars(with = "Vec<String>")]
    guidelines: Vec<GuidelinePath>,
    /// Globs for the files that red evidence keeps while it puts the others back.
    test_files: Globs,
    /// Globs for the files that a reviewer is told of but not shown.
    generated: Globs,
    /// Globs for the files that may change without a sign-off.
    exempt: Globs,
    /// How long red evidence may take. 0 turns it off.
    #[schemars(with = "u32", range(max = MAX_SECONDS as u32))]
    red_seconds: Whole<u32, 0, MAX_SECONDS>,
    /// The credentials that red evidence may use: names of variables, and globs for files. `~/` is the home folder.
    lend: Globs,
    /// Whether a pass writes its sign-off into .countersign/signoffs.
    share: bool,
    #[serde(rename = "$schema")]
    #[schemars(with = "String")]
    _schema: IgnoredAny,
}

/// A command that must pass before a change is signed.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(rename = "Check")]
struct StoredCheck {
    /// Names the check in results and sign-offs. No two checks share one.
    #[schemars(with = "String", length(min = 1, max = 64))]
    name: CheckName,
    /// A shell command. It passes by exiting with 0.
    #[schemars(with = "String", length(min = 1))]
    run: ShellCommand,
    /// The directory to run in, relative to the top of the repository. Default: the top.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    cwd: Option<InnerPath>,
    /// It runs only for a change that touches one of these globs. Default: for every change.
    #[serde(default, skip_serializing_if = "Globs::is_empty")]
    paths: Globs,
    /// Default: the user's timeoutSeconds setting.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<u32>", range(min = 1, max = MAX_SECONDS as u32))]
    timeout_seconds: Option<Whole<u32, 1, MAX_SECONDS>>,
    /// Whether this check runs the tests, and so gives the red evidence.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    tests: bool,
    /// A shell command for just the changed tests, which red evidence runs in place of this check. {files} stands for their files.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", length(min = 1))]
    focus: Option<ShellCommand>,
}

/// A command that rewrites files.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Format")]
struct StoredFormat {
    /// A shell command, run at the top of the worktree. {files} stands for the change's files.
    #[schemars(with = "String", length(min = 1))]
    run: ShellCommand,
    /// It is only for the files that match one of these globs. Default: for all.
    #[serde(default, skip_serializing_if = "Globs::is_empty")]
    paths: Globs,
}

#[derive(Serialize, Deserialize)]
#[serde(try_from = "Text")]
struct CheckName(String);

impl TryFrom<Text> for CheckName {
    type Error = String;

    fn try_from(Text(name): Text) -> Result<Self, String> {
        let is_name = name.chars().count() <= 64 && !name.contains(char::is_control);
        if is_name { Ok(Self(name)) } else { Err(must_be("a name of at most 64 characters", name)) }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(try_from = "Text")]
struct ShellCommand(String);

impl TryFrom<Text> for ShellCommand {
    type Error = String;

    fn try_from(Text(command): Text) -> Result<Self, String> {
        if command.contains('\0') { Err(must_be("a shell command", command)) } else { Ok(Self(command)) }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(try_from = "Text")]
struct GuidelinePath(String);

impl TryFrom<Text> for GuidelinePath {
    type Error = String;

    fn try_from(Text(path): Text) -> Result<Self, String> {
        InnerPath::try_from(path).map(|path| Self(path.0))
    }
}

impl Default for PolicyFile {
    fn default() -> Self {
        Self {
            checks: Vec::new(),
            format: Vec::new(),
            guidelines: DEFAULT_GUIDELINES.map(|path| GuidelinePath(path.into())).into(),
            test_files: Globs::new(DEFAULT_TEST_FILES.map(String::from).into()).unwrap_or_default(),
            generated: Globs::default(),
            exempt: Globs::default(),
            red_seconds: Whole(120),
            lend: Globs::default(),
            share: false,
            _schema: IgnoredAny,
        }
    }
}

impl PolicyFile {
    pub fn read(written: &Object) -> Result<Self, Mistake> {
        let file: Self = input::read(written)?;
        let mut names = HashSet::new();
        for (index, StoredCheck { name: CheckName(name), .. }) in file.checks.iter().enumerate() {
            if !names.insert(name.to_lowercase()) {
                let problem = format!("repeats \"{}\": give each check its own", excerpt(name));
                return Err(Mistake::new(format!("checks[{index}].name"), problem));
            }
        }
        Ok(file)
    }

    pub fn into_policy(self, written: Object) -> Policy {
        Policy {
            checks: self.checks.into_iter().map(Check::from).collect(),
            format: self
                .format
                .into_iter()
                .map(|it| Check { paths: it.paths, ..Check::new(FORMAT, &it.run.0) })
                .collect(),
            guidelines: self.guidelines.into_iter().map(|path| path.0).collect(),
            test_files: self.test_files,
            generated: self.generated,
            exempt: self.exempt,
            red_seconds: self.red_seconds.0,
            lend: self.lend,
            share: self.share,
            hash: sha256(for_hashing(written.into()).to_string().as_bytes()),
        }
    }
}

/// Without `$schema`, and with keys in lower case. Sign-offs store the hash, so this must not change.
fn for_hashing(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(for_hashing).collect(),
        Value::Object(object) => {
            let entries = object.into_iter().map(|(key, value)| (key.to_lowercase(), for_hashing(value)));
            entries.filter(|(key, _)| key != "$schema").collect()
        }
        other => other,
    }
}

impl From<StoredCheck> for Check {
    fn from(check: StoredCheck) -> Self {
        Self {
            name: check.name.0,
            run: check.run.0,
            cwd: check.cwd.and_then(InnerPath::below_top),
            paths: check.paths,
            timeout_seconds: check.timeout_seconds.map(|seconds| seconds.0),
            tests: check.tests,
            focus: check.focus.map(|focus| focus.0),
        }
    }
}

/// The text of a policy that says only this.
pub fn text_of(checks: &[Check], format: &[Check], share: bool) -> String {
    #[derive(Serialize)]
    struct Content {
        checks: Vec<StoredCheck>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        format: Vec<StoredFormat>,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        share: bool,
    }
    let stored = |check: Check| StoredCheck {
        name: CheckName(check.name),
        run: ShellCommand(check.run),
        cwd: check.cwd.map(InnerPath),
        paths: check.paths,
        timeout_seconds: check.timeout_seconds.map(Whole),
        tests: check.tests,
        focus: check.focus.map(ShellCommand),
    };
    let format = format.iter().cloned().map(|it| StoredFormat { run: ShellCommand(it.run), paths: it.paths }).collect();
    let content = Content { checks: checks.iter().cloned().map(stored).collect(), format, share };
    serde_json::to_string_pretty(&content).unwrap_or_default() + "\n"
}

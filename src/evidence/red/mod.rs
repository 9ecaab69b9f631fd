//! Red evidence: would the tests notice if the change were missing?
//!
//! The tests run in fresh private copies. They must pass with the change. Without it they must fail twice, or else
//! pass and be shown to load the changed code from the copy. Anything else is inconclusive.

pub(super) mod copy;
mod outcome;
mod probe;
mod scratch;
mod trial;
pub mod words;

use std::path::Path;
use std::time::{Duration, Instant};

use super::bench::{credentials, fallback};
use super::outcome::milliseconds;
use super::signs;
use crate::failure::Result;
use crate::git::Git;
use crate::git::export::PrivateIndex;
use crate::ids::TreeId;
use crate::policy::check::Check;
use crate::policy::{Policy, is_ours};
use crate::process::{Context, read_file};
use credentials::Withholding;
use trial::{Inconclusive, Trials};

pub use credentials::withheld_variables;
pub use fallback::database_variables;
pub use outcome::{Red, RedOutcome, RedReason};
pub(super) use probe::is_source_file;

/// A command with these words writes to a build folder or an installation that a copy would share with the user.
const WRITES_OUTSIDE: [&str; 9] = [
    "CARGO_TARGET_DIR",
    "--target-dir",
    "pip install",
    "pip3 install",
    "poetry install",
    "setup.py develop",
    "maturin develop",
    "npm link",
    "yarn link",
];

pub struct RedRequest<'a> {
    /// A worktree that holds the change. It is only read, for its dependencies.
    pub worktree: &'a Path,
    pub base_tree: &'a TreeId,
    pub tree: &'a TreeId,
    /// Every path that differs between the two trees, with both sides of a rename.
    pub paths: &'a [String],
    /// The policy's [`Policy::tests_for`], else the author's own command.
    pub check: Option<&'a Check>,
    pub policy: &'a Policy,
    /// What the check printed in the worktree, where it had the user's credentials.
    pub usual_output: &'a str,
    /// The worktree's untracked files and overlooked edits, which are not in the change.
    pub left_out: &'a [String],
}

/// The only error is an abort.
pub fn red_evidence(context: &Context, git: &Git, request: &RedRequest) -> Result<Red> {
    let started = Instant::now();
    let RedRequest { paths, policy, .. } = request;
    let is_restored = |path: &&String| !policy.is_test_file(path) && !is_ours(path);
    let restored: Vec<String> = paths.iter().filter(is_restored).cloned().collect();
    let check = match check_to_try(request, &restored) {
        Ok(check) => check,
        Err(reason) => return Ok(reason.into()),
    };

    let deadline = started + Duration::from_secs(policy.red_seconds.into());
    let (reason, output) = match experiment(context, git, request, check, &restored, deadline) {
        Ok(found) => found,
        // Git was stopped while it made a copy.
        Err(Inconclusive { reason: RedReason::NoCopy { .. }, .. }) if Instant::now() >= deadline => {
            (RedReason::OutOfTime { seconds: policy.red_seconds.into() }, String::new())
        }
        Err(doubt) => (doubt.reason, doubt.output),
    };
    context.cancel.check()?;
    Ok(Red { restored, output, duration_ms: milliseconds(started.elapsed()), ..reason.into() })
}

/// Settles all that needs no process.
fn check_to_try<'a>(request: &RedRequest<'a>, restored: &[String]) -> Result<&'a Check, RedReason> {
    let RedRequest { worktree, paths, policy, .. } = request;
    if policy.red_seconds == 0 {
        return Err(RedReason::TurnedOff);
    }
    let check = request.check.ok_or(RedReason::NoTestCommand)?;
    if !paths.iter().any(|path| policy.is_test_file(path)) {
        return Err(inline_tests(worktree, restored).unwrap_or(RedReason::NoTestChanged));
    }
    if restored.iter().all(|path| policy.is_exempt(path)) {
        return Err(RedReason::OnlyTestsChanged);
    }
    if let Some(path) = restored.iter().find(|path| worktree.join(path).join(".git").exists()) {
        return Err(RedReason::Submodule { path: path.clone() });
    }
    let withheld = credentials::in_command(check, &policy.lend);
    if !withheld.is_empty() {
        return Err(RedReason::ControlFailed { withheld });
    }
    match WRITES_OUTSIDE.into_iter().find(|words| check.run.contains(words)) {
        Some(words) => Err(RedReason::WritesOutside { words: words.into() }),
        None => Ok(check),
    }
}

/// Rust's tests inside a source file are put back with it.
fn inline_tests(worktree: &Path, restored: &[String]) -> Option<RedReason> {
    let has_tests = |text: String| text.contains("#[cfg(test)]") || text.contains("#[test]");
    let is_inline = |path: &&String| path.ends_with(".rs") && read_file(&worktree.join(path)).is_ok_and(has_tests);
    let paths: Vec<String> = restored.iter().filter(is_inline).cloned().collect();
    (!paths.is_empty()).then_some(RedReason::InlineTests { paths })
}

/// What was found, and the output that shows it.
fn experiment(
    context: &Context,
    git: &Git,
    request: &RedRequest,
    check: &Check,
    restored: &[String],
    deadline: Instant,
) -> Result<(RedReason, String), Inconclusive> {
    let worktree = &dunce::canonicalize(request.worktree)?;
    let scratch = scratch::create(&context.env, &[worktree, &git.repo.main])?;
    let seconds = request.policy.red_seconds;
    let mut bounded = context.clone();
    bounded.timeout = Duration::from_secs(seconds.into());
    let git = Git { context: &bounded, ..*git };
    let with_change = PrivateIndex::create(&git, worktree, request.tree, scratch.path().join("with.index"))?;
    let without_change = PrivateIndex::create(&git, worktree, request.tree, scratch.path().join("without.index"))?;
    without_change.restore(request.base_tree, restored)?;
    let ignored = with_change.ignored()?;
    let withholding = Withholding::new(context, &request.policy.lend, worktree, scratch.path())?;
    let withheld = database_variables(&git, worktree, &withholding.variables)?;
    if !withheld.is_empty() {
        return Err(RedReason::ControlFailed { withheld }.into());
    }
    let left_out = request.left_out;
    let trials = Trials {
        context,
        worktree,
        check,
        scratch: scratch.path(),
        ignored,
        left_out,
        withholding,
        deadline,
        seconds: seconds.into(),
    };

    let control = trials.run("with the change", &with_change, &[])?;
    if !control.run.passed {
        return Ok((RedReason::ControlFailed { withheld: trials.withholding.names() }, control.run.output));
    }

    let first = trials.run("without the change", &without_change, &[])?.require_verdict()?;
    if !first.run.passed {
        let second = trials.run("again without it", &without_change, &[])?.require_verdict()?;
        let reason = match (second.run.passed, first.has_build_error) {
            (true, _) => RedReason::Flaky,
            (false, true) => RedReason::DoesNotBuild,
            (false, false) => RedReason::TestsFail,
        };
        return Ok((reason, first.run.output));
    }

    let reason = match inline_tests(worktree, restored) {
        Some(reason) => reason,
        None if may_have_skipped(&trials, request, &control.run.output) => {
            RedReason::ControlFailed { withheld: trials.withholding.names() }
        }
        None => confirm_pass(&trials, &with_change, restored)?,
    };
    Ok((reason, String::new()))
}

/// Tests that lack a credential often skip themselves, and would then pass with any code.
fn may_have_skipped(trials: &Trials, request: &RedRequest, output: &str) -> bool {
    let Trials { worktree, withholding, .. } = trials;
    let skips_more = !withholding.names().is_empty() && signs::skipped(output) > signs::skipped(request.usual_output);
    let tests = request.paths.iter().filter(|path| request.policy.is_test_file(path));
    let mut sources = tests.filter_map(|path| read_file(&worktree.join(path)).ok());
    skips_more || sources.any(|source| withholding.is_named_in(worktree, &source))
}

/// A pass counts only if the tests load the changed code from the copy, and not from the user's checkout or a build.
fn confirm_pass(trials: &Trials, with_change: &PrivateIndex, restored: &[String]) -> Result<RedReason, Inconclusive> {
    let groups = probe::groups(trials.worktree, restored);
    if groups.is_empty() {
        return Ok(RedReason::NotLoaded { paths: restored.to_vec() });
    }
    for paths in groups {
        let trial = trials.run("with spoiled files", with_change, &paths)?;
        let is_loaded = if probe::announces_itself(&paths) { trial.has_probe_message } else { !trial.run.passed };
        if !is_loaded {
            return Ok(RedReason::NotLoaded { paths });
        }
        if trial.run.passed {
            return Ok(RedReason::IgnoresFailures);
        }
    }
    Ok(RedReason::TestsPass)
}

#[cfg(test)]
#[cfg(unix)]
mod tests;

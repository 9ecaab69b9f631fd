//! Red evidence in words.

use super::outcome::{Red, RedOutcome, RedReason};
use crate::evidence::gist::gist;
use crate::evidence::words::{paths, quoted};
use crate::policy::POLICY_FILE;
use crate::text::excerpt;

/// The reason for an outcome, as a clause.
pub fn red_reason(reason: &RedReason) -> String {
    match reason {
        RedReason::TestsFail => "the tests fail without the change".into(),
        RedReason::DoesNotBuild => "the tests do not build or load without the change".into(),
        RedReason::TestsPass => "the tests also pass without the change".into(),
        RedReason::IgnoresFailures => {
            "the test command exits with 0 even when the changed code cannot be loaded".into()
        }
        RedReason::TurnedOff => "the policy's redSeconds is 0".into(),
        RedReason::NoTestCommand => "no command runs the tests".into(),
        RedReason::NoTestChanged => "the change touches no test file".into(),
        RedReason::OnlyTestsChanged => "the change touches only tests and exempt files".into(),
        RedReason::InlineTests { paths: files } => {
            format!("the tests inside {} would go with the change", paths(files))
        }
        RedReason::Submodule { path } => format!("the submodule {} cannot be put back", excerpt(path)),
        RedReason::WritesOutside { words } => format!("a command with `{words}` could write outside a private copy"),
        RedReason::LinkLeavesProject { path } => format!("the link {} leads out of the project", excerpt(path)),
        RedReason::TempDirInProject => "the temporary folder is inside the project (set TMPDIR to another)".into(),
        RedReason::NoCopy { error } => format!("a private copy could not be made ({})", excerpt(error)),
        RedReason::DiskFull => "the disk is full".into(),
        RedReason::OutOfTime { seconds } => format!("it was stopped after {seconds} s"),
        RedReason::ControlFailed { withheld } if withheld.is_empty() => {
            "the tests fail in a private copy even with the change".into()
        }
        RedReason::ControlFailed { withheld } => format!(
            "the tests could not be shown to pass in a private copy, which gets no credentials, such as {}: if the \
             tests need one, and old code may safely have it, the user can list it under \"lend\" in {POLICY_FILE}",
            paths(withheld)
        ),
        RedReason::DidNotRun => "without the change, the test command is broken or gets killed".into(),
        RedReason::Flaky => "without the change, the tests failed once and passed once".into(),
        RedReason::NotLoaded { paths: files } => {
            format!(
                "the tests pass without the change, but were not seen to load {} from the private copy",
                paths(files)
            )
        }
    }
}

/// One line, for the author.
pub fn red_line(red: &Red) -> String {
    format!("Red evidence: {} ({}).", <&str>::from(red.outcome), red_reason(&red.reason))
}

/// The outcome, what it means for a verdict, and the output behind it.
pub fn red_for_reviewer(red: &Red) -> String {
    let meaning = match (red.outcome, &red.reason) {
        (_, RedReason::DoesNotBuild) => {
            "That shows only that they name something new. Judge their assertions yourself."
        }
        (_, RedReason::IgnoresFailures) => "Its passing proves nothing about this change.",
        (RedOutcome::Fails, _) => "Check that the failure below is about the behaviour that the change adds.",
        (RedOutcome::Passes, _) => {
            "That is expected of a refactor, a removal or a speed-up. \
             For a fix or a feature it means that no test would notice if it were missing."
        }
        (RedOutcome::Inconclusive, _) => {
            "That counts neither for nor against the change. Judge the tests by reading them."
        }
        (RedOutcome::None, _) => return red_line(red),
    };
    let mut parts = vec![format!("{} {meaning}", red_line(red))];
    if !red.restored.is_empty() {
        parts.push(format!("Put back as in the base: {}.", paths(&red.restored)));
    }
    if !red.output.is_empty() {
        parts.push(quoted(&gist(&red.output)));
    }
    parts.join("\n")
}

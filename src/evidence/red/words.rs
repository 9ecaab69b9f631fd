//! Red evidence in words.

use super::outcome::{Red, RedCommand, RedOutcome, RedReason};
use crate::evidence::bench::pool::MAX_BYTES;
use crate::evidence::gist::gist;
use crate::evidence::signs::{Alarm, alarm};
use crate::evidence::words::{paths, quoted};
use crate::policy::POLICY_FILE;
use crate::text::{excerpt, printable};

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
        RedReason::WritesOutside { words } => format!("a command with `{words}` could write outside the bench"),
        RedReason::LinkLeavesProject { path } => format!("the link {} leads out of the project", excerpt(path)),
        RedReason::NoCacheFolder => "there is no cache folder outside the project".into(),
        RedReason::NoCopy { error } => format!("the bench could not be made ready ({})", excerpt(error)),
        RedReason::DiskFull => "the disk is full".into(),
        RedReason::OutOfTime { seconds } => format!("it was stopped after {seconds} s"),
        RedReason::ControlFailed { withheld } if withheld.is_empty() => {
            "the tests fail on the bench even with the change".into()
        }
        RedReason::ControlFailed { withheld } => format!(
            "the tests could not be shown to pass on the bench, which gets no credentials, such as {}",
            paths(withheld)
        ),
        RedReason::DidNotRun => "without the change, the test command is broken or gets killed".into(),
        RedReason::Flaky => "without the change, the tests failed once and passed once".into(),
        RedReason::NotLoaded { paths: files } => {
            format!("the tests pass without the change, but were not seen to load {} from the bench", paths(files))
        }
        RedReason::Unfinished => "it has not finished".into(),
        RedReason::TooSlow { seconds, allowed } => {
            format!("it was not started: the check takes {seconds} s, and redSeconds is {allowed}")
        }
        RedReason::TooLarge => format!("the dependencies are larger than {} GB", MAX_BYTES / 1_000_000_000),
        RedReason::NeedsOutput { paths: folders } => {
            format!("the tests fail on the bench, which lacks ignored build output such as {}", paths(folders))
        }
        RedReason::Manifest { paths: files } => {
            format!("the cause may be {}, or a dependency, and those are not put back", paths(files))
        }
        RedReason::NotSource { paths: files } => format!("{} may be the change, or be for its tests", paths(files)),
        RedReason::RanNoTest => "the command ran no test".into(),
    }
}

/// What would give an answer another time.
pub fn remedy(reason: &RedReason) -> Option<String> {
    const BY_HAND: &str = "See for yourself that the new test fails without the fix.";
    Some(match reason {
        _ if reason.outcome() != RedOutcome::Inconclusive => return None,
        RedReason::InlineTests { .. } => "A test in a file of its own under tests/ would stay.".into(),
        RedReason::WritesOutside { words } => format!("Give a focusCommand without `{words}`."),
        RedReason::NoCacheFolder => "Ask the user to set XDG_CACHE_HOME to one.".into(),
        RedReason::NoCopy { .. } => "Ask the user to mend that. XDG_CACHE_HOME moves the benches.".into(),
        RedReason::DiskFull => "Ask the user to free some space. `countersign clean` removes the benches.".into(),
        RedReason::OutOfTime { .. } | RedReason::TooSlow { .. } => {
            "Give a focusCommand that runs only the new and changed tests.".into()
        }
        RedReason::ControlFailed { withheld } if withheld.is_empty() => {
            "Give a focusCommand that would work in a fresh clone with its dependencies.".into()
        }
        RedReason::ControlFailed { .. } => format!(
            "If the tests need one, and old code may safely have it, the user can list it under \"lend\" in \
             {POLICY_FILE}. Otherwise give a focusCommand that would work in a fresh clone."
        ),
        RedReason::NeedsOutput { .. } => "Give a focusCommand that builds it first.".into(),
        RedReason::Flaky => "Make the test give the same result each time.".into(),
        RedReason::NotLoaded { .. } | RedReason::RanNoTest => {
            "Give a focusCommand that builds the changed code and runs its tests.".into()
        }
        RedReason::NotSource { .. } => format!("{BY_HAND} The policy's testFiles says which files are for tests."),
        RedReason::Unfinished => "Until the change has closed, another submit runs it again.".into(),
        _ => BY_HAND.into(),
    })
}

fn outcome_line(red: &Red) -> String {
    format!("Red evidence: {} ({}).", <&str>::from(red.outcome), red_reason(&red.reason))
}

pub fn command_of(command: &RedCommand) -> &'static str {
    if command.is_focused { "the focus" } else { "the whole check" }
}

/// For the author: a line and, where it is inconclusive, what the command complained of.
pub fn red_line(red: &Red) -> String {
    let Some(remedy) = remedy(&red.reason) else {
        // To an author, "fails" reads as bad news.
        return match red.outcome {
            RedOutcome::Fails => {
                let how = if red.reason == RedReason::DoesNotBuild { "do not build or load" } else { "fail" };
                format!("The tests notice the change: they {how} without it.")
            }
            _ => outcome_line(red),
        };
    };
    let lines = || red.output.lines().filter(|line| !line.trim().is_empty());
    let complaint = lines().find(|line| alarm(line) == Alarm::Error).or(lines().next_back());
    let complaint = complaint.map(|line| format!("\n{}", quoted(&excerpt(line.trim())))).unwrap_or_default();
    format!("{} {remedy}{complaint}", outcome_line(red))
}

/// For a reviewer that has passed the change before this came.
pub fn late_for_reviewer(red: &Red) -> String {
    format!(
        "Your verdict is not recorded yet, because this has come in since.\n{}\nGive your verdict again.",
        red_for_reviewer(red)
    )
}

/// The outcome, what it means for a verdict, and the output behind it.
pub fn red_for_reviewer(red: &Red) -> String {
    let meaning = match (red.outcome, &red.reason) {
        (_, RedReason::DoesNotBuild) => {
            "That shows only that they name something new. Judge their assertions yourself."
        }
        (_, RedReason::Unfinished) => "Judge the tests by reading them.",
        (_, RedReason::IgnoresFailures) => "Its passing proves nothing about this change.",
        (RedOutcome::Fails, _) => "Check that the failure below is about the behaviour that the change adds.",
        (RedOutcome::Passes, _) => {
            "That is expected of a refactor, a removal or a speed-up. \
             For a fix or a feature it means that no test would notice if it were missing."
        }
        (RedOutcome::Inconclusive, _) => {
            "That counts neither for nor against the change. Judge the tests by reading them."
        }
        (RedOutcome::None, _) => return outcome_line(red),
    };
    let mut parts = vec![format!("{} {meaning}", outcome_line(red))];
    parts.extend(red.command.as_ref().map(|it| format!("It runs {}: `{}`", command_of(it), printable(&it.text))));
    if !red.restored.is_empty() {
        parts.push(format!("Put back as in the base: {}.", paths(&red.restored)));
    }
    if !red.output.is_empty() {
        parts.push(quoted(&gist(&red.output)));
    }
    parts.join("\n")
}

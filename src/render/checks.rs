//! Runs of checks, and red evidence, in words.

use super::policy;
use crate::model::check::{Broken, CheckRun, Ending, OWN_CHECK, Red, RedOutcome, RedReason};
use crate::model::exit_code;
use crate::model::failure::{CheckFailure, SignOfTests};
use crate::model::policy::POLICY_FILE;
use crate::process::leave::words;
use crate::text::{excerpt, printable, some_of};

pub(super) fn failure(failure: &CheckFailure) -> String {
    match failure {
        CheckFailure::BadPolicy { commit, fault } => format!("{} Tell the user.", policy::fault(commit, fault)),
        CheckFailure::LeavesBadPolicy(fault) => policy::left_invalid(fault),
        CheckFailure::DatabaseWithheld(names) => format!(
            "cw runs the old code too, which does not get {}, so the tests might fall back to another database. If old \
             code may safely use this one, ask the user to list that under \"lend\" in {POLICY_FILE}.",
            paths(names)
        ),
        CheckFailure::GivenCommandFailed(run) => failed_run(run, "submit again"),
        CheckFailure::NoTestCommand(SignOfTests::Command(command)) => {
            format!(
                "this project has tests, and nothing would run them. Submit again with a testCommand, such as `{command}`."
            )
        }
        CheckFailure::NoTestCommand(SignOfTests::File(file)) => format!(
            "this project has tests, such as {}, and nothing would run them. Submit again with the testCommand that does.",
            excerpt(file)
        ),
        CheckFailure::NoLeave { commands, was_asked } => words::refusal(commands, *was_asked),
        CheckFailure::PolicyExists { path } => {
            format!("{} exists already, and was left as it is. Edit it to change the policy.", path.display())
        }
        CheckFailure::PolicyNotWritten { path, error } => {
            format!("Could not write {}: {error}. Check permissions and free space, then try again.", path.display())
        }
    }
}

pub(super) fn place(cwd: &str) -> String {
    if cwd == "." { "at the top of the worktree".into() } else { format!("in {}", excerpt(cwd)) }
}

/// One line for any run. It is all that the author of a green one sees.
pub fn run_line(run: &CheckRun) -> String {
    let subject =
        if run.name == OWN_CHECK { "The test command".into() } else { format!("Check \"{}\"", excerpt(&run.name)) };
    let seconds = run.duration_ms as f64 / 1000.0;
    let is_hidden = run.passed && exit_code::is_hidden(&run.command);
    let ending = match run.ending {
        _ if is_hidden => format!("exited with 0 after {seconds:.1} s"),
        _ if run.passed => format!("passed in {seconds:.1} s"),
        Ending::Exited { code } if run.broken.is_some() => format!("could not run (exit code {code})"),
        Ending::Exited { code } => format!("failed with exit code {code} after {seconds:.1} s"),
        Ending::Signalled => format!("was killed by a signal after {seconds:.1} s"),
        Ending::TimedOut { seconds } => format!("timed out after {seconds} s"),
        Ending::NotStarted => "could not start".into(),
        Ending::Untold => format!("failed after {seconds:.1} s"),
    };
    let warning = if is_hidden {
        " That is no pass: the line hides an exit code, so a failure would not show. Join its commands with &&."
    } else if run.lacks_pipefail {
        " This shell has no pipefail, so only the pipeline's last command counted."
    } else {
        ""
    };
    format!("{subject} {ending}: `{}` {}.{warning}", excerpt(&run.command), place(&run.cwd))
}

/// A run that did not pass, with its output and the next step. `again` ends that, as in "submit again".
pub fn failed_run(run: &CheckRun, again: &str) -> String {
    match diagnosis(run) {
        Some((cause, remedy)) => format!("{}\n{cause} {remedy}, then {again}.", with_output(run)),
        None => format!("{}\nFix the failure, then {again}.", with_output(run)),
    }
}

pub(super) fn with_output(run: &CheckRun) -> String {
    let log = match &run.log {
        Some(log) => format!("The whole log: {}", log.display()),
        None if matches!(run.ending, Ending::NotStarted | Ending::Untold) => String::new(),
        None => "The log could not be written.".into(),
    };
    let mut parts = vec![run_line(run), quoted(&run.output), log];
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

/// The cause and an agent's remedy, unless the run has simply found a fault.
pub(super) fn diagnosis(run: &CheckRun) -> Option<(&'static str, String)> {
    let is_own = run.name == OWN_CHECK;
    let mend_command = if is_own {
        "give a testCommand that works there".into()
    } else {
        format!("ask the user to mend the check in {POLICY_FILE} on the target branch")
    };
    Some(match (run.broken, run.ending) {
        (Some(Broken::NoDirectory), _) => ("Its directory does not exist.", format!("Restore it, or {mend_command}")),
        (Some(Broken::NotFound), _) => {
            ("A program that it needs was not found.", format!("Install the project's dependencies, or {mend_command}"))
        }
        (Some(Broken::NotExecutable), _) => {
            ("A program that it needs is not executable.", format!("Make it executable, or {mend_command}"))
        }
        (Some(Broken::NoScript), _) => {
            ("That directory has no such script, target or project.", format!("Add it, or {mend_command}"))
        }
        (Some(Broken::Syntax), _) => ("The shell cannot parse it.", format!("Leave the code alone and {mend_command}")),
        (Some(Broken::PipeClosed), _) => (
            "A command such as head closed the pipe early; output is shortened for you.",
            format!("Leave the code alone and {mend_command}"),
        ),
        (Some(Broken::DiskFull), _) => ("The disk is full.", "Ask the user to free some space".into()),
        (None, Ending::TimedOut { .. }) => {
            let limit = if is_own { "the timeoutSeconds setting" } else { "the check's timeoutSeconds in the policy" };
            ("It may hang, or wait in a watch mode.", format!("Fix that, or ask the user to raise {limit}"))
        }
        (None, Ending::Signalled) => ("It crashed or ran out of memory.", "Find the cause".into()),
        (None, _) => return None,
    })
}

/// Indented, so that a program's output cannot pass for our own words.
fn quoted(output: &str) -> String {
    output.lines().map(|line| format!("    {line}")).collect::<Vec<_>>().join("\n")
}

fn paths(paths: &[String]) -> String {
    printable(&some_of(paths)).replace('\n', " ")
}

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
        parts.push(quoted(&red.output));
    }
    parts.join("\n")
}

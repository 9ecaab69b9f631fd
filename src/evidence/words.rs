//! Runs of checks, in words.

use super::exit_code;
use super::outcome::{Broken, CheckRun, Ending, OnBase};
use super::red::words::{red_line, red_reason};
use super::red::{Red, RedOutcome};
use crate::policy::POLICY_FILE;
use crate::policy::check::{FORMAT, OWN_CHECK};
use crate::policy::words::place;
use crate::text::{excerpt, printable, some_of};

/// One line for any run. It is all that the author of a green one sees.
pub fn run_line(run: &CheckRun) -> String {
    let subject = match &*run.name {
        OWN_CHECK => "The test command".into(),
        FORMAT => "The formatter".into(),
        name => format!("Check \"{}\"", excerpt(name)),
    };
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
    let waiver =
        run.waiver.as_ref().map(|why| format!(" A person has waived it: {}", excerpt(why))).unwrap_or_default();
    format!("{subject} {ending}: `{}` {}.{warning}{waiver}", excerpt(&run.command), place(&run.cwd))
}

/// A run that did not pass, with its output and the next step. `again` ends that, as in "submit again".
pub fn failed_run(run: &CheckRun, on_base: Option<&OnBase>, again: &str) -> String {
    let advice = match (diagnosis(run), on_base) {
        (Some((cause, remedy)), _) => format!("{cause} {remedy}"),
        (None, Some(it @ OnBase::FailsAlike)) => {
            format!("{} Tell the user, who can run {}. Wait for that, or mend it", base_line(it), waive_command(run))
        }
        (None, Some(it @ OnBase::Passes)) => format!("{} Fix the failure", base_line(it)),
        (None, Some(it)) => {
            format!("{} The user can run {}. Otherwise fix the failure", base_line(it), waive_command(run))
        }
        (None, None) => "Fix the failure".into(),
    };
    format!("{}\n{advice}, then {again}.", with_output(run))
}

pub fn waive_command(run: &CheckRun) -> String {
    format!("/countersign waive {} <reason>", excerpt(&run.name))
}

pub fn base_line(on_base: &OnBase) -> String {
    match on_base {
        OnBase::Passes => "It passes on the base, so the change is the likely cause.".into(),
        OnBase::FailsAlike => {
            "It fails on the base too, in the same way, so the fault is older than the change.".into()
        }
        OnBase::FailsOtherwise => {
            "It fails on the base too, but was not seen to fail in the same way. That run had no credentials and none of your build output."
                .into()
        }
        OnBase::Untold(reason) => format!("Whether it fails on the base too is not known: {}.", red_reason(reason)),
    }
}

pub fn with_output(run: &CheckRun) -> String {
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
pub fn diagnosis(run: &CheckRun) -> Option<(&'static str, String)> {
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
pub fn quoted(output: &str) -> String {
    output.lines().map(|line| format!("    {line}")).collect::<Vec<_>>().join("\n")
}

pub fn paths(paths: &[String]) -> String {
    printable(&some_of(paths)).replace('\n', " ")
}

pub const NO_CHECK: &str = "No check ran: the project has none for this change, and no testCommand was given.";

/// A line for each run, and one for the red evidence if there is any.
pub fn lines(runs: &[CheckRun], red: Option<&Red>) -> Vec<String> {
    let mut lines: Vec<String> = runs.iter().map(run_line).collect();
    if lines.is_empty() {
        lines.push(NO_CHECK.into());
    }
    lines.extend(red.filter(|red| red.outcome != RedOutcome::None).map(red_line));
    lines
}

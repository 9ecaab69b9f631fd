//! What the checks showed, for a program.

use serde_json::{Value, json};

use super::exit_code;
use super::outcome::{CheckRun, Ending};
use super::red::words::{red_reason, remedy};
use super::red::{Red, RedOutcome};

fn exit_code(run: &CheckRun) -> Option<i32> {
    match run.ending {
        Ending::Exited { code } => Some(code),
        _ => None,
    }
}

fn without_nulls(mut data: Value) -> Value {
    if let Some(fields) = data.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    data
}

pub fn checks_json(runs: &[CheckRun]) -> Value {
    let one = |run: &CheckRun| {
        without_nulls(json!({
            "name": run.name,
            "command": run.command,
            "cwd": run.cwd,
            "passed": run.passed,
            "waived": run.waiver,
            "hidesExitCode": exit_code::is_hidden(&run.command).then_some(true),
            "exitCode": exit_code(run),
            "durationMs": run.duration_ms,
            "log": run.log,
        }))
    };
    runs.iter().map(one).collect()
}

pub fn red_json(red: Option<&Red>) -> Value {
    match red {
        Some(red) => without_nulls(json!({
            "outcome": red.outcome,
            "reason": red_reason(&red.reason),
            "remedy": remedy(&red.reason),
                "command": red.command.as_ref().map(|command| &command.text),
            "focused": red.command.as_ref().map(|command| command.is_focused),
            "durationMs": red.duration_ms,
        })),
        None => json!({ "outcome": RedOutcome::None }),
    }
}

//! What both versions of cw want on their command lines, and what comes back.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::failure::CwFailure;
use crate::evidence::outcome::{CheckRun, milliseconds};
use crate::failure::{Failure, Result, Warning};
use crate::process::{Finished, Tail};
use crate::text::head;
use crate::waves::answer::{Answer, Body, Printed};

/// How the two versions say that they have no such unit.
const NO_SUCH_UNIT: [&str; 3] = ["unit not found", "无此 UnitCreated", "无其 UnitCreated 事件）。恢复动作：先创建该"];

/// `--name=value`, the only form in which cw's parser keeps a value that starts with `-`.
pub fn flag(name: &str, value: impl std::fmt::Display) -> String {
    format!("--{name}={value}")
}

/// A flag that carries prose. It is cut to fit a command line; the ledger keeps the whole.
pub fn prose_flag(name: &str, text: &str) -> String {
    const MAX_BYTES: usize = 4000;
    // A `.cmd` shim cannot carry a line break.
    let unfit: &[char] = if cfg!(windows) { &['\0', '\r', '\n'] } else { &['\0'] };
    let text = head(text, MAX_BYTES).replace(unfit, " ");
    // cw turns what looks like a number into one, and then misses it. A space prevents that.
    let is_numeric = text.starts_with("0x") || text.parse::<f64>().is_ok();
    flag(name, if is_numeric { text + " " } else { text })
}

/// The answer of a cw that exited with 0.
pub fn succeeded(finished: Finished) -> Result<Answer> {
    let status = finished.status("cw")?;
    if !status.success() {
        let said = format!("{}\n{}", finished.stderr.trim(), finished.stdout.trim()).trim().to_owned();
        if NO_SUCH_UNIT.iter().any(|words| said.contains(words)) {
            return Err(CwFailure::NoSuchUnit { said }.into());
        }
        return Err(CwFailure::Exited { status: status.to_string(), said }.into());
    }
    let Finished { stdout, stderr, cut, .. } = finished;
    let data = serde_json::from_str(&stdout).ok().filter(Value::is_object);
    let answer = Answer::of(Body::Printed(Printed { stdout, data, stderr }));
    Ok(if cut { answer.warn(Warning::new("cw's output was cut at 16 MB.")) } else { answer })
}

/// The JSON in an answer, if it has that shape.
pub fn parsed<T: DeserializeOwned>(answer: &Answer) -> Option<T> {
    T::deserialize(answer.printed()?.data.as_ref()?).ok()
}

pub fn unreadable(answer: &Answer) -> Failure {
    let stdout = answer.printed().map_or("", |printed| printed.stdout.trim());
    CwFailure::Unreadable { said: head(stdout, 2000).to_owned() }.into()
}

/// A test run that cw made.
pub fn test_run(command: String, passed: bool, duration: Duration, tail: &Tail) -> CheckRun {
    CheckRun::reported(command, passed, milliseconds(duration), tail.text())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_stays_prose() {
        assert_eq!(prose_flag("comment", "- first"), "--comment=- first");
        assert_eq!(prose_flag("objective", "12e4"), "--objective=12e4 ");
        assert_eq!(prose_flag("objective", "a\0b"), "--objective=a b");
    }
}

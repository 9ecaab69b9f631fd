//! Running a design's test command. The exit code decides.

use std::path::PathBuf;
use std::time::Duration;

use crate::context::Context;
use crate::failure::Result;
use crate::ledger::TestRun;
use crate::process::{Capture, Spawn};
use crate::progress::Tail;

pub fn evidence(command: String, passed: bool, duration: Duration, tail: &Tail) -> TestRun {
    let duration_ms = duration.as_millis().try_into().unwrap_or(u64::MAX);
    TestRun { command, passed, duration_ms, output: tail.text(), ..TestRun::default() }
}

pub fn run(context: &Context, command: &str, dir: PathBuf) -> Result<TestRun> {
    let mut tail = Tail::new(context);
    let mut finished =
        Spawn::shell(context, command).cwd(dir).capture(Capture::WatchedTogether).watch(|chunk| tail.push(chunk))?;
    finished.stdout = tail.text();
    let status = finished.status("The test command")?;
    Ok(TestRun { exit_code: status.code(), ..evidence(command.into(), status.success(), finished.duration, &tail) })
}

//! A process tree on Windows: a job object, which the system ends when this process lets go of it or dies.
//!
//! The standard library runs a `.cmd` shim through `cmd.exe` and quotes its arguments.

use std::io;
use std::os::windows::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::mpsc::SyncSender;
use std::thread;

use process_wrap::std::{CommandWrap, JobObject, KillOnDrop};

use super::{Cancel, ChildEvent, Environment, TICK, report_exit};

pub fn system_shell(env: &Environment) -> PathBuf {
    env.get("ComSpec").unwrap_or(r"C:\Windows\System32\cmd.exe").into()
}

pub fn pass_line(command: &mut Command, line: &str) {
    command.args(["/d", "/s", "/c"]).raw_arg(format!("\"{line}\""));
}

/// Dropping it kills whatever is left of the tree.
pub struct Tree {
    stop: Cancel,
}

impl Tree {
    pub(super) fn spawn(command: Command, _is_detached: bool, events: SyncSender<ChildEvent>) -> io::Result<Self> {
        let mut job = CommandWrap::from(command).wrap(JobObject).wrap(KillOnDrop).spawn()?;
        let stop = Cancel::default();
        let tree = Self { stop: stop.clone() };
        report_exit(events, move || {
            loop {
                // The child itself, beneath both wrappers: the job would wait for every grandchild too.
                if let Some(status) = job.inner_mut().inner_mut().try_wait()? {
                    let _ = job.start_kill();
                    return Ok(status);
                }
                if stop.is_set() {
                    job.start_kill()?;
                }
                thread::sleep(TICK);
            }
        })?;
        Ok(tree)
    }

    /// Windows has no polite signal for a tree.
    pub fn ask_to_stop(&mut self) {
        self.stop.set();
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        self.stop.set();
    }
}

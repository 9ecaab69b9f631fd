//! A process tree on Unix: a process group led by a watchdog, which ends the tree even if this process is killed.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::SyncSender;
use std::time::Duration;

use process_wrap::std::{CommandWrap, ProcessSession};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, kill_process_group, waitid};

use super::{Cancel, ChildEvent, Environment, report_exit};

const SHELL: &str = "/bin/sh";

/// How long the watchdog may take over the process table. Only it knows the groups that descendants have made, so it
/// must not be cut short on an overloaded machine.
const SWEEP: Duration = Duration::from_secs(120);

pub fn system_shell(_: &Environment) -> PathBuf {
    SHELL.into()
}

pub fn pass_line(command: &mut Command, line: &str) {
    command.args(["-c", "--", line]);
}

/// Dropping it kills whatever is left of the tree.
pub struct Tree {
    watchdog: Child,
    /// The group of a detached child, which cannot join the watchdog's from a session of its own.
    detached: Option<Pid>,
    stopping: bool,
}

impl Tree {
    pub(super) fn spawn(mut command: Command, is_detached: bool, events: SyncSender<ChildEvent>) -> io::Result<Self> {
        let watchdog = Command::new(SHELL)
            .args(["-c", include_str!("watchdog.sh"), "countersign-watchdog"])
            .args(is_detached.then_some("detached"))
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        let mut tree = Self { watchdog, detached: None, stopping: false };
        if is_detached {
            tree.start_detached(command, events)?;
        } else {
            let mut child = command.process_group(tree.group().as_raw_nonzero().get()).spawn()?;
            report_exit(events, move || child.wait())?;
        }
        Ok(tree)
    }

    /// A new session has no controlling terminal. It costs a fork, so only shell commands start this way.
    fn start_detached(&mut self, command: Command, events: SyncSender<ChildEvent>) -> io::Result<()> {
        let mut session = CommandWrap::from(command).wrap(ProcessSession).spawn()?;
        let id = session.id();
        self.detached = i32::try_from(id).ok().and_then(Pid::from_raw);
        if let Some(orders) = &mut self.watchdog.stdin {
            orders.write_all(format!("{id}\n").as_bytes())?;
        }
        // The child itself: waiting on the session would wait for its whole group.
        report_exit(events, move || session.inner_mut().wait())
    }

    fn group(&self) -> Pid {
        Pid::from_child(&self.watchdog)
    }

    pub fn ask_to_stop(&mut self) {
        self.stopping = true;
        // The tree stands still while the watchdog lists it, or a process could leave the group unseen.
        let _ = kill_process_group(self.detached.unwrap_or(self.group()), Signal::STOP);
        let _ = kill_process(self.group(), Signal::CONT);
        if let Some(orders) = &mut self.watchdog.stdin {
            let _ = orders.write_all(b"\n");
        }
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        if self.stopping {
            self.watchdog.stdin = None;
            // Not reaped yet, so that the group's id cannot pass to a stranger before the kill below.
            let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
            let exited = || waitid(WaitId::Pid(self.group()), options).transpose();
            let _ = Cancel::default().wait_for("the watchdog", SWEEP, exited);
        }
        if let Some(group) = self.detached {
            let _ = kill_process_group(group, Signal::KILL);
        }
        let _ = kill_process_group(self.group(), Signal::KILL);
        let _ = self.watchdog.wait();
    }
}

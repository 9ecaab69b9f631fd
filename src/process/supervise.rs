//! One run from start to end: waiting for the child, stopping it, and taking the last of its output.

use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::{Duration, Instant};

use super::output::Sink;
use super::tree::Tree;
use super::{ChildEvent, Finished, Spawn, TICK, Termination, helper};

/// How long a tree has between the polite signal and the forced one.
const GRACE: Duration = Duration::from_secs(1);

/// How long output is awaited once the tree has ended. Only a process that left the tree can still hold a pipe.
pub(super) const DRAIN: Duration = Duration::from_millis(250);

/// More chunks than the backlog and two full pipes hold. Any beyond them come from a process that left the tree.
const MAX_DRAINED: usize = 256;

/// Chunks that may wait for the supervisor. A child that writes faster is held up, not buffered.
const BACKLOG: usize = 16;

/// The polite request to stop.
struct StopRequest {
    made: Instant,
    is_cancelled: bool,
}

impl Spawn<'_> {
    pub(super) fn supervise(mut self, mut watcher: impl FnMut(&[u8])) -> io::Result<Finished> {
        let started = Instant::now();
        let (events, inbox) = sync_channel(BACKLOG);
        self.command.current_dir(&self.cwd);
        let _open_stdin = feed(&mut self.command, self.stdin)?.filter(|_| self.keeps_stdin_open);
        let mut sink = Sink::attach(&mut self.command, self.capture, &events)?;
        if let Some(file) = self.stdout {
            self.command.stdout(file);
        }
        let mut tree = Tree::spawn(self.command, self.is_detached, events)?;

        let mut stop: Option<StopRequest> = None;
        let status = loop {
            match inbox.recv_timeout(TICK) {
                Ok(ChildEvent::Exited(status)) => break Some(status?),
                Ok(event) => sink.take(event, &mut watcher),
                Err(RecvTimeoutError::Timeout) => watcher(&[]),
                Err(RecvTimeoutError::Disconnected) => return Err(io::Error::other("its exit went unreported")),
            }
            match &stop {
                Some(stop) if stop.made.elapsed() >= GRACE => break None,
                None if self.cancel.is_set() || started.elapsed() >= self.timeout => {
                    tree.ask_to_stop();
                    stop = Some(StopRequest { made: Instant::now(), is_cancelled: self.cancel.is_set() });
                }
                _ => {}
            }
        };
        drop(tree);
        drain(&inbox, &mut sink, &mut watcher);

        let forced = status.is_none();
        let ending = match (stop, status) {
            (None, Some(status)) => Termination::Exited(status),
            (Some(stop), _) if stop.is_cancelled => Termination::Cancelled { forced },
            _ => Termination::TimedOut { forced },
        };
        let (stdout, stderr, cut) = sink.finish()?;
        Ok(Finished { ending, stdout, stderr, cut, duration: started.elapsed() })
    }
}

/// Takes what the tree wrote before it ended. Only waiting uses up the time, so a slow watcher loses nothing.
fn drain(inbox: &Receiver<ChildEvent>, sink: &mut Sink, watcher: &mut impl FnMut(&[u8])) {
    let mut patience = DRAIN;
    for _ in 0..MAX_DRAINED {
        if !sink.is_open() {
            return;
        }
        let waiting = Instant::now();
        let Ok(event) = inbox.recv_timeout(patience) else { return };
        patience = patience.saturating_sub(waiting.elapsed());
        sink.take(event, watcher);
    }
}

/// Gives the child its stdin, which it need not read. That closes once the result is dropped.
fn feed(command: &mut Command, bytes: Vec<u8>) -> io::Result<Option<io::PipeWriter>> {
    if bytes.is_empty() {
        command.stdin(Stdio::null());
        return Ok(None);
    }
    let (reader, mut writer) = io::pipe()?;
    let spare = writer.try_clone()?;
    command.stdin(reader);
    helper(move || drop(writer.write_all(&bytes))).map(|()| Some(spare))
}

//! Collecting what a child prints, in bounded memory.

use std::fs::File;
use std::io::{self, PipeReader, Read, Seek};
use std::process::Command;
use std::sync::mpsc::SyncSender;

use super::{ChildEvent, helper};

/// The most that is kept of each stream. The rest is read and dropped, so that the child can finish.
pub const MAX_OUTPUT_BYTES: usize = 16 * 1024 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capture {
    Pipes,
    /// Stdout goes only to the watcher.
    Watched,
    /// Both streams go only to the watcher, in the order in which they were written.
    WatchedTogether,
    /// For a program that exits before its pipes have drained, as cw 2.x does.
    Files,
}

#[derive(Clone, Copy)]
pub(super) enum Pipe {
    Out,
    Err,
}

pub(super) struct Sink {
    capture: Capture,
    kept: [Vec<u8>; 2],
    files: Vec<File>,
    open_pipes: usize,
    cut: bool,
}

impl Sink {
    pub fn attach(command: &mut Command, capture: Capture, events: &SyncSender<ChildEvent>) -> io::Result<Self> {
        let mut sink = Self { capture, kept: Default::default(), files: Vec::new(), open_pipes: 0, cut: false };
        let mut pipe = |stream| {
            let (reader, writer) = io::pipe()?;
            let events = events.clone();
            sink.open_pipes += 1;
            helper(move || pump(reader, stream, &events)).map(|()| writer)
        };
        match capture {
            Capture::Pipes | Capture::Watched => {
                command.stdout(pipe(Pipe::Out)?).stderr(pipe(Pipe::Err)?);
            }
            Capture::WatchedTogether => {
                let both = pipe(Pipe::Out)?;
                command.stdout(both.try_clone()?).stderr(both);
            }
            Capture::Files => {
                let out = tempfile::tempfile()?;
                let err = tempfile::tempfile()?;
                command.stdout(out.try_clone()?).stderr(err.try_clone()?);
                sink.files = vec![out, err];
            }
        }
        Ok(sink)
    }

    pub fn is_open(&self) -> bool {
        self.open_pipes > 0
    }

    pub fn take(&mut self, event: ChildEvent, watcher: &mut impl FnMut(&[u8])) {
        match event {
            ChildEvent::Output(Pipe::Out, chunk) if self.capture != Capture::Pipes => watcher(&chunk),
            ChildEvent::Output(stream, chunk) => {
                let kept = &mut self.kept[stream as usize];
                let room = MAX_OUTPUT_BYTES - kept.len();
                self.cut |= chunk.len() > room;
                kept.extend_from_slice(&chunk[..chunk.len().min(room)]);
            }
            ChildEvent::Closed => self.open_pipes -= 1,
            ChildEvent::Exited(_) => {}
        }
    }

    /// Stdout, stderr, and whether either was cut.
    pub fn finish(mut self) -> io::Result<(String, String, bool)> {
        for (mut file, kept) in self.files.into_iter().zip(&mut self.kept) {
            self.cut |= file.metadata()?.len() > MAX_OUTPUT_BYTES as u64;
            file.rewind()?;
            file.take(MAX_OUTPUT_BYTES as u64).read_to_end(kept)?;
        }
        let [stdout, stderr] = self.kept.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ok((stdout, stderr, self.cut))
    }
}

fn pump(mut pipe: PipeReader, stream: Pipe, events: &SyncSender<ChildEvent>) {
    let mut buffer = [0; 16 * 1024];
    loop {
        let event = match pipe.read(&mut buffer) {
            Ok(length @ 1..) => ChildEvent::Output(stream, buffer[..length].to_vec()),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            _ => ChildEvent::Closed,
        };
        let closed = matches!(event, ChildEvent::Closed);
        if events.send(event).is_err() || closed {
            return;
        }
    }
}

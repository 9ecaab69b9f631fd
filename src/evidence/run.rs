//! Running one check. The exit code decides.

use crate::text::excerpt;
use std::borrow::Cow;
use std::path::Path;
use std::time::Duration;

use super::excerpt::Excerpt;
use super::log::LogFile;
use super::outcome::{Broken, CheckRun, Ending, milliseconds};
use super::signs;
use crate::failure::Result;
use crate::policy::check::{Check, FORMAT, OWN_CHECK};
use crate::process::{self, Capture, Context, Shell, Spawn, Tail};
use crate::secrets::{Masker, Stream};

/// The most that is read of one line. The log has the rest.
const MAX_LINE_BYTES: usize = 4096;

/// Runs `check` in `worktree`, and keeps its log in `logs_dir`.
///
/// A run that fails, times out or lacks its directory is a [`CheckRun`] that has not passed.
/// The errors are an abort, and a shell that cannot be started.
pub fn run(context: &Context, worktree: &Path, check: &Check, logs_dir: &Path) -> Result<CheckRun> {
    // A log that cannot be written must not fail a check. The result then names none.
    let log = LogFile::create(logs_dir).ok();
    let phase = match &*check.name {
        OWN_CHECK => "tests".into(),
        FORMAT => "formatting".into(),
        name => format!("check {}", excerpt(name)),
    };
    let mut run = watch(context, &phase, worktree, check, timeout(context, check), log, |_| {})?;
    let has_pipeline = check.run.replace("||", "").contains('|');
    run.lacks_pipefail = run.passed && has_pipeline && !Shell::has_pipefail(context);
    Ok(run)
}

pub(super) fn timeout(context: &Context, check: &Check) -> Duration {
    check.timeout_seconds.map_or_else(|| context.timeout, |seconds| Duration::from_secs(seconds.into()))
}

/// `on_line` gets each line of output, masked.
pub(super) fn watch(
    context: &Context,
    phase: &str,
    worktree: &Path,
    check: &Check,
    timeout: Duration,
    log: Option<LogFile>,
    on_line: impl FnMut(&str),
) -> Result<CheckRun> {
    let not_started = CheckRun {
        name: check.name.clone(),
        command: check.run.clone(),
        cwd: check.dir().to_owned(),
        passed: false,
        ending: Ending::NotStarted,
        broken: Some(Broken::NoDirectory),
        lacks_pipefail: false,
        duration_ms: 0,
        output: String::new(),
        log: None,
        waiver: None,
    };
    let dir = check.dir_in(worktree);
    if !dir.is_dir() {
        return Ok(not_started);
    }

    let masker = context.masker();
    let mut output = MaskedOutput::new(&masker, log, on_line);
    let mut progress = Tail::new(context, phase);
    context.report(phase, "");
    let spawn = Spawn::shell(context, &check.run).cwd(dir).timeout(timeout).capture(Capture::WatchedTogether);
    let mut finished = spawn.watch(|chunk| {
        progress.push(chunk);
        output.push(chunk);
    })?;
    output.end();

    let ending = if let process::Termination::TimedOut { .. } = finished.ending {
        Ending::TimedOut { seconds: timeout.as_secs_f64().ceil() as u64 }
    } else {
        // The failure of an aborted run quotes this.
        finished.stdout = progress.text();
        finished.status("The check")?.code().map_or(Ending::Signalled, |code| Ending::Exited { code })
    };
    Ok(CheckRun {
        passed: ending == Ending::Exited { code: 0 },
        ending,
        broken: output.why_broken(ending),
        duration_ms: milliseconds(finished.duration),
        output: output.excerpt.finish(),
        log: output.log.and_then(|log| log.finish().ok()),
        ..not_started
    })
}

/// Masks the output, and only then passes it to the log and the excerpt.
struct MaskedOutput<'a, F> {
    masker: &'a Masker,
    stream: Stream<'a>,
    log: Option<LogFile>,
    line: Vec<u8>,
    /// Whether the last byte was a carriage return.
    is_after_return: bool,
    excerpt: Excerpt,
    broken: Option<Broken>,
    on_line: F,
}

impl<'a, F: FnMut(&str)> MaskedOutput<'a, F> {
    fn new(masker: &'a Masker, log: Option<LogFile>, on_line: F) -> Self {
        let (stream, excerpt) = (Stream::new(masker), Excerpt::default());
        Self { masker, stream, log, line: Vec::new(), is_after_return: false, excerpt, broken: None, on_line }
    }

    fn push(&mut self, chunk: &[u8]) {
        let masked = self.stream.push(chunk);
        self.keep(&masked);
    }

    fn end(&mut self) {
        let rest = self.stream.finish();
        self.keep(&rest);
        if !self.line.is_empty() {
            self.end_line();
        }
    }

    fn keep(&mut self, masked: &[u8]) {
        if self.log.as_mut().is_some_and(|log| log.push(masked).is_err()) {
            self.log = None;
        }
        for &byte in masked {
            match byte {
                b'\n' if self.is_after_return => {}
                // A progress bar ends its lines with a carriage return alone.
                b'\n' | b'\r' => self.end_line(),
                _ if self.line.len() < MAX_LINE_BYTES => self.line.push(byte),
                _ => {}
            }
            self.is_after_return = byte == b'\r';
        }
    }

    fn end_line(&mut self) {
        // Making text printable costs far more than all else here, and most lines are so already.
        let text = match str::from_utf8(&self.line) {
            Ok(plain) if plain.bytes().all(|byte| matches!(byte, b' '..=b'~')) => Cow::Borrowed(plain),
            _ => Cow::Owned(self.masker.printable(&self.line)),
        };
        let line = text.trim_end();
        if self.broken != Some(Broken::DiskFull) {
            self.broken = signs::broken(line).or(self.broken);
        }
        self.excerpt.push(line);
        (self.on_line)(line);
        self.line.clear();
    }

    fn why_broken(&self, ending: Ending) -> Option<Broken> {
        let Ending::Exited { code } = ending else { return None };
        match code {
            0 => None,
            _ if self.broken == Some(Broken::DiskFull) => self.broken,
            126 => Some(Broken::NotExecutable),
            127 => Some(Broken::NotFound),
            // A failing test may quote a runner's complaint.
            _ if self.excerpt.has_failed_test() => None,
            141 => Some(Broken::PipeClosed),
            _ => self.broken,
        }
    }
}

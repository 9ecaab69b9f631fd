//! One run of the tests, in a copy that is made for it and removed after it.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Instant;

use super::copy::Copier;
use super::outcome::RedReason;
use super::probe;
use crate::evidence::bench::credentials::Withholding;
use crate::evidence::bench::fallback;
use crate::evidence::bench::relocate::Relocation;
use crate::evidence::outcome::{Broken, CheckRun, Ending};
use crate::evidence::{run, signs};
use crate::failure::Failure;
use crate::git::export::PrivateIndex;
use crate::git::failure::GitFailure;
use crate::policy::check::Check;
use crate::process::failure::ProcessFailure;
use crate::process::{Context, scratch};
use crate::text::excerpt;

/// Why the experiment ended early.
pub struct Inconclusive {
    pub reason: RedReason,
    pub output: String,
}

impl From<RedReason> for Inconclusive {
    fn from(reason: RedReason) -> Self {
        Self { reason, output: String::new() }
    }
}

impl From<io::Error> for Inconclusive {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => RedReason::DiskFull.into(),
            _ => RedReason::NoCopy { error: error.to_string() }.into(),
        }
    }
}

impl From<Failure> for Inconclusive {
    fn from(failure: Failure) -> Self {
        let error = if let Some(GitFailure::GitFailed { command, stderr }) = failure.problem() {
            format!("git {command}: {}", stderr.trim())
        } else if let Some(ProcessFailure::NotStarted { program, cause, .. }) = failure.problem() {
            format!("{}: {cause}", program.display())
        } else {
            <&str>::from(failure.code()).to_owned()
        };
        match signs::broken(&error) {
            Some(Broken::DiskFull) => RedReason::DiskFull.into(),
            _ => RedReason::NoCopy { error: excerpt(&error) }.into(),
        }
    }
}

pub struct Trial {
    pub run: CheckRun,
    pub has_build_error: bool,
    pub has_probe_message: bool,
}

impl Trial {
    /// A command that is broken or killed says nothing about the tests.
    pub fn require_verdict(self) -> Result<Self, Inconclusive> {
        // A shell reports a signal as 128 and its number.
        let was_killed = matches!(self.run.ending, Ending::Signalled | Ending::Exited { code: 129..=159 });
        if was_killed || self.run.broken.is_some() {
            return Err(Inconclusive { reason: RedReason::DidNotRun, output: self.run.output });
        }
        Ok(self)
    }
}

pub struct Trials<'a> {
    pub context: &'a Context,
    pub worktree: &'a Path,
    pub check: &'a Check,
    pub scratch: &'a Path,
    /// The worktree's ignored paths, among which are its dependencies.
    pub ignored: Vec<String>,
    /// Its other files that are not in the change.
    pub left_out: &'a [String],
    pub withholding: Withholding<'a>,
    pub deadline: Instant,
    /// The time that was allowed up to the deadline.
    pub seconds: u64,
}

impl Trials<'_> {
    /// Runs the tests on what `index` holds, with the files `spoiled` made to fail when they are loaded.
    /// `label` names the run in its progress, where failing tests would otherwise look like a failed check.
    pub fn run(&self, label: &str, index: &PrivateIndex, spoiled: &[String]) -> Result<Trial, Inconclusive> {
        // A new path each time, because caches outside the copy know files by their paths.
        let dir = tempfile::Builder::new().prefix("").tempdir_in(self.scratch)?.keep();
        let trial = self.run_in(&dir, label, index, spoiled);
        scratch::remove(&dir);
        trial
    }

    /// Whether to stop. The caller tells an abort from the deadline.
    pub fn check_time(&self) -> Result<(), Inconclusive> {
        if self.context.cancel.is_set() || Instant::now() >= self.deadline {
            return Err(RedReason::OutOfTime { seconds: self.seconds }.into());
        }
        Ok(())
    }

    fn run_in(&self, dir: &Path, label: &str, index: &PrivateIndex, spoiled: &[String]) -> Result<Trial, Inconclusive> {
        self.check_time()?;
        // Under the project's own name, which some tools take for the package's.
        let copy = dir.join(self.worktree.file_name().unwrap_or("project".as_ref()));
        let relocation = Relocation { from: self.worktree, to: &copy };
        std::fs::create_dir(&copy)?;
        index.export(&copy)?;
        Copier::new(self, &relocation).complete()?;
        let withheld = fallback::database_files(&self.withholding, self.worktree, &copy);
        if !withheld.is_empty() {
            return Err(RedReason::ControlFailed { withheld }.into());
        }
        for path in spoiled {
            probe::spoil(&copy.join(path))?;
        }

        let mut context = relocation.context(self.context, self.check, &self.withholding);
        context.label_progress(format!("red evidence, {label}"));
        let check = Check { run: relocation.text(&self.check.run), ..self.check.clone() };
        let own_timeout = run::timeout(&context, &check);
        let timeout = own_timeout.min(self.deadline.saturating_duration_since(Instant::now()));
        let mut has_build_error = false;
        let mut has_probe_message = false;
        let mut run = run::watch(&context, &copy, &check, timeout, None, |line| {
            has_build_error |= signs::is_build_error(line);
            has_probe_message |= line.contains(probe::MESSAGE);
        })?;
        // The copy is gone by the time anyone reads this.
        run.output = run.output.replace(&*copy.to_string_lossy(), ".");

        let reason = match run.ending {
            Ending::TimedOut { seconds } if timeout == own_timeout => RedReason::OutOfTime { seconds },
            Ending::TimedOut { .. } => RedReason::OutOfTime { seconds: self.seconds },
            _ if run.broken == Some(Broken::DiskFull) => RedReason::DiskFull,
            _ => return Ok(Trial { run, has_build_error, has_probe_message }),
        };
        Err(Inconclusive { reason, output: run.output })
    }
}

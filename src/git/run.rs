//! Running git in a worktree, with the user's settings but for those that would mislead us.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

use super::Git;
use super::failure::GitFailure;
use super::parse::escaped;
use crate::failure::{Failure, Result};
use crate::process::{Capture, Spawn};

/// Each would change how git reads a path. No child gets the variables that name another repository.
const PATHSPEC_MODES: [&str; 4] =
    ["GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"];

const SETTINGS: [&str; 9] = [
    // In an older git, the setting outranks --no-replace-objects.
    "core.useReplaceRefs=false",
    "core.hooksPath=/dev/null",
    "core.splitIndex=false",
    "core.safecrlf=false",
    "core.ignoreStat=false",
    "core.filesRefLockTimeout=10000",
    "core.packedRefsTimeout=10000",
    "log.showSignature=false",
    "i18n.logOutputEncoding=UTF-8",
];

pub(super) fn temporary<T>(result: io::Result<T>) -> Result<T> {
    result.map_err(|error| GitFailure::TemporaryFile { error: error.to_string() }.into())
}

pub(super) struct Command<'a> {
    name: String,
    spawn: Spawn<'a>,
}

pub(super) struct Output {
    name: String,
    pub code: Option<i32>,
    /// In a file, so that the reader decides how much of it to hold.
    stdout: File,
    pub stderr: String,
}

impl Git<'_> {
    pub(super) fn command(&self, args: &[&str]) -> Result<Command<'_>> {
        self.command_with(&[], args)
    }

    /// `settings` are such as `core.fsmonitor=false`.
    pub(super) fn command_with(&self, settings: &[&str], args: &[&str]) -> Result<Command<'_>> {
        let no_grafts = self.common_dir()?.join("countersign-no-grafts");
        let program = self.context.env.programs("git").next().ok_or(GitFailure::GitMissing)?;
        let spawn = Spawn::new(self.context, &program)
            .args(["--no-optional-locks", "--no-replace-objects"])
            .args(SETTINGS.iter().chain(settings).flat_map(|setting| ["-c", setting]))
            .args(args)
            .without_env(&PATHSPEC_MODES)
            .env("GIT_GRAFT_FILE", no_grafts)
            .env("GIT_TERMINAL_PROMPT", "0")
            .cwd(self.repo.root.clone());
        Ok(Command { name: args.first().copied().unwrap_or_default().into(), spawn })
    }
}

impl Command<'_> {
    pub fn args(self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        Self { spawn: self.spawn.args(args), ..self }
    }

    pub fn within(self, worktree: &Path) -> Self {
        Self { spawn: self.spawn.cwd(worktree.to_owned()), ..self }
    }

    pub fn env(self, name: &str, value: impl AsRef<OsStr>) -> Self {
        Self { spawn: self.spawn.env(name, value), ..self }
    }

    pub fn without_env(self, names: &[&str]) -> Self {
        Self { spawn: self.spawn.without_env(names), ..self }
    }

    pub fn stdin(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { spawn: self.spawn.stdin(bytes), ..self }
    }

    /// Runs it, whatever its exit code.
    pub fn output(self) -> Result<Output> {
        let mut stdout = temporary(tempfile::tempfile())?;
        let finished = self.spawn.stdout_to(temporary(stdout.try_clone())?).run()?;
        let code = finished.status("git")?.code();
        temporary(stdout.rewind())?;
        Ok(Output { name: self.name, code, stdout, stderr: finished.stderr })
    }

    /// Shows `watcher` the output as it comes, and keeps none of it.
    pub fn stream(self, watcher: impl FnMut(&[u8])) -> Result<()> {
        let finished = self.spawn.capture(Capture::Watched).watch(watcher)?;
        if finished.status("git")?.success() {
            return Ok(());
        }
        Err(GitFailure::GitFailed { command: self.name, stderr: finished.stderr }.into())
    }

    pub fn file(self) -> Result<File> {
        Ok(self.output()?.successful()?.stdout)
    }

    pub fn bytes(self) -> Result<Vec<u8>> {
        self.output()?.successful()?.bytes()
    }

    /// Its output without the last line end.
    pub fn text(self) -> Result<String> {
        self.output()?.successful()?.text()
    }

    /// For a command that exits with 1 to say no.
    pub fn answer(self) -> Result<Option<String>> {
        let output = self.output()?;
        if output.code == Some(1) {
            return Ok(None);
        }
        output.successful()?.text().map(Some)
    }
}

impl Output {
    pub fn failure(self) -> Failure {
        GitFailure::GitFailed { command: self.name, stderr: self.stderr }.into()
    }

    fn successful(self) -> Result<Self> {
        if self.code == Some(0) { Ok(self) } else { Err(self.failure()) }
    }

    fn bytes(&mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        temporary(self.stdout.read_to_end(&mut bytes))?;
        Ok(bytes)
    }

    pub fn text(&mut self) -> Result<String> {
        Ok(escaped(&self.bytes()?).trim_end_matches('\n').to_owned())
    }
}

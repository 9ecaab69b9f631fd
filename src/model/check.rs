//! A check, one run of it, and the evidence that tests would notice a missing change.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;

use super::globs::Globs;

/// The name under which an author's own test command runs.
pub const OWN_CHECK: &str = "testCommand";

/// A command that must pass before a change is signed.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Check {
    /// Names the check in results and sign-offs. No two checks share one.
    #[cfg_attr(test, schemars(length(min = 1, max = 64)))]
    pub name: String,
    /// A shell command. It passes by exiting with 0.
    #[cfg_attr(test, schemars(length(min = 1)))]
    pub run: String,
    /// The directory to run in, relative to the top of the repository. Default: the top.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    /// It runs only for a change that touches one of these globs. Default: for every change.
    #[serde(default, skip_serializing_if = "Globs::is_empty")]
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub paths: Globs,
    /// Default: the user's timeoutSeconds setting.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(range(min = 1, max = 86_400)))]
    pub timeout_seconds: Option<u32>,
    /// Whether this check runs the tests, and so gives the red evidence.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[cfg_attr(test, schemars(with = "bool"))]
    pub tests: bool,
}

impl Check {
    /// For every change, at the top of the worktree.
    pub fn new(name: &str, run: &str) -> Self {
        let name = name.to_owned();
        let run = run.to_owned();
        Self { name, run, cwd: None, paths: Globs::default(), timeout_seconds: None, tests: false }
    }

    /// An author's own test command. `cwd` is relative to the top of the worktree, as [`inner_path`] gives it.
    pub fn own(command: &str, cwd: Option<&str>) -> Self {
        let cwd = cwd.filter(|cwd| !matches!(*cwd, "" | ".")).map(str::to_owned);
        Self { cwd, tests: true, ..Self::new(OWN_CHECK, command) }
    }

    /// Its directory as a [`CheckRun`] names it.
    pub fn dir(&self) -> &str {
        self.cwd.as_deref().unwrap_or(".")
    }

    /// Its directory in the worktree or copy whose top is `root`.
    pub fn dir_in(&self, root: &Path) -> PathBuf {
        self.cwd.as_ref().map_or_else(|| root.to_owned(), |cwd| root.join(cwd))
    }

    /// Whether running `command` in `cwd` counts as this check. Its name plays no part.
    pub fn is_run_by(&self, command: &str, cwd: &str) -> bool {
        command == self.run && cwd == self.dir()
    }

    pub fn applies_to(&self, path: &str) -> bool {
        self.paths.is_empty() || self.paths.matches(path)
    }
}

/// A relative path in its plain form, with `.` for the top. `None` if it is absolute or could leave the repository.
pub fn inner_path(path: &str) -> Option<String> {
    let path = path.replace('\\', "/");
    let is_absolute = path.starts_with(['/', '~']) || path.get(1..2) == Some(":");
    let parts: Vec<&str> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    if is_absolute || parts.contains(&"..") || path.contains(char::is_control) {
        return None;
    }
    Some(if parts.is_empty() { ".".into() } else { parts.join("/") })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited {
        code: i32,
    },
    Signalled,
    TimedOut {
        seconds: u64,
    },
    NotStarted,
    /// An engine ran it, and tells only whether it passed.
    Untold,
}

/// Why a command could not do its work, as opposed to finding a fault in the change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Broken {
    NoDirectory,
    NotFound,
    NotExecutable,
    /// The runner has no such script, target or project here.
    NoScript,
    Syntax,
    /// A later command of a pipeline, such as `head`, stopped reading.
    PipeClosed,
    DiskFull,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CheckRun {
    pub name: String,
    pub command: String,
    /// Relative to the top of the worktree, which is `.`.
    pub cwd: String,
    pub passed: bool,
    pub ending: Ending,
    pub broken: Option<Broken>,
    /// The command has a pipeline, and the shell reports only its last command.
    pub lacks_pipefail: bool,
    pub duration_ms: u64,
    /// The first failure and the end, masked, in at most 4 KB.
    pub output: String,
    /// Absent if the log could not be written. Old logs are removed.
    pub log: Option<PathBuf>,
}

/// A duration as runs and red evidence store it.
pub fn milliseconds(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}

impl CheckRun {
    /// A run of an author's own command that we did not watch ourselves.
    pub fn reported(command: String, passed: bool, duration_ms: u64, output: String) -> Self {
        Self {
            name: OWN_CHECK.into(),
            command,
            cwd: ".".into(),
            passed,
            ending: Ending::Untold,
            broken: None,
            lacks_pipefail: false,
            duration_ms,
            output,
            log: None,
        }
    }

    pub fn is_of(&self, check: &Check) -> bool {
        check.is_run_by(&self.command, &self.cwd)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "lowercase")]
pub enum RedOutcome {
    Fails,
    Passes,
    Inconclusive,
    None,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RedReason {
    // The tests fail without the change.
    TestsFail,
    DoesNotBuild,

    // They pass without it.
    TestsPass,
    /// The command exits with 0 even when the code cannot be loaded.
    IgnoresFailures,

    // There was nothing to try.
    TurnedOff,
    NoTestCommand,
    NoTestChanged,
    OnlyTestsChanged,

    // It cannot be told.
    InlineTests {
        paths: Vec<String>,
    },
    Submodule {
        path: String,
    },
    /// The command has words that would make it write outside a copy.
    WritesOutside {
        words: String,
    },
    LinkLeavesProject {
        path: String,
    },
    TempDirInProject,
    NoCopy {
        error: String,
    },
    DiskFull,
    OutOfTime {
        seconds: u64,
    },
    /// With the change, the tests failed, were skipped or could not safely start. `withheld` names the credentials
    /// that they lacked.
    ControlFailed {
        withheld: Vec<String>,
    },
    /// Without the change, the command was broken or killed.
    DidNotRun,
    Flaky,
    NotLoaded {
        paths: Vec<String>,
    },
}

impl RedReason {
    pub fn outcome(&self) -> RedOutcome {
        match self {
            Self::TestsFail | Self::DoesNotBuild => RedOutcome::Fails,
            Self::TestsPass | Self::IgnoresFailures => RedOutcome::Passes,
            Self::TurnedOff | Self::NoTestCommand | Self::NoTestChanged | Self::OnlyTestsChanged => RedOutcome::None,
            _ => RedOutcome::Inconclusive,
        }
    }
}

/// Whether the tests would notice if the change were missing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Red {
    pub outcome: RedOutcome,
    pub reason: RedReason,
    /// The files that were put back as the base has them.
    pub restored: Vec<String>,
    /// An excerpt of the run that decided, unless that passed.
    pub output: String,
    pub duration_ms: u64,
}

impl From<RedReason> for Red {
    fn from(reason: RedReason) -> Self {
        Self { outcome: reason.outcome(), reason, restored: Vec::new(), output: String::new(), duration_ms: 0 }
    }
}

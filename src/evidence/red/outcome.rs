//! What red evidence found.

use serde::Serialize;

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
    /// The command has words that would make it write outside a bench.
    WritesOutside {
        words: String,
    },
    LinkLeavesProject {
        path: String,
    },
    NoCacheFolder,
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
    /// It has begun, or was stopped by the end of its review or by an abort.
    Unfinished,
    /// Judged by the time that the check took.
    TooSlow {
        seconds: u64,
        allowed: u64,
    },
    TooLarge,
    /// With the change, the tests failed for lack of these ignored folders.
    NeedsOutput {
        paths: Vec<String>,
    },
    Manifest {
        paths: Vec<String>,
    },
    /// These files may be the change, or may be for the tests.
    NotSource {
        paths: Vec<String>,
    },
    RanNoTest,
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

/// The command that red evidence runs, masked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RedCommand {
    pub text: String,
    /// Whether it is a focus, and not the whole check.
    pub is_focused: bool,
}

/// Whether the tests would notice if the change were missing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Red {
    pub outcome: RedOutcome,
    pub reason: RedReason,
    pub command: Option<RedCommand>,
    /// The files that were put back as the base has them.
    pub restored: Vec<String>,
    /// An excerpt of the run that decided, unless that passed.
    pub output: String,
    pub duration_ms: u64,
}

impl From<RedReason> for Red {
    fn from(reason: RedReason) -> Self {
        Self {
            outcome: reason.outcome(),
            reason,
            command: None,
            restored: Vec::new(),
            output: String::new(),
            duration_ms: 0,
        }
    }
}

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

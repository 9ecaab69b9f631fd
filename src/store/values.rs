//! The values inside the ledger's lines. This is a stored format, so no name or meaning may change.
//!
//! Each mirrors a type that the rest of the crate uses, so that renaming something there cannot change a file.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::event;
use crate::actor;
use crate::evidence::{outcome, red};
use crate::git::work;
use crate::ids::{CommitId, SessionId, TreeId};
use crate::review::{finding, verdict};

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

pub fn each<A, B: From<A>>(items: Vec<A>) -> Vec<B> {
    items.into_iter().map(B::from).collect()
}

pub fn boxed<A, B: From<A>>(value: Option<Box<A>>) -> Option<Box<B>> {
    value.map(|value| Box::new(B::from(*value)))
}

/// Declares a stored enum, and converts it to and from the enum of the same variants after `=>`.
macro_rules! stored_enum {
    ($(#[$meta:meta])* $name:ident => $module:ident::$live:ident {
        $($(#[$variant_meta:meta])* $variant:ident $({ $($(#[$field_meta:meta])* $field:ident: $kind:ty),* })?),* $(,)?
    }) => {
        #[derive(Serialize, Deserialize)]
        $(#[$meta])*
        pub enum $name {
            $($(#[$variant_meta])* $variant $({ $($(#[$field_meta])* $field: $kind),* })?),*
        }

        impl From<$name> for $module::$live {
            fn from(stored: $name) -> Self {
                match stored {
                    $($name::$variant $({ $($field),* })? => Self::$variant $({ $($field),* })?),*
                }
            }
        }

        impl From<$module::$live> for $name {
            fn from(live: $module::$live) -> Self {
                match live {
                    $($module::$live::$variant $({ $($field),* })? => Self::$variant $({ $($field),* })?),*
                }
            }
        }
    };
}
pub(crate) use stored_enum;

stored_enum! {
    #[serde(rename_all = "lowercase")]
    Layer => event::Layer { Wave, Slice, Feature, Epic }
}

stored_enum! {
    #[serde(rename_all = "lowercase")]
    Engine => event::EngineKind { Builtin, Cw1, Cw2 }
}

stored_enum! {
    #[serde(rename_all = "lowercase")]
    Verdict => verdict::Verdict { Pass, Fail }
}

stored_enum! {
    #[serde(rename_all = "lowercase")]
    Subject => verdict::Subject { Design, Code }
}

stored_enum! {
    #[serde(rename_all = "lowercase")]
    Severity => finding::Severity { Blocker, Minor }
}

stored_enum! {
    #[serde(rename_all = "lowercase")]
    By => actor::By { Agent, Person, Outside }
}

stored_enum! {
    #[serde(rename_all = "kebab-case")]
    ReviewEnding => verdict::ReviewEnding { Verdict, NoVerdict, Error, Timeout, Aborted, Tokens }
}

stored_enum! {
    #[serde(rename_all = "camelCase")]
    Origin => work::BaseOrigin { Given, Target, Design, Parent }
}

stored_enum! {
    #[serde(tag = "kind", rename_all = "camelCase")]
    Ending => outcome::Ending { Exited { code: i32 }, Signalled, TimedOut { seconds: u64 }, NotStarted, Untold }
}

stored_enum! {
    #[serde(rename_all = "camelCase")]
    Broken => outcome::Broken { NoDirectory, NotFound, NotExecutable, NoScript, Syntax, PipeClosed, DiskFull }
}

stored_enum! {
    #[serde(rename_all = "camelCase")]
    RedOutcome => red::RedOutcome { Fails, Passes, Inconclusive, None }
}

stored_enum! {
    #[serde(tag = "kind", rename_all = "camelCase")]
    RedReason => red::RedReason {
        TestsFail,
        DoesNotBuild,
        TestsPass,
        IgnoresFailures,
        TurnedOff,
        NoTestCommand,
        NoTestChanged,
        OnlyTestsChanged,
        InlineTests { paths: Vec<String> },
        Submodule { path: String },
        WritesOutside { words: String },
        LinkLeavesProject { path: String },
        #[serde(rename = "tempDirInProject")] NoCacheFolder,
        NoCopy { error: String },
        DiskFull,
        OutOfTime { seconds: u64 },
        ControlFailed { #[serde(default, skip_serializing_if = "Vec::is_empty")] withheld: Vec<String> },
        DidNotRun,
        Flaky,
        NotLoaded { paths: Vec<String> },
        // Only lines of version 3 have these.
        Unfinished,
        TooSlow { seconds: u64, allowed: u64 },
        TooLarge,
        NeedsOutput { paths: Vec<String> },
        Manifest { paths: Vec<String> },
        NotSource { paths: Vec<String> },
        RanNoTest,
    }
}

#[derive(Serialize, Deserialize)]
pub struct Signature {
    by: By,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    session: Option<SessionId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    model: Option<String>,
}

impl From<Signature> for actor::Signature {
    fn from(Signature { by, session, model }: Signature) -> Self {
        Self { by: by.into(), session, model }
    }
}

impl From<actor::Signature> for Signature {
    fn from(actor::Signature { by, session, model }: actor::Signature) -> Self {
        Self { by: by.into(), session, model }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Branch {
    Named(String),
    Detached(String),
}

impl From<Branch> for work::Branch {
    fn from(stored: Branch) -> Self {
        match stored {
            Branch::Named(name) => Self::Named(name),
            Branch::Detached(dir) => Self::Detached(dir),
        }
    }
}

impl From<work::Branch> for Branch {
    fn from(live: work::Branch) -> Self {
        match live {
            work::Branch::Named(name) => Self::Named(name),
            work::Branch::Detached(dir) => Self::Detached(dir),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Trees {
    base: Option<CommitId>,
    base_tree: TreeId,
    tree: TreeId,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Work {
    commit: CommitId,
    is_snapshot: bool,
    head: Option<CommitId>,
    #[serde(rename = "change")]
    trees: Trees,
    bases: Vec<CommitId>,
    branch: Option<Branch>,
    origin: Origin,
}

impl From<Work> for work::Work {
    fn from(Work { commit, is_snapshot, head, trees, bases, branch, origin }: Work) -> Self {
        let delta = work::Delta { base: trees.base, base_tree: trees.base_tree, tree: trees.tree };
        Self { commit, is_snapshot, head, delta, bases, branch: branch.map(Into::into), origin: origin.into() }
    }
}

impl From<work::Work> for Work {
    fn from(work::Work { commit, is_snapshot, head, delta, bases, branch, origin }: work::Work) -> Self {
        let trees = Trees { base: delta.base, base_tree: delta.base_tree, tree: delta.tree };
        Self { commit, is_snapshot, head, trees, bases, branch: branch.map(Into::into), origin: origin.into() }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    name: String,
    command: String,
    cwd: String,
    passed: bool,
    ending: Ending,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    broken: Option<Broken>,
    #[serde(default, skip_serializing_if = "is_default")]
    lacks_pipefail: bool,
    duration_ms: u64,
    output: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    log: Option<PathBuf>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waiver: Option<String>,
}

impl From<Run> for outcome::CheckRun {
    fn from(stored: Run) -> Self {
        let Run { name, command, cwd, passed, ending, broken, lacks_pipefail, duration_ms, output, log, waiver } =
            stored;
        let (ending, broken) = (ending.into(), broken.map(Into::into));
        Self { name, command, cwd, passed, ending, broken, lacks_pipefail, duration_ms, output, log, waiver }
    }
}

impl From<outcome::CheckRun> for Run {
    fn from(live: outcome::CheckRun) -> Self {
        let outcome::CheckRun {
            name,
            command,
            cwd,
            passed,
            ending,
            broken,
            lacks_pipefail,
            duration_ms,
            output,
            log,
            waiver,
        } = live;
        let (ending, broken) = (ending.into(), broken.map(Into::into));
        Self { name, command, cwd, passed, ending, broken, lacks_pipefail, duration_ms, output, log, waiver }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Red {
    outcome: RedOutcome,
    reason: RedReason,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    command: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    focused: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    restored: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    output: String,
    duration_ms: u64,
}

impl From<Red> for red::Red {
    fn from(Red { outcome, reason, command, focused, restored, output, duration_ms }: Red) -> Self {
        let command = command.map(|text| red::RedCommand { text, is_focused: focused });
        Self { outcome: outcome.into(), reason: reason.into(), command, restored, output, duration_ms }
    }
}

impl From<red::Red> for Red {
    fn from(red::Red { outcome, reason, command, restored, output, duration_ms }: red::Red) -> Self {
        let (command, focused) = command.map_or((None, false), |it| (Some(it.text), it.is_focused));
        Self { outcome: outcome.into(), reason: reason.into(), command, focused, restored, output, duration_ms }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Finding {
    severity: Severity,
    #[serde(default, skip_serializing_if = "is_default")]
    file: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    line: Option<u32>,
    text: String,
}

impl From<Finding> for finding::Remark {
    fn from(Finding { severity, file, line, text }: Finding) -> Self {
        Self { severity: severity.into(), file, line, text }
    }
}

impl From<finding::Remark> for Finding {
    fn from(finding::Remark { severity, file, line, text }: finding::Remark) -> Self {
        Self { severity: severity.into(), file, line, text }
    }
}

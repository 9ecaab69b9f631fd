//! What goes wrong with the `cw` command line.

use std::path::PathBuf;

use super::words::{INSTALL_CW, engine_name};
use crate::change::state::Status;
use crate::evidence::words::paths;
use crate::failure::{Audience, Code, Failure, Problem};
use crate::ids::UnitId;
use crate::policy::POLICY_FILE;
use crate::store::event::EngineKind;
use crate::text::excerpt;
use crate::waves::roles::Action;

#[derive(Clone, Debug, PartialEq)]
pub enum CwFailure {
    Missing,
    Unusable {
        path: PathBuf,
        why: Unusable,
    },
    /// The cw on PATH is not the one that the unit was created on.
    OtherVersion {
        found: String,
        unit: UnitId,
        wanted: EngineKind,
    },
    Exited {
        status: String,
        said: String,
    },
    Unreadable {
        said: String,
    },
    Gate {
        said: String,
    },
    WroteToStderr(String),
    NoSuchUnit {
        said: String,
    },
    NoUnitNamed(UnitId),
    /// The ledger holds the unit, and cw does not.
    LostUnit(UnitId),
    UnitExists(UnitId),
    UnitHasEnded(UnitId, Status),
    ParentNotExecuted {
        unit: UnitId,
        parent: UnitId,
    },
    NotInSplit {
        unit: UnitId,
        parent: UnitId,
    },
    IllegalId(String),
    ChildNeedsObjective(UnitId),
    NeedsRetrospective,
    NeedsPassingRun,
    Lacks(CwLacks),
    /// The engine would run the tests without these variables, which choose their database.
    DatabaseWithheld(Vec<String>),
}

impl Problem for CwFailure {
    fn code(&self) -> Code {
        match self {
            Self::Missing => Code::CwMissing,
            Self::Unusable { .. } | Self::OtherVersion { .. } => Code::CwUnusable,
            Self::Exited { .. } | Self::Unreadable { .. } => Code::CwFailed,
            Self::Gate { .. } => Code::GateFailed,
            Self::WroteToStderr(_) => Code::Stderr,
            Self::NoSuchUnit { .. } | Self::NoUnitNamed(_) | Self::LostUnit(_) => Code::UnknownUnit,
            Self::UnitExists(_)
            | Self::UnitHasEnded(..)
            | Self::ParentNotExecuted { .. }
            | Self::NotInSplit { .. }
            | Self::NeedsRetrospective => Code::OutOfOrder,
            Self::IllegalId(_) | Self::ChildNeedsObjective(_) => Code::BadInput,
            Self::NeedsPassingRun | Self::DatabaseWithheld(_) => Code::Unproven,
            Self::Lacks(_) => Code::Unsupported,
        }
    }

    fn describe(&self, _: Audience) -> String {
        match self {
            Self::Missing => format!("cw is not on PATH. Install it: {INSTALL_CW}"),
            Self::Unusable { path, why } => format!("{} {}", path.display(), unusable(why)),
            Self::OtherVersion { found, unit, wanted } => {
                let wanted = engine_name(*wanted);
                format!(
                    "The cw on PATH is {found}. {unit} was created on {wanted} and stays there. Put {wanted} first on \
                 PATH, or abort the unit."
                )
            }
            Self::Exited { status, said } => format!("cw ended with {status}.\n{said}"),
            Self::Unreadable { said } => {
                format!("cw exited with 0 but its answer cannot be read. Run /countersign doctor.\n{said}")
            }
            Self::Gate { said } => format!("cw's gate said no: {said}"),
            Self::WroteToStderr(notice) => format!(
                "cw wrote to stderr, and failOnStderr is on. The call itself took effect: read status before you repeat \
             it.\n{notice}"
            ),
            Self::NoSuchUnit { said } => format!("cw has no such unit; list shows the ids.\n{said}"),
            Self::NoUnitNamed(id) => format!("cw has no unit {id}; list shows the ids."),
            Self::LostUnit(id) => format!(
                "The ledger holds {id}, but cw does not. cw keeps its units in your home directory, by the repository's \
             path: if either has changed, change it back. Otherwise abort the unit, and create one with a new slug."
            ),
            Self::UnitExists(id) => format!("{id} already exists in cw. Carry on with it, or choose a new slug."),
            Self::UnitHasEnded(id, status) => format!("{id} is {status} in cw. Create a new unit for more work."),
            Self::ParentNotExecuted { unit, parent } => {
                format!("{unit} starts once cw_planning has executed {parent}.")
            }
            Self::NotInSplit { unit, parent } => {
                format!("{unit} is not in the split of {parent}. A replan of that can add it.")
            }
            Self::IllegalId(id) => {
                format!("\"{}\" is no id on cw 2.x. Use a-z, digits and '-', and start with a letter.", excerpt(id))
            }
            Self::ChildNeedsObjective(id) => format!("The split's \"{id}\" is new, so it needs an \"objective\"."),
            Self::NeedsRetrospective => "cw 1.x closes a unit only after retrospect. Call that first.".into(),
            Self::NeedsPassingRun => "a code review needs a passing test run. Use cw_dev test first.".into(),
            Self::Lacks(what) => lacks(what),
            Self::DatabaseWithheld(names) => format!(
                "cw runs the old code too, which does not get {}, so the tests might fall back to another database. If old \
             code may safely use this one, ask the user to list that under \"lend\" in {POLICY_FILE}.",
                paths(names)
            ),
        }
    }
}

/// Why a program called `cw` cannot be used.
#[derive(Clone, Debug, PartialEq)]
pub enum Unusable {
    Foreign { version: String },
    UnknownMajor(String),
    LacksTypescript,
    LacksSha256,
    Crashes { status: String, said: String },
    DoesNotRun(Box<Failure>),
}

/// What one of cw's versions cannot do.
#[derive(Clone, Debug, PartialEq)]
pub enum CwLacks {
    Reject,
    DesignAfterExecute,
    ThirdLevel,
    ExecuteWithoutCommit,
    /// A step that only a ledger can keep.
    Step(Action),
    Closeout {
        status: String,
    },
}

fn unusable(why: &Unusable) -> String {
    let broken = |cause: String| {
        format!("does not answer --version ({cause}). If it is coding-workflow's cw, reinstall it: {INSTALL_CW}")
    };
    match why {
        Unusable::Foreign { version } => format!(
            "is another program (its version is \"{version}\"). Put coding-workflow's cw first on PATH: {INSTALL_CW}"
        ),
        Unusable::UnknownMajor(version) => format!(
            "is version {version}, and pi-countersign knows only 1.x and 2.x. Update pi-countersign, or run: \
             {INSTALL_CW}@2"
        ),
        Unusable::LacksTypescript => "crashes at start, because cw 1.x needs a package that it does not declare. Run: \
                                      npm install -g typescript@5"
            .into(),
        Unusable::LacksSha256 => "is cw 2.x, which cannot record a commit of a SHA-256 repository.".into(),
        Unusable::Crashes { status, said } => broken(format!("{status}: {}", excerpt(said))),
        Unusable::DoesNotRun(failure) => broken(excerpt(&failure.to_string())),
    }
}

fn lacks(what: &CwLacks) -> String {
    match what {
        CwLacks::Reject => "cw 1.x cannot record a reject. A Workflow keeps it in the ledger.".into(),
        CwLacks::DesignAfterExecute => {
            "After execute, cw 1.x can only abandon items or change testCommand and testCwd, with replan. For \
             more than that, abort the unit and create another."
                .into()
        }
        CwLacks::ThirdLevel => "cw 2.x has two levels, so a child's layer must be wave.".into(),
        CwLacks::ExecuteWithoutCommit => {
            "cw 2.x has no execute: a wave needs commitHash, and a parent's children were created with its design."
                .into()
        }
        CwLacks::Step(action) => format!("cw 2.x has no {action}: only a Workflow can keep that step, in its ledger."),
        CwLacks::Closeout { status } => {
            format!("cw 2.x has no closeout: a unit closes by its code review, and this one is {status}.")
        }
    }
}

//! The seam between the rules and whatever carries out a step.
//!
//! The ledger is the truth on every engine. An engine checks its own inputs and keeps its own store, if it has one, as
//! close to the ledger as that store allows. It is asked only after the rules have said yes.

use super::answer::Answer;
use super::call::Call;
use super::failure::BadCall;
use super::inputs::{self, NewUnit};
use super::roles::Action;
use super::unit::Unit;
use crate::change::checks::Extra;
use crate::failure::Result;
use crate::ids::{CommitId, UnitId};
use crate::input::Object;
use crate::review::judgment::Judgment;
use crate::review::verdict::Subject;
use crate::store::event::{Child, EngineKind, Plan, Receipt};

/// What an engine adds to the order of steps. The rules ask this, and never which engine it is.
pub struct Demands {
    pub retrospective: bool,
    /// Once a unit has been executed, even under an earlier design, only `replan` changes its design.
    pub replan_once_begun: bool,
    /// A parent may have a commit, tests and a code review of its own.
    pub parents_have_code: bool,
    /// Its own test run also runs the code before the change.
    pub tests_run_the_base: bool,
}

impl EngineKind {
    pub fn demands(self) -> Demands {
        match self {
            Self::Builtin => Demands {
                retrospective: false,
                replan_once_begun: false,
                parents_have_code: false,
                tests_run_the_base: false,
            },
            Self::Cw1 => Demands {
                retrospective: true,
                replan_once_begun: true,
                parents_have_code: false,
                tests_run_the_base: false,
            },
            Self::Cw2 => Demands {
                retrospective: false,
                replan_once_begun: false,
                parents_have_code: true,
                tests_run_the_base: true,
            },
        }
    }
}

/// The provided methods are those of an engine that has no store of its own.
pub trait Engine {
    fn kind(&self) -> EngineKind;

    fn read_needs_unit(&self, action: Action) -> bool {
        action == Action::Handoff
    }

    fn read(&self, call: &Call) -> Result<Answer>;

    /// Keeps other calls away from the engine's store, until `unlock` or until the engine is dropped.
    fn lock(&mut self) -> Result<()> {
        Ok(())
    }

    fn unlock(&mut self) {}

    /// Brings into the ledger what was done to a unit without our tools. It precedes every step on that unit.
    fn catch_up(&mut self, _id: &UnitId, _action: Action) -> Result<()> {
        Ok(())
    }

    /// The id that the unit would get, or why this engine cannot make it.
    fn id_for(&self, new: &NewUnit) -> Result<UnitId> {
        new.plain_id()
    }

    fn create(&self, _new: &NewUnit) -> Result<Answer> {
        Ok(Answer::default())
    }

    /// Serves `replan` too.
    fn design(&self, unit: &Unit, call: &Call) -> Result<(Answer, Plan)>;

    fn judgment(&self, call: &Call) -> Result<Judgment> {
        Judgment::plain(&call.input)
    }

    fn review(&self, _unit: &Unit, _subject: Subject, _judgment: &Judgment) -> Result<(Answer, Receipt)> {
        Ok(Default::default())
    }

    fn execute(&self, unit: &Unit, call: &Call, commit: Option<&CommitId>) -> Result<(Answer, Vec<Child>)>;

    /// The input of a `test` that nobody has written one for.
    fn plain_test_input(&self) -> Object {
        Object::new()
    }

    /// A run of the code before the change must not get the `withheld` variables.
    fn test(&self, unit: &Unit, call: &Call, withheld: &[String]) -> Result<(Answer, Option<Extra>)>;

    /// Also gives the note to keep.
    fn retrospect(&self, call: &Call) -> Result<(Answer, String)> {
        Ok((Answer::default(), inputs::retrospect_note(&call.input)?))
    }

    fn closeout(&self, unit: &Unit, call: &Call) -> Result<Answer>;

    fn abort(&self, _unit: &Unit, _reason: &str) -> Result<Answer> {
        Ok(Answer::default())
    }
}

/// For an engine on which only waves have code.
pub fn refuse_commit_of_parent(unit: &Unit) -> Result<()> {
    if unit.is_parent() {
        return Err(BadCall::ParentTakesNoCommit(unit.id.clone()).into());
    }
    Ok(())
}

//! The seam between the rules and whatever carries out a step.
//!
//! The ledger is the truth on every engine. An engine checks its own inputs, runs the tests and keeps its own store,
//! if it has one, as close to the ledger as that store allows. It is asked only after the rules have said yes.

mod builtin;
pub mod cw;
mod inputs;
mod split;
mod test_run;

use serde_json::Value;

pub use builtin::Builtin;
pub use inputs::{Judgment, NewUnit, abort_reason};

use crate::call::{Call, Outcome};
use crate::context::Context;
use crate::failure::{Code, Failure, Result};
use crate::ledger::{Child, EngineKind, Layer, Plan, Subject, TestRun, Unit};
use crate::roles::Action;
use crate::settings::EngineChoice;
use cw::Cw;

/// What an engine's own store holds about a unit. People can change that store without our tools.
#[derive(Clone, Debug, PartialEq)]
pub struct Observed {
    pub layer: Layer,
    pub parent: Option<String>,
    pub objective: String,
    /// In the engine's own words.
    pub status: String,
    pub design: Option<Value>,
    /// How many design reviews and code reviews it holds.
    pub reviews: [usize; 2],
    /// The engine's whole record.
    pub record: Value,
}

/// A step on a unit that exists.
pub struct Step<'a> {
    pub call: &'a Call,
    pub unit: &'a Unit,
    pub observed: Option<&'a Observed>,
}

impl Step<'_> {
    fn engine_status(&self) -> &str {
        self.observed.map_or("", |observed| &observed.status)
    }

    fn engine_reviews(&self, subject: Subject) -> usize {
        self.observed.map_or(0, |observed| observed.reviews[subject as usize])
    }

    fn record(&self) -> &Value {
        self.observed.map_or(&Value::Null, |observed| &observed.record)
    }
}

/// An outcome without stdout means that the step lives in the ledger alone, as it does in the provided methods.
pub trait Engine {
    fn kind(&self) -> EngineKind;

    /// A right input for `action`, if it takes one.
    fn example(&self, action: Action, layer: Layer) -> Option<String>;

    /// Something that an agent must know about a unit here, beyond its next step.
    fn remark(&self, _unit: &Unit) -> Option<&'static str> {
        None
    }

    fn read(&self, call: &Call) -> Result<Outcome>;

    /// What the outcome of a `status` read says about the engine's own store.
    fn interpret(&self, _status: &Outcome) -> Option<Observed> {
        None
    }

    fn observe(&self, _unit_id: &str) -> Result<Option<Observed>> {
        Ok(None)
    }

    /// The id that the unit would get, or why this engine cannot make it.
    fn id_for(&self, new: &NewUnit) -> Result<String> {
        match new.parent {
            None => Ok(format!("{}:{}", new.layer, new.slug)),
            Some(_) => Err(Code::BadInput.because("\"parent\" is not needed: children come from a parent's split.")),
        }
    }

    fn create(&self, _new: &NewUnit) -> Result<Outcome> {
        Ok(Outcome::default())
    }

    /// Serves `replan` too.
    fn design(&self, step: &Step) -> Result<(Outcome, Plan)>;

    fn judgment(&self, call: &Call) -> Result<Judgment> {
        Judgment::plain(&call.input)
    }

    /// Also gives the number of such reviews that the engine's store holds afterwards.
    fn review(&self, step: &Step, subject: Subject, _judgment: &Judgment) -> Result<(Outcome, usize)> {
        Ok((Outcome::default(), step.engine_reviews(subject)))
    }

    fn execute(&self, step: &Step) -> Result<(Outcome, Vec<Child>)>;

    /// A run that fails is an outcome, to be kept as evidence.
    fn test(&self, step: &Step) -> Result<(Outcome, TestRun)>;

    /// Also gives the note to keep.
    fn retrospect(&self, step: &Step) -> Result<(Outcome, String)> {
        Ok((Outcome::default(), inputs::only_text(&step.call.input, "note")?))
    }

    fn closeout(&self, _step: &Step) -> Result<Outcome> {
        Ok(Outcome::default())
    }

    fn abort(&self, _step: &Step, _reason: &str) -> Result<Outcome> {
        Ok(Outcome::default())
    }
}

fn parent_has_no_commit(unit: &Unit) -> Failure {
    Code::BadInput.because(format!("{} is a parent: execute creates its children and takes no commitHash.", unit.id))
}

/// The engine for new work.
pub enum Choice {
    Cw(Cw),
    /// With what was wrong with the `cw` on PATH, if one was passed over.
    Builtin(Option<Failure>),
}

pub fn choose(context: &Context) -> Result<Choice> {
    match context.settings.engine {
        EngineChoice::Builtin => Ok(Choice::Builtin(None)),
        EngineChoice::Cw => Cw::resolve(context).map(Choice::Cw),
        EngineChoice::Auto => match Cw::resolve(context) {
            Ok(cw) => Ok(Choice::Cw(cw)),
            Err(failure) if failure.code == Code::CwMissing => Ok(Choice::Builtin(None)),
            Err(failure) if failure.code == Code::CwUnusable => Ok(Choice::Builtin(Some(failure))),
            Err(failure) => Err(failure),
        },
    }
}

//! The built-in engine: the ledger, its state table and a test run.

mod design;
mod reads;

use super::{Engine, Step, inputs, parent_has_no_commit, test_run};
use crate::call::{Call, Outcome};
use crate::context::Context;
use crate::failure::Result;
use crate::ledger::{Child, EngineKind, Layer, Ledger, Plan, TestRun};
use crate::repo::Repo;
use crate::roles::Action;

pub struct Builtin<'a> {
    pub context: &'a Context,
    pub repo: &'a Repo,
    pub ledger: &'a Ledger,
}

impl Engine for Builtin<'_> {
    fn kind(&self) -> EngineKind {
        EngineKind::Builtin
    }

    fn example(&self, action: Action, layer: Layer) -> Option<String> {
        design::example(action, layer).or_else(|| inputs::example(action))
    }

    fn read(&self, call: &Call) -> Result<Outcome> {
        let max_rounds = self.context.settings.max_review_rounds;
        self.ledger.read(&self.context.cancel, |state| reads::Reader { state, max_rounds }.read(call))?
    }

    fn design(&self, step: &Step) -> Result<(Outcome, Plan)> {
        let plan = self.ledger.read(&self.context.cancel, |state| design::parse(state, step.unit, step.call))??;
        Ok((Outcome::default(), plan))
    }

    fn execute(&self, step: &Step) -> Result<(Outcome, Vec<Child>)> {
        if !step.unit.is_wave() && step.call.commit.is_some() {
            return Err(parent_has_no_commit(step.unit));
        }
        Ok((ignoring_input(step.call), design::children(step.unit)))
    }

    fn test(&self, step: &Step) -> Result<(Outcome, TestRun)> {
        let design = step.unit.design_value();
        let command = design["testCommand"].as_str().unwrap_or_default();
        Ok((ignoring_input(step.call), test_run::run(self.context, command, self.repo.root.clone())?))
    }

    fn closeout(&self, step: &Step) -> Result<Outcome> {
        Ok(ignoring_input(step.call))
    }
}

fn ignoring_input(call: &Call) -> Outcome {
    match call.input.is_empty() {
        true => Outcome::default(),
        false => Outcome::default().warn(format!("{} takes no input on this engine, so it was ignored.", call.action)),
    }
}

//! The built-in engine, which has no store but the ledger.

use super::answer::{Answer, Body};
use super::call::Call;
use super::design;
use super::engine::{Engine, EngineKind, Testing};
use super::failure::BadCall;
use super::roles::Action;
use super::state::State;
use super::unit::Unit;
use super::views::{Briefing, Summary};
use crate::failure::{Result, Warning};
use crate::ids::CommitId;
use crate::policy::settings::Settings;
use crate::process::Context;
use crate::secrets::MASK;
use crate::store::event::{Child, Plan};
use crate::store::ledger::Ledger;

pub struct Builtin<'a> {
    pub context: &'a Context,
    pub settings: &'a Settings,
    pub ledger: &'a Ledger<State>,
}

impl Engine for Builtin<'_> {
    fn kind(&self) -> EngineKind {
        EngineKind::Builtin
    }

    fn read(&self, call: &Call) -> Result<Answer> {
        self.ledger.read(&self.context.cancel, |state| view(state, call, self.settings).map(Answer::of))?
    }

    fn design(&self, unit: &Unit, call: &Call) -> Result<(Answer, Plan)> {
        let plan = self.ledger.read(&self.context.cancel, |state| design::parse(state, unit, call))??;
        // The ledger is this engine's only store, and another session may be the one to run the command.
        if plan.design["testCommand"].as_str().is_some_and(|it| self.context.masker().command(it).contains(MASK)) {
            return Err(BadCall::SecretInDesign.into());
        }
        Ok((Answer::default(), plan))
    }

    fn execute(&self, unit: &Unit, call: &Call, _commit: Option<&CommitId>) -> Result<(Answer, Vec<Child>)> {
        Ok((ignoring_input(call), design::children(unit)))
    }

    fn test(&self, unit: &Unit, call: &Call, _withheld: &[String]) -> Result<(Answer, Testing)> {
        Ok((ignoring_input(call), design::test_command(unit).map_or(Testing::Nothing, Testing::Command)))
    }

    fn closeout(&self, _unit: &Unit, call: &Call) -> Result<Answer> {
        Ok(ignoring_input(call))
    }
}

fn ignoring_input(call: &Call) -> Answer {
    if call.input.is_empty() {
        Answer::default()
    } else {
        Answer::default()
            .warn(Warning::new(format!("{} takes no input on this engine, so it was ignored.", call.action)))
    }
}

fn view(state: &State, call: &Call, settings: &Settings) -> Result<Body> {
    let unit = call.unit_id.as_ref().map(|id| state.unit(id)).transpose()?;
    let summary = |unit| Summary::of(state, unit, settings);
    Ok(match (call.action, unit) {
        (Action::Status, Some(unit)) => Body::Status(Box::new(Briefing::of(state, unit, settings))),
        (Action::Handoff, Some(unit)) => Body::Handoff(Box::new(Briefing::of(state, unit, settings))),
        (Action::Tree, _) => Body::Tree(scope(state, unit).map(|(depth, unit)| (depth, summary(unit))).collect()),
        (Action::Frontier, _) => {
            Body::List(scope(state, unit).filter(|(_, unit)| unit.is_open()).map(|(_, unit)| summary(unit)).collect())
        }
        _ => Body::List(scope(state, unit).map(|(_, unit)| summary(unit)).collect()),
    })
}

/// One subtree, or every tree on this engine. Open ones come first, where a cut of a long list spares them.
fn scope<'a>(state: &'a State, unit: Option<&'a Unit>) -> impl Iterator<Item = (usize, &'a Unit)> {
    let mut roots = match unit {
        Some(unit) => vec![unit],
        None => state.roots().filter(|root| root.engine == EngineKind::Builtin).collect(),
    };
    roots.sort_by_key(|root| !root.is_open());
    roots.into_iter().flat_map(|root| state.subtree(root))
}

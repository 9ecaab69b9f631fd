//! The built-in engine, which has no store but the ledger.

use super::answer::{Answer, Body};
use super::call::Call;
use super::design;
use super::engine::Engine;
use super::failure::BadCall;
use super::roles::Action;
use super::state::{Item, State};
use super::unit::Unit;
use super::views::{Briefing, Summary};
use crate::change::changes::Changes;
use crate::change::checks::Extra;
use crate::failure::{Result, Warning};
use crate::ids::CommitId;
use crate::policy::settings::Settings;
use crate::process::Context;
use crate::secrets::MASK;
use crate::store::event::{Child, EngineKind, Plan};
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

    fn test(&self, unit: &Unit, call: &Call, _withheld: &[String]) -> Result<(Answer, Option<Extra>)> {
        Ok((ignoring_input(call), design::test_command(unit).map(Extra::ToRun)))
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
    let item = call.unit_id.as_ref().map(|id| state.item(id)).transpose()?;
    let summary = |item: &Item| Summary::of(state, item, &state.facts(item.change(), settings));
    let briefing = |item: &Item| Box::new(Briefing::of(state, item, &state.facts(item.change(), settings)));
    let is_listed = |item: &Item| call.action != Action::Frontier || item.change().is_open();
    Ok(match (call.action, item) {
        (Action::Status, Some(item)) => Body::Status(briefing(item)),
        (Action::Handoff, Some(item)) => Body::Handoff(briefing(item)),
        (Action::Tree, _) => Body::Tree(scope(state, item).map(|(depth, item)| (depth, summary(item))).collect()),
        _ => {
            Body::List(scope(state, item).filter(|(_, item)| is_listed(item)).map(|(_, item)| summary(item)).collect())
        }
    })
}

/// One subtree, or every tree on this engine. Open ones come first, where a cut of a long list spares them.
fn scope<'a>(state: &'a State, item: Option<&'a Item>) -> impl Iterator<Item = (usize, &'a Item)> {
    let mut roots = match item {
        Some(item) => vec![item],
        None => state.roots().filter(|root| root.engine() == EngineKind::Builtin).collect(),
    };
    roots.sort_by_key(|root| !root.change().is_open());
    roots.into_iter().flat_map(|root| state.subtree(root))
}

//! What a person sees and decides: the footer and `/countersign`.

use napi::bindgen_prelude::*;
use napi_derive::napi;

use super::Session;
use crate::bindings::workflow::decision;
use crate::ledger::State;
use crate::report::{board, doctor};
use crate::settings::BootstrapMode;

/// @internal
#[napi(object, object_from_js = false)]
pub struct UnitChoice {
    pub id: String,
    pub status: String,
    pub is_open: bool,
}

/// @internal
#[napi(object, object_to_js = false)]
pub struct HostFacts {
    pub pi_version: String,
    pub tools: Vec<String>,
    pub skill_listing: String,
}

impl Session {
    fn view<'env, T: ToNapiValue + Send + 'static>(
        &self,
        env: &'env Env,
        view: impl FnOnce(&State, u32) -> T + Send + 'static,
    ) -> Result<Object<'env>> {
        self.ask(env, |workflow, context| {
            workflow.locate(context)?.1.read(&context.cancel, |state| view(state, context.settings.max_review_rounds))
        })
    }
}

#[napi]
impl Session {
    #[napi(catch_unwind, ts_return_type = "Promise<string | null>")]
    pub fn footer<'env>(&self, env: &'env Env) -> Result<Object<'env>> {
        self.view(env, board::footer)
    }

    #[napi(catch_unwind, ts_return_type = "Promise<Array<UnitChoice>>")]
    pub fn units<'env>(&self, env: &'env Env) -> Result<Object<'env>> {
        self.view(env, |state, _| {
            let choices = state.units().rev().map(|unit| UnitChoice {
                id: crate::text::printable(&unit.id),
                status: unit.status().to_string(),
                is_open: unit.is_open(),
            });
            choices.collect::<Vec<_>>()
        })
    }

    /// The unit tree, or one unit's log.
    #[napi(catch_unwind, ts_return_type = "Promise<string>")]
    pub fn board<'env>(&self, env: &'env Env, unit_id: Option<String>) -> Result<Object<'env>> {
        self.ask(env, move |workflow, context| board::show(context, &workflow.locate(context)?.1, unit_id.as_deref()))
    }

    #[napi(catch_unwind, ts_return_type = "Promise<string>")]
    pub fn doctor<'env>(&self, env: &'env Env, facts: HostFacts) -> Result<Object<'env>> {
        let HostFacts { pi_version, tools, skill_listing } = facts;
        let bootstrap_mode = self.lifecycle.mode();
        let bootstrap = self.skill.as_ref().filter(|_| bootstrap_mode != BootstrapMode::Off);
        let host = doctor::Host {
            pi_version,
            bootstrap_mode,
            bootstrap_bytes: bootstrap.map_or(0, |skill| skill.bootstrap(&tools).len()),
            skill_bytes: skill_listing.len(),
            problems: self.problems.clone(),
            tools,
        };
        self.ask(env, |workflow, context| {
            workflow.locate(context).map(|(repo, ledger)| doctor::report(context, &repo, &ledger, host))
        })
    }

    /// The question that a person confirms before `decide`.
    #[napi(catch_unwind, ts_return_type = "Promise<string>")]
    pub fn propose<'env>(&self, env: &'env Env, name: String, unit_id: String) -> Result<Object<'env>> {
        let decision = decision(&name)?;
        self.ask(env, move |workflow, context| workflow.propose(context, decision, &unit_id))
    }

    /// Records the decision and gives the unit tree as it then stands.
    #[napi(catch_unwind, ts_return_type = "Promise<string>")]
    pub fn decide<'env>(&self, env: &'env Env, name: String, unit_id: String, comment: String) -> Result<Object<'env>> {
        let decision = decision(&name)?;
        self.ask(env, move |workflow, context| {
            workflow.decide(context, decision, &unit_id, &comment)?;
            board::show(context, &workflow.locate(context)?.1, None)
        })
    }
}

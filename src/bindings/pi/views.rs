//! What a person sees and decides: the footer and `/countersign`.

use napi::bindgen_prelude::*;
use napi_derive::napi;

use super::Session;
use super::reviewer::PiDriver;
use super::tools::ToolCall;
use crate::actor::Caller;
use crate::app::board::{self, log as log_words, words as board_words};
use crate::app::decide::{self, words as decide_words};
use crate::app::diff::{self, words as diff_words};
use crate::app::doctor::{self, words as doctor_words};
use crate::app::review as person_review;
use crate::app::submit::SubmitArguments;
use crate::bindings::task;
use crate::bindings::workflow::{Submission, decision};
use crate::change::person::Ruling;
use crate::change::workspace::Workspace;
use crate::failure::{self, Audience};
use crate::ids::UnitId;
use crate::policy::settings::{BootstrapMode, layers};
use crate::process::Context;
use crate::review::failure::masked_words;
use crate::text::printable;
use crate::view::{self, View};
use crate::waves::names;
use crate::waves::state::State;

/// @internal
#[napi(object, object_from_js = false)]
pub struct ReportRow {
    /// Indentation, with any mark or label. A wrapped row hangs from its end.
    pub lead: String,
    pub text: String,
    #[napi(ts_type = "'text' | 'accent' | 'success' | 'warning' | 'error' | 'muted' | 'added' | 'removed'")]
    pub tone: &'static str,
}

/// @internal
#[napi(object, object_from_js = false)]
pub struct Report {
    pub rows: Vec<ReportRow>,
    /// The same, for where there is no terminal.
    pub text: String,
}

impl From<View> for Report {
    fn from(view: View) -> Self {
        let text = view.to_text();
        let rows = view.rows.into_iter().map(|row| ReportRow { lead: row.lead, text: row.text, tone: row.tone.into() });
        Self { rows: rows.collect(), text }
    }
}

/// @internal
#[napi(object, object_from_js = false)]
pub struct Dialog {
    pub title: String,
    pub facts: String,
}

/// @internal
#[napi(object)]
pub struct WaiverQuestion {
    pub title: String,
    pub facts: String,
    pub unit_id: String,
    pub check: String,
    pub reason: String,
    pub about: String,
}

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
    pub(super) fn view<'env, T: ToNapiValue + Send + 'static>(
        &self,
        env: &'env Env,
        view: impl FnOnce(&Workspace<State>) -> failure::Result<T> + Send + 'static,
    ) -> Result<Object<'env>> {
        self.view_until(env, self.context(env)?, None, Audience::Person, view)
    }

    pub(super) fn view_until<'env, T: ToNapiValue + Send + 'static>(
        &self,
        env: &'env Env,
        context: Context,
        signal: Option<Object>,
        audience: Audience,
        view: impl FnOnce(&Workspace<State>) -> failure::Result<T> + Send + 'static,
    ) -> Result<Object<'env>> {
        let workflow = self.workflow.clone();
        task::spawn_fallible(env, signal, move |cancel| {
            let context = Context { cancel, ..context };
            let result = workflow.open(&context).and_then(|workspace| view(&workspace));
            result.map_err(|failure| super::rejection(&masked_words(&failure, audience, &context.masker())))
        })
    }
}

#[napi]
impl Session {
    /// The id that a short name stands for or, with none, the only one that fits.
    #[napi(catch_unwind, ts_return_type = "Promise<string>")]
    pub fn find_unit<'env>(&self, env: &'env Env, name: String) -> Result<Object<'env>> {
        self.view(env, move |workspace| Ok(names::find_unit(workspace, &name)?.to_string()))
    }

    /// A unit's change or, with no name, the current branch's.
    #[napi(catch_unwind, ts_return_type = "Promise<Report>")]
    pub fn diff<'env>(&self, env: &'env Env, name: Option<String>) -> Result<Object<'env>> {
        self.view(env, move |workspace| Ok(Report::from(diff_words::view(&diff::viewed(workspace, name.as_deref())?))))
    }

    /// The summary for a person's submit, or a report of why there is nothing to submit.
    #[napi(
        catch_unwind,
        ts_args_type = "base: string | undefined, own: string | undefined, signal: AbortSignal",
        ts_return_type = "Promise<string | Report>"
    )]
    pub fn summarize<'env>(
        &self,
        env: &'env Env,
        base: Option<String>,
        own: Option<String>,
        signal: Object,
    ) -> Result<Object<'env>> {
        self.view_until(env, self.context(env)?, Some(signal), Audience::Submitter, move |workspace| {
            let summary = person_review::summary(
                workspace,
                &SubmitArguments { base, summary: own, ..SubmitArguments::default() },
            )?;
            Ok(summary.map_or_else(|refusal| Either::B(Report::from(refusal.view)), Either::A))
        })
    }

    /// A person's submit.
    #[napi(catch_unwind, ts_return_type = "Promise<Report>")]
    pub fn review<'env>(
        &self,
        env: &'env Env,
        submission: Submission,
        call: ToolCall<'env>,
        driver: PiDriver,
    ) -> Result<Object<'env>> {
        let (context, signal) = self.tool_context(env, call)?;
        let (arguments, ours) = (submission.try_into()?, self.program.clone());
        self.view_until(env, context, Some(signal), Audience::Submitter, move |workspace| {
            let driver = driver.or_chosen(workspace, &ours)?;
            Ok(Report::from(person_review::review(workspace, Caller::Person, &arguments, &*driver)?.0))
        })
    }

    #[napi(catch_unwind, ts_return_type = "Promise<Array<UnitChoice>>")]
    pub fn units<'env>(&self, env: &'env Env) -> Result<Object<'env>> {
        self.view(env, |workspace| {
            workspace.read_state(|state| {
                let choices = state.items().rev().map(|item| UnitChoice {
                    id: printable(item.change().id.as_str()),
                    status: item.status().to_string(),
                    is_open: item.change().is_open(),
                });
                Ok(choices.collect::<Vec<_>>())
            })
        })
    }

    /// The unit tree, or one unit's log.
    #[napi(catch_unwind, ts_return_type = "Promise<Report>")]
    pub fn board<'env>(&self, env: &'env Env, unit_id: Option<String>) -> Result<Object<'env>> {
        self.view(env, move |workspace| match unit_id {
            Some(id) => Ok(log_words::log(&board::log(workspace, &UnitId::new(id))?).into()),
            None => Ok(Report::from(board_words::board(&board::board(workspace)?))),
        })
    }

    #[napi(catch_unwind, ts_return_type = "Promise<Report>")]
    pub fn doctor<'env>(&self, env: &'env Env, facts: HostFacts) -> Result<Object<'env>> {
        let HostFacts { pi_version, tools, skill_listing } = facts;
        let bootstrap_mode = self.lifecycle.mode();
        let bootstrap = self.skill.as_ref().filter(|_| bootstrap_mode != BootstrapMode::Off);
        let untrusted = layers::project_dirs(&self.cwd).into_iter().filter(|dir| !self.trusted_dirs.contains(dir));
        let host = doctor_words::Host {
            pi_version,
            bootstrap_mode,
            bootstrap_bytes: bootstrap.map_or(0, |skill| skill.bootstrap(&tools).len()),
            skill_bytes: skill_listing.len(),
            ignored_files: untrusted.map(|dir| layers::project_file(&dir)).collect(),
            tools,
        };
        let (ours, problems) = (self.program.clone(), self.problems.clone());
        self.view(env, move |workspace| {
            let is_own = super::reviewer::is_pis_own(workspace.settings);
            let checkup = doctor::checkup(workspace, Some(&ours).filter(|_| !is_own));
            Ok(Report::from(doctor_words::report(checkup, problems, Some(host))))
        })
    }

    /// The question that a person confirms before `decide`.
    #[napi(catch_unwind, ts_return_type = "Promise<Dialog>")]
    pub fn propose<'env>(&self, env: &'env Env, name: String, unit_id: String) -> Result<Object<'env>> {
        let decision = decision(&name)?;
        self.view(env, move |workspace| {
            let dialog = decide_words::dialog(&decide::propose(workspace, decision, &UnitId::new(unit_id))?);
            Ok(Dialog { title: dialog.title, facts: dialog.facts })
        })
    }

    /// From `<check> <reason>`, the question that a person confirms before `waive`.
    #[napi(catch_unwind, ts_return_type = "Promise<WaiverQuestion>")]
    pub fn propose_waiver<'env>(&self, env: &'env Env, typed: String) -> Result<Object<'env>> {
        self.view(env, move |workspace| {
            let (change, waiver) = decide::propose_waiver(workspace, &typed)?;
            let view::Dialog { title, facts } = decide_words::about_waiver(&change, &waiver);
            let (unit_id, about) = (change.id.to_string(), change.content().as_str().into());
            Ok(WaiverQuestion { title, facts, unit_id, check: waiver.name, reason: waiver.reason, about })
        })
    }

    #[napi(catch_unwind, ts_return_type = "Promise<Report>")]
    pub fn waive<'env>(&self, env: &'env Env, question: WaiverQuestion) -> Result<Object<'env>> {
        let WaiverQuestion { unit_id, check, reason, about, .. } = question;
        self.view(env, move |workspace| {
            let answer = decide::waive(workspace, &UnitId::new(unit_id), &check, &reason, Some(&about))?;
            Ok(Report::from(decide_words::waived(&answer)))
        })
    }

    /// Records the decision and gives the unit tree as it then stands.
    #[napi(catch_unwind, ts_return_type = "Promise<Report>")]
    pub fn decide<'env>(
        &self,
        env: &'env Env,
        name: String,
        unit_id: String,
        comment: String,
        call: ToolCall<'env>,
    ) -> Result<Object<'env>> {
        let decision = decision(&name)?;
        let (context, signal) = self.tool_context(env, call)?;
        self.view_until(env, context, Some(signal), Audience::Person, move |workspace| {
            let answer = decide::decide(workspace, &UnitId::new(unit_id), &Ruling { decision, comment, about: None })?;
            decide::outcome(workspace, &answer).map(Report::from)
        })
    }
}

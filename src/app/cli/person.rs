//! A person's submit and decisions, from a shell.

use serde_json::json;

use super::Request;
use super::args::{Ruled, SubmitOptions};
use super::printout::{Exit, Printout};
use crate::actor::{Actor, Caller};
use crate::app::submit::SubmitArguments;
use crate::app::{decide, review};
use crate::change::failure::SubmitFailure;
use crate::change::person::{Decision, Ruling};
use crate::change::state::Change;
use crate::change::submit::Reached;
use crate::change::workspace::Workspace;
use crate::failure::{Audience, Code, Failure, Result};
use crate::ids::SessionId;
use crate::policy::settings::reviewer::ReviewerChoice;
use crate::process::{Context, Environment};
use crate::review::hosts;
use crate::review::hosts::failure::ReviewerFailure;
use crate::view::{Dialog, View, plain};
use crate::waves::names;
use crate::waves::state::State;

/// Coding agents set one of these for the commands that they run. Those that name the session come first.
const AGENT_VARIABLES: [&str; 9] = [
    "PI_SESSION_ID",
    "CLAUDE_CODE_SESSION_ID",
    "CODEX_THREAD_ID",
    "AI_AGENT",
    "PI_CODING_AGENT",
    "CLAUDECODE",
    "CODEX_SANDBOX",
    "CURSOR_AGENT",
    "GEMINI_CLI",
];

/// The agent whose shell this is. It can unset the variable, but not by mistake.
fn agent(env: &Environment) -> Option<Actor> {
    let name = AGENT_VARIABLES.into_iter().find(|name| env.get(name).is_some_and(|value| !value.is_empty()))?;
    Some(Actor::fresh(SessionId::new(env.get(name).filter(|_| name.ends_with("_ID")).unwrap_or("shell"))))
}

pub fn submit(workspace: &Workspace<State>, options: &SubmitOptions, request: &Request) -> Result<Printout> {
    let (context, agent) = (workspace.context, agent(&workspace.context.env));
    if agent.is_some() && matches!(workspace.settings.reviewer, Some(ReviewerChoice::Command(_))) {
        return Err(ReviewerFailure::CommandForAgent.into());
    }
    let mut arguments = SubmitArguments {
        summary: options.summary.clone(),
        note: options.note.clone(),
        test_command: options.test.clone(),
        focus_command: options.focus.clone(),
        paths: Some(options.paths.clone()),
        commit_hash: options.head.clone(),
        is_foreign: options.head.is_some(),
        base: options.base.clone(),
        unit_id: None,
    };
    context.report("reading the change", "");
    arguments.summary = match review::summary(workspace, &arguments)? {
        Ok(summary) => Some(summary),
        Err(needless) => {
            let exit = if needless.is_rejected { Exit::NotSigned } else { Exit::Cannot };
            return Ok(Printout::new(exit, needless.view, json!({ "signed": false })));
        }
    };
    let driver = hosts::find(&workspace.git(), workspace.settings, &request.program)?.driver;
    let caller = agent.as_ref().map_or(Caller::Person, Caller::Agent);
    let (view, submitted) = review::review(workspace, caller, &arguments, &*driver)?;
    let mut data = submitted.data();
    if let Reached::Checked { position, .. } = &submitted.progress {
        data["unitId"] = json!(position.change.id);
    }
    context.masker().json(&mut data);
    Ok(Printout::judged(!matches!(submitted.progress, Reached::Checked { is_signed: false, .. }), view, data))
}

/// A red check, or a change that waits for a person, is an answer. All else means that there is none.
pub fn not_submitted(failure: &Failure, context: &Context) -> Printout {
    let error = context.masker().text(&failure.words(Audience::Submitter));
    let data = json!({ "signed": false, "code": <&str>::from(failure.code()), "error": error, "unitId": failure.unit });
    let is_red =
        matches!(failure.problem(), Some(SubmitFailure::ChecksFailed { .. } | SubmitFailure::GivenCommandFailed(_)));
    match is_red || matches!(failure.code(), Code::NeedsPerson | Code::OutOfOrder) {
        true => Printout::new(Exit::NotSigned, plain(&error), data),
        false => Printout::error(&error, data),
    }
}

pub fn decide(workspace: &Workspace<State>, decision: Decision, ruled: &Ruled, request: &Request) -> Result<Printout> {
    if let Some(refusal) = unless_person(workspace, request) {
        return Ok(refusal);
    }
    let id = &names::find_unit(workspace, ruled.unit.as_deref().unwrap_or_default())?;
    let question = decide::propose(workspace, decision, id)?;
    confirmed(request, decide::words::dialog(&question), &question.position.change, || {
        let answer = decide::decide(workspace, id, &Ruling { decision, comment: ruled.reason.join(" "), about: None })?;
        decide::outcome(workspace, &answer)
    })
}

pub fn waive(workspace: &Workspace<State>, check: &str, reason: &[String], request: &Request) -> Result<Printout> {
    if let Some(refusal) = unless_person(workspace, request) {
        return Ok(refusal);
    }
    let (change, waiver) = &decide::propose_waiver(workspace, &format!("{check} {}", reason.join(" ")))?;
    confirmed(request, decide::words::about_waiver(change, waiver), change, || {
        let answer =
            decide::waive(workspace, &change.id, &waiver.name, &waiver.reason, Some(change.content().as_str()))?;
        Ok(decide::words::waived(&answer))
    })
}

fn unless_person(workspace: &Workspace<State>, request: &Request) -> Option<Printout> {
    let error = "Only a person can decide this, and confirms it in a terminal of their own. There is no --yes, and an \
                 agent's shell will not do. Nothing was recorded.";
    let is_person = request.can_ask && agent(&workspace.context.env).is_none();
    (!is_person).then(|| Printout::error(error, json!({ "code": "needs_person", "error": error })))
}

/// A yes holds for what was shown. If that has changed while the question stood, it is asked again.
fn confirmed(
    request: &Request,
    dialog: Dialog,
    change: &Change,
    act: impl FnOnce() -> Result<View>,
) -> Result<Printout> {
    let memo = format!("{}\n{}", change.content().as_str(), dialog.facts);
    match request.answers.last().filter(|answer| answer.question == dialog.title && answer.memo == memo) {
        Some(answer) if answer.is_yes => Ok(Printout::done(act()?, json!({}))),
        Some(_) => Ok(Printout::new(Exit::NotSigned, plain("Nothing was recorded."), json!({}))),
        None => Ok(Printout::done(plain(&dialog.facts), json!({})).asking(&dialog.title, memo)),
    }
}

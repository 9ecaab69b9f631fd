//! The one tool of `countersign mcp`. An author is never offered a verdict.

use serde_json::Value;

use super::failure::PluginFailure;
use super::notes::{Folder, Ticket};
use super::{Host, Installation, TOOL, settings};
use crate::actor::{Actor, Caller};
use crate::app::cli::words::in_shell;
use crate::app::submit::{SubmitArguments, submit};
use crate::app::{reply, tools};
use crate::change::review::Reviewer;
use crate::change::session::SessionWork;
use crate::change::submit::Submitted;
use crate::change::workspace::Workflow;
use crate::failure::{Audience, Result};
use crate::ids::SessionId;
use crate::input;
use crate::process::Context;
use crate::review::hosts;
use crate::tool::Tool;
use crate::waves::roles::SUBMIT;
use crate::waves::state::State;

const NO_HOOKS: &str = "Warning: No hook has told of this session, so a submit takes every uncommitted file unless it \
                        has paths, and the reviewer does not see the user's prompts. countersign doctor checks the hooks.";

pub struct ToolCall {
    pub name: String,
    pub arguments: Value,
    /// What the host tells of the call.
    pub meta: Value,
}

pub struct ToolResult {
    pub blocks: Vec<String>,
    pub is_error: bool,
}

/// Pi's, but for waves.
pub fn spec() -> Tool {
    let mut tool = Tool { name: TOOL, ..tools::submit() };
    tool.parameters["properties"].as_object_mut().map(|properties| properties.remove("unitId"));
    tool
}

/// Claude Code tells a server only the call's id. Under Codex that is the provider's choice, and may repeat.
pub(super) fn ticket_key(host: Host, session: &str, call: &str) -> String {
    match host {
        Host::Claude => call.into(),
        Host::Codex => format!("{session} {call}"),
    }
}

/// Who calls. Any other MCP client has neither.
struct Origin {
    host: Option<Host>,
    ticket: Option<Ticket>,
}

impl Origin {
    fn of(meta: &Value, context: &Context) -> Self {
        let (host, call) = match meta["claudecode/toolUseId"].as_str() {
            Some(call) => (Some(Host::Claude), call),
            None => {
                (meta.get("x-codex-turn-metadata").map(|_| Host::Codex), meta["callId"].as_str().unwrap_or_default())
            }
        };
        let key = host.map(|host| ticket_key(host, meta["sessionId"].as_str().unwrap_or_default(), call));
        Self { host, ticket: key.and_then(|key| Folder::open(&context.env).ok()?.take_ticket(&key)) }
    }
}

pub fn call(call: &ToolCall, ours: &Installation, mut context: Context) -> ToolResult {
    let origin = Origin::of(&call.meta, &context);
    if let Some(Ticket { cwd, env, .. }) = &origin.ticket {
        context.cwd.clone_from(cwd);
        env.iter().flatten().for_each(|(name, value)| context.env.set(name, value.clone()));
    }
    let (settings, problems) = settings(&ours.agent_dir, &context);
    let context = &Context { timeout: settings.timeout(), ..context };
    let submitted = run(call, &origin, ours, &Workflow::new(settings), context);
    let no_hooks = (origin.ticket.is_none() && submitted.is_ok()).then(|| NO_HOOKS.to_owned());
    let reply = reply::reply(&context.masker(), submitted, Audience::Agent);
    let blocks = reply::blocks(TOOL, "", &reply).into_iter().chain(no_hooks).chain(problems);
    // The advice is worded for Pi.
    let blocks = blocks.map(|block| in_shell(&block, &[]).replace(&format!(" {SUBMIT}"), &format!(" {TOOL}")));
    ToolResult { blocks: blocks.collect(), is_error: reply.is_err() }
}

fn run(
    call: &ToolCall,
    Origin { host, ticket }: &Origin,
    ours: &Installation,
    workflow: &Workflow<State>,
    context: &Context,
) -> Result<Submitted> {
    let arguments = &arguments(call)?;
    let workspace = &workflow.open(context)?;
    if ticket.is_none() && *host == Some(Host::Codex) && workspace.repo.common_dir.is_some() {
        return Err(PluginFailure::HookNotRun.into());
    }
    let session = SessionId::new(ticket.as_ref().map_or("mcp", |ticket| &ticket.session));
    let model = host.zip(ticket.as_ref()).and_then(|(host, it)| Some(format!("{host}/{}", it.model.as_ref()?)));
    let (mut work, mut prompts, mut _mark) = (SessionWork::default(), Vec::new(), None);
    context.report("reading the change", "");
    if ticket.is_some() {
        let folder = Folder::open(&context.env)?;
        _mark = Some(folder.mark_submitting(&session)?);
        (work, prompts) = folder.change(&session, &context.cancel, |notes| {
            let spans = notes.calls.take();
            let work = notes.watch(workspace, &session)?.work(workspace, &session, &spans, &arguments.pathspecs())?;
            let prompts = work.prompts(notes.prompts.clone());
            Ok((work, prompts))
        })?;
    }
    let driver =
        hosts::find_for(host.map(Host::as_reviewer), &workspace.git(), workspace.settings, &ours.program)?.driver;
    let author = Actor { model, ..Actor::fresh(session) };
    submit(workspace, Caller::Agent(&author), arguments, &work, Some(Reviewer::new(&*driver, &prompts)))
}

fn arguments(call: &ToolCall) -> Result<SubmitArguments> {
    if call.name != TOOL {
        return Err(PluginFailure::NoSuchTool(call.name.clone()).into());
    }
    let given = call.arguments.as_object().cloned().unwrap_or_default();
    Ok(input::read(&given).map_err(|mistake| PluginFailure::BadArguments(mistake.to_string()))?)
}

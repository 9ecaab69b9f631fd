//! The one tool of `countersign mcp`. An author is never offered a verdict.

use std::path::PathBuf;

use serde_json::Value;

use super::failure::PluginFailure;
use super::folder::{Folder, Ticket};
use super::notes::Notes;
use super::{Host, Installation, TOOL, settings};
use crate::actor::{Actor, Caller};
use crate::app::cli::words::in_shell;
use crate::app::submit::{SubmitArguments, submit};
use crate::app::{reply, tools};
use crate::change::review::Reviewer;
use crate::change::session::SessionWork;
use crate::change::submit::Submitted;
use crate::change::workspace::{Workflow, Workspace};
use crate::failure::{Audience, Result, Warning};
use crate::ids::SessionId;
use crate::input;
use crate::input::arguments::given;
use crate::process::{Context, Program};
use crate::review::hosts;
use crate::review::session::Driver;
use crate::tool::Tool;
use crate::waves::roles::SUBMIT;
use crate::waves::state::State;

const NO_HOOKS: &str = "Warning: No hook has told of this session, so the reviewer does not see the user's prompts, and a \
                        submit with no paths takes every uncommitted file.";

const TOOK_ALL: &str =
    "This session has written no file, so every uncommitted one was taken. To take fewer, give paths.";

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

    /// Unless the settings name another, the change goes only where the session itself has gone.
    fn reviewer(&self, workspace: &Workspace<State>, ours: &Program) -> Result<Box<dyn Driver>> {
        let (git, settings) = (&workspace.git(), workspace.settings);
        let Some(host) = self.host.filter(|_| hosts::chosen(settings).is_none()) else {
            return Ok(hosts::find(git, settings, ours)?.driver);
        };
        let (mut model, mut provider) = (settings.reviewer_model.clone(), None);
        if let (Host::Codex, Some(ticket)) = (host, &self.ticket) {
            provider = Some(ticket.provider.clone().ok_or(PluginFailure::ProviderUnknown)?);
            model = model.or(ticket.model.clone());
        }
        Ok(hosts::of_host(host.as_reviewer(), git, ours, model, provider)?.driver)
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
    let submitted = Workflow::new(settings).open(context).and_then(|here| run(call, &origin, ours, &here));
    let no_hooks = (origin.ticket.is_none() && submitted.is_ok()).then(|| NO_HOOKS.to_owned());
    let reply = reply::reply(&context.masker(), submitted, Audience::Agent);
    let blocks = reply::blocks(TOOL, "", &reply).into_iter().chain(no_hooks).chain(problems);
    // The advice is worded for Pi.
    let blocks = blocks.map(|block| in_shell(&block, &[]).replace(&format!(" {SUBMIT}"), &format!(" {TOOL}")));
    ToolResult { blocks: blocks.collect(), is_error: reply.is_err() }
}

fn run(call: &ToolCall, origin: &Origin, ours: &Installation, here: &Workspace<State>) -> Result<Submitted> {
    let (arguments, context) = (&arguments(call)?, here.context);
    context.report("reading the change", "");
    let submit_as = |author: Actor, workspace: &Workspace<State>, work: SessionWork, prompts: Vec<String>| {
        let driver = origin.reviewer(workspace, &ours.program)?;
        submit(workspace, Caller::Agent(&author), arguments, &work, Some(Reviewer::new(&*driver, &prompts)))
    };
    let is_spelt_out = !arguments.pathspecs().is_empty() || given(&arguments.commit_hash).is_some();
    let Some((host, ticket)) = origin.host.zip(origin.ticket.as_ref()) else {
        // Outside git no hook runs, and the submit itself says what is wrong.
        let needs_hook = |host: &Host| here.repo.common_dir.is_some() && (*host == Host::Codex || !is_spelt_out);
        return match origin.host.filter(needs_hook) {
            Some(host) => Err(PluginFailure::HookNotRun(host).into()),
            None => submit_as(Actor::fresh(SessionId::new("mcp")), here, SessionWork::default(), Vec::new()),
        };
    };

    let (folder, session) = (Folder::open(&context.env)?, SessionId::new(ticket.session.as_str()));
    let _mark = folder.mark_submitting(&session)?;
    let find = |notes: &mut Notes| {
        notes.look(None, (here, &session))?;
        if is_spelt_out { Ok(None) } else { other_worktree(notes, here, &session) }
    };
    let moved = here.context_in(&folder.change(&session, &context.cancel, find)?.unwrap_or(here.repo.root.clone()));
    let workspace = &here.moved_to(&moved)?;
    let (work, prompts) = folder.change(&session, &context.cancel, |notes| {
        let mut work = notes.watch(workspace, &session)?.work(workspace, &session, &[], &arguments.pathspecs())?;
        // A session that may have written files is not given all of the user's.
        if notes.has_background || notes.turn.calls.since().is_some() {
            work.files.get_or_insert_default();
        }
        let prompts = work.prompts(notes.prompts.clone());
        Ok((work, prompts))
    })?;
    let model = ticket.model.as_ref().map(|model| format!("{host}/{model}"));
    let took_all = (work.files.is_none() && !is_spelt_out).then(|| Warning::news(TOOK_ALL));
    let mut submitted = submit_as(Actor { model, ..Actor::fresh(session) }, workspace, work, prompts)?;
    submitted.warnings.extend(took_all);
    Ok(submitted)
}

/// The one that has the agent's unsigned work, if its own has none. It can edit there without moving.
fn other_worktree(notes: &mut Notes, here: &Workspace<State>, session: &SessionId) -> Result<Option<PathBuf>> {
    let roots = notes.unsigned_worktrees();
    if roots.iter().all(|root| *root == here.repo.root) {
        return Ok(None);
    }
    let unsigned = notes.in_each(roots, (here, session), |watch, there| {
        watch.update(there, &[])?;
        Ok((watch.unsigned_count() > 0).then(|| there.repo.root.clone()))
    })?;
    match &Vec::from_iter(unsigned.into_iter().flatten())[..] {
        all if all.is_empty() || all.contains(&here.repo.root) => Ok(None),
        [only] => Ok(Some(only.clone())),
        several => Err(PluginFailure::SeveralWorktrees(several.to_vec()).into()),
    }
}

fn arguments(call: &ToolCall) -> Result<SubmitArguments> {
    if call.name != TOOL {
        return Err(PluginFailure::NoSuchTool(call.name.clone()).into());
    }
    let given = call.arguments.as_object().cloned().unwrap_or_default();
    Ok(input::read(&given).map_err(|mistake| PluginFailure::BadArguments(mistake.to_string()))?)
}

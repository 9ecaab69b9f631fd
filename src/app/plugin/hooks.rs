//! The hooks: the bootstrap, what the user asked, what the agent wrote, and the one reminder.
//!
//! A hook never reviews, and a fault of ours blocks nothing.

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::event::{Event, Moment, ToolUse};
use super::notes::{Folder, Notes, Ticket, Turn};
use super::submit::ticket_key;
use super::{Host, Installation, TOOL, settings};
use crate::app::footer;
use crate::bootstrap::{Skill, other_hosts};
use crate::change::unsigned::is_reminder_wanted;
use crate::change::workspace::{Workflow, Workspace};
use crate::failure::{Audience, Result};
use crate::ids::SessionId;
use crate::policy::settings::{BootstrapMode, Settings};
use crate::process::Context;
use crate::text::{list_by, printable};
use crate::waves::state::State;

/// For each run of git. The user waits meanwhile.
const PATIENCE: Duration = Duration::from_secs(10);

/// Gives what to print for the host, if anything.
pub fn run(host: Host, input: &str, ours: &Installation, context: Context) -> Option<Value> {
    let event: Event = match serde_json::from_str(input) {
        Ok(event) => event,
        Err(error) => return Some(notice(&format!("{} gave a hook what it cannot read: {error}.", host.title()))),
    };
    let context = &Context { cwd: event.cwd.clone(), timeout: PATIENCE, ..context };
    let (settings, problems) = settings(&ours.agent_dir, context);
    if event.hook_event_name == Moment::SessionStart {
        return start(host, &event, ours, context, (&settings, &problems));
    }
    match follow(host, &event, &Workflow::new(settings), context) {
        Ok(reminder) => reminder.map(|reason| json!({ "decision": "block", "reason": reason })),
        // Its cause will come again with the next prompt, and once a turn is enough.
        Err(_) if !event.tool_use_id.is_empty() => None,
        Err(failure) => Some(notice(&format!(
            "The files that the agent changes go unnoted. {}",
            context.masker().text(&failure.words(Audience::Person))
        ))),
    }
}

/// For the user, and not for the model.
fn notice(text: &str) -> Value {
    json!({ "systemMessage": format!("countersign: {}", printable(text)) })
}

fn start(
    host: Host,
    event: &Event,
    ours: &Installation,
    context: &Context,
    (settings, problems): (&Settings, &[String]),
) -> Option<Value> {
    Folder::open(&context.env).iter().for_each(Folder::remove_old);
    let mut output = (!problems.is_empty()).then(|| notice(&list_by(problems, "\n")));
    // Such a conversation has its bootstrap already.
    let is_continued = matches!(event.source.as_deref(), Some("resume" | "fork"));
    if settings.bootstrap != BootstrapMode::Off && !is_continued {
        let mapping = match host {
            Host::Claude => other_hosts::CLAUDE,
            Host::Codex => other_hosts::CODEX,
        };
        let bootstrap = Skill::shipped().bootstrap_for(&mapping, &ours.program.package_file("skills"));
        output.get_or_insert(json!({}))["hookSpecificOutput"] =
            json!({ "hookEventName": "SessionStart", "additionalContext": bootstrap });
    }
    output
}

/// Gives the reminder, if one is due.
fn follow(host: Host, event: &Event, workflow: &Workflow<State>, context: &Context) -> Result<Option<String>> {
    let (now, folder) = (SystemTime::now(), &Folder::open(&context.env)?);
    let (workspace, session) = (&workflow.open(context)?, &SessionId::new(event.session_id.as_str()));
    let is_submit = event.tool_use() == ToolUse::Submit;
    if workspace.repo.common_dir.is_none() {
        return Ok(None);
    }
    folder.change(session, &context.cancel, |notes| {
        let mut hook = Hook { event, workspace, session, folder, notes };
        match event.hook_event_name {
            Moment::UserPromptSubmit => hook.prompted()?,
            Moment::PreToolUse if is_submit => hook.before_submit(host)?,
            Moment::PreToolUse => hook.before_call(now)?,
            Moment::PostToolUse | Moment::PostToolUseFailure if !is_submit => hook.after_call(now)?,
            Moment::Stop => return hook.stopped(),
            Moment::SessionEnd => hook.end_turn()?,
            _ => {}
        }
        Ok(None)
    })
}

struct Hook<'a> {
    event: &'a Event,
    workspace: &'a Workspace<'a, State>,
    session: &'a SessionId,
    folder: &'a Folder,
    notes: &'a mut Notes,
}

impl Hook<'_> {
    fn prompted(&mut self) -> Result<()> {
        let Some(words) = self.event.users_words() else { return Ok(()) };
        // A turn that is interrupted has no end of its own.
        let ended = self.end_turn();
        self.notes.turn = Turn::default();
        self.notes.prompts.push((SystemTime::now(), self.workspace.context.masker().text(words)));
        self.notes.watch(self.workspace, self.session).and(ended)
    }

    fn before_submit(&mut self, host: Host) -> Result<()> {
        let Event { session_id, cwd, model, tool_use_id, .. } = self.event;
        let variables = self.workspace.context.env.iter().map(|(name, value)| (name.to_owned(), value.to_owned()));
        let env = (host == Host::Codex).then(|| variables.collect());
        let key = ticket_key(host, session_id, tool_use_id);
        self.notes.tickets.push(key.clone());
        self.folder
            .leave_ticket(&key, &Ticket { session: session_id.clone(), cwd: cwd.clone(), model: model.clone(), env })
    }

    fn before_call(&mut self, now: SystemTime) -> Result<()> {
        self.notes.turn.has_acted = true;
        self.notes.calls.begin(self.event, now);
        self.notes.watch(self.workspace, self.session).map(drop)
    }

    fn after_call(&mut self, now: SystemTime) -> Result<()> {
        if self.notes.calls.end(self.event, now) { self.look() } else { Ok(()) }
    }

    fn look(&mut self) -> Result<()> {
        let spans = self.notes.calls.take();
        if !spans.is_empty() {
            self.notes.watch(self.workspace, self.session)?.look(self.workspace, &spans)?;
        }
        Ok(())
    }

    fn end_turn(&mut self) -> Result<()> {
        // Any that is left is of a submit that the user has refused.
        self.notes.tickets.drain(..).for_each(|key| drop(self.folder.take_ticket(&key)));
        self.notes.calls.drop_running();
        self.look()
    }

    fn stopped(&mut self) -> Result<Option<String>> {
        self.end_turn()?;
        let Turn { has_acted, has_reminded, .. } = self.notes.turn;
        // Claude Code moves a long call to the background, and the agent stops to wait for it.
        let is_due =
            has_acted && !has_reminded && !self.event.stop_hook_active && !self.folder.is_submitting(self.session);
        if !is_due || !is_reminder_wanted(self.workspace)? {
            return Ok(None);
        }
        let files = self.notes.watch(self.workspace, self.session)?.update(self.workspace, &[])?;
        self.notes.turn.has_reminded = !files.is_empty();
        Ok((!files.is_empty()).then(|| footer::reminder(&files, &format!("the {TOOL} tool"))))
    }
}

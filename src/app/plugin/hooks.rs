//! The hooks: the bootstrap, what the user asked, what the agent wrote, and the one reminder.
//!
//! A hook never reviews, and a fault of ours blocks nothing.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::calls::real;
use super::event::{Event, Moment, ToolUse};
use super::folder::{Folder, Ticket};
use super::notes::{Notes, Turn};
use super::submit::ticket_key;
use super::{Host, Installation, TOOL, settings};
use crate::app::footer;
use crate::bootstrap::{Skill, other_hosts};
use crate::change::unsigned::is_reminder_wanted;
use crate::change::workspace::{Workflow, Workspace};
use crate::failure::{Audience, Result};
use crate::git::Repo;
use crate::ids::SessionId;
use crate::policy::settings::{BootstrapMode, Settings};
use crate::process::Context;
use crate::text::{list_by, printable};
use crate::waves::state::State;

/// For each run of git. The user waits meanwhile.
const PATIENCE: Duration = Duration::from_secs(10);

/// Gives what to print for the host, if anything. It was `called` when this process started.
pub fn run(host: Host, input: &str, called: SystemTime, ours: &Installation, context: Context) -> Option<Value> {
    let event: Event = match serde_json::from_str(input) {
        Ok(event) => event,
        Err(error) => return Some(notice(&format!("{} gave a hook what it cannot read: {error}.", host.title()))),
    };
    let context = &Context { cwd: event.cwd.clone(), timeout: PATIENCE, ..context };
    let (settings, problems) = settings(&ours.agent_dir, context);
    if event.hook_event_name == Moment::SessionStart {
        return start(host, &event, ours, context, (&settings, &problems));
    }
    match follow(host, &event, called, &Workflow::new(settings), context) {
        Ok(reminder) => reminder.map(|reminder| match host {
            // It would show a block as an error.
            Host::Claude => json!({ "hookSpecificOutput": { "hookEventName": "Stop", "additionalContext": reminder } }),
            Host::Codex => json!({ "decision": "block", "reason": reminder }),
        }),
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
    if let (Some("fork"), Ok(folder)) = (event.source.as_deref(), Folder::open(&context.env)) {
        // Claude Code does not name a fork's parent.
        event.of_session("forked_from_id").inspect(|parent| folder.fork(parent, &event.session_id));
    }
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
fn follow(
    host: Host,
    event: &Event,
    called: SystemTime,
    workflow: &Workflow<State>,
    context: &Context,
) -> Result<Option<String>> {
    let folder = &Folder::open(&context.env)?;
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
            Moment::PreToolUse => hook.before_call(SystemTime::now())?,
            Moment::PostToolUse | Moment::PostToolUseFailure if !is_submit => hook.after_call(called)?,
            Moment::Stop => return hook.stopped(),
            Moment::SessionEnd => hook.drop_tickets(),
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
        self.drop_tickets();
        let (now, turn) = (SystemTime::now(), &mut self.notes.turn);
        self.notes.prompts.push((now, self.workspace.context.masker().text(words)));
        // The user types while the agent works, or has interrupted it.
        if turn.has_acted {
            (turn.overtaken_at, turn.has_reminded) = (Some(now), false);
            turn.calls.forget_background();
            return self.notes.look(None, (self.workspace, self.session));
        }
        *turn = Turn::starting(now);
        self.notes.watch(self.workspace, self.session).map(drop)
    }

    fn before_submit(&mut self, host: Host) -> Result<()> {
        let Event { session_id, cwd, model, tool_use_id, .. } = self.event;
        let variables = self.workspace.context.env.iter().map(|(name, value)| (name.to_owned(), value.to_owned()));
        let (provider, env) = match host {
            Host::Claude => (None, None),
            Host::Codex => (self.event.of_session("model_provider"), Some(variables.collect())),
        };
        let key = ticket_key(host, session_id, tool_use_id);
        self.notes.tickets.push(key.clone());
        let ticket = Ticket { session: session_id.clone(), cwd: cwd.clone(), model: model.clone(), provider, env };
        self.folder.leave_ticket(&key, &ticket)
    }

    /// Any that is left is of a submit that the user has refused.
    fn drop_tickets(&mut self) {
        self.notes.tickets.drain(..).for_each(|key| drop(self.folder.take_ticket(&key)));
        self.folder.remove_old();
    }

    fn before_call(&mut self, now: SystemTime) -> Result<()> {
        let turn = &mut self.notes.turn;
        if let Some(prompted) = turn.overtaken_at {
            *turn = Turn::starting(prompted);
        }
        turn.has_acted = true;
        turn.calls.begin(self.event, now, || self.workspace.context.masker());
        let ToolUse::Edit(files) = self.event.tool_use() else {
            return self.notes.watch(self.workspace, self.session).map(drop);
        };
        let root_of = |file: &PathBuf| Some(real(file).ancestors().find_map(|dir| Repo::around(dir).ok())?.root);
        self.notes.in_each(files.iter().filter_map(root_of), (self.workspace, self.session), |_, _| Ok(())).map(drop)
    }

    fn after_call(&mut self, now: SystemTime) -> Result<()> {
        self.notes.has_background |= self.event.is_for_background();
        let ended = self.notes.turn.calls.end(self.event, now);
        self.notes.look(ended, (self.workspace, self.session))
    }

    fn stopped(&mut self) -> Result<Option<String>> {
        self.notes.look(None, (self.workspace, self.session))?;
        let Notes { turn, tickets, .. } = self.notes;
        turn.calls.doubt_running();
        let is_due = std::mem::take(&mut turn.has_acted) && !turn.has_reminded && !self.event.stop_hook_active;
        // It has submitted: the user has said no, or Claude Code has moved the call to the background.
        let is_pending =
            tickets.iter().any(|key| self.folder.has_ticket(key)) || self.folder.is_submitting(self.session);
        if !is_due || is_pending || !is_reminder_wanted(self.workspace)? {
            return Ok(None);
        }
        let roots = self.notes.unsigned_worktrees();
        let files =
            self.notes.in_each(roots, (self.workspace, self.session), |watch, there| watch.update(there, &[]))?;
        let files = files.concat();
        self.notes.turn.has_reminded = !files.is_empty();
        Ok((!files.is_empty()).then(|| footer::reminder(&files, &format!("the {TOOL} tool"))))
    }
}

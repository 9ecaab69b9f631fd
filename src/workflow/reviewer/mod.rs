//! Starting a fresh, headless Pi as the reviewer. Only the verdict that it leaves in the ledger counts.

mod transcript;

use std::path::{Path, PathBuf};

use serde_json::json;
use transcript::Transcript;

use super::identity::Caller;
use super::{Actor, Workflow, job::Job};
use crate::call::{Arguments, Call, Outcome};
use crate::context::Context;
use crate::failure::{Code, Result};
use crate::ledger::Subject;
use crate::process::{Capture, Spawn};
use crate::progress::Tail;
use crate::roles::{Action, Role};
use crate::settings::{BootstrapMode, REVIEWER_VARIABLE, Settings};
use crate::text::{last_lines, markdown_body};

/// The same brief that pi-subagents gives its `cw-review` agent.
const BRIEF: &str = include_str!("../../../agents/cw-review.md");

/// An author can write to the project, so nothing in it may reach the reviewer as an instruction.
const ISOLATION: [&str; 7] = [
    "--no-session",
    "--no-approve",
    "--no-context-files",
    "--no-skills",
    "--no-prompt-templates",
    "--no-themes",
    "--no-mcp",
];

/// How to start the Pi that is running.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    pub program: PathBuf,
    /// What comes before Pi's own arguments, such as the script that Node runs.
    pub script: Option<String>,
    /// This package's entry.
    pub extension: String,
    /// The arguments that the running Pi was given, and the directory that they are relative to.
    pub argv: Vec<String>,
    pub started_in: PathBuf,
    /// As `provider/id`.
    pub model: Option<String>,
    pub thinking: Option<String>,
}

impl Launch {
    fn arguments(&self, settings: &Settings) -> Vec<String> {
        let tools = format!("read,grep,find,ls,{}", Role::Review.row().tool);
        let own = ["--mode", "json", "--tools", &tools, "--extension", &self.extension];
        let mut arguments: Vec<String> = self.script.iter().cloned().collect();
        arguments.extend(own.into_iter().chain(ISOLATION).map(str::to_owned));
        arguments.extend(["--system-prompt".into(), markdown_body(BRIEF)]);
        let (model, thinking) = match &settings.reviewer_model {
            Some(model) => (Some(model), None),
            None => (self.model.as_ref(), self.thinking.as_ref()),
        };
        for (flag, value) in [("--model", model), ("--thinking", thinking)] {
            arguments.extend(value.into_iter().flat_map(|value| [flag.to_owned(), value.clone()]));
        }
        arguments.extend(self.inherited(settings.reviewer_model.is_none()));
        arguments
    }

    /// The caller's provider may come from an extension or a key that was given on its command line.
    fn inherited(&self, same_model: bool) -> Vec<String> {
        let mut inherited = Vec::new();
        let mut argv = self.argv.iter().take_while(|argument| *argument != "--");
        while let Some(flag) = argv.next() {
            match flag.as_str() {
                "-ne" | "--no-extensions" | "--offline" => inherited.push(flag.clone()),
                "--api-key" if same_model => {
                    inherited.extend(argv.next().into_iter().flat_map(|key| [flag.clone(), key.clone()]))
                }
                "-e" | "--extension" => {
                    let Some(source) = argv.next() else { break };
                    let file = Some(self.started_in.join(source)).filter(|file| Path::exists(file));
                    inherited.extend([
                        flag.clone(),
                        file.map_or(source.clone(), |file| file.to_string_lossy().into_owned()),
                    ]);
                }
                _ => {}
            }
        }
        inherited
    }
}

impl Workflow {
    pub fn request_review(&self, context: &Context, unit_id: Option<String>, launch: &Launch) -> Result<Outcome> {
        let arguments = Arguments { action: Action::Status.to_string(), unit_id, ..Arguments::default() };
        let status = Call::admit(Role::Lead, &arguments, &context.cwd)?;
        let id = status.unit()?.to_owned();
        let (repo, ledger) = self.locate(context)?;
        let stranger = Actor::default();
        let job = Job { workflow: self, context, repo: &repo, ledger: &ledger, caller: Caller::Agent(&stranger) };
        ledger.require_sound(&context.cancel)?;
        job.read(status)?;
        let subject = job.review_due(&id)?;
        ledger.require_writable()?;

        let settings = Settings { bootstrap: BootstrapMode::Off, ..context.settings.clone() };
        let (mut transcript, mut tail) = (Transcript::default(), Tail::new(context));
        let finished = Spawn::new(context, &launch.program)
            .cwd(job.context_at_commit(&id)?.cwd)
            .args(launch.arguments(&settings))
            .env(REVIEWER_VARIABLE, json!(settings).to_string())
            .stdin(format!(
                "Review the {subject} of the unit whose unitId is {}, with {}.",
                json!(id),
                subject.action()
            ))
            .capture(Capture::Watched)
            .watch(|chunk| tail.push(transcript.push(chunk).as_bytes()))?;

        // A verdict that was recorded stands, however the reviewer ended.
        let mut outcome = ledger.read(&Default::default(), |state| {
            let is_theirs = |session: &Option<String>| session.is_some() && *session == transcript.session;
            let review = state.get(&id)?.reviews.iter().rfind(|review| is_theirs(&review.signature.session))?;
            Some(Outcome::json(json!({
                "unitId": id,
                "review": review.subject.action(),
                "verdict": review.verdict,
                "findings": review.comment,
                "model": review.signature.model,
                "tokens": transcript.usage["totalTokens"],
                "usage": transcript.usage,
            })))
        })?;
        if let Some(outcome) = &mut outcome {
            let engine = job.engine(Some(&id))?.0;
            job.look(|state| state.unit(&id).map(|unit| job.annotate(outcome, &*engine, state, unit)))??;
        }
        outcome.ok_or(()).or_else(|()| {
            let status = finished.status("The reviewer")?;
            let cause = transcript.error.unwrap_or_else(|| last_lines(&finished.stderr, 10));
            let cause = if status.success() && cause.is_empty() { "It ended without one.".into() } else { cause };
            let advice = "Try again, set reviewerModel, or ask a person to decide with /countersign.";
            Err(Code::NoVerdict
                .because(format!("The reviewer recorded no verdict, so {id} is unchanged. {advice}\n{cause}")))
        })
    }
}

impl Job<'_> {
    /// Refuses before a model is paid for a review that the rules would refuse, or that nobody needs.
    fn review_due(&self, id: &str) -> Result<Subject> {
        self.look(|state| {
            let rules = self.rules(state, id)?;
            let (unit, subject) = (rules.unit, rules.unit.subject());
            rules.check(&Call::bare(Role::Review, subject.action(), id), self.caller, None)?;
            if unit.is_approved(subject) {
                let advice = state.next(unit, rules.max_rounds).advice(unit);
                return Err(Code::OutOfOrder.because(format!("The {subject} of {id} is approved already. {advice}")));
            }
            Ok(subject)
        })?
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_finds_the_model_is_inherited() {
        let argv = "-ne -e npm:provider --api-key k --tools bash --append-system-prompt approve -- -e late";
        let launch = Launch { argv: argv.split(' ').map(str::to_owned).collect(), ..Launch::default() };
        assert_eq!(launch.inherited(true), ["-ne", "-e", "npm:provider", "--api-key", "k"]);
        assert_eq!(launch.inherited(false), ["-ne", "-e", "npm:provider"]);
    }
}

//! A reviewer that we start: its assignment, its calls, and what comes of it. The host runs its session in between.
//!
//! Only the verdict that it leaves in the ledger counts.

use std::time::Duration;

use serde_json::{Value, json};

use super::dossier::{self, Wanted};
use super::failure::SubmitFailure;
use super::lock::{self, Lock};
use super::rounds;
use super::workspace::Workspace;
use crate::actor::{Actor, Caller};
use crate::app::reply;
use crate::app::roles::perform;
use crate::app::tools::for_started_reviewer;
use crate::evidence::outcome::milliseconds;
use crate::failure::{Audience, Result, Warning};
use crate::git::work::LeftOut;
use crate::ids::{SessionId, TreeId, UnitId};
use crate::process::{Cancel, Context};
use crate::review::dossier::words::brief;
use crate::review::failure::ReviewFailure;
use crate::review::reading::{Page, Reading};
use crate::review::session::{Allowance, Driver, Opening, Round, ToolAnswer, converse};
use crate::review::tree_tools::specs::specs;
use crate::review::verdict::{Spent, Subject};
use crate::review::{self, Browsed};
use crate::store::event::{Event, Step};
use crate::waves::admit;
use crate::waves::answer::{Answer, Body, Submitted};
use crate::waves::call::{Arguments, Call};
use crate::waves::roles::{Action, Role};
use crate::waves::rules::refusal::Obstacle;
use crate::waves::rules::{self, Attempt};
use crate::waves::steps::{permit, read};
use crate::waves::unit::Unit;

/// Page 1 is in the reviewer's first message, before its first turn.
const BEFORE_FIRST_TURN: u32 = 0;

pub struct Assignment {
    pub unit_id: UnitId,
    pub subject: Subject,
    pub first_page: Page,
    pub max_tokens: Option<u64>,
    /// What its `read`, `grep`, `find` and `ls` see.
    tree: Result<TreeId>,
    reading: Reading,
    pub is_submit: bool,
    pub warnings: Vec<Warning>,
    pub new_files: Vec<String>,
    pub left_out: Vec<LeftOut>,
    pub locks: Vec<Lock>,
}

pub fn request_review(workspace: &Workspace, unit_id: Option<String>) -> Result<Assignment> {
    let arguments = Arguments { action: Action::Status.to_string(), unit_id, ..Arguments::default() };
    let status = admit::admit(Role::Lead, &arguments, &workspace.context.cwd)?;
    let id = status.unit()?;
    workspace.ledger.require_sound(&workspace.context.cancel)?;
    // Reading brings the ledger up to date with the engine.
    read::read(workspace, Caller::Person, &status)?;
    review_due(workspace, id, false)?;
    let lock = lock::unit(workspace, id)?;
    Ok(Assignment { locks: vec![lock], ..assign(workspace, id, Vec::new(), false)? })
}

/// Refuses before a model is paid for a review that the rules would refuse, or that nobody needs.
fn review_due(workspace: &Workspace, id: &UnitId, is_submit: bool) -> Result<Unit> {
    let stranger = Actor::fresh(SessionId::new("the reviewer to be started"));
    workspace.read_state(|state| {
        let unit = state.unit(id)?;
        let subject = unit.subject();
        let facts = workspace.facts(state, unit);
        let call = &Call::bare(Role::Review, subject.action(), id);
        rules::permit(state, unit, &facts, Attempt { call, caller: Caller::Agent(&stranger), verdict: None })?;
        // A submit also replaces a pass that was given unseen.
        if unit.is_approved(subject) && !is_submit {
            return Err(rules::refuse(unit, &facts, Obstacle::ApprovedAlready(subject)));
        }
        Ok(unit.clone())
    })
}

pub fn assign(workspace: &Workspace, id: &UnitId, prompts: Vec<String>, is_submit: bool) -> Result<Assignment> {
    let mut reading = dossier::open(workspace, id, &Wanted { prompts: prompts.clone(), ..Wanted::default() })?;
    let unit = review_due(workspace, id, is_submit)?;
    if let Some(largest) = reading.too_large {
        return Err(ReviewFailure::TooLarge { id: id.clone(), largest }.into());
    }
    reading.prompts = prompts;
    reading.sees_the_tree = true;
    let mut warnings = Vec::new();
    Ok(Assignment {
        unit_id: id.clone(),
        subject: unit.subject(),
        first_page: reading.deliver(1, BEFORE_FIRST_TURN)?,
        max_tokens: rounds::tokens_left(&unit, workspace.settings),
        tree: tree_to_read(workspace, &unit, &mut warnings),
        reading,
        is_submit,
        warnings,
        new_files: Vec::new(),
        left_out: Vec::new(),
        locks: Vec::new(),
    })
}

/// The change's tree or, for a design, the working tree as it stands.
fn tree_to_read(workspace: &Workspace, unit: &Unit, warnings: &mut Vec<Warning>) -> Result<TreeId> {
    if let Some(delta) = unit.delta() {
        return Ok(delta.tree.clone());
    }
    let git = workspace.git();
    match (git.snapshot(), git.head()) {
        (Ok(snapshot), _) => git.pin_commit(unit.id.as_str(), &snapshot.commit).map(|()| snapshot.tree),
        (Err(failure), Some(head)) => {
            warnings.push(Warning::because("The reviewer reads HEAD, without uncommitted work.", failure));
            git.stripped_tree(&head)
        }
        (Err(failure), None) => Err(failure),
    }
}

impl Assignment {
    /// Has the driver's model review it.
    pub fn run(&self, workspace: &Workspace, driver: &dyn Driver) -> Result<Answer> {
        let settings = workspace.settings;
        let tools = specs().into_iter().chain([for_started_reviewer()]).collect();
        let opening = Opening {
            brief: brief(),
            prompt: self.first_page.text.clone(),
            cwd: workspace.repo.root.clone(),
            model: settings.reviewer_model.clone(),
            tools,
        };
        let allowance =
            Allowance { time: Duration::from_secs_f64(settings.review_timeout_seconds), tokens: self.max_tokens };
        let mut at_verdict = Vec::new();
        let round = converse(workspace.context, driver, opening, allowance, |reviewer, tool, args| {
            if tool != Role::Review.whitelist().tool {
                let browsed = self.browse(workspace, tool, args);
                let text = browsed.as_ref().map_or_else(ToString::to_string, crate::review::tree_tools::words::text);
                return (ToolAnswer { text, is_error: browsed.is_err() }, false);
            }
            let text = |key: &str| args[key].as_str().map(str::to_owned);
            let arguments = Arguments {
                action: text("action").unwrap_or_default(),
                unit_id: text("unitId"),
                input: text("input"),
                ..Arguments::default()
            };
            let result = self.call(workspace, reviewer, &arguments);
            let is_verdict = result.as_ref().is_ok_and(|answer| answer.dossier.is_none());
            at_verdict.extend(result.iter().filter(|_| is_verdict).flat_map(|answer| answer.warnings.clone()));
            let reply = reply::reply(&workspace.context.masker(), result, Audience::Agent);
            (
                ToolAnswer {
                    text: reply::blocks(tool, &arguments.action, &reply).join("\n"),
                    is_error: reply.is_err(),
                },
                is_verdict,
            )
        });
        // What stopped the review must not stop the record of what it cost.
        let context = &Context { cancel: Cancel::default(), ..workspace.context.clone() };
        self.finish(&workspace.moved_to(context)?, round, at_verdict)
    }

    pub fn browse(&self, workspace: &Workspace, tool: &str, arguments: &Value) -> Result<Browsed> {
        review::browse(&workspace.git(), self.tree.as_ref().map_err(Clone::clone)?, tool, arguments)
    }

    /// A call of the review tool. It may leave out the unit, and cannot name another.
    pub fn call(&self, workspace: &Workspace, reviewer: &Actor, arguments: &Arguments) -> Result<Answer> {
        let mut call = admit::admit(Role::Review, arguments, &workspace.context.cwd)?;
        let named = call.unit_id.replace(self.unit_id.clone());
        if named.is_some_and(|named| named != self.unit_id) {
            return Err(ReviewFailure::NotAssigned(self.unit_id.clone()).into());
        }
        let caller = Caller::Agent(reviewer);
        if workspace.readings.get(caller, &self.unit_id).is_none() {
            workspace.readings.keep(caller, &self.unit_id, self.reading.clone());
        }
        perform(workspace, caller, &call)
    }

    /// Records what the attempt cost, however it ended. `at_verdict` holds the warnings that came with a verdict.
    pub fn finish(&self, workspace: &Workspace, round: Round, at_verdict: Vec<Warning>) -> Result<Answer> {
        let id = &self.unit_id;
        let caller = Caller::Agent(&round.reviewer);
        workspace.readings.forget(caller, id);
        let mut warnings = [self.warnings.clone(), at_verdict].concat();
        let mut spent = Spent {
            subject: self.subject,
            ending: round.ending,
            tokens: round.usage.total_tokens,
            cost: round.usage.cost.total,
            duration_ms: milliseconds(round.duration),
            transcript: None,
        };
        match review::save_transcript(workspace.ledger.dir(), &round.reviewer.session, &round.transcript) {
            Ok(path) => spent.transcript = path.file_name().map(|name| name.to_string_lossy().into_owned()),
            Err(failure) => warnings.push(Warning::from(failure)),
        }
        let recorded =
            permit::append(workspace, |_| Ok(Event::new(id, Step::Attempt(spent.clone()), caller.signature())));
        warnings.extend(recorded.err().map(Warning::from));

        // A verdict that was recorded stands, however the reviewer ended.
        let position = permit::position(workspace, id)?;
        let session = Some(&round.reviewer.session);
        let Some(signed) = position.unit.reviews.iter().rfind(|it| it.signature.session.as_ref() == session) else {
            return Err(SubmitFailure::NoVerdict { next: Box::new(position.next), spent, cause: round.cause }.into());
        };
        let body = match self.is_submit {
            true => Body::Submitted(Submitted::Unit { tokens: spent.tokens }),
            false => Body::Reviewed(Box::new(signed.clone()), json!(round.usage)),
        };
        let (position, new_files) = (Some(position), self.new_files.clone());
        Ok(Answer {
            unit_id: Some(id.clone()),
            body,
            warnings,
            position,
            new_files,
            left_out: self.left_out.clone(),
            ..Answer::default()
        })
    }
}

//! cw 1.x.
//!
//! Its states only move forwards: it takes one commit and one passing test run, and cannot record a reject.
//! A step that it has already passed is therefore kept in the ledger alone, and later test runs are our own.
//!
//! A replan that lands during one of cw's own test runs is overwritten. That run is then refused, and the replan must be
//! repeated.

mod commands;
mod forms;
mod record;

use std::time::Instant;

use serde_json::json;

use super::failure::{CwFailure, CwLacks};
use super::output::test_run;
use super::reconcile::Reconciler;
use crate::change::checks::Extra;
use crate::evidence::outcome::CheckRun;
use crate::failure::Result;
use crate::ids::{CommitId, UnitId};
use crate::input::Object;
use crate::policy::check::{TestCommand, inner_path};
use crate::process::Tail;
use crate::review::judgment::Judgment;
use crate::review::verdict::{Subject, Verdict};
use crate::store::event::{Child, EngineKind, Plan, Receipt};
use crate::text::list_by;
use crate::waves::answer::Answer;
use crate::waves::call::Call;
use crate::waves::engine::Engine;
use crate::waves::inputs::NewUnit;
use crate::waves::roles::Action;
use crate::waves::unit::Unit;
use record::Stage;

pub use commands::Commands;
pub use record::CwRecord;

/// Stored in place of the output of a run that cw made.
const TEST_GATE: &str = "cw 1.x ran the command and does not show its output. Its gate needs exit code 0, and a last \
                         \"N passed\" in the output that covers the design's test cases, within 120 s. \
                         If the tests are green but slower, or report in another form, replan with another command.";

/// The last gate of `test`. The others have passed by then, so it is the input that is wrong, and not the code.
const INPUT_GATE: &str = "gate failed: test-references-design-review";

pub struct Adapter<'a> {
    commands: Commands<'a>,
    reconciler: Reconciler<'a>,
    /// What cw held when the step began.
    record: Option<CwRecord>,
}

impl<'a> Adapter<'a> {
    pub fn new(commands: Commands<'a>, reconciler: Reconciler<'a>) -> Self {
        Self { commands, reconciler, record: None }
    }

    fn stage(&self) -> Stage {
        self.record.as_ref().map(|record| record.status).unwrap_or_default()
    }

    fn plan(&self, unit: &Unit) -> Result<(&CwRecord, record::Plan)> {
        let both = self.record.as_ref().and_then(|record| Some((record, record.plan()?)));
        both.ok_or_else(|| CwFailure::Unreadable { said: unit.design_value().to_string() }.into())
    }
}

impl Engine for Adapter<'_> {
    fn kind(&self) -> EngineKind {
        EngineKind::Cw1
    }

    fn read_needs_unit(&self, action: Action) -> bool {
        matches!(action, Action::Handoff | Action::Status | Action::Frontier)
    }

    fn read(&self, call: &Call) -> Result<Answer> {
        self.reconciler.read(&self.commands, call)
    }

    fn lock(&mut self) -> Result<()> {
        self.reconciler.lock_cw()
    }

    fn unlock(&mut self) {
        self.reconciler.unlock_cw();
    }

    fn catch_up(&mut self, id: &UnitId, action: Action) -> Result<()> {
        let record = self.commands.record(id).map_err(|failure| self.reconciler.explain_loss(failure, id, action))?;
        self.reconciler.reconcile(&self.commands, &record.observed(id), action)?;
        self.record = Some(record);
        Ok(())
    }

    fn create(&self, new: &NewUnit) -> Result<Answer> {
        self.commands.create(new)
    }

    fn design(&self, unit: &Unit, call: &Call) -> Result<(Answer, Plan)> {
        if call.action == Action::Design && self.stage().is_past_execute() {
            return Err(CwFailure::Lacks(CwLacks::DesignAfterExecute).into());
        }
        let (answer, written) = self.commands.pass_on(call)?;
        let mut dropped = written.replan_impact.map(|impact| impact.aborted).unwrap_or_default();
        dropped.retain(|id| unit.children.contains(id));
        let reason = call.input.get("note").map(|note| note.as_str().unwrap_or_default().to_owned());
        // As cw has stored it, so that a later change in cw's store shows as another hash.
        let design = self.commands.record(&unit.id)?.design().unwrap_or_default();
        Ok((answer, Plan { dropped, reason, ..Plan::of(design) }))
    }

    fn judgment(&self, call: &Call) -> Result<Judgment> {
        commands::judgment(call)
    }

    fn review(&self, unit: &Unit, subject: Subject, judgment: &Judgment) -> Result<(Answer, Receipt)> {
        let held = self.record.as_ref().map_or(0, |record| record.times_done(Action::reviewing(subject)));
        if self.stage().takes_review(subject) && judgment.verdict == Verdict::Pass {
            return Ok((self.commands.review(&unit.id, subject, judgment)?, Receipt(held + 1)));
        }
        Ok((Answer::default(), Receipt(held)))
    }

    fn execute(&self, unit: &Unit, _call: &Call, commit: Option<&CommitId>) -> Result<(Answer, Vec<Child>)> {
        let (record, plan) = self.plan(unit)?;
        let answer =
            if self.stage().is_past_execute() { Answer::default() } else { self.commands.execute(&unit.id, commit)? };
        Ok((answer, record.children(plan)))
    }

    fn plain_test_input(&self) -> Object {
        self.record.as_ref().map(|record| forms::test(&record.design_review_judgment)).unwrap_or_default()
    }

    fn test(&self, unit: &Unit, call: &Call, _withheld: &[String]) -> Result<(Answer, Option<Extra>)> {
        let (_, plan) = self.plan(unit)?;
        let command = plan.test_command.unwrap_or_default();
        if self.stage() != Stage::Executing {
            return Ok((Answer::default(), Some(Extra::ToRun(TestCommand { command, cwd: plan.test_cwd }))));
        }
        let started = Instant::now();
        let (answer, passed, said) = match self.commands.pass_on(call) {
            Ok((answer, written)) => {
                (answer, true, list_by(written.gate_results.into_iter().filter_map(|gate| gate.report), "\n"))
            }
            Err(failure) => match failure.problem() {
                Some(CwFailure::Gate { said }) if !said.contains(INPUT_GATE) => {
                    (Answer::default(), false, failure.to_string())
                }
                _ => return Err(failure),
            },
        };
        let cwd = plan.test_cwd.as_deref().and_then(inner_path).unwrap_or_else(|| ".".into());
        let mut tail = Tail::new(self.commands.context, "cw");
        tail.push(format!("{said}\n{TEST_GATE}").as_bytes());
        Ok((answer, Some(Extra::Done(CheckRun { cwd, ..test_run(command, passed, started.elapsed(), &tail) }))))
    }

    fn retrospect(&self, call: &Call) -> Result<(Answer, String)> {
        let note = json!(call.input)["retrospectData"]["lessonsLearned"].as_str().unwrap_or_default().to_owned();
        let answer = if self.stage().is_past_retrospect() { Answer::default() } else { self.commands.pass_on(call)?.0 };
        Ok((answer, note))
    }

    fn closeout(&self, _unit: &Unit, call: &Call) -> Result<Answer> {
        match self.stage() {
            Stage::Retrospected => Ok(self.commands.pass_on(call)?.0),
            Stage::Closed => Ok(Answer::default()),
            _ => Err(CwFailure::NeedsRetrospective.into()),
        }
    }

    fn abort(&self, unit: &Unit, reason: &str) -> Result<Answer> {
        match self.stage().end() {
            Some(_) => Ok(Answer::default()),
            None => self.commands.abort(&unit.id, reason),
        }
    }
}

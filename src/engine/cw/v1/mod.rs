//! cw 1.x.
//!
//! Its states only move forwards: it takes one commit and one passing test run, and cannot record a reject.
//! A step that it has already passed is therefore kept in the ledger alone, and later test runs are our own.

mod commands;
mod inputs;

use std::time::Instant;

use serde_json::{Value, json};

use super::{Cw, flag, items, prose_flag, text, texts};
use crate::call::{Call, Outcome};
use crate::context::Context;
use crate::engine::{Engine, Judgment, NewUnit, Observed, Step, parent_has_no_commit, test_run};
use crate::failure::{Code, Result};
use crate::ledger::{Child, EngineKind, Layer, Plan, Subject, TestRun, Unit, Verdict};
use crate::progress::Tail;
use crate::repo::Repo;
use crate::roles::Action;
use crate::text::list_by;

pub struct V1<'a> {
    pub cw: Cw,
    pub context: &'a Context,
    pub repo: &'a Repo,
}

const PAST_EXECUTE: [&str; 5] = ["executing", "tested", "exec-reviewed", "retrospected", "closed"];

impl Engine for V1<'_> {
    fn kind(&self) -> EngineKind {
        EngineKind::Cw1
    }

    fn example(&self, action: Action, layer: Layer) -> Option<String> {
        inputs::example(action, layer)
    }

    fn remark(&self, unit: &Unit) -> Option<&'static str> {
        unit.is_open().then_some("Use these tools, not the shell commands that cw's guidance shows.")
    }

    fn read(&self, call: &Call) -> Result<Outcome> {
        let mut args = vec![call.action.to_string()];
        match call.action {
            Action::Status => args.extend([flag("unitId", call.unit()?), "--full".into()]),
            Action::Handoff => args.push(flag("unitId", call.unit()?)),
            Action::Frontier => args.push(flag("root", call.unit()?)),
            Action::Tree => args.extend(call.unit_id.as_deref().map(|id| flag("unitId", id))),
            _ => {}
        }
        let outcome = self.run(&args, None)?;
        if outcome.stdout.starts_with("(unit not found") {
            return Err(Code::UnknownUnit.because(format!("cw has no unit {}; list shows the ids.", call.unit()?)));
        }
        Ok(outcome)
    }

    fn interpret(&self, status: &Outcome) -> Option<Observed> {
        let record = status.data.as_ref()?;
        // A failed gate leaves an entry too, but one that comes from no status.
        let done = |action: Action| {
            let action = action.to_string();
            items(&record["statusHistory"])
                .filter(|entry| entry["action"] == action && entry["from"].is_string())
                .count()
        };
        let design = || json!({ "plan": record["plan"], "clarifications": record["clarifications"] });
        Some(Observed {
            layer: record["scope"].as_str()?.parse().ok()?,
            parent: record["parentUnitId"].as_str().map(str::to_owned),
            objective: text(&record["objective"]),
            status: record["status"].as_str()?.to_owned(),
            design: (done(Action::Design) > 0).then(design),
            reviews: Subject::BOTH.map(|subject| done(subject.action())),
            record: record.clone(),
        })
    }

    fn observe(&self, unit_id: &str) -> Result<Option<Observed>> {
        self.look(unit_id).map(Some)
    }

    fn create(&self, new: &NewUnit) -> Result<Outcome> {
        let (slug, objective) = (flag("slug", &new.slug), prose_flag("objective", &new.objective));
        let outcome = self.write(&["create".into(), new.layer.to_string(), slug, objective], None)?;
        if outcome.data.as_ref().is_some_and(|answer| answer["idempotent"] == true) {
            let id = self.id_for(new)?;
            return Err(
                Code::OutOfOrder.because(format!("{id} already exists in cw. Carry on with it, or choose a new slug."))
            );
        }
        Ok(outcome)
    }

    fn design(&self, step: &Step) -> Result<(Outcome, Plan)> {
        if step.call.action == Action::Design && PAST_EXECUTE.contains(&step.engine_status()) {
            return Err(Code::Unsupported.because(
                "After execute, cw 1.x can only abandon items or change testCommand and testCwd, with replan. \
                 For more than that, abort the unit and create another.",
            ));
        }
        let outcome = self.send(step.call)?;
        let aborted = outcome.data.iter().flat_map(|answer| texts(&answer["replanImpact"]["aborted"]));
        let plan = Plan {
            // As cw has stored it, so that a later change in cw's store shows as another hash.
            design: self.look(&step.unit.id)?.design.unwrap_or_default(),
            dropped: aborted.map(str::to_owned).filter(|id| step.unit.children.contains(id)).collect(),
            reason: step.call.input.get("note").map(text),
            ..Plan::default()
        };
        Ok((outcome, plan))
    }

    fn judgment(&self, call: &Call) -> Result<Judgment> {
        Judgment::parse(&call.input, Subject::of(call.action).map(inputs::judgment_key))
    }

    fn review(&self, step: &Step, subject: Subject, judgment: &Judgment) -> Result<(Outcome, usize)> {
        let is_due = matches!(
            (subject, step.engine_status()),
            (Subject::Design, "designing" | "design-reviewed") | (Subject::Code, "tested")
        );
        let held = step.engine_reviews(subject);
        if is_due && judgment.verdict == Verdict::Pass {
            return Ok((self.send_review(step.call, subject, judgment)?, held + 1));
        }
        Ok((Outcome::default(), held))
    }

    fn execute(&self, step: &Step) -> Result<(Outcome, Vec<Child>)> {
        let unit = step.unit;
        if !unit.is_wave() && step.call.commit.is_some() {
            return Err(parent_has_no_commit(unit));
        }
        let id = |slug: &str| format!("{}:{}::{slug}", unit.layer.below(), text(&step.record()["slug"]));
        let child = |entry: &Value| Child {
            unit_id: id(&text(&entry["slug"])),
            layer: unit.layer.below(),
            objective: text(&entry["description"]),
            depends_on: texts(&entry["dependsOn"]).map(id).collect(),
        };
        Ok((self.send_unless(step, &PAST_EXECUTE)?, items(&step.record()["plan"]["split"]).map(child).collect()))
    }

    fn test(&self, step: &Step) -> Result<(Outcome, TestRun)> {
        let plan = &step.record()["plan"];
        let command = text(&plan["testCommand"]);
        if step.engine_status() != "executing" {
            let dir = self.repo.root.join(text(&plan["testCwd"]));
            return Ok((Outcome::default(), test_run::run(self.context, &command, dir)?));
        }
        let started = Instant::now();
        let (outcome, passed, said) = match self.send(step.call) {
            Ok(outcome) => {
                let gates = outcome.data.iter().flat_map(|answer| items(&answer["gateResults"]));
                let reports = list_by(gates.map(|gate| text(&gate["report"])), "\n");
                (outcome, true, reports)
            }
            // That gate comes last, so the others have passed: it is the input that is wrong, and not the code.
            Err(failure) if failure.message.contains("gate failed: test-references-design-review") => {
                return Err(failure);
            }
            Err(failure) if failure.code == Code::GateFailed => (Outcome::default(), false, failure.message),
            Err(failure) => return Err(failure),
        };
        let mut tail = Tail::new(self.context);
        tail.push(format!("{said}\n{}", inputs::TEST_GATE).as_bytes());
        Ok((outcome, test_run::evidence(command, passed, started.elapsed(), &tail)))
    }

    fn retrospect(&self, step: &Step) -> Result<(Outcome, String)> {
        let note = text(&json!(step.call.input)["retrospectData"]["lessonsLearned"]);
        Ok((self.send_unless(step, &["retrospected", "closed"])?, note))
    }

    fn closeout(&self, step: &Step) -> Result<Outcome> {
        if !matches!(step.engine_status(), "retrospected" | "closed") {
            return Err(Code::OutOfOrder.because("cw 1.x closes a unit only after retrospect. Call that first."));
        }
        self.send_unless(step, &["closed"])
    }

    fn abort(&self, step: &Step, reason: &str) -> Result<Outcome> {
        match step.engine_status() {
            "aborted" | "closed" => Ok(Outcome::default()),
            _ => self.send_abort(&step.unit.id, reason),
        }
    }
}

//! cw 2.x.
//!
//! It closes a unit, for good, as soon as it holds a passing code review and a passing run, in whatever order.
//! It is therefore told of a passing code review only at closeout, when no reject or newer commit can follow.

mod commands;

use std::fs;

use serde_json::{Value, json};

use super::{Cw, flag, items, succeeded, text, texts};
use crate::call::{Call, Outcome};
use crate::context::Context;
use crate::engine::{Engine, Judgment, NewUnit, Observed, Step, inputs, test_run};
use crate::failure::{Code, Failure, Result};
use crate::ledger::{Child, EngineKind, Layer, Plan, Subject, TestRun, Unit, Verdict};
use crate::progress::Tail;
use crate::repo::Repo;
use crate::roles::Action;
use crate::text::{excerpt, list_by, read_file};

pub struct V2<'a> {
    pub cw: Cw,
    pub context: &'a Context,
    pub repo: &'a Repo,
}

fn verdict_kind(subject: Subject) -> &'static str {
    match subject {
        Subject::Design => "spec-review",
        Subject::Code => "exec-review",
    }
}

fn check_id(id: &str) -> Result<()> {
    let is_legal = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    if id.starts_with(|c: char| c.is_ascii_lowercase()) && id.chars().all(is_legal) {
        return Ok(());
    }
    let id = excerpt(id);
    Err(Code::BadInput
        .because(format!("\"{id}\" is no id on cw 2.x. Use a-z, digits and '-', and start with a letter.")))
}

fn newest<'a>(record: &'a Value, list: &str) -> &'a Value {
    items(&record[list]).next_back().unwrap_or(&Value::Null)
}

fn split_ids(spec: &Value) -> Vec<String> {
    items(&spec["split"]).map(|entry| text(&entry["unitId"])).collect()
}

/// cw says this only in Chinese, where it is the likeliest reason for a failed run of green tests.
const RED_PHASE: (&str, &str) = (
    "无区分力",
    "cw 2.x also ran the command on the commit's parent, with the changed files that it names copied in, and it \
     passed there too. It must fail there: commit the code together with a test that needs it. If an \
     earlier commit of this wave passes already, amend it or squash into it, then execute again.",
);

/// cw saves what the tests printed beside the report that it names.
fn saved_output(summary: &str) -> Vec<String> {
    let report = summary.lines().find_map(|line| line.strip_prefix("report: "));
    let dir = report.and_then(|report| fs::read_dir(std::path::Path::new(report).parent()?).ok());
    let mut files: Vec<_> = dir.into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    files.retain(|file| file.extension().is_some_and(|kind| kind == "stdout" || kind == "stderr"));
    files.sort();
    files.iter().filter_map(|file| read_file(file).ok()).collect()
}

impl Engine for V2<'_> {
    fn kind(&self) -> EngineKind {
        EngineKind::Cw2
    }

    fn example(&self, action: Action, layer: Layer) -> Option<String> {
        if !matches!(action, Action::Design | Action::Replan) {
            return inputs::example(action);
        }
        let item = r#"{"id":"A1","core":false,"title":"…","type":"unit","runner":"e2e-sh","command":"sh check.sh"}"#;
        let split = if layer == Layer::Wave { "" } else { r#"{"unitId":"a","objective":"…","dependsOn":[]}"# };
        Some(format!(
            "{{\"acceptance\":[{item}],\"contracts\":[],\"split\":[{split}]}}\nEach command runs in a fresh clone, and must \
             pass on the commit and fail on its parent. The runner e2e-sh wants a line \"A1 PASS\" or \"A1 FAIL\"; \
             vitest, pytest and playwright want the id in a test's name."
        ))
    }

    fn remark(&self, unit: &Unit) -> Option<&'static str> {
        if unit.is_open() && unit.standing(Subject::Code).verdict == Some(Verdict::Fail) {
            return Some(
                "cw 2.x wants the tests to fail on the commit's parent. Amend the rejected commit with the fix, unless \
                 the fix brings a new failing test for each acceptance item.",
            );
        }
        (!unit.is_wave() && unit.executed && unit.commit.is_none()).then_some(
            "cw 2.x itself shows a parent as closed only if its own acceptance was run: before closeout, that takes \
             cw_planning execute with the merged commitHash, cw_dev test and a code review.",
        )
    }

    fn read(&self, call: &Call) -> Result<Outcome> {
        let unit: Vec<String> = call.unit_id.iter().map(|id| flag("unit", id)).collect();
        let whole = |command| {
            let outcome = self.run(command, &[])?;
            Ok(if unit.is_empty() { outcome } else { outcome.warn("cw 2.x shows every unit here, not just one.") })
        };
        match call.action {
            Action::Status => self.run("status --json", &unit),
            Action::Handoff => self.run("report", &unit),
            Action::Frontier => whole("frontier --json"),
            Action::Tree => whole("tree"),
            _ => whole("status"),
        }
    }

    fn interpret(&self, status: &Outcome) -> Option<Observed> {
        let record = status.data.as_ref()?;
        let spec = newest(record, "specs");
        let design =
            || json!({ "acceptance": spec["acceptance"], "contracts": spec["contracts"], "split": spec["split"] });
        let held = |subject| items(&record["verdicts"]).filter(|it| it["verdictKind"] == verdict_kind(subject)).count();
        let brief = text(&record["briefRef"]);
        Some(Observed {
            layer: if split_ids(spec).is_empty() { Layer::Wave } else { Layer::Slice },
            parent: record["parentId"].as_str().map(str::to_owned),
            objective: read_file(&self.repo.main.join(&brief)).map_or(brief, |objective| objective.trim().to_owned()),
            status: record["status"].as_str()?.to_owned(),
            design: spec.is_object().then(design),
            reviews: Subject::BOTH.map(held),
            record: record.clone(),
        })
    }

    fn observe(&self, unit_id: &str) -> Result<Option<Observed>> {
        self.look(unit_id).map(Some)
    }

    fn id_for(&self, new: &NewUnit) -> Result<String> {
        if new.parent.is_some() && new.layer != Layer::Wave {
            return Err(Code::Unsupported.because("cw 2.x has two levels, so a child's layer must be wave."));
        }
        check_id(&new.slug).map(|()| new.slug.clone())
    }

    fn create(&self, new: &NewUnit) -> Result<Outcome> {
        // cw keeps the brief's path, so the file must stay, and stay as it was if the id turns out to be taken.
        let dir = self.repo.state_dir().join("briefs");
        let unwritable = |error| Failure::io(&format!("write a brief in {}", dir.display()), error);
        fs::create_dir_all(&dir).map_err(unwritable)?;
        let brief = tempfile::Builder::new().prefix(&format!("{}-", new.slug)).suffix(".md").tempfile_in(&dir);
        let brief = brief.map_err(unwritable)?.into_temp_path();
        fs::write(&brief, format!("{}\n", new.objective)).map_err(unwritable)?;
        let mut flags = vec![flag("id", &new.slug), flag("brief", &brief.to_string_lossy())];
        flags.extend(new.parent.as_deref().map(|parent| flag("parent", parent)));
        let outcome = self.run("create", &flags)?;
        brief.keep().map_err(|error| unwritable(error.error))?;
        Ok(outcome)
    }

    fn design(&self, step: &Step) -> Result<(Outcome, Plan)> {
        let unit = step.unit;
        let (outcome, reason) = self.submit_spec(step.call)?;
        let Observed { design, layer, .. } = self.look(&unit.id)?;
        let design = design.unwrap_or_default();
        let kept = split_ids(&design);
        let dropped = split_ids(&unit.design_value()).into_iter().filter(|id| !kept.contains(id)).collect();
        let layer = ((layer == Layer::Wave) != unit.is_wave()).then_some(layer);
        Ok((outcome, Plan { design, dropped, reason, layer, base: None }))
    }

    fn review(&self, step: &Step, subject: Subject, judgment: &Judgment) -> Result<(Outcome, usize)> {
        let held = step.engine_reviews(subject);
        if (subject, judgment.verdict) == (Subject::Code, Verdict::Pass) {
            return Ok((Outcome::default(), held));
        }
        Ok((self.submit_review(step.record(), subject, judgment.verdict, &judgment.comment)?, held + 1))
    }

    fn execute(&self, step: &Step) -> Result<(Outcome, Vec<Child>)> {
        let child = |entry: &Value| {
            let unit_id = text(&entry["unitId"]);
            let depends_on = texts(&entry["dependsOn"]).map(str::to_owned).collect();
            Ok(Child { objective: self.look(&unit_id)?.objective, unit_id, layer: Layer::Wave, depends_on })
        };
        let children = items(&step.unit.design_value()["split"]).map(child).collect::<Result<_>>()?;
        let build = step.call.commit.as_ref().map(|commit| self.submit_build(&step.unit.id, commit)).transpose()?;
        Ok((build.unwrap_or_default(), children))
    }

    fn test(&self, step: &Step) -> Result<(Outcome, TestRun)> {
        let (id, commit) = (&step.unit.id, step.unit.commit.as_deref().unwrap_or_default());
        // verify takes the newest build that cw holds, whoever submitted it.
        if newest(step.record(), "evidences")["commit"] != commit {
            self.submit_build(id, commit)?;
        }
        let mut tail = Tail::new(self.context);
        let finished = self.verify(id, &mut tail)?;
        let (passed, duration) = (finished.status("cw verify")?.success(), finished.duration);
        let has_run = finished.stdout.contains("\nrunId=");
        for said in saved_output(&finished.stdout).iter().chain([&finished.stdout, &finished.stderr]) {
            tail.push(said.as_bytes());
        }
        if !passed && finished.stdout.contains(RED_PHASE.0) {
            tail.push(RED_PHASE.1.as_bytes());
        }
        let outcome = if passed || !has_run { succeeded(finished)? } else { Outcome::default() };
        let design = step.unit.design_value();
        let commands = list_by(items(&design["acceptance"]).filter_map(|item| item["command"].as_str()), "; ");
        Ok((outcome, test_run::evidence(commands, passed, duration, &tail)))
    }

    fn closeout(&self, step: &Step) -> Result<Outcome> {
        match step.unit.current_review(Subject::Code) {
            Some(review) => self.submit_review(step.record(), Subject::Code, review.verdict, &review.comment),
            None => Ok(Outcome::default()),
        }
    }

    fn abort(&self, _step: &Step, _reason: &str) -> Result<Outcome> {
        Ok(Outcome::default().warn("cw 2.x has no abort. The ledger records it, and cw goes on listing the unit."))
    }
}

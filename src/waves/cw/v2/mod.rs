//! cw 2.x.
//!
//! It closes a unit, for good, as soon as it holds a passing code review and a passing run, in whatever order.
//! It is therefore told of a passing code review only at closeout, when no reject or newer commit can follow.
//!
//! cw shows a parent as closed only if its own acceptance was run: `execute` with the merged commit, `test` and a code
//! review. The ledger does not ask for that.

mod commands;
mod record;

use std::fs;
use std::path::Path;

use super::output::{succeeded, test_run};
use super::reconcile::Reconciler;
use crate::change::checks::Extra;
use crate::failure::{Result, Warning};
use crate::ids::{CommitId, UnitId};
use crate::process::{Tail, read_file};
use crate::review::judgment::Judgment;
use crate::review::verdict::{Subject, Verdict};
use crate::store::event::{Child, EngineKind, Layer, Plan, Receipt};
use crate::text::{list_by, some_of};
use crate::waves::answer::Answer;
use crate::waves::call::Call;
use crate::waves::engine::Engine;
use crate::waves::inputs::NewUnit;
use crate::waves::roles::Action;
use crate::waves::unit::Unit;

pub use commands::Commands;
pub use record::{CwRecord, Spec};

/// cw says this only in Chinese, where it is the likeliest reason for a failed run of green tests.
const PASSES_ON_PARENT: &str = "无区分力";

/// Stored with the output of such a run.
const PASSES_ON_PARENT_IN_ENGLISH: &str = "cw 2.x also ran the command on the commit's parent, with the changed files that it names copied in, and it \
     passed there too. It must fail there: commit the code together with a test that needs it. If an \
     earlier commit of this wave passes already, amend it or squash into it, then execute again.";
const WITHOUT_CREDENTIALS: &str = "cw also runs the code before the change, so it got no variable that holds a \
    credential. If the tests need one of these, the user can list it under \"lend\" in the policy:";

/// cw saves what the tests printed beside the report that it names.
fn saved_output(summary: &str) -> Vec<String> {
    let report = summary.lines().find_map(|line| line.strip_prefix("report: "));
    let dir = report.and_then(|report| fs::read_dir(Path::new(report).parent()?).ok());
    let mut files: Vec<_> = dir.into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    files.retain(|file| file.extension().is_some_and(|kind| kind == "stdout" || kind == "stderr"));
    files.sort();
    files.iter().filter_map(|file| read_file(file).ok()).collect()
}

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

    fn send_review(&self, unit: &Unit, subject: Subject, verdict: Verdict, comment: &str) -> Result<Answer> {
        let run_id = self.record.as_ref().and_then(CwRecord::newest_run_id);
        self.commands.review(&unit.id, run_id, subject, verdict, comment)
    }
}

impl Engine for Adapter<'_> {
    fn kind(&self) -> EngineKind {
        EngineKind::Cw2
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
        self.reconciler.reconcile(&self.commands, &record.observed(id, &self.commands.repo.main), action)?;
        self.record = Some(record);
        Ok(())
    }

    fn id_for(&self, new: &NewUnit) -> Result<UnitId> {
        commands::id_for(new)
    }

    fn create(&self, new: &NewUnit) -> Result<Answer> {
        self.commands.create(new)
    }

    fn design(&self, unit: &Unit, call: &Call) -> Result<(Answer, Plan)> {
        let (answer, reason) = self.commands.submit_spec(call)?;
        let record = self.commands.record(&unit.id)?;
        let design = record.design().unwrap_or_default();
        let before = Spec::of(&unit.design_value());
        let after = Spec::of(&design);
        let dropped = before.children().filter(|id| !after.children().any(|kept| kept == *id)).cloned().collect();
        let changes_kind = (record.layer() == Layer::Wave) != unit.is_wave();
        Ok((answer, Plan { dropped, reason, layer: changes_kind.then(|| record.layer()), ..Plan::of(design) }))
    }

    fn review(&self, unit: &Unit, subject: Subject, judgment: &Judgment) -> Result<(Answer, Receipt)> {
        let held = self.record.as_ref().map_or(0, |record| record.reviews(subject));
        if (subject, judgment.verdict) == (Subject::Code, Verdict::Pass) {
            return Ok((Answer::default(), Receipt(held)));
        }
        Ok((self.send_review(unit, subject, judgment.verdict, &judgment.all_text())?, Receipt(held + 1)))
    }

    fn execute(&self, unit: &Unit, _call: &Call, commit: Option<&CommitId>) -> Result<(Answer, Vec<Child>)> {
        let mut children = Vec::new();
        for entry in Spec::of(&unit.design_value()).split {
            let objective = self.commands.record(&entry.unit_id)?.objective(&self.commands.repo.main);
            children.push(Child {
                unit_id: entry.unit_id,
                layer: Layer::Wave,
                objective,
                depends_on: entry.depends_on,
            });
        }
        let build = commit.map(|commit| self.commands.submit_build(&unit.id, commit)).transpose()?;
        Ok((build.unwrap_or_default(), children))
    }

    fn test(&self, unit: &Unit, _call: &Call, withheld: &[String]) -> Result<(Answer, Option<Extra>)> {
        // verify takes the newest build that cw holds, whoever submitted it.
        let newest = self.record.as_ref().and_then(CwRecord::newest_build);
        if let Some(commit) = unit.change.commit.as_ref().filter(|commit| newest != Some(commit)) {
            self.commands.submit_build(&unit.id, commit)?;
        }
        let mut tail = Tail::new(self.commands.context, "cw");
        let finished = self.commands.verify(&unit.id, unit.tests_run_the_base(), withheld, &mut tail)?;
        let passed = finished.status("cw verify")?.success();
        let duration = finished.duration;
        for said in saved_output(&finished.stdout).iter().chain([&finished.stdout, &finished.stderr]) {
            tail.push(said.as_bytes());
        }
        if !passed && finished.stdout.contains(PASSES_ON_PARENT) {
            tail.push(PASSES_ON_PARENT_IN_ENGLISH.as_bytes());
        }
        if !passed && !withheld.is_empty() {
            tail.push(format!("\n{WITHOUT_CREDENTIALS} {}.", some_of(withheld)).as_bytes());
        }
        let is_red_run = !passed && finished.stdout.contains("\nrunId=");
        let answer = if is_red_run { Answer::default() } else { succeeded(finished)? };
        let commands = list_by(Spec::of(&unit.design_value()).commands(), " && ");
        Ok((answer, Some(Extra::Done(test_run(commands, passed, duration, &tail)))))
    }

    fn closeout(&self, unit: &Unit, _call: &Call) -> Result<Answer> {
        match unit.change.history.current(Subject::Code) {
            Some(signed) => self.send_review(unit, Subject::Code, signed.review.verdict, &signed.review.comment),
            None => Ok(Answer::default()),
        }
    }

    fn abort(&self, _unit: &Unit, _reason: &str) -> Result<Answer> {
        Ok(Answer::default()
            .warn(Warning::new("cw 2.x has no abort. The ledger records it, and cw goes on listing the unit.")))
    }
}

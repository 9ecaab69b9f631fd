//! The command lines of cw 2.x.

use std::fs;
use std::time::SystemTime;

use serde_json::{Value, json};

use super::{V2, check_id, newest, verdict_kind};
use crate::call::{Call, Outcome};
use crate::engine::cw::{flag, prose_flag, succeeded, text, texts, unreadable};
use crate::engine::{Engine, NewUnit, Observed, split::check_order};
use crate::failure::{Code, Failure, Result};
use crate::input::{self, Fields};
use crate::ledger::{Layer, Subject, Verdict};
use crate::process::{Capture, Finished, Spawn};
use crate::progress::Tail;
use crate::roles::{Action, Role};

/// cw 2.x keeps its units per directory. This names one for all of a repository's folders and worktrees.
const PROJECT_VARIABLE: &str = "CW_PROJECT_DIR";

impl V2<'_> {
    fn spawn(&self, command: &str, flags: &[String]) -> Spawn<'_> {
        let spawn =
            Spawn::new(self.context, &self.cw.path).args(command.split(' ')).args(flags).capture(Capture::Files);
        match self.context.env.get(PROJECT_VARIABLE) {
            Some(own) if !own.is_empty() => spawn,
            _ => spawn.env(PROJECT_VARIABLE, &self.repo.main),
        }
    }

    pub(super) fn run(&self, command: &str, flags: &[String]) -> Result<Outcome> {
        succeeded(self.spawn(command, flags).run()?)
    }

    pub(super) fn look(&self, id: &str) -> Result<Observed> {
        let status = self.read(&Call::bare(Role::Lead, Action::Status, id))?;
        self.interpret(&status).ok_or_else(|| unreadable(&status))
    }

    /// One call, as cw 2.x wants it.
    pub fn send(&self, call: &Call) -> Result<Outcome> {
        let lacks = |why: &str| Err(Code::Unsupported.because(format!("cw 2.x has no {}: {why}", call.action)));
        if let Some(subject) = Subject::of(call.action) {
            let (judgment, observed) = (self.judgment(call)?, self.look(call.unit()?)?);
            if subject == Subject::Code && !matches!(&*observed.status, "verified" | "closed") {
                return Err(Code::Unproven.because("a code review needs a passing test run. Use cw_dev test first."));
            }
            return self.submit_review(&observed.record, subject, judgment.verdict, &judgment.comment);
        }
        match call.action {
            Action::Create => {
                let new = NewUnit::parse(&call.input)?;
                let unit_id = Some(self.id_for(&new)?);
                Ok(Outcome { unit_id, ..self.create(&new)? })
            }
            Action::Design | Action::Replan => self.submit_spec(call).map(|(outcome, _)| outcome),
            Action::Execute => {
                let id = call.unit()?;
                call.role.allow_execute(id, self.look(id)?.layer == Layer::Wave)?;
                match &call.commit {
                    Some(commit) => self.submit_build(id, commit),
                    None => lacks("a wave needs commitHash, and a parent's children were created with its design."),
                }
            }
            Action::Test => succeeded(self.verify(call.unit()?, &mut Tail::new(self.context))?),
            Action::Retrospect | Action::Abort => lacks("only a Workflow can keep that step, in its ledger."),
            Action::Closeout => match self.look(call.unit()?)? {
                Observed { status, record, .. } if status == "closed" => Ok(Outcome::json(record)),
                Observed { status, .. } => {
                    lacks(&format!("a unit closes by its code review, and this one is {status}."))
                }
            },
            _ => self.read(call),
        }
    }

    /// Also gives the reason of a replan.
    pub(super) fn submit_spec(&self, call: &Call) -> Result<(Outcome, Option<String>)> {
        let id = call.unit()?;
        let mut fields = Fields::new(&call.input);
        let reason = fields.optional("reason", "some text", input::text);
        let list = |value: &Value| value.as_array().cloned();
        let acceptance = fields.required("acceptance", "a list of acceptance items", list);
        let contracts = fields.optional("contracts", "a list", list).unwrap_or_default();
        let entries = |value: &Value| list(value).filter(|split| split.iter().all(|entry| entry["unitId"].is_string()));
        let mut split = fields.optional("split", "a list of objects, each with a unitId", entries).unwrap_or_default();
        let edges = |entry: &Value| (text(&entry["unitId"]), texts(&entry["dependsOn"]).map(str::to_owned).collect());
        // cw would take a cycle, and its children could then never start.
        check_order(&split.iter().map(edges).collect::<Vec<_>>())
            .iter()
            .for_each(|problem| fields.problem("split", problem));
        fields.finish()?;

        // cw wants the children to exist before the spec that names them.
        for entry in &mut split {
            let objective = entry.as_object_mut().and_then(|entry| entry.remove("objective"));
            self.ensure_child(id, &text(&entry["unitId"]), objective.as_ref().and_then(input::text))?;
        }
        let spec = json!({ "acceptance": acceptance, "contracts": contracts, "split": split });
        let unwritable = |error| Failure::io("write the spec to a temporary file", error);
        let file = tempfile::Builder::new().suffix(".json").tempfile().map_err(unwritable)?.into_temp_path();
        fs::write(&file, spec.to_string()).map_err(unwritable)?;
        let flags = [flag("kind", "spec"), flag("unit", id), flag("file", &file.to_string_lossy())];
        Ok((self.run("evidence submit", &flags)?, reason))
    }

    fn ensure_child(&self, parent: &str, id: &str, objective: Option<String>) -> Result<()> {
        check_id(id)?;
        match self.look(id) {
            Err(failure) if failure.code == Code::UnknownUnit => {
                let missing =
                    || Code::BadInput.because(format!("The split's \"{id}\" is new, so it needs an \"objective\"."));
                let objective = objective.ok_or_else(missing)?;
                self.create(&NewUnit { layer: Layer::Wave, slug: id.into(), objective, parent: Some(parent.into()) })?;
                Ok(())
            }
            other => other.map(drop),
        }
    }

    pub(super) fn submit_build(&self, id: &str, commit: &str) -> Result<Outcome> {
        // cw ignores a run id that it has seen, even for another commit, and exits with 0.
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let run_id = format!("build-{now}-{}", std::process::id());
        self.run(
            "evidence submit",
            &[flag("kind", "build"), flag("unit", id), flag("commit", commit), flag("run-id", &run_id)],
        )
    }

    pub(super) fn submit_review(
        &self,
        record: &Value,
        subject: Subject,
        verdict: Verdict,
        comment: &str,
    ) -> Result<Outcome> {
        let mut flags = vec![
            flag("unit", &text(&record["unitId"])),
            flag("verdict-kind", verdict_kind(subject)),
            flag("verdict", &verdict.to_string()),
            flag("role", "reviewer"),
        ];
        flags.extend((!comment.is_empty()).then(|| prose_flag("comment", comment)));
        if subject == Subject::Code {
            let run = ["verifyRuns", "evidences"].iter().find_map(|list| newest(record, list)["runId"].as_str());
            flags.extend(run.map(|run| flag("evidence-refs", run)));
        }
        self.run("review submit", &flags)
    }

    pub(super) fn verify(&self, id: &str, tail: &mut Tail) -> Result<Finished> {
        // cw tests in temporary clones, and leaves them behind when it is stopped.
        let scratch = tempfile::tempdir().map_err(|error| Failure::io("create a temporary directory", error))?;
        let spawn = self.spawn("verify", &[flag("unit", id)]).env("TMPDIR", scratch.path()).env("TEMP", scratch.path());
        spawn.watch(|quiet| tail.push(quiet))
    }
}

//! The command lines of cw 2.x.

use std::fs;
use std::time::SystemTime;

use serde::Deserialize;
use serde_json::{Value, json};

use super::record::{CwRecord, SplitEntry, verdict_kind};
use crate::failure::{Code, Failure, Result, Warning};
use crate::git::Repo;
use crate::ids::{CommitId, UnitId};
use crate::input::{self, Mistake, Text};
use crate::process::scratch::Scratch;
use crate::process::{Capture, Context, Finished, Spawn, Tail};
use crate::review::judgment::Judgment;
use crate::review::verdict::{Subject, Verdict};
use crate::store::event::Layer;
use crate::waves::answer::Answer;
use crate::waves::call::Call;
use crate::waves::cw::Cw;
use crate::waves::cw::failure::{CwFailure, CwLacks};
use crate::waves::cw::output::{flag, parsed, prose_flag, succeeded, unreadable};
use crate::waves::cw::reconcile::{Observed, Store};
use crate::waves::inputs::NewUnit;
use crate::waves::roles::{Action, Role};
use crate::waves::rules::whitelist::allow_execute;
use crate::waves::split::check_order;

/// cw 2.x keeps its units per directory. This names one for all of a repository's folders and worktrees.
const PROJECT_VARIABLE: &str = "CW_PROJECT_DIR";

/// How long cw lets one test command run, unless it is told otherwise.
const OWN_LIMIT_SECONDS: f64 = 600.0;

pub struct Commands<'a> {
    pub cw: Cw,
    pub context: &'a Context,
    pub repo: &'a Repo,
}

fn legal_id(id: &str) -> Result<UnitId> {
    let is_legal = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    if id.starts_with(|c: char| c.is_ascii_lowercase()) && id.chars().all(is_legal) {
        return Ok(UnitId::new(id));
    }
    Err(CwFailure::IllegalId(id.to_owned()).into())
}

pub fn id_for(new: &NewUnit) -> Result<UnitId> {
    if new.parent.is_some() && new.layer != Layer::Wave {
        return Err(CwFailure::Lacks(CwLacks::ThirdLevel).into());
    }
    legal_id(&new.slug)
}

impl Commands<'_> {
    fn spawn(&self, command: &str, flags: &[String]) -> Spawn<'_> {
        let spawn =
            Spawn::new(self.context, &self.cw.path).args(command.split(' ')).args(flags).capture(Capture::Files);
        match self.context.env.get(PROJECT_VARIABLE) {
            Some(own) if !own.is_empty() => spawn,
            _ => spawn.env(PROJECT_VARIABLE, &self.repo.main),
        }
    }

    fn run(&self, command: &str, flags: &[String]) -> Result<Answer> {
        succeeded(self.spawn(command, flags).run()?)
    }

    fn status(&self, id: &UnitId) -> Result<(Answer, CwRecord)> {
        let status = self.read(&Call::bare(Role::Lead, Action::Status, id))?;
        let record = parsed(&status).ok_or_else(|| unreadable(&status))?;
        Ok((status, record))
    }

    pub fn record(&self, id: &UnitId) -> Result<CwRecord> {
        Ok(self.status(id)?.1)
    }

    /// One call, as cw 2.x wants it.
    pub fn send(&self, call: &Call, commit: Option<&CommitId>) -> Result<Answer> {
        let lacks = |what| Err(CwFailure::Lacks(what).into());
        if let Some(subject) = call.action.subject() {
            let judgment = Judgment::plain(&call.input)?;
            let record = self.record(call.unit()?)?;
            if subject == Subject::Code && !record.has_passing_run() {
                return Err(CwFailure::NeedsPassingRun.into());
            }
            return self.review(call.unit()?, record.newest_run_id(), subject, judgment.verdict, &judgment.all_text());
        }
        match call.action {
            Action::Create => {
                let new = NewUnit::parse(&call.input)?;
                Ok(Answer { unit_id: Some(id_for(&new)?), ..self.create(&new)? })
            }
            Action::Design | Action::Replan => Ok(self.submit_spec(call)?.0),
            Action::Execute => {
                let id = call.unit()?;
                allow_execute(call.role, id, self.record(id)?.layer() == Layer::Wave)?;
                match commit {
                    Some(commit) => self.submit_build(id, commit),
                    None => lacks(CwLacks::ExecuteWithoutCommit),
                }
            }
            Action::Test => succeeded(self.verify(call.unit()?, true, &[], &mut Tail::new(self.context, "cw"))?),
            Action::Retrospect | Action::Abort => lacks(CwLacks::Step(call.action)),
            Action::Closeout => match self.status(call.unit()?)? {
                (answer, record) if record.is_closed() => Ok(answer),
                (_, record) => lacks(CwLacks::Closeout { status: record.status }),
            },
            _ => self.read(call),
        }
    }

    pub fn create(&self, new: &NewUnit) -> Result<Answer> {
        // cw keeps the brief's path, so the file must stay, and stay as it was if the id turns out to be taken.
        let dir = self.repo.state_dir().join("briefs");
        let unwritable = |error: std::io::Error| Failure::io(&format!("write a brief in {}", dir.display()), error);
        fs::create_dir_all(&dir).map_err(unwritable)?;
        let brief = tempfile::Builder::new().prefix(&format!("{}-", new.slug)).suffix(".md").tempfile_in(&dir);
        let brief = brief.map_err(unwritable)?.into_temp_path();
        fs::write(&brief, format!("{}\n", new.objective)).map_err(unwritable)?;
        let mut flags = vec![flag("id", &new.slug), flag("brief", brief.display())];
        flags.extend(new.parent.as_ref().map(|parent| flag("parent", parent)));
        let answer = self.run("create", &flags)?;
        brief.keep().map_err(|error| unwritable(error.error))?;
        Ok(answer)
    }

    /// Also gives the reason of a replan.
    pub fn submit_spec(&self, call: &Call) -> Result<(Answer, Option<String>)> {
        /// The lists go to cw as they were written.
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Input {
            reason: Option<Text>,
            acceptance: Vec<Value>,
            #[serde(default)]
            contracts: Vec<Value>,
            #[serde(default)]
            split: Vec<Value>,
        }
        let id = call.unit()?;
        let Input { reason, acceptance, contracts, mut split } = input::read(&call.input)?;
        let entries = Vec::<SplitEntry>::deserialize(json!(split))
            .map_err(|_| Mistake::new("split", "must be a list of objects, each with a unitId"))?;
        // cw would take a cycle, and its children could then never start.
        let edges = |entry: &SplitEntry| {
            (entry.unit_id.to_string(), entry.depends_on.iter().map(ToString::to_string).collect())
        };
        if let Some(problem) = check_order(&entries.iter().map(edges).collect::<Vec<_>>()).first() {
            return Err(Mistake::new("split", problem).into());
        }

        // cw wants the children to exist before the spec that names them.
        for (given, entry) in split.iter_mut().zip(&entries) {
            let objective = given.as_object_mut().and_then(|given| given.remove("objective"));
            let objective = objective.as_ref().and_then(Value::as_str).map(str::trim).filter(|text| !text.is_empty());
            self.ensure_child(id, &entry.unit_id, objective.map(String::from))?;
        }
        let spec = json!({ "acceptance": acceptance, "contracts": contracts, "split": split });
        let unwritable = |error: std::io::Error| Failure::io("write the spec to a temporary file", error);
        let file = tempfile::Builder::new().suffix(".json").tempfile().map_err(unwritable)?.into_temp_path();
        fs::write(&file, spec.to_string()).map_err(unwritable)?;
        let flags = [flag("kind", "spec"), flag("unit", id), flag("file", file.display())];
        Ok((self.run("evidence submit", &flags)?, reason.map(String::from)))
    }

    fn ensure_child(&self, parent: &UnitId, id: &UnitId, objective: Option<String>) -> Result<()> {
        legal_id(id.as_str())?;
        match self.record(id) {
            Err(failure) if failure.code() == Code::UnknownUnit => {
                let objective = objective.ok_or_else(|| CwFailure::ChildNeedsObjective(id.clone()))?;
                let parent = Some(parent.clone());
                self.create(&NewUnit { layer: Layer::Wave, slug: id.to_string(), objective, parent }).map(drop)
            }
            other => other.map(drop),
        }
    }

    pub fn submit_build(&self, id: &UnitId, commit: &CommitId) -> Result<Answer> {
        // cw ignores a run id that it has seen, even for another commit, and exits with 0.
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let run_id = format!("build-{now}-{}", std::process::id());
        let flags = [flag("kind", "build"), flag("unit", id), flag("commit", commit), flag("run-id", run_id)];
        self.run("evidence submit", &flags)
    }

    pub fn review(
        &self,
        id: &UnitId,
        run_id: Option<&str>,
        subject: Subject,
        verdict: Verdict,
        comment: &str,
    ) -> Result<Answer> {
        let mut flags = vec![
            flag("unit", id),
            flag("verdict-kind", verdict_kind(subject)),
            flag("verdict", verdict),
            flag("role", "reviewer"),
        ];
        flags.extend((!comment.is_empty()).then(|| prose_flag("comment", comment)));
        if subject == Subject::Code {
            flags.extend(run_id.map(|run_id| flag("evidence-refs", run_id)));
        }
        self.run("review submit", &flags)
    }

    /// `needs_red` has cw also demand that the tests fail on the commit's parent.
    pub fn verify(&self, id: &UnitId, needs_red: bool, withheld: &[String], tail: &mut Tail) -> Result<Finished> {
        // cw tests in temporary clones, and leaves them behind when it is stopped.
        let scratch = Scratch::create_in(&std::env::temp_dir())
            .map_err(|error| Failure::io("create a temporary directory", error))?;
        let mut flags = vec![flag("unit", id)];
        flags.extend((!needs_red).then(|| "--no-red-phase".into()));
        // cw has a limit of its own on each command, which would end a run that the user has allowed more time.
        let timeout = self.context.timeout;
        if timeout.as_secs_f64() > OWN_LIMIT_SECONDS {
            flags.push(flag("timeout-ms", timeout.as_millis()));
        }
        let spawn = self.spawn("verify", &flags).env("TMPDIR", scratch.path()).env("TEMP", scratch.path());
        spawn.without_env(&withheld.iter().map(String::as_str).collect::<Vec<_>>()).watch(|quiet| tail.push(quiet))
    }
}

impl Store for Commands<'_> {
    fn read(&self, call: &Call) -> Result<Answer> {
        let unit: Vec<String> = call.unit_id.iter().map(|id| flag("unit", id)).collect();
        let of_every_unit = |command| {
            let answer = self.run(command, &[])?;
            Ok(if unit.is_empty() {
                answer
            } else {
                answer.warn(Warning::new("cw 2.x shows every unit here, not just one."))
            })
        };
        match call.action {
            Action::Status => self.run("status --json", &unit),
            Action::Handoff => self.run("report", &unit),
            Action::Frontier => of_every_unit("frontier --json"),
            Action::Tree => of_every_unit("tree"),
            _ => of_every_unit("status"),
        }
    }

    fn observed_in(&self, id: &UnitId, status: &Answer) -> Option<Observed> {
        Some(parsed::<CwRecord>(status)?.observed(id, &self.repo.main))
    }

    fn observe(&self, id: &UnitId) -> Result<Observed> {
        Ok(self.record(id)?.observed(id, &self.repo.main))
    }
}

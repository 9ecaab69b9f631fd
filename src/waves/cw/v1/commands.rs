//! The command lines of cw 1.x.

use serde_json::json;

use super::forms;
use super::record::{CwRecord, Written};
use crate::failure::Result;
use crate::ids::{CommitId, UnitId};
use crate::input::Object;
use crate::process::{Context, Spawn, Tail};
use crate::review::judgment::Judgment;
use crate::review::verdict::{Subject, Verdict};
use crate::store::event::Layer;
use crate::waves::answer::Answer;
use crate::waves::call::Call;
use crate::waves::cw::Cw;
use crate::waves::cw::failure::{CwFailure, CwLacks};
use crate::waves::cw::output::{flag, parsed, prose_flag, succeeded, unreadable};
use crate::waves::cw::reconcile::{Observed, Store};
use crate::waves::inputs::{NewUnit, abort_reason};
use crate::waves::roles::{Action, Role};
use crate::waves::rules::whitelist::allow_execute;

pub struct Commands<'a> {
    pub cw: Cw,
    pub context: &'a Context,
}

pub fn judgment(call: &Call) -> Result<Judgment> {
    Judgment::parse(&call.input, call.action.subject().map(forms::judgment_key))
}

impl Commands<'_> {
    /// Never with `--workspace`, which would move the test run out of a linked worktree.
    fn run(&self, args: &[String], input: Option<&Object>) -> Result<Answer> {
        let mut spawn = Spawn::new(self.context, &self.cw.path).args(args);
        if let Some(input) = input {
            spawn = spawn.args(["--input=-"]).stdin(json!(input).to_string());
        }
        let mut tail = Tail::new(self.context, "cw");
        succeeded(spawn.watch(|quiet| tail.push(quiet))?)
    }

    /// A failed gate exits with 0, so a write has succeeded only if its answer says `ok`.
    fn write(&self, args: &[String], input: Option<&Object>) -> Result<(Answer, Written)> {
        let answer = self.run(args, input)?;
        let written: Written = parsed(&answer).ok_or_else(|| unreadable(&answer))?;
        if !written.ok {
            return Err(CwFailure::Gate { said: written.error.unwrap_or_default() }.into());
        }
        Ok((answer, written))
    }

    /// A step whose input goes to cw as it is.
    pub fn pass_on(&self, call: &Call) -> Result<(Answer, Written)> {
        self.write(&[call.action.to_string(), flag("unitId", call.unit()?)], Some(&call.input))
    }

    /// One call, as cw 1.x wants it.
    pub fn send(&self, call: &Call, commit: Option<&CommitId>) -> Result<Answer> {
        if let Some(subject) = call.action.subject() {
            return self.review(call.unit()?, subject, &judgment(call)?);
        }
        match call.action {
            action if action.is_read() => self.read(call),
            Action::Create => {
                let new = NewUnit::parse(&call.input)?;
                Ok(Answer { unit_id: Some(new.plain_id()?), ..self.create(&new)? })
            }
            Action::Execute => {
                let id = call.unit()?;
                allow_execute(call.role, id, id.as_str().starts_with("wave:"))?;
                self.execute(id, commit)
            }
            Action::Abort => self.abort(call.unit()?, &abort_reason(&call.input)?),
            _ => Ok(self.pass_on(call)?.0),
        }
    }

    pub fn create(&self, new: &NewUnit) -> Result<Answer> {
        let slug = flag("slug", &new.slug);
        let objective = prose_flag("objective", &new.objective);
        let (answer, written) = self.write(&["create".into(), new.layer.to_string(), slug, objective], None)?;
        if written.idempotent {
            return Err(CwFailure::UnitExists(new.plain_id()?).into());
        }
        Ok(answer)
    }

    pub fn execute(&self, id: &UnitId, commit: Option<&CommitId>) -> Result<Answer> {
        let mut args = vec!["execute".into(), flag("unitId", id)];
        args.extend(commit.map(|commit| flag("commitHash", commit)));
        Ok(self.write(&args, None)?.0)
    }

    pub fn review(&self, id: &UnitId, subject: Subject, judgment: &Judgment) -> Result<Answer> {
        if judgment.verdict == Verdict::Fail {
            return Err(CwFailure::Lacks(CwLacks::Reject).into());
        }
        let layer = id.as_str().split(':').next().and_then(|layer| layer.parse().ok()).unwrap_or(Layer::Wave);
        let form = forms::review(subject, layer, judgment);
        Ok(self.write(&[Action::reviewing(subject).to_string(), flag("unitId", id)], Some(&form))?.0)
    }

    pub fn abort(&self, id: &UnitId, reason: &str) -> Result<Answer> {
        Ok(self.write(&["abort".into(), flag("unitId", id), prose_flag("reason", reason)], None)?.0)
    }

    pub fn record(&self, id: &UnitId) -> Result<CwRecord> {
        let status = self.read(&Call::bare(Role::Lead, Action::Status, id))?;
        parsed(&status).ok_or_else(|| unreadable(&status))
    }
}

impl Store for Commands<'_> {
    fn read(&self, call: &Call) -> Result<Answer> {
        let mut args = vec![call.action.to_string()];
        match call.action {
            Action::Status => args.extend([flag("unitId", call.unit()?), "--full".into()]),
            Action::Handoff => args.push(flag("unitId", call.unit()?)),
            Action::Frontier => args.push(flag("root", call.unit()?)),
            Action::Tree => args.extend(call.unit_id.as_ref().map(|id| flag("unitId", id))),
            _ => {}
        }
        let answer = self.run(&args, None)?;
        if answer.printed().is_some_and(|printed| printed.stdout.starts_with("(unit not found")) {
            return Err(CwFailure::NoUnitNamed(call.unit()?.clone()).into());
        }
        Ok(answer)
    }

    fn observed_in(&self, id: &UnitId, status: &Answer) -> Option<Observed> {
        Some(parsed::<CwRecord>(status)?.observed(id))
    }

    fn observe(&self, id: &UnitId) -> Result<Observed> {
        Ok(self.record(id)?.observed(id))
    }
}

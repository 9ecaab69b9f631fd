//! The command lines of cw 1.x.

use serde_json::{Value, json};

use super::{V1, inputs};
use crate::call::{Call, Outcome};
use crate::engine::cw::{flag, prose_flag, succeeded, text, unreadable};
use crate::engine::{Engine, Judgment, NewUnit, Observed, Step, abort_reason};
use crate::failure::{Code, Result};
use crate::input::Object;
use crate::ledger::{Layer, Subject, Verdict};
use crate::process::Spawn;
use crate::progress::Tail;
use crate::roles::{Action, Role};

impl V1<'_> {
    /// Never with `--workspace`, which would move the test run out of a linked worktree.
    pub(super) fn run(&self, args: &[String], input: Option<&Object>) -> Result<Outcome> {
        let mut spawn = Spawn::new(self.context, &self.cw.path).args(args);
        if let Some(input) = input {
            spawn = spawn.args(["--input=-"]).stdin(json!(input).to_string());
        }
        let mut tail = Tail::new(self.context);
        succeeded(spawn.watch(|quiet| tail.push(quiet))?)
    }

    /// A failed gate exits with 0, so a write has succeeded only if its answer says `ok`.
    pub(super) fn write(&self, args: &[String], input: Option<&Object>) -> Result<Outcome> {
        let outcome = self.run(args, input)?;
        let answer = outcome.data.as_ref().unwrap_or(&Value::Null);
        match answer["ok"].as_bool() {
            Some(true) => Ok(outcome),
            Some(false) => Err(Code::GateFailed.because(format!("cw's gate said no: {}", text(&answer["error"])))),
            None => Err(unreadable(&outcome)),
        }
    }

    fn write_unit(&self, call: &Call, input: &Object) -> Result<Outcome> {
        self.write(&[call.action.to_string(), flag("unitId", call.unit()?)], Some(input))
    }

    /// One call, as cw 1.x wants it.
    pub fn send(&self, call: &Call) -> Result<Outcome> {
        if let Some(subject) = Subject::of(call.action) {
            return self.send_review(call, subject, &self.judgment(call)?);
        }
        match call.action {
            action if action.is_read() => self.read(call),
            Action::Create => {
                let new = NewUnit::parse(&call.input)?;
                let unit_id = Some(self.id_for(&new)?);
                Ok(Outcome { unit_id, ..self.create(&new)? })
            }
            Action::Execute => {
                let id = call.unit()?;
                call.role.allow_execute(id, id.starts_with("wave:"))?;
                let mut args = vec!["execute".into(), flag("unitId", id)];
                args.extend(call.commit.as_deref().map(|commit| flag("commitHash", commit)));
                self.write(&args, None)
            }
            Action::Abort => self.send_abort(call.unit()?, &abort_reason(&call.input)?),
            _ => self.write_unit(call, &call.input),
        }
    }

    pub(super) fn send_review(&self, call: &Call, subject: Subject, judgment: &Judgment) -> Result<Outcome> {
        if judgment.verdict == Verdict::Fail {
            return Err(Code::Unsupported.because("cw 1.x cannot record a reject. A Workflow keeps it in the ledger."));
        }
        let layer = call.unit()?.split(':').next().and_then(|layer| layer.parse().ok()).unwrap_or(Layer::Wave);
        self.write_unit(call, &inputs::review(subject, layer, judgment))
    }

    pub(super) fn send_abort(&self, id: &str, reason: &str) -> Result<Outcome> {
        self.write(&["abort".into(), flag("unitId", id), prose_flag("reason", reason)], None)
    }

    /// Sends the step, unless cw has passed it already.
    pub(super) fn send_unless(&self, step: &Step, passed: &[&str]) -> Result<Outcome> {
        if passed.contains(&step.engine_status()) { Ok(Outcome::default()) } else { self.send(step.call) }
    }

    pub(super) fn look(&self, id: &str) -> Result<Observed> {
        let status = self.read(&Call::bare(Role::Lead, Action::Status, id))?;
        self.interpret(&status).ok_or_else(|| unreadable(&status))
    }
}

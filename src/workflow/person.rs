//! Rule 7: a person can always decide.

use serde_json::json;
use strum::{Display, EnumString};

use super::identity::Caller;
use super::{Workflow, job::Job};
use crate::call::{Call, Outcome};
use crate::context::Context;
use crate::failure::Result;
use crate::input::Object;
use crate::ledger::{Subject, Unit, Verdict};
use crate::report::briefing;
use crate::roles::{Action, Role};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Decision {
    Approve,
    Reject,
    Abort,
}

impl Decision {
    fn verdict(self) -> Option<Verdict> {
        match self {
            Self::Approve => Some(Verdict::Pass),
            Self::Reject => Some(Verdict::Fail),
            Self::Abort => None,
        }
    }

    fn call(self, unit: &Unit, comment: &str) -> Call {
        let comment = if comment.trim().is_empty() && self != Self::Approve { "No reason given." } else { comment };
        let (role, action, input) = match self.verdict() {
            Some(verdict) => {
                (Role::Review, unit.subject().action(), vec![("verdict", json!(verdict)), ("comment", json!(comment))])
            }
            None => (Role::Lead, Action::Abort, vec![("reason", json!(comment))]),
        };
        let input = Object::from_iter(input.into_iter().map(|(key, value)| (key.to_owned(), value)));
        Call { input, ..Call::bare(role, action, &unit.id) }
    }
}

impl Workflow {
    fn as_person<T>(&self, context: &Context, id: &str, work: impl FnOnce(&Job, Unit) -> Result<T>) -> Result<T> {
        let (repo, ledger) = self.locate(context)?;
        let job = Job { workflow: self, context, repo: &repo, ledger: &ledger, caller: Caller::Person };
        ledger.require_sound(&context.cancel)?;
        // Reading brings the ledger up to date with cw. If it fails, the write that follows says why.
        let _ = job.read(Call::bare(Role::Lead, Action::Status, id));
        work(&job, job.look(|state| state.unit(id).cloned())??)
    }

    /// What to ask a person before `decide`. The decision then holds for this content only.
    pub fn propose(&self, context: &Context, decision: Decision, id: &str) -> Result<String> {
        self.as_person(context, id, |job, unit| {
            let accepts_code = decision == Decision::Approve && unit.subject() == Subject::Code;
            let later = if accepts_code { job.unreviewed(&unit)? } else { Vec::new() };
            job.look(|state| {
                job.rules(state, id)?.check(&decision.call(&unit, ""), Caller::Person, decision.verdict())?;
                job.note_shown(&unit);
                Ok(briefing::question(state, &unit, decision.verdict(), &later))
            })?
        })
    }

    pub fn decide(&self, context: &Context, decision: Decision, id: &str, comment: &str) -> Result<Outcome> {
        let call = self.as_person(context, id, |_, unit| Ok(decision.call(&unit, comment)))?;
        self.perform(context, Caller::Person, call)
    }
}

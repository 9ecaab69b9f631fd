//! Whether a step may be taken. The answer depends on the ledger alone, so it is the same on every engine.

use super::identity::{Caller, require_clean_record};
use crate::call::Call;
use crate::failure::{Code, Result};
use crate::ledger::{Next, State, Subject, Unit, Verdict};
use crate::roles::Action;
use crate::text::{short, some_of};

pub struct Rules<'a> {
    pub state: &'a State,
    pub unit: &'a Unit,
    pub max_rounds: u32,
}

impl Rules<'_> {
    /// Every refusal ends with the way forward.
    fn refuse(&self, code: Code, finding: String) -> Result<()> {
        let advice = self.state.next(self.unit, self.max_rounds).advice(self.unit);
        Err(code.because(format!("{finding}. {advice}")))
    }

    /// `verdict` is that of a review, where it is known.
    pub fn check(&self, call: &Call, caller: Caller, verdict: Option<Verdict>) -> Result<()> {
        let Self { state, unit, .. } = *self;
        let (id, action) = (&unit.id, call.action);
        let is_agent = matches!(caller, Caller::Agent(_));
        if !unit.is_open() {
            return Err(
                Code::OutOfOrder.because(format!("{id} is {}. Create a new unit for more work.", unit.status()))
            );
        }
        match (caller, Subject::of(action)) {
            (Caller::Agent(actor), Some(_)) => require_clean_record(state, unit, actor)?,
            _ if action == Action::Execute => call.role.allow_execute(id, unit.is_wave())?,
            _ => {}
        }
        if is_agent && action != Action::Abort && state.next(unit, self.max_rounds) == Next::Person {
            return self.refuse(Code::NeedsPerson, format!("{id} waits for a person"));
        }
        if let Some(subject) = Subject::of(action).filter(|subject| is_agent && unit.is_vetoed(*subject)) {
            let route = format!("Change it, or ask them to run /countersign approve {id}.");
            return Err(Code::OutOfOrder.because(format!("A person rejected this {subject} of {id}. {route}")));
        }
        match action {
            Action::Design if unit.executed => {
                Err(Code::OutOfOrder.because(format!("{id} has been executed. Change its design with replan.")))
            }
            Action::Replan | Action::DesignReview if unit.design.is_none() => {
                self.refuse(Code::OutOfOrder, format!("{id} has no design yet"))
            }
            Action::DesignReview if is_agent && unit.executed && unit.is_approved(Subject::Design) => {
                self.refuse(Code::OutOfOrder, format!("The design of {id} is approved and has been executed"))
            }
            Action::Execute => self.check_execute(call),
            Action::Test => self.require_commit(),
            // A person may say no to code that has not passed.
            Action::ExecReview if !is_agent && verdict == Some(Verdict::Fail) => self.require_commit(),
            Action::ExecReview => self.require_passing_run(),
            Action::Retrospect | Action::Closeout => self.require_finished(),
            _ => Ok(()),
        }
    }

    fn check_execute(&self, call: &Call) -> Result<()> {
        let (unit, id) = (self.unit, &self.unit.id);
        self.require_approval(Subject::Design)?;
        let is_refuted = |parent: &&Unit| {
            let newest = parent.reviews.iter().rfind(|review| review.subject == Subject::Design);
            parent.standing(Subject::Design).unsigned || newest.is_some_and(|review| review.verdict == Verdict::Fail)
        };
        if let Some(parent) = self.state.lineage(unit).find(is_refuted) {
            return Rules { unit: parent, ..*self }
                .require_approval(Subject::Design)
                .map_err(|failure| failure.advise(format!("{id} is part of {}, and waits for that.", parent.id)));
        }
        let open = self.state.open_dependencies(unit);
        if !open.is_empty() {
            return Err(Code::OutOfOrder.because(format!("{id} depends on {}. Close that first.", some_of(&open))));
        }
        match call.commit {
            None if unit.is_wave() => Err(Code::BadInput.because(
                "execute needs the parameter commitHash, beside action and not in input. Commit the work first.",
            )),
            None if unit.executed => self.refuse(Code::OutOfOrder, format!("The children of {id} exist already")),
            _ => Ok(()),
        }
    }

    fn require_approval(&self, subject: Subject) -> Result<()> {
        let (unit, id) = (self.unit, &self.unit.id);
        let standing = unit.standing(subject);
        let earlier = unit.reviews.iter().rfind(|review| review.subject == subject);
        match standing.verdict {
            _ if standing.unsigned => self.refuse(Code::UnsignedReview, format!("{id} cannot go on")),
            Some(Verdict::Pass) => Ok(()),
            Some(Verdict::Fail) => self.refuse(Code::Unproven, format!("the {subject} of {id} was rejected")),
            None => match earlier.filter(|review| review.verdict == Verdict::Pass) {
                Some(review) => self.refuse(
                    Code::ContentChanged,
                    format!("the {subject} of {id} has changed since {} was approved", short(&review.hash)),
                ),
                None => self.refuse(Code::Unproven, format!("the {subject} of {id} has not passed a review")),
            },
        }
    }

    fn require_commit(&self) -> Result<()> {
        self.require_approval(Subject::Design)?;
        match self.unit.commit {
            Some(_) => Ok(()),
            None if self.unit.is_wave() => self.refuse(Code::Unproven, format!("{} has no commit yet", self.unit.id)),
            None => self.refuse(Code::OutOfOrder, format!("{} is a parent: its code is in its waves", self.unit.id)),
        }
    }

    fn require_passing_run(&self) -> Result<()> {
        self.require_commit()?;
        let commit = short(self.unit.commit.as_deref().unwrap_or_default());
        match &self.unit.test {
            Some(run) if run.passed => Ok(()),
            Some(_) => self.refuse(Code::Unproven, format!("the tests failed on commit {commit}")),
            None => self.refuse(Code::Unproven, format!("the engine has not run the tests on commit {commit}")),
        }
    }

    fn require_finished(&self) -> Result<()> {
        let (unit, id) = (self.unit, &self.unit.id);
        self.require_approval(Subject::Design)?;
        if unit.is_wave() || unit.commit.is_some() {
            self.require_commit()?;
            self.require_approval(Subject::Code)?;
            self.require_passing_run()?;
        }
        if !unit.executed {
            return self.refuse(Code::Unproven, format!("{id} has not been executed"));
        }
        match self.state.open_children(unit).is_empty() {
            true => Ok(()),
            false => self.refuse(Code::Unproven, format!("{id} has children that are still open")),
        }
    }
}

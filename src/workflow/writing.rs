//! Writes: ask the rules, let the engine act, then ask the rules again under the ledger's lock and append.

use serde_json::json;

use super::identity::Caller;
use super::job::Job;
use crate::call::{Call, Outcome};
use crate::engine::{Engine, NewUnit, Step, abort_reason};
use crate::failure::{Code, Failure, Result};
use crate::ledger::{Change, Event, Finding, Layer, Plan, State, Status, Subject, Unit, Verdict, design_hash};
use crate::report::describe_run;
use crate::roles::Action;

/// Shows a right input beside a complaint about a wrong one.
fn with_example(failure: Failure, engine: &dyn Engine, action: Action, layer: Layer) -> Failure {
    let is_about_input = matches!(failure.code, Code::BadInput | Code::CwFailed | Code::GateFailed);
    match engine.example(action, layer).filter(|_| is_about_input) {
        Some(example) => failure.advise(format!("A right input for {action}: {example}")),
        None => failure,
    }
}

impl Job<'_> {
    pub fn write(&self, call: Call) -> Result<Outcome> {
        self.ledger.require_sound(&self.context.cancel)?;
        if call.action == Action::Create {
            return self.create(&call);
        }
        let id = call.unit()?;
        match self.engine(Some(id)).and_then(|(engine, _)| self.advance(&*engine, call.clone())) {
            // Giving up must stay possible when cw has gone, or has lost the unit.
            Err(gone)
                if call.action == Action::Abort
                    && matches!(gone.code, Code::CwMissing | Code::CwUnusable | Code::UnknownUnit) =>
            {
                Ok(self.advance(&*self.builtin(), call)?.warn(format!("Only the ledger records this. {gone}")))
            }
            result => result.map_err(|failure| self.explain_loss(failure, id)),
        }
    }

    fn create(&self, call: &Call) -> Result<Outcome> {
        let explain = |failure| with_example(failure, &*self.builtin(), Action::Create, Layer::Wave);
        let new = NewUnit::parse(&call.input).map_err(explain)?;
        let (engine, warning) = self.engine(new.parent.as_deref())?;
        let id = engine.id_for(&new).map_err(explain)?;
        let is_free = |state: &State| match state.get(&id) {
            None => Ok(()),
            Some(unit) => {
                let advice = if unit.is_open() { "Carry on with it, or choose" } else { "Choose" };
                Err(Code::OutOfOrder
                    .because(format!("{id} already exists and is {}. {advice} a new slug.", unit.status())))
            }
        };
        let _turn = self.take_turn(&*engine)?;
        self.look(is_free)??;
        let mut outcome = engine.create(&new)?;
        outcome.warnings.extend(warning);
        let NewUnit { layer, objective, parent, .. } = new;
        let change = Change::Create { layer, engine: engine.kind(), objective, parent };
        self.record(|state| is_free(state).map(|()| Event::now(&id, change, self.caller.signature(), None)))?;
        self.conclude(outcome, &*engine, &id, None)
    }

    /// Once the engine has acted, an abort comes too late: the ledger must hear of the step.
    fn record(&self, decide: impl FnOnce(&State) -> Result<Event>) -> Result<()> {
        self.ledger.append(&Default::default(), decide)
    }

    fn advance(&self, engine: &dyn Engine, mut call: Call) -> Result<Outcome> {
        let (id, action) = (call.unit()?.to_owned(), call.action);
        let mut turn = self.take_turn(engine)?;
        let observed = engine.observe(&id)?;
        if let Some(observed) = &observed {
            self.reconcile(engine, &id, observed, action)?;
        }
        let verdict = Subject::of(action).and_then(|_| engine.judgment(&call).ok()).map(|judgment| judgment.verdict);
        let unit = self.look(|state| self.permit(state, &call, verdict).cloned())??;
        call.commit = call.commit.map(|commit| self.git().expand(&commit)).transpose()?;
        if action == Action::Test {
            // No lock is held while tests run.
            self.ledger.require_writable()?;
            turn = None;
        }

        let step = Step { call: &call, unit: &unit, observed: observed.as_ref() };
        let (outcome, change) =
            self.act(engine, &step).map_err(|failure| with_example(failure, engine, action, unit.layer))?;
        let hash = match &change {
            Change::Design(plan) | Change::Replan(plan) => Some(design_hash(&plan.design)),
            Change::Execute { commit: Some(commit), .. } => Some(commit.clone()),
            Change::DesignReview(_) => unit.content().design,
            _ => unit.commit.clone().or(unit.content().design),
        };
        let recorded = self.record(|state| {
            let now = state.unit(&id)?;
            let stands_alone = action == Action::Abort || action == Action::Design && unit.is_wave();
            if now.is_open() && now.revision != unit.revision && !stands_alone {
                let finding = format!("{id} got a new design or commit while this {action} ran, so it does not count");
                return Err(Code::ContentChanged.because(format!(
                    "{finding}. Read status, check that it holds what you meant, and carry on from there."
                )));
            }
            self.permit(state, &call, verdict)?;
            Ok(Event::now(&id, change.clone(), self.caller.signature(), hash))
        });
        drop(turn);
        if recorded.is_err() && action == Action::Test {
            self.repeat_abort(engine, &step);
        }
        recorded?;
        self.workflow.shown().remove(&(self.caller.signature().session, id.clone()));
        self.conclude(outcome, engine, &id, Some(&change))
    }

    /// cw 1.x saves a unit whole when its tests end, which undoes an abort that landed meanwhile.
    fn repeat_abort(&self, engine: &dyn Engine, step: &Step) {
        let is_aborted = |state: &State| state.get(&step.unit.id).map(Unit::status) == Some(Status::Aborted);
        if self.look(is_aborted) == Ok(true) {
            let _ = engine.abort(step, "Aborted during its test run.");
        }
    }

    /// The unit, if the rules allow the call on it.
    fn permit<'s>(&self, state: &'s State, call: &Call, verdict: Option<Verdict>) -> Result<&'s Unit> {
        let rules = self.rules(state, call.unit()?)?;
        rules.check(call, self.caller, verdict)?;
        let unit = rules.unit;
        let shown = self.workflow.shown().get(&(self.caller.signature().session, unit.id.clone())).cloned();
        if Subject::of(call.action).is_some() && shown.is_some_and(|shown| shown != unit.content()) {
            let finding = format!("{} has changed since it was shown to you", unit.id);
            return Err(Code::ContentChanged.because(format!("{finding}. Look at it again, then give your verdict.")));
        }
        Ok(unit)
    }

    fn act(&self, engine: &dyn Engine, step: &Step) -> Result<(Outcome, Change)> {
        let Step { call, unit, .. } = step;
        let review = |subject| -> Result<_> {
            let judgment = engine.judgment(call)?;
            let accepts =
                matches!((self.caller, subject, judgment.verdict), (Caller::Person, Subject::Code, Verdict::Pass));
            let tip = if accepts { self.tip(unit)? } else { None };
            let (outcome, engine_reviews) = engine.review(step, subject, &judgment)?;
            Ok((outcome, Finding { verdict: judgment.verdict, comment: judgment.comment, engine_reviews, tip }))
        };
        let design = || -> Result<_> {
            let base = unit.design.is_none().then(|| self.base()).flatten();
            engine.design(step).map(|(outcome, plan)| (outcome, Plan { base, ..plan }))
        };
        fn making<T>(done: Result<(Outcome, T)>, change: impl FnOnce(T) -> Change) -> Result<(Outcome, Change)> {
            done.map(|(outcome, value)| (outcome, change(value)))
        }
        match call.action {
            Action::Design => making(design(), Change::Design),
            Action::Replan => making(design(), Change::Replan),
            Action::DesignReview => making(review(Subject::Design), Change::DesignReview),
            Action::ExecReview => making(review(Subject::Code), Change::ExecReview),
            Action::Execute => {
                let doubt = call.commit.as_ref().map_or(Ok(None), |commit| self.doubt_commit(unit, commit))?;
                let on = call.commit.as_ref().map_or(Ok(None), |commit| self.line_of(commit))?;
                let (mut outcome, children) = engine.execute(step)?;
                outcome.warnings.extend(doubt);
                Ok((outcome, Change::Execute { commit: call.commit.clone(), on, children }))
            }
            Action::Test => making(self.test(engine, step), Change::Test),
            Action::Retrospect => making(engine.retrospect(step), |note| Change::Retrospect { note }),
            Action::Closeout => {
                self.require_newest_commit(unit)?;
                Ok((engine.closeout(step)?, Change::Closeout))
            }
            Action::Abort => {
                let reason = abort_reason(&call.input)?;
                Ok((engine.abort(step, &reason)?, Change::Abort { reason }))
            }
            other => Err(Code::Unsupported.because(format!("{other} changes no unit."))),
        }
    }

    /// The outcome of a step that is in the ledger. A red test run is recorded, and is a failure all the same.
    fn conclude(
        &self,
        mut outcome: Outcome,
        engine: &dyn Engine,
        id: &str,
        change: Option<&Change>,
    ) -> Result<Outcome> {
        let read = self.ledger.read(&Default::default(), |state| {
            state.unit(id).map(|unit| self.annotate(&mut outcome, engine, state, unit))
        });
        read??;
        let mut answer = json!({ "ok": true, "unitId": id, "status": outcome.status });
        match change {
            Some(Change::Test(run)) if !run.passed => {
                let report = format!("{}\n{}", describe_run(run), run.output);
                return Err(Code::TestsFailed.because(report).advise(outcome.next.unwrap_or_default()));
            }
            Some(Change::Test(run)) => answer["test"] = json!(run),
            Some(Change::DesignReview(finding) | Change::ExecReview(finding)) => {
                answer["verdict"] = json!(finding.verdict)
            }
            Some(Change::Execute { children, .. }) if !children.is_empty() => answer["children"] = json!(children),
            Some(Change::Execute { commit, .. }) => answer["commit"] = json!(commit),
            Some(Change::Design(plan) | Change::Replan(plan)) if !plan.dropped.is_empty() => {
                answer["aborted"] = json!(plan.dropped);
            }
            _ => {}
        }
        if outcome.stdout.is_empty() {
            (outcome.stdout, outcome.data) = (answer.to_string(), Some(answer));
        }
        Ok(outcome)
    }
}

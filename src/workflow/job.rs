//! One call's surroundings, and the engine that serves it.

use super::Workflow;
use super::identity::Caller;
use super::rules::Rules;
use crate::call::Outcome;
use crate::context::Context;
use crate::engine::{self, Builtin, Choice, Engine, cw::Cw};
use crate::failure::{Code, Result};
use crate::ledger::{EngineKind, Ledger, State, Subject, Unit};
use crate::repo::{Repo, git::Git};
use crate::text::list_by;

pub struct Job<'a> {
    pub workflow: &'a Workflow,
    pub context: &'a Context,
    pub repo: &'a Repo,
    pub ledger: &'a Ledger,
    pub caller: Caller<'a>,
}

impl<'a> Job<'a> {
    pub fn git(&self) -> Git<'a> {
        Git { context: self.context, repo: self.repo }
    }

    pub fn look<T>(&self, look: impl FnOnce(&State) -> T) -> Result<T> {
        self.ledger.read(&self.context.cancel, look)
    }

    pub fn rules<'s>(&self, state: &'s State, id: &str) -> Result<Rules<'s>> {
        Ok(Rules { state, unit: state.unit(id)?, max_rounds: self.context.settings.max_review_rounds })
    }

    pub fn builtin(&self) -> Box<dyn Engine + 'a> {
        Box::new(Builtin { context: self.context, repo: self.repo, ledger: self.ledger })
    }

    /// The engine that a unit was created on, or else the one for new work. The second value is a warning.
    pub fn engine(&self, id: Option<&str>) -> Result<(Box<dyn Engine + 'a>, Option<String>)> {
        match (id, self.look(|state| Some(state.get(id?)?.engine))?) {
            (_, Some(EngineKind::Builtin)) => Ok((self.builtin(), None)),
            (Some(id), Some(kind)) => {
                let stays = format!("{id} was created on {kind} and stays there.");
                let cw = Cw::resolve(self.context).map_err(|failure| failure.advise(&stays))?;
                if cw.kind != kind {
                    let advice = format!("Put {kind} first on PATH, or abort the unit.");
                    return Err(Code::CwUnusable.because(format!("The cw on PATH is {}. {stays} {advice}", cw.version)));
                }
                Ok((cw.engine(self.context, self.repo), None))
            }
            _ => Ok(match engine::choose(self.context)? {
                Choice::Cw(cw) => (cw.engine(self.context, self.repo), None),
                Choice::Builtin(problem) => {
                    (self.builtin(), problem.map(|problem| format!("The built-in engine is used, because {problem}")))
                }
            }),
        }
    }

    /// Adds the unit's status in the ledger and what comes next.
    pub fn annotate(&self, outcome: &mut Outcome, engine: &dyn Engine, state: &State, unit: &Unit) {
        let next = state.next(unit, self.context.settings.max_review_rounds);
        let is_reviewer = outcome.dossier.is_some();
        let action = next.action(unit).filter(|action| Subject::of(*action).is_none() && !is_reviewer);
        let lines = [
            Some(format!("{} is {}. {}", unit.id, unit.status(), next.advice(unit))),
            action
                .and_then(|action| engine.example(action, unit.layer))
                .map(|example| format!("Input, such as: {example}")),
            engine.remark(unit).map(str::to_owned),
        ];
        outcome.unit_id = Some(unit.id.clone());
        outcome.status = Some(unit.status());
        outcome.next = Some(list_by(lines.into_iter().flatten(), "\n"));
    }
}

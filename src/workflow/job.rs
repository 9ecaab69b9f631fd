//! One call's surroundings, and the engine that serves it.

use super::Workflow;
use super::identity::Caller;
use super::rules::Rules;
use crate::call::Outcome;
use crate::context::Context;
use crate::engine::{self, Builtin, Choice, Engine, cw::Cw};
use crate::failure::{Code, Failure, Result};
use crate::ledger::{EngineKind, Ledger, State, Subject, Unit};
use crate::repo::{Repo, git::Git};
use crate::text::{list_by, short};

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

    /// Says why cw does not know a unit that the ledger holds.
    pub fn explain_loss(&self, failure: Failure, id: &str) -> Failure {
        if failure.code != Code::UnknownUnit || self.look(|state| state.get(id).is_some()) != Ok(true) {
            return failure;
        }
        Code::UnknownUnit.because(format!(
            "The ledger holds {id}, but cw does not. cw keeps its units in your home directory, by the repository's \
             path: if either has changed, change it back. Otherwise abort the unit, and create one with a new slug."
        ))
    }

    /// Adds the unit's status in the ledger and what comes next.
    pub fn annotate(&self, outcome: &mut Outcome, engine: &dyn Engine, state: &State, unit: &Unit) {
        let next = state.next(unit, self.context.settings.max_review_rounds);
        let is_reviewer = outcome.dossier.is_some();
        let action = next.action(unit).filter(|action| Subject::of(*action).is_none() && !is_reviewer);
        // cw 1.x knows only a wave's first commit.
        let commit = unit.commit.as_ref().map(|commit| format!(" at commit {}", short(commit))).unwrap_or_default();
        let lines = [
            Some(format!("{} is {}{commit}. {}", unit.id, unit.status(), next.advice(unit))),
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

//! A role's tool, used on a change that stands alone. Each action that it has is one of the change's own steps.

use super::permit;
use crate::actor::Caller;
use crate::candidate::Candidate;
use crate::change::checked::Passed;
use crate::change::checks::Occasion;
use crate::change::dossier::Docket;
use crate::change::requirements::Lack;
use crate::change::rules as change_rules;
use crate::change::rules::Obstacle;
use crate::change::workspace::Workspace;
use crate::change::{seal, share, steps, work};
use crate::failure::{Failure, Result};
use crate::git::work::Start;
use crate::review::judgment::Judgment;
use crate::store::event::{EngineKind, Layer, Recorded, Step, Submission};
use crate::waves::answer::Answer;
use crate::waves::call::Call;
use crate::waves::cw::guard;
use crate::waves::inputs;
use crate::waves::roles::Action;
use crate::waves::rules::refusal::{OutOfTurn, UnitRefusal};
use crate::waves::rules::whitelist;
use crate::waves::state::State;

pub fn perform(workspace: &Workspace<State>, caller: Caller, call: &Call) -> Result<Answer> {
    let id = call.unit()?;
    workspace.require_sound_ledger()?;
    let change = workspace.change(id)?;
    let with_example = |failure| permit::with_example(failure, EngineKind::Builtin, call.action, Layer::Wave);
    let out_of_turn =
        |why| Ok::<_, Failure>(UnitRefusal { why, next: workspace.position(id, Vec::new())?.next }.into());
    let (step, warnings) = match call.action {
        Action::Execute => {
            whitelist::allow_execute(call.role, id, true)?;
            workspace.ask(id, |change, _| change_rules::require_not_aborted(change))?;
            let Some(revision) = &call.revision else { return Err(out_of_turn(OutOfTurn::NoCommitGiven)?) };
            let (git, target) = (workspace.git(), workspace.target()?);
            let start = work::start(&git, inputs::take_base(call)?.0.as_deref(), Start::Target)?;
            let found = git.work(Some(&git.expand(revision)?), start, change.work_to_follow(), target.as_ref())?;
            let candidate = Candidate::resolve(&git, target, found)?;
            (
                Step::Work(Recorded::default()),
                steps::record_work(workspace, caller, id, &candidate, Submission::default(), Vec::new())?,
            )
        }
        Action::Test => {
            workspace.ask(id, |change, facts| change_rules::may_run_checks(change, facts, caller))?;
            let candidate = workspace
                .candidate(&change, None)?
                .ok_or_else(|| workspace.refuse(&change, Obstacle::Lacks(Lack::Work)))?;
            let context = &guard::for_tests(workspace.context.clone(), &workspace.ledger)?;
            let Passed { tested, warnings, .. } =
                steps::run_checks(&workspace.moved_to(context)?, caller, id, &candidate, Occasion::Asked)?;
            (Step::Checks(tested), [warnings, share::follow(workspace, id, &candidate, None)].concat())
        }
        Action::ExecReview => {
            let (docket, judgment) = (Docket::new(workspace, id), Judgment::plain(&call.input).map_err(with_example)?);
            let (review, warnings) = workspace
                .readings
                .with(caller, id, |reading| steps::give_verdict(&docket, caller, &judgment, reading, None))?;
            (Step::Review(review), [warnings, seal::seal(workspace, caller, id, None)?.warnings].concat())
        }
        Action::Closeout => {
            steps::close(workspace, caller, &change, &seal::closing_facts(workspace, &change)?)?;
            (Step::Close, seal::seal(workspace, caller, id, None)?.warnings)
        }
        Action::Abort => {
            let reason = inputs::abort_reason(&call.input).map_err(with_example)?;
            steps::abort(workspace, caller, id, reason.clone())?;
            (Step::Abort { reason }, Vec::new())
        }
        _ => return Err(out_of_turn(OutOfTurn::NoWave)?),
    };
    Ok(Answer { warnings, ..Answer::default() }.of_step(step, workspace.position(id, Vec::new())?))
}

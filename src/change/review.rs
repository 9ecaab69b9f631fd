//! Having a reviewer that we start judge a change. Only the verdict that it leaves in the ledger counts.

use super::changes::Changes;
use super::dossier::Docket;
use super::next::Position;
use super::no_verdict::NoVerdict;
use super::red::Gathering;
use super::rules::{self, Obstacle};
use super::state::Change;
use super::workspace::Workspace;
use super::{rounds, signed, steps};
use crate::actor::{Actor, Caller};
use crate::candidate::Candidate;
use crate::evidence::outcome::milliseconds;
use crate::evidence::red::RedOutcome;
use crate::evidence::red::words::late_for_reviewer;
use crate::failure::{Result, Warning};
use crate::git::Git;
use crate::ids::{TreeId, UnitId};
use crate::review::judgment::Judgment;
use crate::review::reading::Reading;
use crate::review::save_transcript;
use crate::review::session::{Allowance, Driver, ReviewSession, Round, Usage};
use crate::review::verdict::{SignedReview, Spent, Subject, Verdict};
use crate::store::event::Step;
use crate::text::shortened;
use crate::verify::sign_off::Shortfall;

/// How much of the user's latest prompts a reviewer gets.
const MAX_PROMPT_BYTES: usize = 4096;

/// A model to review with, and what the user asked, oldest first.
#[derive(Clone, Copy)]
pub struct Reviewer<'a> {
    pub driver: &'a dyn Driver,
    pub prompts: &'a [String],
    /// The red evidence that runs meanwhile.
    pub red: Option<&'a Gathering<'a>>,
}

impl<'a> Reviewer<'a> {
    pub fn new(driver: &'a dyn Driver, prompts: &'a [String]) -> Self {
        Self { driver, prompts, red: None }
    }
}

/// The verdict of a reviewer that we started.
#[derive(Debug)]
pub struct Reviewed {
    pub reviewer: Actor,
    pub signed: SignedReview,
    pub usage: Usage,
    pub position: Position,
    pub warnings: Vec<Warning>,
}

/// `give_verdict` records what the reviewer says. What the attempt cost is recorded however it ends.
pub fn review<S: Changes>(
    workspace: &Workspace<S>,
    reviewer: Reviewer,
    id: &UnitId,
    known: Option<&Candidate>,
    give_verdict: impl Fn(&Docket<S>, Caller, &Judgment, &mut Reading) -> Result<Vec<Warning>>,
) -> Result<Reviewed> {
    let Workspace { context, settings, .. } = *workspace;
    let Position { change, subject, .. } = workspace.position(id, Vec::new())?;
    let masker = context.masker();
    // Before any is cut, which could leave half a secret.
    let prompts: Vec<String> = reviewer.prompts.iter().map(|prompt| masker.text(prompt)).collect();
    let docket = &Docket { workspace, id, known, prompts: &latest(&prompts) };
    let mut warnings = Vec::new();
    let session = ReviewSession {
        git: workspace.git(),
        case: docket,
        tree: tree_to_read(&workspace.git(), &change, &mut warnings),
        base_tree: change.delta().map(|delta| delta.base_tree.clone()),
        is_foreign: known.is_some_and(|candidate| candidate.is_foreign),
        late_news: &|| {
            let red = reviewer.red.map(|red| red.finish(workspace)).transpose()?.flatten();
            Ok(red.filter(|red| red.outcome == RedOutcome::Passes).map(|red| late_for_reviewer(&red)))
        },
        allowance: Allowance::new(settings, rounds::tokens_left(&change, settings.into())),
    };
    let (round, cut) = session.run(reviewer.driver, &mut |reviewer, judgment, reading| {
        give_verdict(docket, Caller::Agent(reviewer), judgment, reading).map(|more| warnings.extend(more))
    })?;
    warnings.extend(cut);
    let spent = record_attempt(workspace, id, subject, &round, &mut warnings);

    // A verdict that was recorded stands, however the reviewer ended.
    let position = workspace.position(id, Vec::new())?;
    let is_its_own = |signed: &&SignedReview| signed.signature.session.as_ref() == Some(&round.reviewer.session);
    match position.change.history.reviews.iter().rfind(is_its_own).cloned() {
        Some(signed) => Ok(Reviewed { reviewer: round.reviewer, signed, usage: round.usage, position, warnings }),
        None => Err(NoVerdict { next: position.next, spent, cause: round.cause, stall: round.stall }.into()),
    }
}

fn record_attempt(
    workspace: &Workspace<impl Changes>,
    id: &UnitId,
    subject: Subject,
    round: &Round,
    warnings: &mut Vec<Warning>,
) -> Spent {
    let Round { reviewer, ending, usage, duration, transcript, .. } = round;
    let saved = save_transcript(workspace.ledger.dir(), &reviewer.session, transcript);
    let transcript = saved.as_ref().ok().and_then(|path| Some(path.file_name()?.to_string_lossy().into_owned()));
    let (tokens, cost) = (usage.total_tokens, usage.cost.total);
    let spent = Spent { subject, ending: *ending, tokens, cost, duration_ms: milliseconds(*duration), transcript };
    let recorded = workspace.record(Caller::Agent(reviewer), id, Step::Attempt(spent.clone()), |_, _| Ok(()));
    warnings.extend(saved.err().into_iter().chain(recorded.err()).map(Warning::from));
    spent
}

/// The change's tree or, for a design, the working tree as it stands.
fn tree_to_read(git: &Git, change: &Change, warnings: &mut Vec<Warning>) -> Result<TreeId> {
    if let Some(delta) = change.delta() {
        return Ok(delta.tree.clone());
    }
    match (git.snapshot(), git.head()) {
        (Ok(snapshot), _) => git.pin_commit(change.id.as_str(), &snapshot.commit).map(|()| snapshot.tree),
        (Err(failure), Some(head)) => {
            warnings.push(Warning::because("The reviewer reads HEAD, without uncommitted work.", failure));
            git.stripped_tree(&head)
        }
        (Err(failure), None) => Err(failure),
    }
}

/// An approval is reviewed again only if it does not count.
pub fn require_wanted(
    workspace: &Workspace<impl Changes>,
    change: &Change,
    subject: Subject,
    known: Option<&Candidate>,
) -> Result<()> {
    if !change.history.is_approved(subject) {
        return Ok(());
    }
    let candidate = if subject == Subject::Code { workspace.candidate(change, known)? } else { None };
    let weighed = candidate.map(|candidate| signed::weigh(workspace, &change.id, &candidate)).transpose()?;
    if weighed.is_some_and(|weighed| !weighed.shortfalls.iter().all(Shortfall::is_about_checks)) {
        return Ok(());
    }
    Err(workspace.refuse(change, Obstacle::ApprovedAlready(subject)))
}

/// For a change that stands alone. It refuses before a model is paid for a verdict that the rules would refuse.
pub fn review_alone(
    workspace: &Workspace<impl Changes>,
    reviewer: Reviewer,
    id: &UnitId,
    known: Option<&Candidate>,
) -> Result<Reviewed> {
    let change = workspace
        .ask(id, |change, facts| rules::may_judge(change, facts, Caller::Agent(&Actor::stranger()), Verdict::Pass))?;
    require_wanted(workspace, &change, Subject::Code, known)?;
    review(workspace, reviewer, id, known, |docket, caller, judgment, reading| {
        Ok(steps::give_verdict(docket, caller, judgment, reading, None)?.1)
    })
}

/// The newest prompts that fit. The one that crosses the limit is cut, and marked so.
fn latest(prompts: &[String]) -> Vec<String> {
    let mut room = MAX_PROMPT_BYTES;
    let mut kept = Vec::new();
    for prompt in prompts.iter().rev().map(|prompt| prompt.trim()).filter(|prompt| !prompt.is_empty()) {
        if prompt.len() > room {
            kept.push(shortened(prompt, room));
            break;
        }
        room -= prompt.len();
        kept.push(prompt.to_owned());
    }
    kept.reverse();
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_prompts_are_kept_and_a_cut_is_marked() {
        let prompts = ["dropped".into(), "x".repeat(5000), " ".into(), "Fix it".into()];
        assert_eq!(latest(&prompts), [format!("{}…", "x".repeat(4090)), "Fix it".into()]);
    }
}

//! `/countersign review` and `countersign submit`: the summary that it submits, and what a person reads afterwards.

use super::submit::{SubmitArguments, submit, whereabouts};
use crate::actor::{Caller, who};
use crate::change::find::{self, Resolved};
use crate::change::next::{Position, Wait};
use crate::change::review::Reviewer;
use crate::change::rounds::is_unanswered;
use crate::change::session::SessionWork;
use crate::change::state::Change;
use crate::change::submit::{Reached, Submitted};
use crate::change::words::rounds;
use crate::change::words::submit::{concluding_review, edited_line};
use crate::change::workspace::Workspace;
use crate::evidence::red::RedOutcome;
use crate::evidence::red::words::red_line;
use crate::evidence::words::run_line;
use crate::failure::{Audience, Result};
use crate::git::words as git_words;
use crate::git::work::WorkNote;
use crate::input::arguments::given;
use crate::review::finding::words::{self as finding_words, list_findings};
use crate::review::outline::Outline;
use crate::review::session::Driver;
use crate::review::verdict::{Subject, Verdict};
use crate::text::{count, excerpt, first_of, list_by, some_files};
use crate::view::{Mark, Tone, View, plain};
use crate::waves::state::State;

const MOST_SUBJECTS: usize = 20;

/// A person's submit. A failure is told as they can mend it.
pub fn review(
    workspace: &Workspace<State>,
    caller: Caller,
    arguments: &SubmitArguments,
    driver: &dyn Driver,
) -> Result<(View, Submitted)> {
    let submitted = submit(workspace, caller, arguments, &SessionWork::default(), Some(Reviewer::new(driver, &[])))?;
    let masker = workspace.context.masker();
    let mut view = match &submitted.progress {
        Reached::Checked { position, is_signed, .. } => verdict(position, *is_signed, &submitted.new_files),
        Reached::Settled(..) => plain(&masker.text(&submitted.text())),
    };
    if !submitted.edited.is_empty() {
        view.remark(false, &edited_line(&submitted.edited));
    }
    for warning in &submitted.warnings {
        view.remark(warning.is_news, &masker.text(&warning.words(Audience::Submitter)));
    }
    Ok((view, submitted))
}

/// Why there is nothing to submit.
pub struct Needless {
    pub view: View,
    /// It has been rejected as it stands.
    pub is_rejected: bool,
}

/// The summary to submit: the person's own, or else one from the commits.
pub fn summary(workspace: &Workspace<State>, arguments: &SubmitArguments) -> Result<Result<String, Needless>> {
    let (at, own) = (&whereabouts(workspace, arguments, &SessionWork::default())?, given(&arguments.summary));
    let Resolved { found: (work, notes), change, .. } =
        find::resolve(workspace, at, (own, None), workspace.target()?.as_ref())?;
    let outline = &super::diff::outline(workspace, &work)?;
    if outline.files.is_empty() {
        let git = workspace.git();
        let is_elsewhere = |base: &&str| {
            git.expand(base)
                .is_ok_and(|base| work.head.as_ref().is_some_and(|head| git.contains(head, &base) == Ok(false)))
        };
        let view = nothing_to_review(&notes, at.base.as_deref().filter(is_elsewhere));
        return Ok(Err(Needless { view, is_rejected: false }));
    }
    if let Some(own) = own {
        return Ok(Ok(own.into()));
    }
    let Some(change) = change.filter(Change::is_open) else { return Ok(Ok(from_commits(outline))) };
    let is_unchanged = change.is_of(&work.delta);
    if is_unchanged && is_unanswered(&change) && arguments.note.is_none() {
        return Ok(Err(Needless { view: unchanged(&change), is_rejected: true }));
    }
    // Only new commits can say more than its title does.
    let title = change.submission.summary.filter(|_| is_unchanged || outline.commits.is_empty());
    Ok(Ok(title.unwrap_or_else(|| from_commits(outline))))
}

/// `elsewhere` was given as the base, and is not in this history.
fn nothing_to_review(notes: &[WorkNote], elsewhere: Option<&str>) -> View {
    if let Some(name) = elsewhere.map(excerpt) {
        return plain(&format!(
            "There is nothing to review here on top of {name}, which was taken as the base. To review that branch itself, \
             run this in a shell: countersign submit --head {name}"
        ));
    }
    let mut view = plain(
        "There is nothing to review: the work does not differ from its base. If it is committed already, name the commit \
         before it, as in /countersign review HEAD~1",
    );
    notes.iter().for_each(|note| view.line(0, &git_words::note(note)));
    view
}

fn unchanged(change: &Change) -> View {
    let mut view = View::default();
    view.marked(0, Mark::Attention, &format!("{} is unchanged since it was rejected.", change.id));
    list_findings(&mut view, 2, &change.history.open_blockers(Subject::Code));
    view.line(2, &ways_on(change));
    view
}

fn from_commits(Outline { commits, files, has_uncommitted }: &Outline) -> String {
    if commits.is_empty() {
        let paths: Vec<String> = files.iter().map(|file| file.path.clone()).collect();
        return format!("Uncommitted work in {}", some_files(&paths));
    }
    let mut parts = first_of(commits.iter().rev().map(|(_, it)| excerpt(it)).collect(), MOST_SUBJECTS);
    parts.extend(has_uncommitted.then(|| "and uncommitted work".into()));
    list_by(parts, "; ")
}

fn ways_on(change: &Change) -> String {
    format!(
        "\nSee them in place:  /countersign diff {0}\n\
         After a fix:        /countersign review\n\
         To answer them:     /countersign review -- <why they are wrong>\n\
         To overrule them:   /countersign approve {0}",
        change.id.as_str().trim_start_matches("change:")
    )
}

/// Where a submitted change stands.
fn verdict(Position { change, next, .. }: &Position, is_signed: bool, new_files: &[String]) -> View {
    let mut view = View::default();
    let id = &change.id;
    let review = concluding_review(change, is_signed);
    let blockers = change.history.open_blockers(Subject::Code);
    match review.map(|signed| (signed.review.verdict, who(&signed.signature))) {
        Some((Verdict::Pass, by)) => view.marked(0, Mark::Done, &format!("{id} is signed by {by}.")),
        Some((Verdict::Fail, by)) => {
            let text = format!("{id} was rejected by {by}, with {}.", count(blockers.len(), "blocker"));
            view.marked(0, Mark::Attention, &text);
        }
        None => view.marked(0, Mark::Open, &format!("{id} waits for {}.", next.waits_for)),
    }
    if let Some(comment) = review.and_then(finding_words::comment) {
        view.line(2, comment);
    }
    list_findings(&mut view, 2, &change.history.current_findings(Subject::Code));

    let mut facts: Vec<String> = change.current_runs().iter().map(run_line).collect();
    if facts.is_empty() {
        facts.push("No check ran. /countersign init proposes a policy with the project's checks.".into());
    }
    facts.extend(change.red.as_deref().filter(|red| red.outcome != RedOutcome::None).map(red_line));
    facts.extend(git_words::new_files(new_files));
    facts.extend(review.and_then(finding_words::not_shown));
    let own_round =
        change.history.attempts.last().filter(|(by, _)| review.is_some_and(|it| it.signature.session == by.session));
    facts.extend(own_round.map(|(_, spent)| format!("The review took {}.", rounds::cost(spent))));
    view.push("  ".into(), &facts.join("\n"), Tone::Muted);

    match next.wait {
        Wait::Person(_) => view.line(2, &format!("It has used its rounds. Run /countersign approve|reject|abort {id}")),
        _ if !blockers.is_empty() => view.line(2, &ways_on(change)),
        _ => {}
    }
    view
}

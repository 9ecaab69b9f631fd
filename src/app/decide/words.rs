//! What a person confirms before a decision.

use super::Question;
use crate::change::content::AheadBy;
use crate::change::next::{Next, Position, Wait};
use crate::change::state::Change;
use crate::evidence::words as evidence_words;
use crate::failure::Audience;
use crate::git::words as git_words;
use crate::review::finding::words as finding_words;
use crate::review::outline;
use crate::review::verdict::{Subject, Verdict};
use crate::store::event::Waiver;
use crate::text::{count, excerpt, first_of, list, printable};
use crate::view::{Dialog, Mark, View};
use crate::waves::answer::Answer;

/// The dialog does not scroll, and should fit a terminal of 80 by 24. So its lists are short, and their lines too.
const MOST_LISTED: usize = 2;
const LINE_CHARS: usize = 76;

fn one_line(text: &str) -> String {
    let text = excerpt(text);
    match text.char_indices().nth(LINE_CHARS) {
        Some(_) => text.chars().take(LINE_CHARS - 1).chain(['…']).collect(),
        None => text,
    }
}

pub fn dialog(question: &Question) -> Dialog {
    let (title, facts) = match question.decision.verdict() {
        Some(verdict) => about_verdict(question, verdict),
        None => about_abort(question),
    };
    let facts = format!("{}\n{}", one_line(&question.position.change.objective), facts.join("\n"));
    Dialog { title: printable(&title), facts: printable(&facts) }
}

pub fn about_waiver(change: &Change, Waiver { name, command, reason, .. }: &Waiver) -> Dialog {
    let facts = [
        one_line(&change.objective),
        one_line(&format!("$ {command}")),
        one_line(&format!("Reason: {reason}")),
        "It may then fail for this change alone. The sign-off says so.".into(),
    ];
    Dialog { title: printable(&format!("Waive the check \"{name}\" for {}?", change.id)), facts: facts.join("\n") }
}

pub fn waived(Answer { position, warnings, .. }: &Answer) -> View {
    let mut view = View::default();
    let next = match position.as_ref().map(|it| &it.next) {
        Some(Next { wait: Wait::Nothing, .. }) | None => String::new(),
        Some(Next { id, waits_for, .. }) => format!(" {id} waits for {waits_for}. Tell the agent to go on."),
    };
    view.marked(0, Mark::Done, &format!("The check is waived.{next}"));
    warnings.iter().for_each(|warning| view.remark(warning.is_news, &warning.words(Audience::Person)));
    view
}

fn about_abort(Question { position, open_below, .. }: &Question) -> (String, Vec<String>) {
    let mut facts = Vec::new();
    if *open_below > 0 {
        facts.push(format!("This also aborts {} below it.", count(*open_below, "open unit")));
    }
    facts.push("It cannot be undone. Files and commits stay as they are.".into());
    (format!("Abort {}?", position.change.id), facts)
}

fn about_code(question: &Question) -> Vec<String> {
    let mut facts = Vec::new();
    match &question.outline {
        Some(Ok(work)) => {
            let commits = outline::commits(work, MOST_LISTED + 1);
            facts.extend(commits.iter().map(|commit| format!("  {}", one_line(commit))));
            let files = outline::diffstat(&work.files, MOST_LISTED);
            facts.push(format!("{}: {}", outline::total(&work.files), list(files.iter().map(|file| excerpt(file)))));
        }
        Some(Err(cause)) => facts.push(format!("The change cannot be shown. {cause}")),
        None => {}
    }
    match &question.position.change.tested {
        Some(tested) => facts.extend(evidence_words::lines(&tested.runs, question.position.change.red.as_deref())),
        None => facts.push("Its checks have not run.".into()),
    }
    facts
}

fn about_verdict(question: &Question, verdict: Verdict) -> (String, Vec<String>) {
    let Question { position: Position { change, subject, .. }, design, ahead, .. } = question;
    let (id, subject) = (&change.id, *subject);
    let mut facts = match subject {
        Subject::Design => Vec::from_iter(design.as_deref().map(|summary| format!("Design: {}", excerpt(summary)))),
        Subject::Code => about_code(question),
    };
    let blockers =
        change.history.open_blockers(subject).iter().map(|blocker| one_line(&finding_words::line(blocker))).collect();
    facts.extend(first_of(blockers, MOST_LISTED));
    facts.extend(ahead.as_ref().map(|ahead| match &ahead.how {
        AheadBy::Commits(commits) => {
            format!("This also accepts later commits that no reviewer has seen: {}.", git_words::commit_list(commits))
        }
        AheadBy::Rewrite => {
            format!("This accepts the branch as it now ends, at {}, and runs its checks.", ahead.end.short())
        }
    }));
    let more = if subject == Subject::Code { "diff" } else { "log" };
    facts.push(format!("This is recorded as your decision. /countersign {more} shows more."));
    let verb = if verdict == Verdict::Pass { "Approve" } else { "Reject" };
    let hash = change.content_id(subject).map(|content| content.short().to_owned()).unwrap_or_default();
    (format!("{verb} the {subject} of {id} ({hash})?"), facts)
}

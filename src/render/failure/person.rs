//! The same failures for a person, who has commands and no tools.

use super::{describe, how_it_ended, refusal};
use crate::evidence::outcome::{CheckRun, Ending};
use crate::evidence::tests_exist::SignOfTests;
use crate::evidence::words::{diagnosis, run_line, with_output};
use crate::ids::UnitId;
use crate::model::failure::{BadCall, ChangeFailure, CheckFailure, Failure, GitFailure, Obstacle, Refusal};
use crate::model::warning::Warning;
use crate::policy::POLICY_FILE;
use crate::policy::check::OWN_CHECK;
use crate::render;
use crate::review::dossier::words::too_large;
use crate::review::verdict::{ReviewEnding, Subject};
use crate::text::{excerpt, list_by, some_files};
use crate::waves::words::next;

const AGAIN: &str = "run /countersign review again";

/// Why a command failed. It names no rule by its number, which means nothing to someone who reads a CI log.
pub fn failure(failure: &Failure) -> String {
    match failure {
        Failure::Refused(why) => refusal::describe(why, |next| format!("It waits for {}.", next::waits_for(next))),
        Failure::Call(BadCall::UnknownUnit { id, open }) if open.is_empty() => {
            format!("There is no unit \"{}\", and none is open.", excerpt(id.as_str()))
        }
        _ => describe(failure),
    }
}

/// Why `/countersign review` signed nothing.
pub fn not_signed(failure: &Failure) -> String {
    match failure {
        Failure::Refused(refusal) => refused(refusal),
        Failure::TestsFailed { position, warnings, .. } => {
            let unit = &position.unit;
            let runs = unit.test.iter().flat_map(|tested| &tested.runs).map(check_run);
            let lines = runs.chain(warnings.iter().map(warning));
            format!("Not signed: the checks failed, so no reviewer was started.\n{}", list_by(lines, "\n"))
        }
        Failure::NoVerdict { next, spent, cause } => {
            let id = &next.unit;
            let advice = match spent.ending {
                ReviewEnding::Aborted => format!("To carry on, {AGAIN}."),
                ReviewEnding::Timeout => format!("Raise reviewTimeoutSeconds and {AGAIN}, or {}.", decide(id)),
                ReviewEnding::Tokens => format!("Raise maxReviewTokens and {AGAIN}, or {}.", decide(id)),
                _ => format!("You can {AGAIN}, set reviewerModel, or {}.", decide(id)),
            };
            how_it_ended(next, spent, &advice, cause.as_deref())
        }
        Failure::Check(CheckFailure::GivenCommandFailed(run)) => check_run(run),
        Failure::TooLargeToReview { id, largest } => {
            format!("The diff of {id} {} Otherwise split the work, or {}.", too_large(largest), decide(id))
        }
        Failure::Check(CheckFailure::BadPolicy { commit, fault }) => crate::policy::words::fault(commit, fault),
        Failure::Check(CheckFailure::NoTestCommand(sign)) => {
            let command = if let SignOfTests::Command(command) = sign { command } else { "<the command>" };
            format!("This project has tests, and no policy runs them. Run /countersign review --test \"{command}\"")
        }
        Failure::Call(BadCall::MaskedCommand(command)) => format!(
            "The test command `{}` is stored without its secret. Give the real one: /countersign review --test \"<the command>\"",
            excerpt(command)
        ),
        Failure::Change(ChangeFailure::MergeUnfinished) => {
            format!("A merge or a conflict is unfinished in the working tree. Finish it, then {AGAIN}.")
        }
        Failure::Change(ChangeFailure::DirtySubmodules { paths }) => format!(
            "A reviewer would not see the uncommitted files inside these submodules: {}. Commit or stash them there, \
             then {AGAIN}.",
            some_files(paths)
        ),
        Failure::Change(ChangeFailure::NestedRepositories { paths }) => format!(
            "A reviewer would not see inside these nested git repositories: {}. Make them submodules or plain \
             directories, or have git ignore them, then {AGAIN}.",
            some_files(paths)
        ),
        Failure::Change(ChangeFailure::NotCheckedOut { differs: files, .. })
        | Failure::Git(GitFailure::ChangedDuringRun { files, .. }) => format!(
            "These files changed while the work was being checked: {}. If a check writes them, keep them in the change \
             or have git ignore them. Then {AGAIN}.",
            some_files(files)
        ),
        _ => describe(failure),
    }
}

pub fn warning(warning: &Warning) -> String {
    match warning {
        Warning::Failed(cause) => not_signed(cause),
        Warning::SignedButOpen(cause) => {
            format!("The change is signed, and its unit stays open. {}", not_signed(cause))
        }
        _ => render::warning(warning),
    }
}

fn decide(id: &UnitId) -> String {
    format!("decide yourself with /countersign approve|reject|abort {id}")
}

fn refused(Refusal { obstacle, next }: &Refusal) -> String {
    let id = &next.unit;
    match obstacle {
        Obstacle::NeedsPerson => format!("{id} has used its rounds or its tokens, so {}.", decide(id)),
        Obstacle::Vetoed(Subject::Code) => {
            format!("A person rejected these very files. Change them, or run /countersign approve {id}.")
        }
        Obstacle::Unanswered(blockers) => format!(
            "{id} is unchanged since it was rejected. Fix the blockers, or answer them in new words with /countersign \
             review -- <why they are wrong>\n{}",
            crate::review::finding::words::list(blockers)
        ),
        Obstacle::Ended(status) => format!("{id} was {status} meanwhile. For further work, {AGAIN}."),
        Obstacle::Drift(_) => format!("Other work was recorded for {id} meanwhile. To carry on, {AGAIN}."),
        _ => format!("{id} waits for {}. To carry on, {AGAIN}.", next::waits_for(next)),
    }
}

fn check_run(run: &CheckRun) -> String {
    if run.passed {
        return run_line(run);
    }
    let may_be_the_command = run.broken.is_some() || matches!(run.ending, Ending::TimedOut { .. });
    let otherwise = match (may_be_the_command, run.name == OWN_CHECK) {
        (false, _) => String::new(),
        (true, false) => format!(" If the check itself is wrong, mend it in {POLICY_FILE} on the target branch."),
        (true, true) => " If the command itself is wrong, give another with --test \"<the command>\".".into(),
    };
    let cause = diagnosis(run).map_or("It found a fault.", |(cause, _)| cause);
    format!("{}\n{cause} Fix that, then {AGAIN}.{otherwise}", with_output(run))
}

//! What went wrong with a child process, git or the ledger's file.

use crate::model::failure::{GitFailure, LedgerFlaw, LineProblem, ProcessFailure, StartProblem, Stop};
use crate::text::{excerpt, list_by, some_of};

pub fn process(failure: &ProcessFailure) -> String {
    match failure {
        ProcessFailure::Aborted => "The call was aborted.".into(),
        ProcessFailure::Stopped { program, why, forced, last_output } => {
            let mut lines = vec![match why {
                Stop::Aborted => format!("{program} was aborted."),
                Stop::TimedOut(after) => format!(
                    "{program} timed out after {:.1} s. Raise timeoutSeconds if it needs longer.",
                    after.as_secs_f64()
                ),
            }];
            if *forced {
                lines.push("It ignored the request to stop and was killed.".into());
            }
            if !last_output.is_empty() {
                lines.push(format!("Its last output:\n{last_output}"));
            }
            list_by(lines, "\n")
        }
        ProcessFailure::NotStarted { program, cause, problem } => {
            let advice = match problem {
                StartProblem::NoDirectory(dir) => format!("The directory {} does not exist.", dir.display()),
                StartProblem::BadArgument => {
                    "An argument is too long or holds a character that a command line cannot carry.".into()
                }
                StartProblem::NotExecutable => "Check that it and its interpreter are installed and executable.".into(),
            };
            format!("Could not start {}: {cause}. {advice}", program.display())
        }
        ProcessFailure::LockNotFreed { lock } => format!(
            "Timed out waiting for {lock}. Another call holds it: let that finish, or end a Pi that is suspended, and \
             try again."
        ),
        ProcessFailure::NoWorkingDirectory(dir) => format!(
            "The working directory {} does not exist. Start again from a directory that exists; the ledger stays in \
             the repository.",
            dir.display()
        ),
    }
}

pub fn git(failure: &GitFailure) -> String {
    match failure {
        GitFailure::UnexpectedOutput { name } => format!("git {name} gave unexpected output. Check with git fsck."),
        GitFailure::NoCommitYet => "This repository has no commit yet. Commit the work, then give that hash.".into(),
        GitFailure::UnknownRevision(revision) => {
            format!("\"{}\" names no commit here. Give the hash that git log shows.", excerpt(revision))
        }
        GitFailure::CommitIsGone(commit) => format!(
            "Commit {} is no longer in the repository. If it was rebased or amended, record its successor with cw_dev \
             execute.",
            commit.short()
        ),
        GitFailure::ChangedDuringRun { worktree, files } => format!(
            "these files changed in {} while the checks ran, so a passing run does not count: {}. If a check writes \
             them, they belong in the change, or in .gitignore. Record the work as it should be, and check it again.",
            worktree.display(),
            some_of(files)
        ),
    }
}

pub fn ledger_flaw(flaw: &LedgerFlaw) -> String {
    match flaw {
        LedgerFlaw::Torn { path, line } => format!(
            "The last line ({line}) of {} was cut short by an interrupted write and is dropped. That step never \
             succeeded; the next write clears it away.",
            path.display()
        ),
        LedgerFlaw::Damaged { path, line, problem, from } => format!(
            "The ledger is damaged: line {line} of {} {}. Writes are blocked and nothing was deleted. Ask a person to \
             restore it, or to move line {from} and all after it to another file.",
            path.display(),
            line_problem(problem)
        ),
    }
}

/// Completes a sentence about the line.
pub fn line_problem(problem: &LineProblem) -> String {
    match problem {
        LineProblem::NotAnEvent(complaint) => format!("is not an event ({})", excerpt(complaint)),
        LineProblem::NewerVersion(version) => {
            format!("has format version {version}, which needs a newer pi-countersign")
        }
        LineProblem::BrokenChain => {
            "does not follow the line before it: one of the two was changed, or a line is missing".into()
        }
        LineProblem::CreatesAgain(id) => format!("creates {}, which already exists", excerpt(id.as_str())),
        LineProblem::NeverCreated(id) => format!("is about {}, which was never created", excerpt(id.as_str())),
    }
}

//! Why a submit stops short of a review.

use super::work::about_left_out;
use crate::evidence::outcome::{CheckRun, Ending, OnBase};
use crate::evidence::tests_exist::SignOfTests;
use crate::evidence::words::{base_line, diagnosis, failed_run, run_line, waive_command, with_output};
use crate::failure::{Audience, Code, Problem, SUBMIT_AGAIN, Warning};
use crate::git::work::LeftOut;
use crate::policy::POLICY_FILE;
use crate::policy::check::OWN_CHECK;
use crate::secrets::MASK;
use crate::text::{excerpt, list_by};

#[derive(Clone, Debug, PartialEq)]
pub enum SubmitFailure {
    NoSummary,
    EmptyChange {
        /// A commit was named, so the working tree was not looked at.
        is_commit: bool,
        left_out: Vec<LeftOut>,
    },
    /// A command that would run in its masked form.
    MaskedCommand(String),
    /// The project has tests, and nothing would run them.
    NoTestCommand(SignOfTests),
    /// On work that needs no review.
    GivenCommandFailed(Box<CheckRun>),
    /// A red run is recorded, and is a failure all the same.
    ChecksFailed {
        /// Each with how it does on the base, if that was tried.
        runs: Vec<(CheckRun, Option<OnBase>)>,
        retry: Option<&'static Retry>,
        warnings: Vec<Warning>,
    },
}

/// Completes "then …" after a run that found a fault, and after one whose command is broken.
#[derive(Debug, PartialEq)]
pub struct Retry {
    pub after_fault: &'static str,
    pub when_broken: &'static str,
}

impl Problem for SubmitFailure {
    fn code(&self) -> Code {
        match self {
            Self::NoSummary | Self::EmptyChange { .. } | Self::MaskedCommand(_) => Code::BadInput,
            Self::NoTestCommand(_) => Code::Unproven,
            Self::GivenCommandFailed(run) => code_of_red(run),
            Self::ChecksFailed { runs, .. } => {
                runs.iter().map(|(run, _)| run).find(|run| run.blocks()).map_or(Code::TestsFailed, code_of_red)
            }
        }
    }

    fn describe(&self, audience: Audience) -> String {
        match self {
            Self::ChecksFailed { runs, warnings, .. } if audience == Audience::Submitter => {
                let runs = runs.iter().map(|(run, on_base)| check_run(run, on_base.as_ref()));
                let lines = runs.chain(warnings.iter().map(|warning| warning.words(audience)));
                format!("Not signed: the checks failed, so no reviewer was started.\n{}", list_by(lines, "\n"))
            }
            Self::GivenCommandFailed(run) if audience == Audience::Submitter => check_run(run, None),
            Self::NoTestCommand(sign) if audience == Audience::Submitter => {
                let command = if let SignOfTests::Command(command) = sign { command } else { "<the command>" };
                format!("This project has tests, and no policy runs them. Run /countersign review --test \"{command}\"")
            }
            Self::MaskedCommand(command) if audience == Audience::Submitter => format!(
                "The test command `{}` is stored without its secret. Give the real one: /countersign review --test \"<the command>\"",
                excerpt(command)
            ),
            Self::NoSummary => "Give a summary: what the change is for, as the user asked.".into(),
            Self::EmptyChange { is_commit: true, .. } => {
                "There is nothing to submit in that commit. For uncommitted work, \
                leave commitHash out or empty. If the work is committed, give base: the commit before it."
                    .into()
            }
            Self::EmptyChange { left_out, .. } => {
                let text = "There is nothing to submit: the work does not differ from its base. If it is committed \
                already, give base: the commit before it.";
                let lines = about_left_out(left_out).into_iter().map(|warning| warning.words(audience));
                list_by([text.to_owned()].into_iter().chain(lines), "\n")
            }
            Self::MaskedCommand(command) => format!(
                "The test command `{}` has {MASK} in place of a secret, so it is not run. Submit with the real one as \
             testCommand.",
                excerpt(command)
            ),
            Self::NoTestCommand(SignOfTests::Command(command)) => {
                format!(
                    "this project has tests, and nothing would run them. Submit again with a testCommand, such as `{command}`."
                )
            }
            Self::NoTestCommand(SignOfTests::File(file)) => format!(
                "this project has tests, such as {}, and nothing would run them. Submit again with the testCommand that does.",
                excerpt(file)
            ),
            Self::GivenCommandFailed(run) => failed_run(run, None, "submit again"),
            Self::ChecksFailed { runs, retry, warnings } => {
                let opening =
                    if retry.is_none() { "Not signed: the checks failed, so no reviewer was started.\n" } else { "" };
                let warnings: String = warnings.iter().map(|it| format!("\n{}", it.line(audience))).collect();
                format!("{opening}{}{warnings}", failures(runs, *retry))
            }
        }
    }
}

fn code_of_red(run: &CheckRun) -> Code {
    if matches!(run.ending, Ending::TimedOut { .. }) { Code::Timeout } else { Code::TestsFailed }
}

fn check_run(run: &CheckRun, on_base: Option<&OnBase>) -> String {
    if !run.blocks() {
        return run_line(run);
    }
    let may_be_the_command = run.broken.is_some() || matches!(run.ending, Ending::TimedOut { .. });
    let otherwise = match (may_be_the_command, run.name == OWN_CHECK) {
        (false, _) if on_base == Some(&OnBase::Passes) => String::new(),
        (false, _) => format!(" To let it fail for this change: {}", waive_command(run)),
        (true, false) => format!(" If the check itself is wrong, mend it in {POLICY_FILE} on the target branch."),
        (true, true) => " If the command itself is wrong, give another with --test \"<the command>\".".into(),
    };
    let cause = on_base.map_or(diagnosis(run).map_or("It found a fault.", |(cause, _)| cause).into(), base_line);
    format!("{}\n{cause} Fix that, then {SUBMIT_AGAIN}.{otherwise}", with_output(run))
}

/// The runs that failed, each with its next step. The others get a line.
fn failures(runs: &[(CheckRun, Option<OnBase>)], retry: Option<&Retry>) -> String {
    let again = |run: &CheckRun| {
        retry.map_or("submit again", |it| if run.broken.is_some() { it.when_broken } else { it.after_fault })
    };
    list_by(
        runs.iter().map(
            |(run, on_base)| if !run.blocks() { run_line(run) } else { failed_run(run, on_base.as_ref(), again(run)) },
        ),
        "\n",
    )
}

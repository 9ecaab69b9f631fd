//! `cw_submit` and `cw_request_review`, for Pi and for the API.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::reply::{Brief, Outcome, Worded};
use crate::actor::{Caller, who};
use crate::change;
use crate::change::failure::SubmitFailure;
use crate::change::find::{Files, Whereabouts};
use crate::change::review::{Reviewed, Reviewer};
use crate::change::seal::Conclusion;
use crate::change::session::SessionWork;
use crate::change::signed::Settled;
use crate::change::submit::{Proposed, Reached, Submitted};
use crate::change::workspace::Workspace;
use crate::failure::{Audience, Result};
use crate::ids::UnitId;
use crate::input::arguments::{given, one_line};
use crate::input::failure::InputFailure;
use crate::policy::check::{Check, TestCommand};
use crate::review::finding::words as findings;
use crate::review::session::Driver;
use crate::secrets::{MASK, secrets_in_command};
use crate::store::event::Submission;
use crate::text::list_by;
use crate::waves;
use crate::waves::cw::guard;
use crate::waves::failure::BadCall;
use crate::waves::roles::Action;
use crate::waves::state::State;

/// A summary or a command past this is a file that was pasted by mistake.
const MAX_TEXT_BYTES: usize = 16 * 1024;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SubmitArguments {
    /// Title: what the user asked for. Keep it through the rounds
    pub summary: Option<String>,
    /// Design choices; answers to findings
    pub note: Option<String>,
    /// Runs the suite, if no policy does
    pub test_command: Option<String>,
    /// Runs only the new or changed tests
    pub focus_command: Option<String>,
    /// Pathspecs. Default: files you changed
    pub paths: Option<Vec<String>>,
    /// Default: the working tree
    pub commit_hash: Option<String>,
    /// Commit before the work; rarely needed
    pub base: Option<String>,
    /// Only for a wave
    pub unit_id: Option<String>,
    /// The commit may be a stranger's. No model is offered this.
    #[serde(skip)]
    pub is_foreign: bool,
}

/// With no reviewer it stops before the review, which is then the caller's to arrange.
pub fn submit(
    workspace: &Workspace<State>,
    caller: Caller,
    arguments: &SubmitArguments,
    session: &SessionWork,
    reviewer: Option<Reviewer>,
) -> Result<Submitted> {
    workspace.context.cancel.check()?;
    workspace.require_sound_ledger()?;
    let proposed = &admit(workspace, arguments, session)?;
    for typed in proposed.given_check().iter().chain(&proposed.focus).filter(|_| caller.is_person()) {
        workspace.context.leave.allow(&typed.run);
    }
    if let Some(id) = &proposed.at.id
        && !workspace.stands_alone(id)?
    {
        return waves::submit::submit(workspace, caller, id, proposed, reviewer);
    }
    let context = &guard::for_tests(workspace.context.clone(), &workspace.ledger)?;
    change::submit::submit(&workspace.moved_to(context)?, caller, proposed, reviewer)
}

impl SubmitArguments {
    pub fn pathspecs(&self) -> Vec<String> {
        self.paths.iter().flatten().filter(|it| !it.trim().is_empty()).cloned().collect()
    }
}

fn admit(workspace: &Workspace<State>, arguments: &SubmitArguments, session: &SessionWork) -> Result<Proposed> {
    let text = |parameter, value| match given(value) {
        Some(text) if text.len() > MAX_TEXT_BYTES => {
            Err(InputFailure::TooLong { parameter, max_bytes: MAX_TEXT_BYTES })
        }
        text => Ok(text.map(str::to_owned)),
    };
    let summary = text("summary", &arguments.summary)?;
    let id = one_line("unitId", &arguments.unit_id)?.map(UnitId::new);
    if summary.is_none() && id.is_none() {
        return Err(SubmitFailure::NoSummary.into());
    }
    let command = text("testCommand", &arguments.test_command)?;
    let focus = text("focusCommand", &arguments.focus_command)?;
    if let Some(masked) = command.iter().chain(&focus).find(|command| command.contains(MASK)) {
        return Err(SubmitFailure::MaskedCommand(masked.clone()).into());
    }
    change::secrets::learn(workspace)?;
    workspace.context.learned.add(command.iter().chain(&focus).flat_map(|command| secrets_in_command(command)));
    // Now, because the summary names the change.
    let summary = summary.map(|summary| workspace.context.masker().text(&summary));
    let test_command = command.map(|command| TestCommand { command, cwd: workspace.folder_in_worktree() });
    let note = text("note", &arguments.note)?;
    Ok(Proposed {
        submission: Submission { summary, note, test_command },
        focus: focus.map(|focus| Check::own(&focus, workspace.folder_in_worktree().as_deref())),
        at: Whereabouts { id, ..whereabouts(workspace, arguments, session)? },
    })
}

pub fn whereabouts(
    workspace: &Workspace<State>,
    arguments: &SubmitArguments,
    session: &SessionWork,
) -> Result<Whereabouts> {
    let revision = one_line("commitHash", &arguments.commit_hash)?;
    let pathspecs = arguments.pathspecs();
    let files = match &session.files {
        _ if !pathspecs.is_empty() => Files::Named(workspace.git().matching(&pathspecs)?),
        Some(own) => Files::OfSession(own.clone()),
        None => Files::All,
    };
    Ok(Whereabouts {
        commit: revision.map(|revision| workspace.git().expand(&revision)).transpose()?,
        is_foreign: arguments.is_foreign,
        base: one_line("base", &arguments.base)?,
        id: None,
        files,
        began: session.began.clone(),
    })
}

/// Has a unit's design or tested code reviewed.
pub fn request_review(workspace: &Workspace<State>, unit_id: &Option<String>, driver: &dyn Driver) -> Result<Reviewed> {
    let id = &one_line("unitId", unit_id)?.map(UnitId::new).ok_or(BadCall::NoUnitId(Action::Status))?;
    let reviewer = Reviewer::new(driver, &[]);
    workspace.require_sound_ledger()?;
    workspace.catch_up(id)?;
    let _turn = workspace.change(id)?.is_open().then(|| change::lock::unit(workspace, id)).transpose()?;
    if !workspace.stands_alone(id)? {
        return waves::steps::review::started(workspace, reviewer, id, None);
    }
    let reviewed = change::review::review_alone(workspace, reviewer, id, None)?;
    let Conclusion { position, warnings, .. } =
        change::seal::seal(workspace, Caller::Agent(&reviewed.reviewer), id, None)?;
    Ok(Reviewed { position, warnings: [reviewed.warnings, warnings].concat(), ..reviewed })
}

impl Worded for Submitted {
    fn outcome(self, audience: Audience) -> Outcome {
        let (position, unit_id) = match &self.progress {
            Reached::Checked { position, .. } => (Some(&**position), None),
            Reached::Settled(Settled::Signed(sign_off), _) => (None, Some(sign_off.unit.clone())),
            Reached::Settled(Settled::Exempt(_), _) => (None, None),
        };
        let outcome = Outcome::new(position, &self.warnings, audience).with_data(self.data());
        Outcome { unit_id: unit_id.or(outcome.unit_id), brief: Brief::Alone(self.text()), ..outcome }
    }
}

impl Worded for Reviewed {
    fn outcome(self, audience: Audience) -> Outcome {
        let Self { signed, usage, position, warnings, .. } = &self;
        let (id, subject, verdict) = (&position.change.id, signed.review.about.subject(), signed.review.verdict);
        let lines = [
            Some(format!("The {subject} review of {id}, by {}: {verdict}.", who(&signed.signature))),
            findings::comment(signed).map(str::to_owned),
            Some(findings::list(&position.change.history.current_findings(subject))).filter(|list| !list.is_empty()),
        ];
        let data = json!({
            "unitId": id,
            "review": subject.review_name(),
            "verdict": verdict,
            "findings": findings::as_json(&signed.findings),
            "model": signed.signature.model,
            "usage": usage,
        });
        let brief = Brief::Instead(list_by(lines.into_iter().flatten(), "\n"));
        Outcome { brief, ..Outcome::new(Some(position), warnings, audience).with_data(data) }
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests;

#[cfg(test)]
#[cfg(unix)]
mod task_tests;

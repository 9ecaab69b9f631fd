//! A person lets one check fail, for one change.

use super::changes::Changes;
use super::state::Change;
use super::workspace::Workspace;
use crate::actor::Caller;
use crate::evidence::outcome::{CheckRun, Ending};
use crate::failure::{Audience, Code, Problem, Result};
use crate::ids::UnitId;
use crate::store::event::{Step, Waiver};
use crate::text::{excerpt, some_files};

/// A run that another program has made counts there too, where we cannot waive it.
fn failing(change: &Change) -> impl Iterator<Item = &CheckRun> {
    change.current_runs().iter().filter(|run| change.is_open() && run.blocks() && run.ending != Ending::Untold)
}

/// The waiver of the check `name`, which must be failing.
pub fn waiver(change: &Change, name: &str, reason: &str) -> Result<Waiver> {
    let Some(run) = failing(change).find(|run| run.name.to_lowercase() == name.trim().to_lowercase()) else {
        let failing = failing(change).map(|run| run.name.clone()).collect();
        return Err(WaiveFailure::NotFailing { name: name.into(), failing }.into());
    };
    let CheckRun { name, command, cwd, .. } = run.clone();
    match reason.trim() {
        "" => Err(WaiveFailure::NoReason(name).into()),
        reason => Ok(Waiver { name, command, cwd, reason: reason.into() }),
    }
}

/// From `<check> <reason>` as a person types it. A name may have spaces, with or without quotes round it. It is for the
/// newest change on which that check fails, of this branch's if it has one.
pub fn from_words(workspace: &Workspace<impl Changes>, typed: &str) -> Result<(UnitId, Waiver)> {
    let (_, branch) = workspace.git().head_and_branch();
    let after = |name: &str| {
        let typed = typed.trim().trim_start_matches('"');
        let (start, rest) = typed.split_at_checked(name.len())?;
        let rest = rest.strip_prefix('"').unwrap_or(rest);
        let is_whole = rest.is_empty() || rest.starts_with(char::is_whitespace);
        (is_whole && start.to_lowercase() == name.to_lowercase()).then_some(rest)
    };
    workspace.read_state(|state| {
        let all = || state.all().flat_map(|change| failing(change).map(move |run| (change, run)));
        let named = all().filter_map(|(change, run)| Some((change, run, after(&run.name)?)));
        let is_here = |change: &Change| change.work().is_some_and(|work| work.branch == branch);
        let Some((change, run, reason)) = named.max_by_key(|(it, run, _)| (run.name.len(), is_here(it), it.last_event))
        else {
            let name = typed.split_whitespace().next().unwrap_or_default().into();
            return Err(
                WaiveFailure::NotFailing { name, failing: all().map(|(_, run)| run.name.clone()).collect() }.into()
            );
        };
        Ok((change.id.clone(), waiver(change, &run.name, reason)?))
    })
}

/// `about` is the content that the person was shown.
pub fn waive(workspace: &Workspace<impl Changes>, id: &UnitId, waiver: Waiver, about: Option<&str>) -> Result<()> {
    workspace.record(Caller::Person, id, Step::Waive(waiver), |change, _| {
        super::rules::require_open(change).and(super::content::require_as_shown(change, None, about))
    })
}

#[derive(Debug)]
enum WaiveFailure {
    NotFailing { name: String, failing: Vec<String> },
    NoReason(String),
}

impl Problem for WaiveFailure {
    fn code(&self) -> Code {
        Code::BadInput
    }

    fn describe(&self, _: Audience) -> String {
        match self {
            Self::NotFailing { failing, .. } if failing.is_empty() => {
                "No check that can be waived is failing. Submit the change first.".into()
            }
            Self::NotFailing { name, failing } => {
                format!(
                    "No check \"{}\" is failing. Name one of these, and a reason: {}.",
                    excerpt(name),
                    some_files(failing)
                )
            }
            Self::NoReason(name) => {
                format!("Give a reason for waiving \"{}\". It goes into the sign-off.", excerpt(name))
            }
        }
    }
}

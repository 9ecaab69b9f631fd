//! Beginning a change, under a name of its own.

use super::changes::Changes;
use super::state::Change;
use super::workspace::Workspace;
use crate::actor::Caller;
use crate::candidate::Candidate;
use crate::failure::Result;
use crate::git::work::Branch;
use crate::ids::UnitId;
use crate::store::event::{Event, Step};

const MAX_NAME_CHARS: usize = 32;

/// Begins a change, named after its summary or, if it is the first on a branch of its own, after that.
pub fn open(
    workspace: &Workspace<impl Changes>,
    caller: Caller,
    candidate: &Candidate,
    summary: &str,
) -> Result<UnitId> {
    let work = &candidate.work;
    let is_first = workspace.read_state(|state| {
        Ok(!state.submitted().any(|change| change.work().is_some_and(|earlier| earlier.branch == work.branch)))
    })?;
    let name = match &work.branch {
        Some(Branch::Named(name)) if is_first && work.is_on_topic_branch(candidate.target.as_ref()) => {
            slug(name.rsplit('/').next().unwrap_or(name))
        }
        _ => slug(summary),
    };
    let plain = format!("change:{name}");
    // A submit that was killed may have left this change without any work.
    let is_unused = |change: &&Change| change.is_open() && change.commit.is_none() && change.objective == summary;
    let unused =
        workspace.read_state(|state| Ok(state.submitted().rfind(is_unused).map(|change| change.id.clone())))?;
    if let Some(unused) = unused.filter(|unused| unused.as_str().starts_with(&plain)) {
        return Ok(unused);
    }
    let mut id = UnitId::new(&*plain);
    workspace.append(|state| {
        let mut number = 1;
        while state.find(&id).is_some() {
            number += 1;
            id = UnitId::new(format!("{plain}-{number}"));
        }
        Ok(Event::new(&id, Step::Open { summary: summary.into() }, caller.signature()))
    })?;
    Ok(id)
}

/// The first words that fit, in lower case.
fn slug(text: &str) -> String {
    let mut name = String::new();
    for word in text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        let longer = if name.is_empty() { word.to_lowercase() } else { format!("{name}-{}", word.to_lowercase()) };
        if longer.chars().count() > MAX_NAME_CHARS && !name.is_empty() {
            break;
        }
        name = longer.chars().take(MAX_NAME_CHARS).collect();
    }
    if name.is_empty() { "work".into() } else { name }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_a_few_plain_words() {
        assert_eq!(slug("Fix `parse('')`: an empty key no longer throws"), "fix-parse-an-empty-key-no-longer");
        assert_eq!(slug("修复 空键"), "修复-空键");
        assert_eq!(slug("?!"), "work");
    }
}

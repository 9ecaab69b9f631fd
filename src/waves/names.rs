//! Finding a unit by the short name that a person types.

use super::failure::BadCall;
use super::state::State;
use crate::change::changes::Changes;
use crate::change::state::Change;
use crate::change::workspace::Workspace;
use crate::failure::Result;
use crate::ids::UnitId;

/// With no name it is the only open unit, or else the only one.
/// A name that fits no unit is given back as it is: an engine may know it, and otherwise its use says so.
pub fn find_unit(workspace: &Workspace<State>, typed: &str) -> Result<UnitId> {
    let fitting = workspace.read_state(|state| {
        let is_wanted = |change: &&Change| !typed.is_empty() || change.is_open() || state.open().next().is_none();
        let ids: Vec<&UnitId> = state.all().rev().filter(is_wanted).map(|change| &change.id).collect();
        Ok(fitting(&ids, typed))
    })?;
    match &fitting[..] {
        [] if typed.is_empty() => Err(BadCall::AmbiguousUnit { name: typed.into(), fitting }.into()),
        [] => Ok(UnitId::new(typed)),
        [only] => Ok(only.clone()),
        _ => Err(BadCall::AmbiguousUnit { name: typed.into(), fitting }.into()),
    }
}

/// The id itself, else those that end in that name, else those that hold it.
fn fitting(ids: &[&UnitId], typed: &str) -> Vec<UnitId> {
    let name = typed.to_lowercase();
    let those = |fits: &dyn Fn(&str) -> bool| -> Vec<UnitId> {
        ids.iter().copied().filter(|id| fits(id.as_str())).cloned().collect()
    };
    let exact = those(&|id| id == typed);
    let ending = those(&|id| id.to_lowercase() == name || id.to_lowercase().ends_with(&format!(":{name}")));
    let holding = those(&|id| id.to_lowercase().contains(&name));
    [exact, ending, holding].into_iter().find(|found| !found.is_empty()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_name_wins_over_a_part_of_one() {
        let ids = ["slice:calc", "wave:calc::add", "wave:add-more", "change:fix-an-empty-key", "wave:x::add"];
        let ids = ids.map(UnitId::new);
        let found = |typed| crate::text::list(fitting(&ids.each_ref(), typed));
        assert_eq!(found("calc"), "slice:calc");
        assert_eq!(found("Empty-Key"), "change:fix-an-empty-key");
        assert_eq!(found("calc::add"), "wave:calc::add");
        assert_eq!(found("add"), "wave:calc::add, wave:x::add");
        assert_eq!(found("sub"), "");
    }
}

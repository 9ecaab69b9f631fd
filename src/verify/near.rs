//! Sign-offs that were for this work, before its files changed.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::weigh::Evidence;
use crate::git::file::Edit;
use crate::ids::UnitId;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Near {
    pub unit: UnitId,
    /// The files that it signed, and that the head has otherwise.
    pub edited: Vec<String>,
    /// Those that it signed, and that the head does not change.
    pub lacking: Vec<String>,
}

/// For each file that is `uncovered`, the first of the sign-offs that began where the branch does, or where another ended.
pub fn near(edits: &[Edit], uncovered: &[String], offered: &[Evidence]) -> Vec<Near> {
    let real: HashMap<&String, &Edit> = edits.iter().map(|edit| (&edit.path, edit)).collect();
    let all = || offered.iter().flat_map(|evidence| &evidence.record.edits);
    let (starts, ends): (HashSet<_>, HashSet<_>) = all().map(|it| ((&it.path, &it.old), (&it.path, &it.new))).unzip();
    let mut unexplained: HashSet<&String> = uncovered.iter().collect();
    let mut found = Vec::new();
    for Evidence { record, .. } in offered.iter().filter(|evidence| evidence.is_sound()) {
        let is_last = |edit: &Edit| !starts.contains(&(&edit.path, &edit.new));
        let fits = |edit: &Edit| {
            let is_first = real.get(&edit.path).is_some_and(|real| real.old == edit.old);
            unexplained.contains(&edit.path) && is_last(edit) && (is_first || ends.contains(&(&edit.path, &edit.old)))
        };
        if !record.edits.iter().any(fits) {
            continue;
        }
        let differing =
            record.edits.iter().filter(|it| is_last(it) && real.get(&it.path).is_none_or(|real| real.new != it.new));
        let (edited, lacking): (Vec<String>, Vec<String>) =
            differing.map(|it| it.path.clone()).partition(|it| real.contains_key(it));
        unexplained.retain(|path| !record.edits.iter().any(|edit| edit.path == **path));
        found.push(Near { unit: record.sign_off.unit.clone(), edited, lacking });
    }
    found
}

/// The `uncovered` files that a sign-off has on another base than the branch.
pub fn rebased<'a>(edits: &'a [Edit], uncovered: &[String], offered: &[Evidence]) -> Vec<&'a str> {
    let uncovered: HashSet<&String> = uncovered.iter().collect();
    let real: HashMap<&String, &Edit> =
        edits.iter().filter(|edit| uncovered.contains(&edit.path)).map(|edit| (&edit.path, edit)).collect();
    let signed = offered.iter().flat_map(|evidence| &evidence.record.edits);
    let moved = signed.filter_map(|edit| real.get(&edit.path).filter(|real| real.old != edit.old));
    Vec::from_iter(moved.map(|real| real.path.as_str()).collect::<BTreeSet<_>>())
}

//! Which of a ledger's many sign-offs may be part of some edits. Trying one costs git a merge.

use std::collections::{HashMap, HashSet};

use super::record::Record;
use crate::failure::Result;
use crate::git::Git;
use crate::git::file::Edit;

/// For each record, whether the `edits` hold some of its lines, or those of a record that it leads to.
pub fn likely(git: &Git, edits: &[Edit], records: &[&Record]) -> Result<Vec<bool>> {
    let real: HashMap<&String, &Edit> = edits.iter().map(|edit| (&edit.path, edit)).collect();
    let mut is_likely = vec![false; records.len()];
    let add_those_before = |is_likely: &mut [bool]| loop {
        let found = records.iter().zip(&*is_likely).filter(|(_, it)| **it).flat_map(|(record, _)| &record.edits);
        let starts = found.filter(|it| real.get(&it.path).is_none_or(|real| real.old != it.old));
        let ends = edits.iter().map(|it| (&it.path, &it.new));
        let wanted: HashSet<_> = starts.map(|it| (&it.path, &it.old)).chain(ends).collect();
        let leads_on = |record: &Record| record.edits.iter().any(|it| wanted.contains(&(&it.path, &it.new)));
        let more: Vec<usize> = (0..records.len()).filter(|it| !is_likely[*it] && leads_on(records[*it])).collect();
        if more.is_empty() {
            break;
        }
        more.into_iter().for_each(|place| is_likely[place] = true);
    };
    add_those_before(&mut is_likely);

    let others = records.iter().enumerate().filter(|(place, _)| !is_likely[*place]);
    let (places, earlier): (Vec<usize>, Vec<Edit>) =
        others.flat_map(|(place, record)| record.edits.iter().map(move |edit| (place, edit.clone()))).unzip();
    for (place, overlap) in places.into_iter().zip(git.overlap(&earlier, edits)?) {
        is_likely[place] |= overlap.held > 0 || overlap.is_blind;
    }
    add_those_before(&mut is_likely);
    Ok(is_likely)
}

//! The records that lead to some files, found by walking back from those.

use std::collections::HashMap;

use crate::git::file::{Edit, FileVersion};

/// The version of each file that matters. One that is not listed is unknown.
pub type Versions<'a> = HashMap<&'a str, Option<&'a FileVersion>>;

/// Undoes one list of edits after another, each as soon as the files are what it left, and gives their places. An
/// earlier list is preferred. No file is taken back past its version in `floor`, unless the list has one that is not
/// there yet.
pub fn peel<'a>(mut files: Versions<'a>, floor: &Versions, lists: &[Vec<&'a Edit>]) -> Vec<usize> {
    let mut peeled = Vec::new();
    loop {
        let is_last = |edit: &&Edit| files.get(edit.path.as_str()) == Some(&edit.new.as_ref());
        let is_wanted = |edit: &&Edit| floor.get(edit.path.as_str()) != Some(&edit.new.as_ref());
        let fits = |place: &usize| lists[*place].iter().all(is_last) && lists[*place].iter().any(is_wanted);
        let Some(place) = (0..lists.len()).filter(|place| !peeled.contains(place)).find(fits) else { break };
        files.extend(lists[place].iter().map(|edit| (edit.path.as_str(), edit.old.as_ref())));
        peeled.push(place);
    }
    peeled.sort_unstable();
    peeled
}

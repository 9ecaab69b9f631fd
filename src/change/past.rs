//! What the ledger holds that may bear on new work, with its files. Git is asked about all of it at once.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::changes::Changes;
use super::state::Change;
use super::workspace::Workspace;
use crate::failure::Result;
use crate::git::file::Edit;
use crate::git::work::Delta;
use crate::ids::TreeId;
use crate::verify::record::Record;
use crate::verify::sign_off::SignOff;

/// A branch with more tasks than this still has its records, where the policy shares them.
const MAX_SIGN_OFFS: usize = 200;
/// Of the changes that are unsettled, and of the others.
const MAX_CHANGES: usize = 50;

pub struct Past {
    /// Newest first.
    pub records: Vec<Record>,
    pub changes: Vec<Change>,
    edits: HashMap<[TreeId; 2], Vec<Edit>>,
}

fn key(delta: &Delta) -> [TreeId; 2] {
    [delta.base_tree.clone(), delta.tree.clone()]
}

impl Past {
    pub fn read(workspace: &Workspace<impl Changes>) -> Result<Self> {
        let (sign_offs, changes) = workspace.read_state(|state| {
            let mut all: Vec<&Change> = state.all().filter(|change| change.work().is_some()).collect();
            all.sort_by_key(|change| Reverse(change.last_event));
            let sign_offs = all.iter().flat_map(|change| state.sign_offs_of(change).into_iter().rev());
            let newest =
                |is_unsettled| all.iter().filter(move |it| it.is_unsettled() == is_unsettled).take(MAX_CHANGES);
            let mut changes: Vec<Change> = newest(true).chain(newest(false)).copied().cloned().collect();
            changes.sort_by_key(|change| Reverse(change.last_event));
            Ok((sign_offs.take(MAX_SIGN_OFFS).collect::<Vec<_>>(), changes))
        })?;
        let judged = changes.iter().flat_map(|it| &it.history.reviews).filter_map(|signed| signed.delta.as_ref());
        let deltas = sign_offs.iter().map(|it| &it.delta).chain(changes.iter().filter_map(Change::delta)).chain(judged);
        let deltas: Vec<&Delta> = deltas.map(|it| (key(it), it)).collect::<HashMap<_, _>>().into_values().collect();
        let lists = deltas.iter().zip(workspace.git().edits_if_kept(&deltas)?);
        let edits: HashMap<_, _> = lists.filter_map(|(delta, edits)| Some((key(delta), edits?))).collect();

        let record =
            |sign_off: SignOff| edits.get(&key(&sign_off.delta)).map(|edits| Record::new(sign_off, edits.clone()));
        Ok(Self { records: sign_offs.into_iter().filter_map(record).collect(), changes, edits })
    }

    /// None where git has collected its trees.
    pub fn edits(&self, delta: &Delta) -> &[Edit] {
        self.edits.get(&key(delta)).map_or(&[], |edits| edits)
    }
}

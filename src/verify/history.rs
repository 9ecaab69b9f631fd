//! Covering a branch piece by piece, in the order in which its commits brought the records.
//!
//! Records of work that was done side by side have no order of their own, and a squash takes away the versions that
//! they signed. Each commit of a queue still holds one branch's edits, so the time grows with their number alone.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::cover::{Cover, Effort, cover};
use super::folder::name_in_folder;
use super::record::Record;
use crate::failure::Result;
use crate::git::file::Edit;
use crate::git::line::Stop;
use crate::git::work::Delta;
use crate::git::{Fork, Git};
use crate::ids::CommitId;
use crate::policy::Policy;

/// How many merges may lie inside each other.
const MAX_DEPTH: usize = 16;
/// How often a piece that is not covered is tried again with the next. Each try has more records.
const MAX_JOINS: usize = 8;

/// The commits that lead from a target to a head.
#[derive(Clone, Copy)]
pub struct History<'a> {
    pub target: &'a CommitId,
    pub head: &'a CommitId,
}

/// As [`cover`], with the help of the history.
pub fn cover_along(
    git: &Git,
    (history, fork): (History, &Fork),
    edits: &[&Edit],
    records: &[&Record],
    policy: &Policy,
) -> Result<Cover> {
    let search = |effort| cover(git, fork, edits, records, policy, effort);
    let plain = search(Effort::Hashes)?;
    if plain.uncovered.is_empty() {
        return Ok(plain);
    }
    let to_come = records.iter().enumerate().map(|(place, record)| (record.file_name(), place)).collect();
    let mut walk = Walk { git, policy, records, to_come, unused: BTreeSet::new(), found: Cover::default() };
    if !walk.follow(history.head, vec![history.target.clone()], 0)? {
        return search(Effort::Replays);
    }

    let mut walked = walk.found;
    if walked.uncovered.is_empty() {
        return Ok(Cover { used: walked.used, ..Cover::default() });
    }
    walked.uncovered = Vec::from_iter(BTreeSet::from_iter(walked.uncovered));
    // An edit that a later commit takes back shows only in the whole.
    let whole = search(Effort::Replays)?;
    let (is_undecided, is_cut_short) =
        (walked.is_undecided && whole.is_undecided, walked.is_cut_short && whole.is_cut_short);
    // A merge may have carried an uncovered edit to another name.
    let changed: HashSet<&String> = edits.iter().map(|edit| &edit.path).collect();
    let is_nearer =
        walked.uncovered.len() < whole.uncovered.len() && walked.uncovered.iter().all(|it| changed.contains(it));
    let nearest = if is_nearer { walked } else { whole };
    Ok(Cover { is_undecided, is_cut_short, ..nearest })
}

struct Walk<'a> {
    git: &'a Git<'a>,
    policy: &'a Policy,
    records: &'a [&'a Record],
    /// By their files' names, the places of the records that no commit has brought yet.
    to_come: HashMap<String, usize>,
    /// Those that have come, and cover no piece yet.
    unused: BTreeSet<usize>,
    found: Cover,
}

/// A piece that is not covered. Its record, or the rest of its work, may be in the next.
struct Miss {
    from: Fork,
    found: Cover,
    joins: usize,
}

impl Walk<'_> {
    /// Follows first parents from where `tip` leaves the `known` commits. False where the history does not tell what
    /// was edited, as after a merge in which someone had a hand.
    fn follow(&mut self, tip: &CommitId, known: Vec<CommitId>, depth: usize) -> Result<bool> {
        let Some((mut reached, stops)) = self.git.line(tip, &known)?.filter(|_| depth <= MAX_DEPTH) else {
            return Ok(false);
        };
        let mut miss = None;
        for Stop { commit, parents } in stops {
            match &parents[..] {
                [_] if self.piece(&reached, &commit, commit == *tip, &mut miss)? => {}
                [_] => continue,
                [ours, theirs] => {
                    self.piece(&reached, ours, true, &mut miss)?;
                    let known = known.iter().chain([ours]).cloned().collect();
                    if !self.only_joins(&commit, ours, theirs)? || !self.follow(theirs, known, depth + 1)? {
                        return Ok(false);
                    }
                    miss = miss.map(|miss| self.past_merge(miss, ours, &commit)).transpose()?.flatten();
                }
                _ => return Ok(false),
            }
            reached = commit;
        }
        miss.into_iter().for_each(|miss| self.book(miss.found));
        Ok(true)
    }

    /// Whether a merge is clean, and cannot have followed an exempt file's edit to a name that is not exempt.
    fn only_joins(&self, merge: &CommitId, ours: &CommitId, theirs: &CommitId) -> Result<bool> {
        let edits = [self.git.edits(ours.as_str(), merge.as_str())?, self.git.edits(theirs.as_str(), merge.as_str())?];
        let moves_exempt = |edits: &Vec<Edit>| {
            edits
                .iter()
                .any(|it| it.new.is_none() && name_in_folder(&it.path).is_none() && self.policy.is_exempt(&it.path))
                && edits.iter().any(|it| it.old.is_none() && self.needs_sign_off(it))
        };
        Ok(!edits.iter().any(moves_exempt) && self.git.is_clean_merge(merge, ours, theirs)?)
    }

    fn needs_sign_off(&self, edit: &Edit) -> bool {
        name_in_folder(&edit.path).is_none() && !self.policy.is_exempt(&edit.path)
    }

    /// Tries the edits between two commits. False, with nothing done, if they bring no record and may yet go on.
    fn piece(&mut self, from: &CommitId, to: &CommitId, is_end: bool, miss: &mut Option<Miss>) -> Result<bool> {
        if from == to {
            return Ok(true);
        }
        let edits = self.git.edits(from.as_str(), to.as_str())?;
        let added = edits.iter().filter(|edit| edit.new.is_some()).filter_map(|edit| name_in_folder(&edit.path));
        let come: Vec<usize> = added.filter_map(|name| self.to_come.remove(name)).collect();
        if come.is_empty() && !is_end {
            return Ok(false);
        }
        self.unused.extend(come);

        let from = Fork::At(from.clone());
        let alone = self.try_edits(&from, &edits, miss.as_ref().map_or(&[], |miss| &miss.found.used))?;
        let stands_alone = alone.uncovered.is_empty() && !alone.used.is_empty();
        let piece = match miss.take() {
            Some(Miss { from, joins, .. }) if !stands_alone && joins < MAX_JOINS => {
                let found = self.try_edits(&from, &self.git.edits(from.id(), to.as_str())?, &[])?;
                Miss { from, found, joins: joins + 1 }
            }
            earlier => {
                if let Some(Miss { found, .. }) = earlier {
                    self.book(Cover { is_undecided: found.is_undecided || !stands_alone, ..found });
                }
                Miss { from, found: alone, joins: 0 }
            }
        };
        match piece.found.uncovered.is_empty() {
            true => self.book(piece.found),
            false => *miss = Some(piece),
        }
        Ok(true)
    }

    /// With the unused records, but for those that are `taken`.
    fn try_edits(&self, from: &Fork, edits: &[Edit], taken: &[usize]) -> Result<Cover> {
        let edits: Vec<&Edit> = edits.iter().filter(|edit| self.needs_sign_off(edit)).collect();
        if edits.is_empty() {
            return Ok(Cover::default());
        }
        let places: Vec<usize> = self.unused.iter().copied().filter(|place| !taken.contains(place)).collect();
        let records: Vec<&Record> = places.iter().map(|&place| self.records[place]).collect();
        let found = cover(self.git, from, &edits, &records, self.policy, Effort::Replays)?;
        Ok(Cover { used: found.used.iter().map(|&used| places[used]).collect(), ..found })
    }

    /// The same piece, starting with what the merge brought in. None, and booked, if the two conflict.
    fn past_merge(&mut self, miss: Miss, before: &CommitId, merge: &CommitId) -> Result<Option<Miss>> {
        let git = self.git;
        let brought = Delta { base: None, base_tree: git.stripped_tree(before)?, tree: git.stripped_tree(merge)? };
        match git.replay_if_able(&brought, &git.tree_at(&miss.from)?)? {
            Some(tree) => Ok(Some(Miss { from: Fork::Made(tree), ..miss })),
            None => {
                self.book(miss.found);
                Ok(None)
            }
        }
    }

    fn book(&mut self, piece: Cover) {
        self.unused.retain(|place| !piece.used.contains(place));
        self.found.used.extend(piece.used);
        self.found.uncovered.extend(piece.uncovered);
        self.found.doubt = self.found.doubt.or(piece.doubt);
        self.found.is_cut_short |= piece.is_cut_short;
        self.found.is_undecided |= piece.is_undecided;
    }
}

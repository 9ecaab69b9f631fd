//! Finding the records that together give all of a branch's edits.
//!
//! A record counts whole or not at all. Some are stale, some follow others, and nothing says which, so sets of them
//! are tried, the likeliest first.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, HashMap, HashSet};

use super::gap::{Gap, Real, narrow};
use super::peel::{Versions, peel};
use super::rebuild::rebuild;
use super::record::{Carried, Record};
use super::replay::{Doubt, Replay, replay};
use crate::failure::Result;
use crate::git::file::Edit;
use crate::git::{Fork, Git};
use crate::policy::Policy;

/// Every set of up to 7 records is tried.
const MAX_SETS: usize = 128;

/// Bounds the time spent on comparing hashes, when the records are many or large.
const MAX_COMPARED_EDITS: usize = 2_000_000;

/// Bounds the steps that git replays. The likeliest set, and that of all records, may take as many as they need.
const MAX_REPLAYED: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// Only a cover that the hashes show by themselves.
    Hashes,
    Replays,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cover {
    /// The places, in the given list, of the records that come nearest.
    pub used: Vec<usize>,
    /// The files on which they agree with a full cover only by a replay.
    pub carried: Vec<Carried>,
    /// The files that differ from what those records signed.
    pub uncovered: Vec<String>,
    /// Why some set that might cover everything could not be tried.
    pub doubt: Option<Doubt>,
    /// There were too many sets to try them all.
    pub is_cut_short: bool,
    /// The records may well cover everything: together they could not be tried, or the search was cut short among
    /// work that was done side by side.
    pub is_undecided: bool,
}

/// Places in the list of records, in rising order.
type Set = Vec<usize>;

struct CoverSearch<'a> {
    git: &'a Git<'a>,
    real: Real<'a>,
    /// Each record's edits, without those of exempt files.
    signed: Vec<Vec<&'a Edit>>,
    records: &'a [&'a Record],
    /// By the width of their gaps, then by their size.
    waiting: BinaryHeap<Reverse<(usize, usize, Set)>>,
    seen: HashSet<Set>,
    compared_edits: usize,
    replays: HashMap<Vec<Gap<'a>>, Replay>,
    replayed: usize,
}

/// `edits` are all that the branch changed since `fork`, but for exempt files. Earlier records are preferred.
pub fn cover(
    git: &Git,
    fork: &Fork,
    edits: &[&Edit],
    records: &[&Record],
    policy: &Policy,
    effort: Effort,
) -> Result<Cover> {
    let needs_sign_off = |edit: &&Edit| !policy.is_exempt(&edit.path);
    let signed: Vec<Vec<&Edit>> = records.iter().map(|it| it.edits.iter().filter(needs_sign_off).collect()).collect();

    let mut others: BTreeSet<&str> = signed.iter().flatten().map(|edit| edit.path.as_str()).collect();
    for edit in edits {
        others.remove(edit.path.as_str());
    }
    let mut there = git.versions_at(fork.id(), &others)?;
    let unchanged = others.into_iter().map(|path| (path.to_owned(), there.remove(path))).collect();
    let search = CoverSearch {
        git,
        real: Real { edits, unchanged: &unchanged },
        signed,
        records,
        waiting: BinaryHeap::new(),
        seen: HashSet::from([Set::new()]),
        compared_edits: 0,
        replays: HashMap::new(),
        replayed: 0,
    };
    search.run(effort)
}

impl<'a> CoverSearch<'a> {
    fn run(mut self, effort: Effort) -> Result<Cover> {
        let uncovered = self.real.edits.iter().map(|edit| edit.path.clone()).collect();
        let mut best = Cover { uncovered, ..Cover::default() };
        let mut together = best.clone();
        // The chain that ends in these very files, and all but the one that the target has taken in already.
        let [before, after] = self.real.versions();
        self.offer(peel(after, &before, &self.signed));
        let merged = peel(before, &Versions::new(), &self.signed);
        let unmerged: Set = (0..self.signed.len()).filter(|place| !merged.contains(place)).collect();
        self.offer(unmerged.clone());
        self.offer((0..self.signed.len()).collect());
        if self.waiting.peek().is_none_or(|Reverse((width, ..))| *width > 0) {
            if effort == Effort::Hashes {
                return Ok(best);
            }
            self.offer_neighbours(&[]);
        }

        for turn in 0..MAX_SETS {
            self.git.context.cancel.check()?;
            let Some(Reverse((_, _, set))) = self.waiting.pop() else { break };
            self.try_set(&set, &mut best)?;
            if turn == 0 && !best.uncovered.is_empty() {
                self.try_together(&unmerged, &mut together)?;
            }
            if let Some(Cover { used, .. }) = [&best, &together].into_iter().find(|it| it.uncovered.is_empty()) {
                let carried = self.gaps(used).iter().filter(|gap| !gap.signed.is_empty()).map(Gap::carried).collect();
                return Ok(Cover { used: used.clone(), carried, ..Cover::default() });
            }
            if self.replayed > MAX_REPLAYED {
                break;
            }
            self.offer_neighbours(&set);
        }
        let is_cut_short = !self.waiting.is_empty() || self.compared_edits > MAX_COMPARED_EDITS;
        let is_side_by_side = self.steps(&unmerged).iter().any(|gap| gap.signed.len() > 1);
        let is_all_named = self.gaps(&unmerged).iter().all(|gap| !gap.signed.is_empty());
        let is_undecided = together.doubt.is_some() || (is_cut_short && is_side_by_side && is_all_named);
        let doubt = best.doubt;
        let nearest = if together.uncovered.len() < best.uncovered.len() { together } else { best };
        Ok(Cover { doubt: doubt.or(nearest.doubt), is_cut_short, is_undecided, ..nearest })
    }

    /// A queue's records all count, and so many make that set look the least likely.
    fn try_together(&mut self, set: &[usize], best: &mut Cover) -> Result<()> {
        let (replayed, mut lacks_an_edit) = (self.replayed, false);
        for gap in self.steps(set).iter().filter(|gap| gap.signed.len() > 1) {
            lacks_an_edit |= rebuild(self.git, gap)?;
            self.replays.retain(|_, replay| !matches!(replay, Replay::Untried(_)));
        }
        self.try_set(set, best)?;
        best.doubt.take_if(|_| lacks_an_edit);
        self.replayed = replayed;
        Ok(())
    }

    fn gaps(&self, set: &[usize]) -> Vec<Gap<'a>> {
        self.steps(set).into_iter().filter_map(narrow).collect()
    }

    fn steps(&self, set: &[usize]) -> Vec<Gap<'a>> {
        let carried = set.iter().flat_map(|&record| &self.records[record].carried).collect();
        self.real.steps(set.iter().flat_map(|&record| self.signed[record].iter().copied()), carried)
    }

    fn offer(&mut self, set: Set) {
        if !self.seen.insert(set.clone()) {
            return;
        }
        self.compared_edits += self.real.edits.len() + set.iter().map(|&it| self.signed[it].len() + 1).sum::<usize>();
        let width = self.gaps(&set).iter().map(Gap::width).sum();
        self.waiting.push(Reverse((width, set.len(), set)));
    }

    /// Offers each set that has one record more, or one fewer.
    fn offer_neighbours(&mut self, set: &[usize]) {
        for record in 0..self.signed.len() {
            if self.compared_edits > MAX_COMPARED_EDITS {
                return;
            }
            let mut neighbour = set.to_vec();
            match neighbour.binary_search(&record) {
                Ok(place) => drop(neighbour.remove(place)),
                Err(place) => neighbour.insert(place, record),
            }
            self.offer(neighbour);
        }
    }

    /// Makes `set` the best, if it leaves fewer files uncovered.
    fn try_set(&mut self, set: &[usize], best: &mut Cover) -> Result<()> {
        // A file that stays in place is replayed alone, so that an edit to one file does not uncover the others.
        let (in_place, maybe_moved): (Vec<Gap>, Vec<Gap>) = self.gaps(set).into_iter().partition(Gap::stays_in_place);
        let groups = in_place.into_iter().map(|gap| vec![gap]).chain([maybe_moved]);
        let (unsigned, to_replay): (Vec<_>, Vec<_>) = groups.partition(|group| group.iter().all(Gap::has_same_base));

        let mut uncovered: Vec<&str> = unsigned.iter().flatten().map(|gap| gap.path).collect();
        let mut differs = !uncovered.is_empty();
        let mut doubt = None;
        for group in to_replay {
            if differs && uncovered.len() >= best.uncovered.len() {
                return Ok(());
            }
            match self.replay(&group)? {
                Replay::Agrees => continue,
                Replay::Differs => differs = true,
                Replay::Untried(why) => doubt = Some(why),
            }
            uncovered.extend(group.iter().map(|gap| gap.path));
        }
        if !differs {
            best.doubt = best.doubt.or(doubt);
        }
        if uncovered.len() < best.uncovered.len() {
            uncovered.sort_unstable();
            best.used = set.to_vec();
            best.uncovered = uncovered.into_iter().map(str::to_owned).collect();
        }
        Ok(())
    }

    fn replay(&mut self, group: &[Gap<'a>]) -> Result<Replay> {
        if let Some(known) = self.replays.get(group) {
            return Ok(*known);
        }
        let result = replay(self.git, group)?;
        self.replayed += group.iter().map(|gap| gap.signed.len()).max().unwrap_or(1);
        self.replays.insert(group.to_vec(), result);
        Ok(result)
    }
}

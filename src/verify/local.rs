//! What this clone's ledger adds to the records that a branch carries.

use std::collections::HashSet;

use super::likely::likely;
use super::record::Record;
use super::sign_off::{Shortfall, SignOff};
use super::weigh::{Evidence, Source};
use crate::failure::Result;
use crate::git::file::Edit;
use crate::git::work::Delta;
use crate::git::{Fork, Git};
use crate::ids::{CommitId, UnitId};
use crate::review::finding::Finding;

/// Of the sign-offs whose trees git has collected, only the newest are likely to be about work that is not merged.
const MAX_REBUILT: usize = 8;

/// The newest sign-offs are tried even if they seem to be about other work, since files may have moved.
const ALWAYS_TRIED: usize = 8;

pub struct Recalled {
    /// For each carried sign-off. A record outlives a later rejection of its change, or a red run.
    pub overturnings: Vec<Option<Shortfall>>,
    /// The ledger's own, newest first, each with what has overturned it. A damaged ledger gives none.
    pub sign_offs: Result<Vec<(SignOff, Option<Shortfall>)>>,
    pub rejections: Vec<Rejection>,
}

/// A change with open blockers.
pub struct Rejection {
    pub unit: UnitId,
    pub summary: String,
    pub delta: Delta,
    pub findings: Vec<Finding>,
}

/// The ledger's sign-offs that may be about the `edits` from a fork to a head, and that are not `carried` as records.
pub fn evidence(
    git: &Git,
    mut local: Vec<(SignOff, Option<Shortfall>)>,
    (fork, head): (&Fork, &CommitId),
    edits: &[Edit],
    carried: &[Evidence],
) -> Result<Vec<Evidence>> {
    local.retain(|(own, _)| {
        let mut records = carried.iter().map(|it| &it.record.sign_off);
        !records.any(|it| (&it.delta, &it.review, &it.policy) == (&own.delta, &own.review, &own.policy))
    });
    let now = || Ok(Delta { base: None, base_tree: git.tree_at(fork)?, tree: git.stripped_tree(head)? });
    let records = records_of(git, local.iter().map(|(sign_off, _)| sign_off.clone()).collect(), now)?;
    let is_likely = match records.len() > ALWAYS_TRIED {
        true => likely(git, edits, &Vec::from_iter(&records))?,
        false => Vec::new(),
    };
    let may_fit = records.into_iter().enumerate().filter(|(age, _)| *age < ALWAYS_TRIED || is_likely[*age]);
    let offer = |(_, record): (usize, Record)| {
        let overturning = local.iter().find(|(own, _)| *own == record.sign_off).and_then(|(_, why)| why.clone());
        Evidence::new(record, Source::Ledger, overturning)
    };
    Ok(may_fit.map(offer).collect())
}

/// Those that left one of the `uncovered` files just as the `edits` do.
pub fn holding(git: &Git, all: Vec<Rejection>, edits: &[Edit], uncovered: &[String]) -> Result<Vec<Rejection>> {
    if uncovered.is_empty() {
        return Ok(Vec::new());
    }
    let results: HashSet<_> = edits.iter().map(|edit| (&edit.path, &edit.new)).collect();
    let holds =
        |own: &[Edit]| own.iter().any(|it| results.contains(&(&it.path, &it.new)) && uncovered.contains(&it.path));
    let lists = git.edits_if_kept(&all.iter().map(|it| &it.delta).collect::<Vec<_>>())?;
    Ok(all
        .into_iter()
        .zip(lists)
        .filter(|(_, own)| own.as_deref().is_some_and(holds))
        .map(|(rejection, _)| rejection)
        .collect())
}

/// The records of those `sign_offs` whose trees git still has, or can make again from the change `now`. Both lists are
/// newest first.
fn records_of(git: &Git, sign_offs: Vec<SignOff>, now: impl Fn() -> Result<Delta>) -> Result<Vec<Record>> {
    let mut lists = edits_if_kept(git, &sign_offs)?;
    if lists.contains(&None) {
        let now = now()?;
        for (sign_off, _) in sign_offs.iter().zip(lists).filter(|(_, edits)| edits.is_none()).take(MAX_REBUILT) {
            rebuild(git, &sign_off.delta, &now)?;
        }
        lists = edits_if_kept(git, &sign_offs)?;
    }
    Ok(records(sign_offs, lists))
}

/// The same, with no tree made again.
pub fn records_kept(git: &Git, sign_offs: Vec<SignOff>) -> Result<Vec<Record>> {
    edits_if_kept(git, &sign_offs).map(|lists| records(sign_offs, lists))
}

fn edits_if_kept(git: &Git, sign_offs: &[SignOff]) -> Result<Vec<Option<Vec<Edit>>>> {
    git.edits_if_kept(&sign_offs.iter().map(|sign_off| &sign_off.delta).collect::<Vec<_>>())
}

fn records(sign_offs: Vec<SignOff>, lists: Vec<Option<Vec<Edit>>>) -> Vec<Record> {
    sign_offs.into_iter().zip(lists).filter_map(|(sign_off, edits)| Some(Record::new(sign_off, edits?))).collect()
}

/// Has git write the trees of `signed` again, which it does if `now` is the same change on another base.
fn rebuild(git: &Git, signed: &Delta, now: &Delta) -> Result<()> {
    let Some(base) = &signed.base else { return Ok(()) };
    if !git.missing(&[base.as_str()])?.is_empty() || git.stripped_tree(base)? != signed.base_tree {
        return Ok(());
    }
    git.replay_if_able(now, &signed.base_tree).map(drop)
}

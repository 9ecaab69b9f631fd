//! The one function that says what is signed.
//!
//! A submit, closing, `status`, the footer, the hook and `verify` differ only in the edits that they ask about and in
//! the sign-offs that they offer.

use std::collections::HashSet;

use super::cover::{Cover, Effort, cover};
use super::history::{History, cover_along};
use super::record::{Carried, Record};
use super::replay::Doubt;
use super::weigh::{Evidence, Source, Weigher};
use crate::failure::Result;
use crate::git::file::Edit;
use crate::git::{Fork, Git};
use crate::policy::Policy;

/// Edits that want a sign-off.
pub struct Claim<'a> {
    /// Where they start.
    pub from: &'a Fork,
    pub edits: &'a [Edit],
    /// The target's.
    pub policy: &'a Policy,
    /// The commits that made them, where those bring the records.
    pub history: Option<History<'a>>,
}

#[derive(Debug)]
pub struct Coverage {
    /// The files that need a sign-off.
    pub changed: Vec<String>,
    pub exempt: Vec<String>,
    pub uncovered: Vec<String>,
    /// The sign-offs that cover the other files.
    pub used: Vec<Evidence>,
    /// What a replay has shown them to give.
    pub carried: Vec<Carried>,
    /// Those that would cover more, but fall short of the policy.
    pub refused: Vec<Evidence>,
    /// Why a sign-off that might fit could not be tried.
    pub doubt: Option<Doubt>,
    /// There were too many sign-offs to try every set of them.
    pub is_cut_short: bool,
    /// The sign-offs may well cover the rest, but that could not be worked out.
    pub is_undecided: bool,
}

impl Coverage {
    pub fn covered(&self) -> impl Iterator<Item = &String> {
        let uncovered: HashSet<&String> = self.uncovered.iter().collect();
        self.changed.iter().filter(move |path| !uncovered.contains(path))
    }
}

/// Which of the edits are exempt, and which are covered by offered sign-offs that count. Earlier offers are preferred.
pub fn signed(git: &Git, claim: &Claim, mut offered: Vec<Evidence>) -> Result<Coverage> {
    let Claim { from, edits, policy, history } = *claim;
    let (exempt, changed): (Vec<&Edit>, Vec<&Edit>) = edits.iter().partition(|edit| policy.is_exempt(&edit.path));
    let weigher = Weigher::new(git, policy, &changed);
    offered.iter_mut().try_for_each(|evidence| weigher.weigh(evidence))?;
    offered.sort_by_key(|it| (it.source, it.record.sign_off.delta.base.as_ref() != from.commit()));

    let cover_with = |chosen: Vec<&Evidence>| -> Result<(Cover, Vec<Evidence>)> {
        let records: Vec<&Record> = chosen.iter().map(|it| &it.record).collect();
        let cover = match history.filter(|_| chosen.iter().filter(|it| it.source == Source::Record).count() > 1) {
            _ if changed.is_empty() => Cover::default(),
            Some(history) => cover_along(git, (history, from), &changed, &records, policy)?,
            None => cover(git, from, &changed, &records, policy, Effort::Replays)?,
        };
        let used = cover.used.iter().map(|&place| chosen[place].clone()).collect();
        Ok((cover, used))
    };
    let (Cover { uncovered, carried, doubt, is_cut_short, is_undecided, .. }, used) =
        cover_with(offered.iter().filter(|it| it.is_sound()).collect())?;
    let mut refused = Vec::new();
    if !uncovered.is_empty() && !offered.iter().all(Evidence::is_sound) {
        let (lenient, needed) = cover_with(offered.iter().collect())?;
        if lenient.uncovered.len() < uncovered.len() {
            refused.extend(needed.into_iter().filter(|it| !it.is_sound()));
        }
    }
    let paths = |edits: &[&Edit]| edits.iter().map(|edit| edit.path.clone()).collect();
    Ok(Coverage {
        changed: paths(&changed),
        exempt: paths(&exempt),
        uncovered,
        used,
        carried,
        refused,
        doubt,
        is_cut_short,
        is_undecided,
    })
}

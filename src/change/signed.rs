//! Asking [`signed`] about a candidate, with the ledger's sign-offs of that very work.

use super::changes::Changes;
use super::workspace::Workspace;
use crate::candidate::Candidate;
use crate::failure::Result;
use crate::git::Fork;
use crate::git::work::Delta;
use crate::ids::UnitId;
use crate::verify::Record;
use crate::verify::sign_off::{Shortfall, SignOff};
use crate::verify::signed::{Claim, Coverage, signed};
use crate::verify::weigh::{Evidence, Source};

fn coverage(workspace: &Workspace<impl Changes>, candidate: &Candidate, sign_offs: Vec<SignOff>) -> Result<Coverage> {
    let offered = workspace.read_state(|state| {
        let offer = |sign_off| {
            let overturning = state.overturning(&sign_off);
            Evidence::new(Record::new(sign_off, candidate.edits.clone()), Source::Ledger, overturning)
        };
        Ok(sign_offs.into_iter().map(offer).collect())
    })?;
    let from = &Fork::Made(candidate.work.delta.base_tree.clone());
    signed(
        &workspace.git(),
        &Claim { from, edits: &candidate.edits, policy: candidate.policy(), history: None },
        offered,
    )
}

/// Work that needs no review.
#[derive(Clone, Debug, PartialEq)]
pub enum Settled {
    Exempt(Delta),
    Signed(Box<SignOff>),
}

pub fn settled(workspace: &Workspace<impl Changes>, candidate: &Candidate) -> Result<Option<Settled>> {
    let delta = &candidate.work.delta;
    let mut sign_offs = workspace.read_state(|state| Ok(state.sign_offs(|signed| signed.is_same_as(delta))))?;
    sign_offs.reverse();
    let Coverage { changed, mut used, .. } = coverage(workspace, candidate, sign_offs)?;
    if changed.is_empty() {
        return Ok(Some(Settled::Exempt(delta.clone())));
    }
    Ok(used.pop().map(|evidence| Settled::Signed(Box::new(evidence.record.sign_off))))
}

/// A change's own sign-off, and how it falls short.
pub struct Weighed {
    pub sign_off: Option<SignOff>,
    pub shortfalls: Vec<Shortfall>,
}

impl Weighed {
    pub fn counting(&self) -> Option<&SignOff> {
        self.sign_off.as_ref().filter(|_| self.shortfalls.is_empty())
    }
}

/// `candidate` is the change's work.
pub fn weigh(workspace: &Workspace<impl Changes>, id: &UnitId, candidate: &Candidate) -> Result<Weighed> {
    let sign_off = workspace.read_state(|state| Ok(state.sign_off_of(state.change(id)?)))?;
    let sign_off = sign_off.filter(|it| it.delta.is_same_as(&candidate.work.delta));
    let refused = coverage(workspace, candidate, Vec::from_iter(sign_off.clone()))?.refused;
    Ok(Weighed { sign_off, shortfalls: refused.into_iter().flat_map(|evidence| evidence.shortfalls).collect() })
}

//! Making records of the sign-offs in the local ledger.

use super::record::Record;
use super::sign_off::SignOff;
use crate::failure::Result;
use crate::git::Git;
use crate::git::failure::GitFailure;
use crate::git::work::Delta;

/// Of the sign-offs whose trees git has collected, only the newest are likely to be about work that is not merged.
const MAX_REBUILT: usize = 8;

/// The records of those `sign_offs` whose trees git still has, or can make again from the change `now`. Both lists are
/// newest first.
pub fn records_of(git: &Git, sign_offs: Vec<SignOff>, now: impl Fn() -> Result<Delta>) -> Result<Vec<Record>> {
    let mut is_lost = lost(git, &sign_offs)?;
    if is_lost.contains(&true) {
        let now = now()?;
        for (sign_off, _) in sign_offs.iter().zip(is_lost).filter(|(_, is_lost)| *is_lost).take(MAX_REBUILT) {
            rebuild(git, &sign_off.delta, &now)?;
        }
        is_lost = lost(git, &sign_offs)?;
    }
    records(git, sign_offs, &is_lost)
}

/// The same, with no tree made again.
pub fn records_kept(git: &Git, sign_offs: Vec<SignOff>) -> Result<Vec<Record>> {
    let is_lost = lost(git, &sign_offs)?;
    records(git, sign_offs, &is_lost)
}

fn records(git: &Git, sign_offs: Vec<SignOff>, is_lost: &[bool]) -> Result<Vec<Record>> {
    let kept: Vec<SignOff> =
        sign_offs.into_iter().zip(is_lost).filter(|(_, is_lost)| !**is_lost).map(|(it, _)| it).collect();
    let edits = git.edits_of(&kept.iter().map(|sign_off| &sign_off.delta).collect::<Vec<_>>())?;
    Ok(kept.into_iter().zip(edits).map(|(sign_off, edits)| Record::new(sign_off, edits)).collect())
}

fn lost(git: &Git, sign_offs: &[SignOff]) -> Result<Vec<bool>> {
    let missing = git.missing(&sign_offs.iter().flat_map(|it| it.delta.trees()).collect::<Vec<_>>())?;
    Ok(sign_offs.iter().map(|it| it.delta.trees().iter().any(|tree| missing.contains(tree))).collect())
}

/// Has git write the trees of `signed` again, which it does if `now` is the same change on another base.
fn rebuild(git: &Git, signed: &Delta, now: &Delta) -> Result<()> {
    let Some(base) = &signed.base else { return Ok(()) };
    if !git.missing(&[base.as_str()])?.is_empty() || git.stripped_tree(base)? != signed.base_tree {
        return Ok(());
    }
    match git.replay(now, &signed.base_tree) {
        Err(failure) if !failure.is(&GitFailure::GitTooOld) => Err(failure),
        _ => Ok(()),
    }
}

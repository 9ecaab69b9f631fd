//! Rule 2: a reviewer has a clean record.

use super::rules::Obstacle;
use super::state::Change;
use crate::actor::Actor;
use crate::ids::UnitId;

/// How a session had a hand in the work.
#[derive(Clone, Debug, PartialEq)]
pub enum Involvement {
    Author(UnitId),
    CopyOfAuthor(UnitId),
    Call(String),
}

/// `owned` is the change, and any that it is a part of.
pub fn require_clean_record<'a>(owned: impl IntoIterator<Item = &'a Change>, reviewer: &Actor) -> Result<(), Obstacle> {
    let as_author = owned.into_iter().find_map(|change| {
        change.authors.iter().filter_map(|author| author.session.as_ref()).find_map(|author| {
            let as_copy = reviewer.ancestors.contains(author).then(|| Involvement::CopyOfAuthor(change.id.clone()));
            (*author == reviewer.session).then(|| Involvement::Author(change.id.clone())).or(as_copy)
        })
    });
    let involvement = as_author.or_else(|| reviewer.shaping_call.clone().map(Involvement::Call));
    involvement.map_or(Ok(()), |how| Err(Obstacle::NotIndependent(how)))
}

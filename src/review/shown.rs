//! What each reviewer was last shown.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::actor::Caller;
use crate::ids::{SessionId, UnitId};
use crate::model::rules::delivery::Reading;

/// A reviewer's session (none for a person) and a unit.
type Key = (Option<SessionId>, UnitId);

#[derive(Default)]
pub struct Readings(Mutex<HashMap<Key, Reading>>);

impl Readings {
    fn readings(&self) -> MutexGuard<'_, HashMap<Key, Reading>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn keep(&self, caller: Caller, id: &UnitId, reading: Reading) {
        self.readings().insert((caller.signature().session, id.clone()), reading);
    }

    pub fn get(&self, caller: Caller, id: &UnitId) -> Option<Reading> {
        self.readings().get(&(caller.signature().session, id.clone())).cloned()
    }

    pub fn forget(&self, caller: Caller, id: &UnitId) {
        self.readings().remove(&(caller.signature().session, id.clone()));
    }
}

//! Stopping a call from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use super::failure::ProcessFailure;
use crate::failure::Result;

const SHORTEST_PAUSE: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    pub fn set(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_set(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    pub fn check(&self) -> Result<()> {
        if self.is_set() { Err(ProcessFailure::Aborted.into()) } else { Ok(()) }
    }

    /// Repeats `attempt` until it gives a value. Locks are taken this way because a blocking wait cannot be cancelled.
    pub fn wait_for<T>(&self, lock: &str, patience: Duration, mut attempt: impl FnMut() -> Option<T>) -> Result<T> {
        let started = Instant::now();
        loop {
            if let Some(value) = attempt() {
                return Ok(value);
            }
            self.check()?;
            if started.elapsed() > patience {
                return Err(ProcessFailure::LockNotFreed { lock: lock.into() }.into());
            }
            // A short wait ends promptly, and one that lasts a whole review costs little.
            thread::sleep((started.elapsed() / 100).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
        }
    }
}

//! Stopping a call from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use crate::failure::{Code, Result};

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
        if self.is_set() { Err(Code::Aborted.because("The call was aborted.")) } else { Ok(()) }
    }

    /// Repeats `attempt` until it gives a value. Locks are taken this way because a blocking wait cannot be cancelled.
    pub fn wait_for<T>(&self, what: &str, patience: Duration, mut attempt: impl FnMut() -> Option<T>) -> Result<T> {
        let started = Instant::now();
        loop {
            if let Some(value) = attempt() {
                return Ok(value);
            }
            self.check()?;
            if started.elapsed() > patience {
                let advice = "Another call holds it: let that finish, or end a Pi that is suspended, and try again.";
                return Err(Code::Timeout.because(format!("Timed out waiting for {what}. {advice}")));
            }
            thread::sleep(Duration::from_millis(1));
        }
    }
}

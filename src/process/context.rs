//! Where and how a call runs.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::leave::Leave;
use super::{Cancel, Environment, Learned, Shell};

/// Receives a few printable lines about a slow step, now and then.
pub type Progress = Arc<dyn Fn(String) + Send + Sync>;

/// All of it comes from the caller, none from this process.
#[derive(Clone)]
pub struct Context {
    pub cwd: PathBuf,
    pub env: Environment,
    /// The limit on each child process.
    pub timeout: Duration,
    pub shell: Shell,
    pub cancel: Cancel,
    pub progress: Option<Progress>,
    /// When the call began.
    pub started: Instant,
    pub learned: Learned,
    pub leave: Leave,
}

impl Context {
    /// With the default shell, and no listener for progress.
    pub fn new(cwd: PathBuf, env: Environment, timeout: Duration) -> Self {
        let (shell, cancel, learned, leave) = Default::default();
        Self { cwd, env, timeout, shell, cancel, progress: None, started: Instant::now(), learned, leave }
    }

    /// Tells the listener what is going on, for how long the whole call has run, and the latest `lines`.
    pub fn report(&self, phase: &str, lines: &str) {
        if let Some(report) = &self.progress {
            report(format!("{phase}: {} s\n{lines}", self.started.elapsed().as_secs()).trim_end().to_owned());
        }
    }
}

#[cfg(test)]
impl Context {
    /// In `cwd`, with this process's PATH and no git configuration.
    pub fn for_test(cwd: &std::path::Path) -> Self {
        let env = Environment::from_iter([("PATH".into(), std::env::var("PATH").unwrap())]);
        Self::new(cwd.to_owned(), env, Duration::from_secs(300))
    }
}

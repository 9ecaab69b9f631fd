//! Gathering a change's red evidence: at once, or beside its review.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::changes::Changes;
use super::workspace::Workspace;
use super::{content, rules};
use crate::actor::Caller;
use crate::evidence::red::{Experiment, Red};
use crate::failure::{Failure, Result};
use crate::git::work::Work;
use crate::ids::UnitId;
use crate::process::{Cancel, Progress};
use crate::store::event::Step;

/// Whose red evidence it is, and who has asked for it.
#[derive(Clone, Copy)]
pub struct Owner<'a> {
    pub caller: Caller<'a>,
    pub id: &'a UnitId,
    pub work: &'a Work,
}

impl Owner<'_> {
    pub fn record(&self, workspace: &Workspace<impl Changes>, red: Red) -> Result<()> {
        workspace.record(self.caller, self.id, Step::Red(Box::new(red)), |change, _| {
            rules::require_open(change).and(content::require_still(change, self.work, "red evidence"))
        })
    }
}

/// An experiment on a thread of its own. Dropping it stops the experiment.
pub struct Gathering<'a> {
    owner: Owner<'a>,
    thread: RefCell<Option<JoinHandle<Result<Red>>>>,
    stop: Cancel,
    /// Until then, the progress is the reviewer's.
    is_awaited: Arc<AtomicBool>,
}

impl<'a> Gathering<'a> {
    fn start(owner: Owner<'a>, mut experiment: Box<Experiment>) -> Result<Self> {
        let (stop, is_awaited) = (Cancel::default(), Arc::new(AtomicBool::new(false)));
        let (context, is_shown) = (&mut experiment.site.context, is_awaited.clone());
        context.cancel = stop.clone();
        context.progress = context.progress.take().map(|report| -> Progress {
            Arc::new(move |text| {
                if is_shown.load(Ordering::Relaxed) {
                    report(text);
                }
            })
        });
        let thread = thread::Builder::new().spawn(move || experiment.run());
        let thread = thread.map_err(|error| Failure::io("start the red evidence", error))?;
        Ok(Self { owner, thread: RefCell::new(Some(thread)), stop, is_awaited })
    }

    fn has_ended(&self) -> bool {
        self.thread.borrow().as_ref().is_none_or(JoinHandle::is_finished)
    }

    /// Waits for it and records it. Only the first call gives it.
    pub fn finish(&self, workspace: &Workspace<impl Changes>) -> Result<Option<Red>> {
        self.is_awaited.store(true, Ordering::Relaxed);
        workspace.context.cancel.wait_for("the red evidence", Duration::MAX, || self.has_ended().then_some(()))?;
        let Some(thread) = self.thread.take() else { return Ok(None) };
        let red = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        self.owner.record(workspace, red.clone()).map(|()| Some(red))
    }
}

impl Drop for Gathering<'_> {
    fn drop(&mut self) {
        self.stop.set();
        drop(self.thread.take().map(JoinHandle::join));
    }
}

/// Runs the experiment that is `due` while `review` does. A review that ends without waiting for it stops it.
pub fn beside<T>(
    workspace: &Workspace<impl Changes>,
    owner: Owner,
    due: Option<Box<Experiment>>,
    review: impl FnOnce(Option<&Gathering>) -> Result<T>,
) -> Result<T> {
    let gathering = due.map(|experiment| Gathering::start(owner, experiment)).transpose()?;
    let reviewed = review(gathering.as_ref());
    if let Some(ended) = gathering.filter(Gathering::has_ended) {
        // The review's own ending matters more. Evidence that is not recorded stays unfinished, and says so.
        let _ = ended.finish(workspace);
    }
    reviewed
}

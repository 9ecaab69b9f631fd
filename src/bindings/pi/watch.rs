//! What a session has written: the files of its task, the footer and the reminder.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use napi::bindgen_prelude::*;
use napi_derive::napi;

use super::Session;
use crate::app::{footer, tools};
use crate::change::session::{Memory, SessionWork, Span, Watch};
use crate::change::unsigned;
use crate::change::workspace::Workspace;
use crate::failure::{self, Audience};
use crate::ids::SessionId;
use crate::waves::roles::SUBMIT;
use crate::waves::state::State;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// From milliseconds since 1970.
pub(super) fn time(milliseconds: f64) -> SystemTime {
    UNIX_EPOCH + Duration::from_millis((milliseconds as u64).min(u64::from(u32::MAX) * 1000))
}

pub(super) struct Watched {
    session: SessionId,
    watch: Mutex<Watch>,
    /// The rest is for Pi's own thread, which must not wait for git. These are the run's tool calls, by their ids.
    spans: Mutex<HashMap<String, Span>>,
    unsigned_files: AtomicUsize,
    /// The newest memory, and whether the host has it.
    memory: Mutex<(Memory, bool)>,
}

impl Watched {
    pub fn new(session: SessionId, memory: Option<&str>) -> Self {
        let memory: Memory = memory.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
        let watch = Watch::resumed(memory.clone());
        let unsigned_files = watch.unsigned_count().into();
        Self { session, watch: watch.into(), spans: Mutex::default(), unsigned_files, memory: (memory, true).into() }
    }

    fn step<T>(&self, step: impl FnOnce(&mut Watch, &SessionId, &[Span]) -> T) -> T {
        let mut watch = lock(&self.watch);
        let spans: Vec<Span> = lock(&self.spans).values().cloned().collect();
        let result = step(&mut watch, &self.session, &spans);
        self.unsigned_files.store(watch.unsigned_count(), Ordering::Relaxed);
        let mut memory = lock(&self.memory);
        if memory.0 != watch.memory {
            *memory = (watch.memory.clone(), false);
        }
        result
    }

    pub fn work(&self, workspace: &Workspace<State>, pathspecs: &[String]) -> failure::Result<SessionWork> {
        self.step(|watch, session, spans| watch.work(workspace, session, spans, pathspecs))
    }
}

impl Session {
    fn watch<'env, T: ToNapiValue + Send + 'static>(
        &self,
        env: &'env Env,
        signal: Object,
        step: impl FnOnce(&mut Watch, &Workspace<State>, &SessionId, &[Span]) -> failure::Result<T> + Send + 'static,
    ) -> Result<Object<'env>> {
        let watched = self.watched.clone();
        self.view_until(env, self.context(env)?, Some(signal), Audience::Agent, move |workspace| {
            watched.step(|watch, session, spans| step(watch, workspace, session, spans))
        })
    }
}

#[napi]
impl Session {
    #[napi(catch_unwind, ts_return_type = "Promise<string | null>")]
    pub fn footer<'env>(&self, env: &'env Env) -> Result<Object<'env>> {
        let unsigned_files = self.watched.unsigned_files.load(Ordering::Relaxed);
        self.view(env, move |workspace| footer::footer(workspace, unsigned_files))
    }

    /// What to give a resumed session as its `memory`, if that has changed.
    #[napi(catch_unwind)]
    pub fn new_memory(&self) -> Option<String> {
        let (memory, is_kept) = &mut *lock(&self.watched.memory);
        let is_new = memory.has_files() && !std::mem::replace(is_kept, true);
        is_new.then(|| serde_json::to_string(memory).ok())?
    }

    /// `startedAt` is in milliseconds since 1970.
    #[napi(catch_unwind, ts_args_type = "startedAt: number, signal: AbortSignal", ts_return_type = "Promise<void>")]
    pub fn begin_run<'env>(&self, env: &'env Env, started_at: f64, signal: Object) -> Result<Object<'env>> {
        // The number is rounded down, and what was written within that millisecond came before the run.
        let started = time(started_at + 1.0);
        lock(&self.watched.spans).retain(|_, span| span.start >= time(started_at));
        self.watch(env, signal, move |watch, workspace, session, _| watch.begin_run(workspace, session, started))
    }

    #[napi(catch_unwind)]
    pub fn tool_started(&self, id: String, tool: String, command: Option<String>) {
        if tools::may_write(&tool) {
            lock(&self.watched.spans).insert(id, Span { start: SystemTime::now(), end: None, command, files: None });
        }
    }

    /// Gives whether it may have written a file, which `look` then finds.
    #[napi(catch_unwind)]
    pub fn tool_ended(&self, id: String) -> bool {
        lock(&self.watched.spans).get_mut(&id).map(|span| span.end = Some(SystemTime::now())).is_some()
    }

    #[napi(catch_unwind, ts_args_type = "signal: AbortSignal", ts_return_type = "Promise<void>")]
    pub fn look<'env>(&self, env: &'env Env, signal: Object) -> Result<Object<'env>> {
        self.watch(env, signal, |watch, workspace, _, spans| watch.update(workspace, spans).map(drop))
    }

    #[napi(catch_unwind, ts_args_type = "signal: AbortSignal", ts_return_type = "Promise<void>")]
    pub fn end_run<'env>(&self, env: &'env Env, signal: Object) -> Result<Object<'env>> {
        self.watch(env, signal, |watch, workspace, _, _| {
            watch.end_run();
            watch.update(workspace, &[]).map(drop)
        })
    }

    #[napi(catch_unwind, ts_return_type = "Promise<boolean>")]
    pub fn is_reminder_wanted<'env>(&self, env: &'env Env) -> Result<Object<'env>> {
        self.view(env, unsigned::is_reminder_wanted)
    }

    /// Null unless this run has changed files that are neither signed nor exempt.
    #[napi(catch_unwind, ts_args_type = "signal: AbortSignal", ts_return_type = "Promise<string | null>")]
    pub fn reminder<'env>(&self, env: &'env Env, signal: Object) -> Result<Object<'env>> {
        self.watch(env, signal, |watch, workspace, _, spans| {
            let files = watch.update(workspace, spans)?;
            Ok((!files.is_empty()).then(|| footer::reminder(&files, SUBMIT)))
        })
    }
}

//! A session's unsigned work: the footer and the reminder.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, UNIX_EPOCH};

use napi::bindgen_prelude::*;
use napi_derive::napi;

use super::Session;
use crate::app::footer;
use crate::change::unsigned::{self, Watch};
use crate::change::workspace::Workspace;
use crate::failure::{self, Audience};
use crate::waves::state::State;

#[derive(Default)]
pub(super) struct Watched {
    watch: Mutex<Watch>,
    /// A copy for the footer, which must not wait for git.
    unsigned_files: AtomicUsize,
}

impl Session {
    fn watch<'env, T: ToNapiValue + Send + 'static>(
        &self,
        env: &'env Env,
        signal: Object,
        step: impl FnOnce(&mut Watch, &Workspace<State>) -> failure::Result<T> + Send + 'static,
    ) -> Result<Object<'env>> {
        let watched = self.watched.clone();
        self.view_until(env, self.context(env)?, Some(signal), Audience::Agent, move |workspace| {
            let mut watch = watched.watch.lock().unwrap_or_else(PoisonError::into_inner);
            let result = step(&mut watch, workspace);
            watched.unsigned_files.store(watch.unsigned_count(), Ordering::Relaxed);
            result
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

    /// `startedAt` is in milliseconds since 1970.
    #[napi(catch_unwind, ts_args_type = "startedAt: number, signal: AbortSignal", ts_return_type = "Promise<void>")]
    pub fn begin_run<'env>(&self, env: &'env Env, started_at: f64, signal: Object) -> Result<Object<'env>> {
        // The number is rounded down, and what was written within that millisecond came before the run.
        let started = UNIX_EPOCH + Duration::from_millis((started_at as u64).saturating_add(1));
        self.watch(env, signal, move |watch, workspace| watch.begin_run(workspace, started))
    }

    /// A run that called no tool changed nothing, whatever the user saved meanwhile.
    #[napi(catch_unwind, ts_args_type = "hasActed: boolean, signal: AbortSignal", ts_return_type = "Promise<void>")]
    pub fn end_run<'env>(&self, env: &'env Env, has_acted: bool, signal: Object) -> Result<Object<'env>> {
        self.watch(env, signal, move |watch, workspace| {
            if !has_acted {
                watch.end_run();
            }
            let updated = watch.update(workspace);
            watch.end_run();
            updated.map(drop)
        })
    }

    /// For after a step that may have signed something.
    #[napi(catch_unwind, ts_args_type = "signal: AbortSignal", ts_return_type = "Promise<void>")]
    pub fn recount_unsigned<'env>(&self, env: &'env Env, signal: Object) -> Result<Object<'env>> {
        self.watch(env, signal, |watch, workspace| match watch.unsigned_count() {
            0 => Ok(()),
            _ => watch.update(workspace).map(drop),
        })
    }

    #[napi(catch_unwind, ts_return_type = "Promise<boolean>")]
    pub fn is_reminder_wanted<'env>(&self, env: &'env Env) -> Result<Object<'env>> {
        self.view(env, unsigned::is_reminder_wanted)
    }

    /// Null unless this run has changed files that are neither signed nor exempt.
    #[napi(catch_unwind, ts_args_type = "signal: AbortSignal", ts_return_type = "Promise<string | null>")]
    pub fn reminder<'env>(&self, env: &'env Env, signal: Object) -> Result<Object<'env>> {
        self.watch(env, signal, |watch, workspace| {
            let files = watch.update(workspace)?;
            Ok((!files.is_empty()).then(|| footer::reminder(&files)))
        })
    }
}

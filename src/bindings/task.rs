//! Slow work as a promise. Each call gets its own thread: libuv's pool would queue it behind others, and hold up `fs`.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread;

use napi::bindgen_prelude::*;
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};

use super::convert::{call, invalid};
use crate::process::{Cancel, Progress};

/// Weak, so that it never keeps the process alive: the promise does that.
pub type Listener = ThreadsafeFunction<String, Unknown<'static>, String, Status, false, true>;

pub fn progress(listener: Option<Listener>) -> Option<Progress> {
    let listener = listener?;
    Some(Arc::new(move |text| {
        // With a plain `call`, a listener that throws would end the process, and the test run with it.
        listener.call_with_return_value(text, ThreadsafeFunctionCallMode::NonBlocking, |_, _| Ok(()));
    }))
}

/// Listens with `addEventListener`, as napi's own signal support would take over `onabort`.
/// Gives the function that stops listening.
fn listen<'env>(env: &'env Env, signal: Object, cancel: Cancel) -> Result<Object<'env>> {
    let not_a_signal = |_| invalid("signal must be an AbortSignal.");
    if signal.get_named_property::<bool>("aborted").map_err(not_a_signal)? {
        cancel.set();
    }
    let listener = env.create_function_from_closure::<(), (), _>("cancel", move |_| {
        cancel.set();
        Ok(())
    })?;
    call::<_, Unknown>(signal, "addEventListener", FnArgs::from(("abort", listener))).map_err(not_a_signal)?;
    let remove: Object = signal.get_named_property_unchecked("removeEventListener")?;
    call(remove, "bind", FnArgs::from((signal, "abort", listener)))
}

pub fn spawn<'env, T: ToNapiValue + Send + 'static>(
    env: &'env Env,
    signal: Option<Object>,
    work: impl FnOnce(Cancel) -> T + Send + 'static,
) -> Result<Object<'env>> {
    spawn_fallible(env, signal, |cancel| Ok(work(cancel)))
}

/// An error rejects the promise.
pub fn spawn_fallible<'env, T: ToNapiValue + Send + 'static>(
    env: &'env Env,
    signal: Option<Object>,
    work: impl FnOnce(Cancel) -> Result<T> + Send + 'static,
) -> Result<Object<'env>> {
    let cancel = Cancel::default();
    let stop_listening = signal.map(|signal| listen(env, signal, cancel.clone())).transpose()?;
    let (deferred, promise) = env.create_deferred()?;
    thread::Builder::new().name("countersign".into()).spawn(move || {
        match catch_unwind(AssertUnwindSafe(|| work(cancel))) {
            Ok(result) => deferred.resolve(move |_| result),
            Err(_) => deferred.reject(Error::from_reason("pi-countersign hit an internal error. Please report it.")),
        }
    })?;
    match stop_listening {
        Some(stop_listening) => call(promise, "finally", stop_listening),
        None => Ok(promise),
    }
}

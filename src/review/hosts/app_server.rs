//! Asking Codex what it has in force. Its app server answers in JSON lines, and asks no model.

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use super::failure::ReviewerFailure;
use super::headless::whole_lines;
use crate::failure::Result;
use crate::policy::settings::reviewer::HostName;
use crate::process::{Cancel, Capture, Context, Spawn};
use crate::text::last_lines;

const PATIENCE: Duration = Duration::from_secs(30);

/// Gives the result of each method, as it is in the context's directory.
pub fn ask<const N: usize>(
    context: &Context,
    codex: &Path,
    options: &[String],
    methods: [&str; N],
) -> Result<[Value; N]> {
    let client = json!({ "name": "countersign", "version": env!("CARGO_PKG_VERSION") });
    let greeting = [
        json!({ "id": N, "method": "initialize", "params": { "clientInfo": client } }),
        json!({ "method": "initialized" }),
    ];
    let requests = methods.iter().enumerate().map(|(id, method)| json!({ "id": id, "method": method, "params": {} }));
    let input: String = greeting.into_iter().chain(requests).map(|message| format!("{message}\n")).collect();

    let own = Context { cancel: Cancel::default(), timeout: PATIENCE, ..context.clone() };
    let server =
        Spawn::new(&own, codex).args(["app-server", "--disable", "plugins"]).args(options).capture(Capture::Watched);
    let (mut output, mut answers) = (Vec::new(), [const { Value::Null }; N]);
    let finished = server.stdin(input).keeping_stdin_open().watch(|chunk| {
        for line in whole_lines(&mut output, chunk).lines() {
            let message: Value = serde_json::from_str(line).unwrap_or_default();
            if let Some(answer) = message["id"].as_u64().and_then(|id| answers.get_mut(id as usize)) {
                *answer = message;
            }
        }
        if context.cancel.is_set() || answers.iter().all(Value::is_object) {
            own.cancel.set();
        }
    })?;
    context.cancel.check()?;
    match answers.iter().find(|answer| answer["result"].is_null()) {
        Some(failed) => {
            let said =
                failed["error"]["message"].as_str().map_or_else(|| last_lines(&finished.stderr, 5), str::to_owned);
            Err(ReviewerFailure::NoAnswer(HostName::Codex, context.masker().text(&said)).into())
        }
        None => Ok(answers.map(|mut answer| answer["result"].take())),
    }
}

/// The items under `key` in a result that has an entry for each directory.
pub fn listed<'a>(result: &'a Value, key: &'a str) -> impl Iterator<Item = &'a Value> {
    result["data"].as_array().into_iter().flatten().filter_map(move |entry| entry[key].as_array()).flatten()
}

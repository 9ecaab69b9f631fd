//! Pi as a reviewer that another process starts, on the user's own login. `extension/reviewer/headless.ts` runs in it.

use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::failure::ReviewerFailure;
use super::headless::{Headless, Heard, Host};
use super::{Found, Launch, bridge, empty_folder, written};
use crate::failure::Result;
use crate::policy::settings::reviewer::HostName;
use crate::process::Spawn;
use crate::text::{last_lines, list_by};

/// No session is kept, and nothing of the user's or a project's is loaded but settings, models and keys.
const BARE: [&str; 11] = [
    "--mode",
    "json",
    "--print",
    "--no-session",
    "--no-extensions",
    "--no-skills",
    "--no-prompt-templates",
    "--no-context-files",
    "--no-builtin-tools",
    "--no-mcp",
    "--no-approve",
];

/// What the extension prints where it finds no bridge.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Probed {
    reviewer_model: String,
    context_window: Option<u64>,
}

/// Starts Pi once, with no request, to hear which model it would use.
pub fn find(launch: Launch) -> Result<Found> {
    let dir = empty_folder()?;
    let probe = Pi.command(Spawn::new(&launch.context, &launch.program), &launch, "-", dir.path())?;
    let finished = probe.without_env(&[bridge::VARIABLE]).cwd(dir.path().to_owned()).run()?;
    finished.status("pi")?;
    let Some(Probed { reviewer_model, context_window }) =
        finished.stdout.lines().find_map(|it| serde_json::from_str(it).ok())
    else {
        return Err(ReviewerFailure::NoModel(HostName::Pi, last_lines(&finished.stderr, 5)).into());
    };
    let description = format!("{}, with {reviewer_model}", launch.program.display());
    let window_tokens = context_window.filter(|tokens| *tokens > 0);
    Ok(Found {
        driver: Box::new(Headless { host: Arc::new(Pi), launch, model: reviewer_model, window_tokens }),
        description,
    })
}

struct Pi;

impl Host for Pi {
    fn command<'a>(&self, program: Spawn<'a>, launch: &Launch, brief: &str, dir: &Path) -> Result<Spawn<'a>> {
        let extension = launch.ours.package_file("extension/reviewer/headless.ts");
        // As files, since a launcher on Windows takes no line ends. The empty one keeps the user's own addition out.
        let (brief, nothing) = (written(dir, "brief.md", brief)?, written(dir, "nothing.md", "")?);
        let own = ["--extension", &extension, "--system-prompt", &brief, "--append-system-prompt", &nothing];
        let model = launch.model.iter().flat_map(|model| ["--model", model]);
        Ok(program.args(BARE).args(own).args(model))
    }

    fn hear(&self, event: &Value, heard: &mut Heard) -> bool {
        let (is_message, message) = (event["type"] == "message_end", &event["message"]);
        if is_message && message["role"] == "assistant" {
            let parts = message["content"].as_array().into_iter().flatten();
            heard.said = list_by(parts.filter_map(|part| part["text"].as_str()), "\n");
            heard.add_usage(message["usage"].clone());
            heard.trouble = message["errorMessage"].as_str().map(str::to_owned);
        }
        is_message
    }
}

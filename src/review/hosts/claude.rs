//! Claude Code as a reviewer, on the user's own login.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};

use super::failure::ReviewerFailure;
use super::headless::{Headless, Heard, Host};
use super::{Found, LEAST_WINDOW_TOKENS, Launch, TOOL_SERVER, empty_folder, written};
use crate::failure::Result;
use crate::input::{self, Object};
use crate::policy::settings::reviewer::HostName;
use crate::process::{Environment, Spawn, read_file};
use crate::text::{last_lines, list_by};

/// No session is kept, and no settings, instructions, skills, hooks or tools of its own are loaded. `--bare` would
/// ignore a subscription's login.
const RESTRICTED: [&str; 10] = [
    "--print",
    "--restricted",
    "--disable-slash-commands",
    "--tools=",
    "--strict-mcp-config",
    "--allowedTools=mcp__review",
    "--permission-mode=dontAsk",
    "--no-session-persistence",
    "--output-format=stream-json",
    "--verbose",
];

/// The user's settings that say which model answers, where, and on whose account. Without them the change could go
/// past the user's gateway.
const KEPT_SETTINGS: [&str; 10] = [
    "apiKeyHelper",
    "awsAuthRefresh",
    "awsCredentialExport",
    "effortLevel",
    "env",
    "forceLoginMethod",
    "forceLoginOrgUUID",
    "gcpAuthRefresh",
    "model",
    "modelOverrides",
];

/// With its own ten, a used-up quota takes minutes to report.
const RETRIES: &str = "5";

/// The user's own settings.
pub fn settings_file(env: &Environment) -> Option<PathBuf> {
    Some(env.dir("CLAUDE_CONFIG_DIR").or_else(|| Some(env.home()?.join(".claude")))?.join("settings.json"))
}

/// Claude Code too ignores a file that it cannot read.
pub fn read_settings(file: &Path) -> Object {
    read_file(file).ok().and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
}

pub(super) fn find(launch: Launch) -> Result<Found> {
    let (context, dir) = (&launch.context, empty_folder()?);
    let finished = Spawn::new(context, &launch.program).args(["auth", "status"]).cwd(dir.path().to_owned()).run()?;
    finished.status("claude")?;
    match serde_json::from_str::<Value>(&finished.stdout).unwrap_or_default()["loggedIn"].as_bool() {
        Some(true) => {}
        Some(false) => return Err(ReviewerFailure::NoModel(HostName::Claude, String::new()).into()),
        None => return Err(ReviewerFailure::NoAnswer(HostName::Claude, last_lines(&finished.stderr, 5)).into()),
    }
    let all = settings_file(&context.env).map(|file| read_settings(&file)).unwrap_or_default();
    let (mut settings, _) = input::partition(&all, &KEPT_SETTINGS);
    // A session has applied these already, and its project's settings may have chosen another gateway since.
    if let (Some(_), Some(Value::Object(variables))) = (context.env.get("CLAUDECODE"), settings.get_mut("env")) {
        variables.retain(|name, _| context.env.get(name).is_none());
    }
    let model = launch.model.as_deref().or(all.get("model").and_then(Value::as_str));
    let description = format!("{}, with {}", launch.program.display(), model.unwrap_or("its default model"));
    let host = Arc::new(Claude { settings });
    let driver = Headless { host, launch, model: "claude".into(), window_tokens: Some(LEAST_WINDOW_TOKENS) };
    Ok(Found { driver: Box::new(driver), description })
}

#[derive(Default)]
pub struct Claude {
    settings: Object,
}

impl Host for Claude {
    fn command<'a>(&self, program: Spawn<'a>, launch: &Launch, brief: &str, dir: &Path) -> Result<Spawn<'a>> {
        let Launch { ours, context, model, .. } = launch;
        let server = json!({ "command": ours.node, "args": [ours.package_file(TOOL_SERVER)], "alwaysLoad": true });
        let servers = written(dir, "servers.json", &json!({ "mcpServers": { "review": server } }).to_string())?;
        let settings = written(dir, "settings.json", &json!(self.settings).to_string())?;
        let brief = written(dir, "brief.md", brief)?;
        Ok(program
            .args(RESTRICTED)
            .args(["--mcp-config", &servers, "--settings", &settings, "--system-prompt-file", &brief])
            .args(model.iter().map(|model| format!("--model={model}")))
            // Otherwise `@settings.json` in a diff would attach that file, and the user's key with it.
            .env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1")
            .env("CLAUDE_CODE_MAX_RETRIES", context.env.get("CLAUDE_CODE_MAX_RETRIES").unwrap_or(RETRIES)))
    }

    fn hear(&self, event: &Value, heard: &mut Heard) -> bool {
        let (message, text) = (&event["message"], |value: &Value| value.as_str().unwrap_or_default().to_owned());
        match (event["type"].as_str(), event["subtype"].as_str()) {
            (Some("system"), Some("init")) => heard.model = format!("claude/{}", text(&event["model"])),
            (Some("system"), Some("api_retry")) => {
                heard.trouble = Some(format!("{} (HTTP {})", text(&event["error"]), event["error_status"]));
            }
            // A failure is put into the model's mouth, and comes again as the result.
            (Some("assistant"), _) if event["error"].is_null() => {
                let parts = message["content"].as_array().into_iter().flatten();
                (heard.said, heard.trouble) = (list_by(parts.filter_map(|part| part["text"].as_str()), "\n"), None);
                if std::mem::replace(&mut heard.answer_id, text(&message["id"])) != heard.answer_id {
                    let used = &message["usage"];
                    heard.add_usage(json!({
                        "input": used["input_tokens"],
                        "cacheRead": used["cache_read_input_tokens"],
                        "cacheWrite": used["cache_creation_input_tokens"],
                    }));
                }
            }
            // Only this has all of the output.
            (Some("result"), _) => {
                heard.add_usage(
                    json!({ "output": event["usage"]["output_tokens"], "cost": { "total": event["total_cost_usd"] } }),
                );
                let cause =
                    [&event["result"], &event["errors"][0], &event["subtype"]].into_iter().find_map(Value::as_str);
                heard.trouble = cause.filter(|_| event["is_error"] == true).map(str::to_owned);
            }
            (Some("user"), _) => {}
            _ => return false,
        }
        true
    }
}

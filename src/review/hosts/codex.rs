//! Codex as a reviewer, on the user's own login.
//!
//! It keeps the user's configuration, since that names the provider to which a change may go. All else in it is
//! switched off.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};
use toml_edit::{Array, InlineTable};

use super::failure::ReviewerFailure;
use super::headless::{Headless, Heard, Host};
use super::{Found, LEAST_WINDOW_TOKENS, Launch, TOOL_SERVER, app_server, bridge, empty_folder, written};
use crate::failure::{Failure, Result};
use crate::policy::settings::reviewer::HostName;
use crate::process::{Context, Environment, Spawn, link};

const HOME_VARIABLE: &str = "CODEX_HOME";

const OWN_PROVIDER: &str = "The review runs on this session's provider, so config.toml itself must define that. Or set \
                            \"reviewer\" in countersign.json.";

const EXEC: [&str; 6] =
    ["exec", "--json", "--ephemeral", "--ignore-rules", "--skip-git-repo-check", "--sandbox=read-only"];

const FEATURES_OFF: [&str; 13] = [
    "apps",
    "goals",
    "hooks",
    "image_generation",
    "memories",
    "multi_agent",
    "multi_agent_v2",
    "plugins",
    "shell_tool",
    "sleep_tool",
    "tool_suggest",
    "unified_exec",
    "view_image",
];

const OVERRIDES: [&str; 11] = [
    "agents.enabled=false",
    "approval_policy=never",
    "developer_instructions=''",
    "include_collaboration_mode_instructions=false",
    "include_environment_context=false",
    "include_permissions_instructions=false",
    "notify=[]",
    "project_doc_max_bytes=0",
    "skills.include_instructions=false",
    // By default it cuts a tool's answer at 10,000, which is less than one of our pages.
    "tool_output_token_limit=50000",
    "web_search=disabled",
];

/// The folder of the user's configuration.
pub fn home(env: &Environment) -> Option<PathBuf> {
    env.dir(HOME_VARIABLE).or_else(|| Some(env.home()?.join(".codex")))
}

/// A server's entry that offers its tools to the model directly. By default a model must search for them, and call
/// them from a script that gives up after 30 seconds.
pub fn server_entry(node: &str, args: &[&str], variables: &[&str]) -> InlineTable {
    let list = |words: &[&str]| toml_edit::Value::from(Array::from_iter(words.iter().copied()));
    InlineTable::from_iter([
        ("command", node.into()),
        ("args", list(args)),
        ("env_vars", list(variables)),
        ("omit_tools_from", list(&["deferred", "code_mode"])),
        // Our own limits end a call.
        ("tool_timeout_sec", 86_400.into()),
    ])
}

/// No setting keeps the AGENTS.md in Codex's home out. Where there is one, this makes a home in `dir` without it. The
/// login is linked, and not copied, because Codex may renew it.
fn home_without_instructions(env: &Environment, dir: &Path) -> Result<Option<PathBuf>> {
    let has_instructions = |home: &PathBuf| {
        ["AGENTS.md", "AGENTS.override.md"].iter().any(|name| home.join(name).metadata().is_ok_and(|it| it.len() > 0))
    };
    let Some(users) = home(env).filter(has_instructions) else { return Ok(None) };
    let own = dir.join("home");
    let make = || {
        fs::create_dir(&own)?;
        for entry in fs::read_dir(&users)? {
            let name = entry?.file_name();
            if [".toml", ".json", ".env"].iter().any(|end| name.to_string_lossy().ends_with(end)) {
                link(&users.join(&name), &own.join(&name), false)?;
            }
        }
        Ok(())
    };
    make().map_err(|error: std::io::Error| Failure::io("link Codex's login for the reviewer", error))?;
    Ok(Some(own))
}

pub(super) fn find(launch: Launch, provider: Option<String>) -> Result<Found> {
    let dir = empty_folder()?;
    let mut context = Context { cwd: dir.path().to_owned(), ..launch.context.clone() };
    let own_home = home_without_instructions(&context.env, dir.path())?;
    own_home.iter().for_each(|home| context.env.set(HOME_VARIABLE, home.to_string_lossy().into_owned()));
    let on_provider =
        Vec::from_iter(provider.iter().map(|it| format!("--config=model_provider={}", toml_edit::Value::from(it))));
    let asked =
        app_server::ask(&context, &launch.program, &on_provider, ["account/read", "config/read", "skills/list"]);
    let [account, read, skills] =
        &asked.map_err(|failure| provider.iter().fold(failure, |it, _| it.advise(OWN_PROVIDER)))?;
    let config = &read["config"];
    if let Some(detail) = missing_login(account, config, &context.env, own_home.is_some()) {
        return Err(ReviewerFailure::NoModel(HostName::Codex, detail).into());
    }
    let host = Codex {
        on_provider,
        servers: config["mcp_servers"].as_object().into_iter().flatten().map(|(name, _)| name.clone()).collect(),
        skills: app_server::listed(skills, "skills").filter_map(|it| it["name"].as_str()).map(str::to_owned).collect(),
    };
    let model = launch.model.as_deref().or(config["model"].as_str());
    let description = format!("{}, with {}", launch.program.display(), model.unwrap_or("its default model"));
    let model = model.map_or("codex".into(), |model| format!("codex/{model}"));
    let driver = Headless { host: Arc::new(host), launch, model, window_tokens: Some(LEAST_WINDOW_TOKENS) };
    Ok(Found { driver: Box::new(driver), description })
}

/// Gives what there is to add to the usual advice.
fn missing_login(account: &Value, config: &Value, env: &Environment, has_own_home: bool) -> Option<String> {
    let is_set = |variable: &&str| env.get(variable).is_some_and(|value| !value.is_empty());
    let provider = &config["model_providers"][config["model_provider"].as_str().unwrap_or_default()];
    if let Some(variable) = provider["env_key"].as_str() {
        return (!is_set(&variable)).then(|| format!("Its provider takes the key from {variable}, which is not set."));
    }
    let is_missing = account["requiresOpenaiAuth"] == true && account["account"].is_null() && !is_set(&"CODEX_API_KEY");
    let in_keyring = "To keep your AGENTS.md from the reviewer, the login must be in a file: in Codex's config.toml, \
                      set cli_auth_credentials_store = \"file\" first.";
    is_missing
        .then(|| if has_own_home && config["cli_auth_credentials_store"] != "file" { in_keyring } else { "" }.into())
}

#[derive(Default)]
pub struct Codex {
    /// The option that chooses it, if that is not left to the configuration.
    on_provider: Vec<String>,
    /// The names of the user's own.
    servers: Vec<String>,
    skills: Vec<String>,
}

impl Host for Codex {
    fn command<'a>(&self, program: Spawn<'a>, launch: &Launch, brief: &str, dir: &Path) -> Result<Spawn<'a>> {
        let Launch { ours, context, model, .. } = launch;
        let mut own = server_entry(&ours.node, &[&ours.package_file(TOOL_SERVER)], &[bridge::VARIABLE]);
        own.extend([("required", toml_edit::Value::from(true)), ("default_tools_approval_mode", "approve".into())]);
        let off = |name: Option<&str>| {
            InlineTable::from_iter(
                name.map(|name| ("name", name.into())).into_iter().chain([("enabled", toml_edit::Value::from(false))]),
            )
        };
        let servers = self.servers.iter().map(|name| (name.as_str(), off(None))).chain([("countersign_review", own)]);
        let particular = [
            format!("mcp_servers={}", InlineTable::from_iter(servers)),
            // Otherwise `$name` in a diff would load that skill.
            format!("skills.config={}", Array::from_iter(self.skills.iter().map(|name| off(Some(name))))),
            format!("model_instructions_file={}", written(dir, "brief.md", brief)?),
        ];
        let overrides = OVERRIDES.into_iter().chain(particular.iter().map(String::as_str));
        let program = program
            .args(EXEC)
            .args(&self.on_provider)
            .args(FEATURES_OFF.iter().flat_map(|feature| ["--disable", feature]))
            .args(overrides.flat_map(|pair| ["--config", pair]))
            .args(model.iter().map(|model| format!("--model={model}")))
            .args(["-"]);
        Ok(home_without_instructions(&context.env, dir)?.iter().fold(program, |it, home| it.env(HOME_VARIABLE, home)))
    }

    fn hear(&self, event: &Value, heard: &mut Heard) -> bool {
        let (item, used) = (&event["item"], &event["usage"]);
        match event["type"].as_str() {
            Some("error") => heard.trouble = event["message"].as_str().map(str::to_owned),
            Some("turn.failed") => heard.trouble = event["error"]["message"].as_str().map(str::to_owned),
            Some("item.completed") if item["type"] == "agent_message" => {
                (heard.said, heard.trouble) = (item["text"].as_str().unwrap_or_default().into(), None);
            }
            Some("item.completed") if item["type"] == "mcp_tool_call" => heard.trouble = None,
            Some("item.completed") => {}
            Some("turn.completed") => {
                let count = |key: &str| used[key].as_u64().unwrap_or(0);
                let (read, write) = (count("cached_input_tokens"), count("cache_write_input_tokens"));
                heard.add_usage(json!({
                    "input": count("input_tokens").saturating_sub(read).saturating_sub(write),
                    "cacheRead": read,
                    "cacheWrite": write,
                    "output": used["output_tokens"],
                }));
                heard.trouble = None;
            }
            _ => return false,
        }
        true
    }
}

//! Codex gets a server in its `config.toml`, hooks in its `hooks.json`, and a link to the skills. Its own plugins are
//! not used: with them on, it contacts GitHub at each start.

pub mod files;

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::NAME;
use super::failure::{PluginFailure, TRUST_HOOKS};
use super::setup::Step;
use crate::failure::Result;
use crate::process::{Context, Environment, Program, read_file, shell_word, unless_missing};
use crate::review::hosts::app_server;
use crate::review::hosts::codex::{home, server_entry};
use crate::text::{count, list};
use files::{HOOKS, is_our_hook};

const CONFIG_FILE: &str = "config.toml";

/// They say where the settings and a session's notes are. The rest of the environment comes with each submit.
const SERVER_VARIABLES: [&str; 3] = ["PI_CODING_AGENT_DIR", "XDG_CACHE_HOME", "LOCALAPPDATA"];

/// Empty if there is none.
fn read(file: &Path) -> Result<String> {
    let text =
        unless_missing(read_file(file)).map_err(|error| PluginFailure::Unreadable(file.into(), error.to_string()))?;
    Ok(text.unwrap_or_default())
}

/// `edit` gives nothing if the text is as it should be.
fn write(
    file: PathBuf,
    summary: String,
    edit: impl FnOnce(&str) -> Result<Option<String>, String>,
) -> Result<Option<Step>> {
    let edited = edit(&read(&file)?).map_err(|why| PluginFailure::Unreadable(file.clone(), why))?;
    let is_wanted = |text: &String| !text.trim().is_empty() || file.is_symlink();
    Ok(edited.map(|text| Step::Write { text: Some(text).filter(is_wanted), file: file.clone(), summary }))
}

pub fn plan(env: &Environment, ours: Option<&Program>) -> Result<Vec<Step>> {
    let home = home(env).ok_or(PluginFailure::NoHome)?;
    let (config, skills) = (home.join(CONFIG_FILE), home.join("skills").join(NAME));
    let is_foreign_server =
        files::server(&read(&config)?).is_some_and(|words| !words.iter().any(|word| word.contains(NAME)));
    let linked = skills
        .read_link()
        .ok()
        .filter(|to| !to.exists() || to.join("using-superpowers/references/pi-tools.md").exists());
    match ours {
        Some(_) if is_foreign_server => {
            return Err(PluginFailure::InTheWay(format!("the server {NAME} in {}", config.display())).into());
        }
        Some(_) if linked.is_none() && skills.symlink_metadata().is_ok() => {
            return Err(PluginFailure::InTheWay(skills.display().to_string()).into());
        }
        _ => {}
    }

    // By its name, since the path of a Node changes with each update.
    let server = ours.map(|ours| server_entry("node", &[&ours.cli, "mcp"], &SERVER_VARIABLES));
    let lines = server.iter().flatten().map(|(key, value)| format!("\n  {key} = {value}")).collect::<String>();
    let about_server = if ours.is_some() {
        format!("set under [mcp_servers.{NAME}]:{lines}")
    } else {
        format!("remove [mcp_servers.{NAME}]")
    };
    let hook = ours.map(|ours| format!("node {} codex", shell_word(&ours.package_file(files::HOOK_SCRIPT))));
    let about_hooks =
        hook.as_ref().map_or("remove our hooks".into(), |hook| format!("run this on {}:\n  {hook}", list(HOOKS)));
    let target = ours.map(|ours| ours.package_dir().join("skills"));
    let steps = [
        write(config, about_server, |text| files::with_server(text, server.as_ref()))?.filter(|_| !is_foreign_server),
        write(home.join("hooks.json"), about_hooks, |text| files::with_hooks(text, hook.as_deref()))?,
        (linked != target).then_some(Step::Link { at: skills, target }),
    ];
    Ok(steps.into_iter().flatten().collect())
}

fn server(env: &Environment) -> Option<Vec<String>> {
    files::server(&read(&home(env)?.join(CONFIG_FILE)).ok()?)
}

pub fn is_set_up(env: &Environment) -> bool {
    server(env).is_some()
}

/// Why its hooks or its server would not run, if they would not.
pub fn fault(context: &Context, codex: &Path) -> Result<Option<String>> {
    let [listed, read] = &app_server::ask(context, codex, &[], ["hooks/list", "config/read"])?;
    let (config, again) = (&read["config"], "Run countersign setup codex again.");
    let ours: Vec<&Value> =
        app_server::listed(listed, "hooks").filter(|it| it["command"].as_str().is_some_and(is_our_hook)).collect();
    let is_active =
        |hook: &&&Value| hook["enabled"] == true && matches!(hook["trustStatus"].as_str(), Some("trusted" | "managed"));
    let inactive = ours.len() - ours.iter().filter(is_active).count();
    let gone = server(&context.env)
        .into_iter()
        .flatten()
        .find(|word| Path::new(word).is_absolute() && !Path::new(word).exists());
    Ok(Some(match gone {
        Some(path) => format!("{path} is gone. {again}"),
        _ if config["features"]["hooks"] == false => "Hooks are off. Run codex features enable hooks.".into(),
        _ if config["mcp_servers"][NAME]["enabled"] == false => {
            format!("Its server is off. Take enabled = false out of [mcp_servers.{NAME}].")
        }
        _ if ours.len() < HOOKS.len() => format!("It has {} of our {} hooks. {again}", ours.len(), HOOKS.len()),
        _ if inactive > 0 => {
            format!("It skips {} of ours, untrusted or switched off. {TRUST_HOOKS}", count(inactive, "hook"))
        }
        _ => return Ok(None),
    }))
}

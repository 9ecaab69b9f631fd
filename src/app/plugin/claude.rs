//! Claude Code takes the package as a plugin, and its own commands change its settings. `.claude-plugin/` has the hooks
//! and the server.

use std::path::Path;

use serde_json::Value;

use super::NAME;
use super::failure::PluginFailure;
use super::setup::Step;
use crate::failure::Result;
use crate::git::Git;
use crate::process::{Context, Environment, Program, Spawn};
use crate::review::hosts::claude::{read_settings, settings_file};
use crate::review::hosts::empty_folder;
use crate::text::{last_lines, list_by};

const MARKETPLACE: &str = "pi-countersign";

fn plugin_id() -> String {
    format!("{NAME}@{MARKETPLACE}")
}

/// Outside any project, so that only the user's own settings count. Gives what it prints.
pub fn run(context: &Context, claude: &Path, args: &[impl AsRef<str>]) -> Result<String> {
    let (dir, args) = (empty_folder()?, args.iter().map(AsRef::as_ref));
    let finished = Spawn::new(context, claude).args(args.clone()).cwd(dir.path().to_owned()).run()?;
    if finished.status("claude")?.success() {
        return Ok(finished.stdout);
    }
    let said = context.masker().text(&last_lines(&(finished.stdout + &finished.stderr), 10));
    Err(PluginFailure::CommandFailed(format!("claude {}", list_by(args, " ")), said).into())
}

/// The entry of a list of Claude Code's whose `key` has that value.
fn listed(context: &Context, claude: &Path, args: &[&str], (key, value): (&str, &str)) -> Result<Option<Value>> {
    let entries: Vec<Value> = serde_json::from_str(&run(context, claude, args)?)
        .map_err(|error| PluginFailure::CommandFailed(format!("claude {}", list_by(args, " ")), error.to_string()))?;
    Ok(entries.into_iter().find(|entry| entry[key] == value))
}

fn installed(context: &Context, claude: &Path) -> Result<Option<Value>> {
    listed(context, claude, &["plugin", "list", "--json"], ("id", &plugin_id()))
}

pub fn plan(context: &Context, claude: &Path, ours: Option<&Program>) -> Result<Vec<Step>> {
    let step = |args: &[&str]| Step::Run {
        program: claude.to_owned(),
        args: ["plugin"].iter().chain(args).map(|word| word.to_string()).collect(),
    };
    let known = listed(context, claude, &["plugin", "marketplace", "list", "--json"], ("name", MARKETPLACE))?;
    let mut steps = Vec::from_iter(known.as_ref().map(|_| step(&["marketplace", "remove", MARKETPLACE])));
    let Some(package) = ours.map(Program::package_dir) else { return Ok(steps) };
    let is_current = |plugin: Value| plugin["enabled"] == true && plugin["version"] == env!("CARGO_PKG_VERSION");
    if known.is_some_and(|it| it["path"].as_str().map(Path::new) == Some(package))
        && installed(context, claude)?.is_some_and(is_current)
    {
        return Ok(Vec::new());
    }
    steps.extend([step(&["marketplace", "add", &package.to_string_lossy()]), step(&["install", &plugin_id()])]);
    Ok(steps)
}

pub fn is_set_up(env: &Environment) -> bool {
    let settings = settings_file(env).map(|file| read_settings(&file)).unwrap_or_default();
    settings.get("enabledPlugins").is_some_and(|plugins| plugins.get(plugin_id()).is_some())
}

/// Why its hooks would not run in this project, if they would not.
pub fn fault(git: &Git, claude: &Path) -> Result<Option<String>> {
    let (context, project) = (git.context, git.repo.root.join(".claude"));
    // The first that has a value holds.
    let files = [project.join("settings.local.json"), project.join("settings.json")]
        .into_iter()
        .chain(settings_file(&context.env));
    let layers: Vec<_> = files.map(|file| (Value::from(read_settings(&file)), file)).collect();
    for (pointer, off) in [("/disableAllHooks".to_owned(), true), (format!("/enabledPlugins/{}", plugin_id()), false)] {
        let deciding = layers.iter().find_map(|(settings, file)| Some((settings.pointer(&pointer)?, file)));
        if let Some((_, file)) = deciding.filter(|(value, _)| **value == off) {
            let key = pointer.rsplit('/').next().unwrap_or_default();
            return Ok(Some(format!("{} has \"{key}\": {off}. Make it {}.", file.display(), !off)));
        }
    }
    let again = "Run countersign setup claude again.";
    Ok(match installed(context, claude)? {
        Some(plugin) => plugin["errors"][0].as_str().map(|error| format!("{error}\n{again}")),
        None => Some(format!("The plugin is not installed. {again}")),
    })
}

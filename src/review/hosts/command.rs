//! A command of the user's as the reviewer. It reads the brief and the dossier, and prints the verdict.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::failure::ReviewerFailure;
use super::headless::{continued, exit_trouble, in_background};
use super::{Found, empty_folder, is_inside};
use crate::failure::{Failure, Result};
use crate::git::checkout::Checkout;
use crate::git::{Git, Repo};
use crate::ids::TreeId;
use crate::policy::settings::Settings;
use crate::process::{Context, Spawn, remove_any};
use crate::review::dossier::words::PRINT_VERDICT;
use crate::review::session::specs::VERDICT;
use crate::review::session::{Driver, Farewell, Line, Manner, Opening, TurnEnd};
use crate::text::{last_lines, list_by};

/// It holds the setting `reviewerModel`, if there is one.
const MODEL_VARIABLE: &str = "COUNTERSIGN_MODEL";

/// The command may be a coding agent, which would take its instructions, hooks and servers from files whose names
/// start so. The dossier has the target's rules, and shows a change to these.
const AGENT_FILES: [&str; 16] = [
    ".agents",
    ".aider",
    ".claude",
    ".codex",
    ".cursor",
    ".env",
    ".gemini",
    ".mcp.json",
    ".npmrc",
    ".opencode",
    ".pi",
    "agents.",
    "claude.",
    "copilot-instructions.",
    "gemini.",
    "opencode.json",
];

#[derive(Clone)]
struct Command {
    context: Context,
    repo: Repo,
    program: PathBuf,
    arguments: Vec<String>,
    model: Option<String>,
}

pub fn find(context: &Context, repo: &Repo, words: &[String], settings: &Settings) -> Result<Found> {
    let (name, arguments) = words.split_first().map_or(("", &[][..]), |(name, rest)| (name, rest));
    let program = match Path::new(name) {
        path if path.is_absolute() => which::which(path).ok(),
        _ => context.env.programs(name).next().filter(|_| !name.contains(['/', '\\'])),
    };
    let program = program.filter(|it| !is_inside(it, &repo.root)).ok_or(ReviewerFailure::NoSuchProgram(name.into()))?;
    if let Some(word) =
        arguments.iter().find(|word| Path::new(word).is_absolute() && is_inside(Path::new(word), &repo.root))
    {
        return Err(ReviewerFailure::FromTheChange(word.clone()).into());
    }
    let (context, repo, model) = (context.clone(), repo.clone(), settings.reviewer_model.clone());
    let command = Command { context, repo, program, arguments: arguments.to_vec(), model };
    Ok(Found { driver: Box::new(command), description: format!("the command {}", list_by(words, " ")) })
}

impl Driver for Command {
    fn window_tokens(&self) -> Option<u64> {
        None
    }

    fn manner(&self) -> Manner {
        Manner::Printing
    }

    fn start(&self, opening: Opening, line: Line) {
        let own = self.clone();
        in_background(&self.context, line, move |context, line, farewell| {
            own.converse(context, &opening, line, farewell)
        });
    }
}

impl Command {
    fn converse(&self, context: &Context, opening: &Opening, line: &Line, farewell: &mut Farewell) -> Result<()> {
        let scratch = empty_folder()?;
        let checkout = self.check_out(scratch.path(), opening.tree.as_ref())?;
        // Many programs load code or settings from where they start, as `npx` and `python -m` do.
        let (dir, place) = if opening.is_foreign {
            (scratch.path(), "the folder ./change")
        } else {
            (&*checkout, "your working directory")
        };
        let program = self.program.file_stem().unwrap_or_default().to_string_lossy();
        let model = list_by(["command", &program].into_iter().chain(self.model.as_deref()), "/");
        let mut prompt = format!(
            "{} The change's files are in {place}.\n\n{}\n\n[The dossier ends here.] {PRINT_VERDICT}",
            opening.brief, opening.prompt
        );
        let mut was_reminded = false;
        while line.may_request() {
            let spawn =
                Spawn::new(context, &self.program).args(&self.arguments).cwd(dir.to_owned()).stdin(prompt.as_str());
            let spawn = self.model.iter().fold(spawn, |spawn, model| spawn.env(MODEL_VARIABLE, model));
            let finished = spawn.watch(|_| {
                if line.is_over() {
                    context.cancel.set();
                }
            })?;
            let said = &finished.stdout;
            farewell.transcript +=
                &format!("{}\n", json!({ "input": prompt, "output": said, "errors": finished.stderr }));
            if let Some(trouble) = exit_trouble(&self.program, &finished) {
                line.note_trouble(Some(trouble));
                break;
            }
            line.note_turn(model.clone(), TurnEnd::Calls);
            let reply = match verdict_in(said) {
                Some(verdict) => line.call(VERDICT, verdict).text,
                None if !std::mem::replace(&mut was_reminded, true) => format!("Nothing is recorded. {PRINT_VERDICT}"),
                None => {
                    let end = last_lines(said, 10);
                    line.note_trouble(Some(format!(
                        "Twice, {program} did not end with a verdict in JSON. It printed:\n{end}"
                    )));
                    break;
                }
            };
            prompt = continued(&prompt, said, &reply);
        }
        Ok(())
    }

    /// Gives a folder with the change's files, less those through which the change could steer the command.
    fn check_out(&self, scratch: &Path, tree: Option<&TreeId>) -> Result<PathBuf> {
        let (git, dir) = (|| Git { context: &self.context, repo: &self.repo }, scratch.join("change"));
        fs::create_dir(&dir).map_err(|error| Failure::io("make a folder for the reviewer", error))?;
        let Some(tree) = tree else { return Ok(dir) };
        Checkout { git: git(), dir: &dir, index: scratch.join("index") }.update(tree)?;
        git().special_in(tree)?.links.iter().for_each(|link| remove_any(&dir.join(link)));
        remove_agent_files(&dir);
        let values =
            self.arguments.iter().flat_map(|word| [word.as_str(), word.split_once('=').map_or("", |(_, value)| value)]);
        match values.clone().find(|word| Path::new(word).is_relative() && dir.join(word).is_file()) {
            Some(word) => Err(ReviewerFailure::FromTheChange(word.into()).into()),
            None => Ok(dir),
        }
    }
}

fn remove_agent_files(dir: &Path) {
    for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        let is_for_agents = |start: &&str| name.starts_with(start) && (!start.ends_with('.') || name.ends_with(".md"));
        if AGENT_FILES.iter().any(is_for_agents) {
            remove_any(&entry.path());
        } else if entry.path().is_dir() {
            remove_agent_files(&entry.path());
        }
    }
}

/// The object that ends the output, in a code fence or not. One in the middle may be quoted from the change.
fn verdict_in(output: &str) -> Option<Value> {
    let text = output.trim_start_matches('\u{feff}').trim().trim_end_matches('`');
    let starts = [0].into_iter().chain(text.match_indices("\n{").map(|(place, _)| place));
    starts.filter_map(|start| serde_json::from_str::<Value>(&text[start..]).ok()).find(Value::is_object)
}

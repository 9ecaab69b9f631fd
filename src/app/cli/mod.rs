//! The commands of `countersign`, which `/countersign` also offers in Pi.

pub mod words;

use std::path::Path;

use serde_json::{Value, json};

use self::words::Misuse;
use crate::app::verify::{Unverified, Verified};
use crate::app::{board, init};
use crate::change::share;
use crate::change::workspace::{Workflow, Workspace};
use crate::failure;
use crate::ids::UnitId;
use crate::policy::settings::Settings;
use crate::policy::settings::layers::{self, Sources};
use crate::process::Context;
use crate::text::printable;
use crate::verify::branch::verify;
use crate::verify::hook::{self, Program};
use crate::verify::push::verify_push;
use crate::verify::summary;
use crate::view::{View, plain};

const DONE: u32 = 0;
const NOT_SIGNED: u32 = 1;
const CANNOT: u32 = 2;

pub struct Request {
    /// The command and its arguments.
    pub words: Vec<String>,
    pub base: Option<String>,
    pub head: Option<String>,
    /// The answer to a question. Without one, the question is asked.
    pub yes: Option<bool>,
    /// Why the line could not be parsed.
    pub unparsed: Option<String>,
    /// The standard input, for `hook run`.
    pub input: Option<String>,
    pub agent_dir: String,
    /// The folders whose settings file applies.
    pub trusted_dirs: Vec<String>,
    /// How the hook starts this command.
    pub node: String,
    pub cli: String,
}

pub struct Reply {
    pub exit_code: u32,
    pub view: View,
    /// Whether the report says why the command could not do its work.
    pub is_error: bool,
    /// What `--json` prints.
    pub json: Value,
    /// To be asked about the report. The command is then run again, with `yes`.
    pub question: Option<&'static str>,
    /// What is wrong with the settings.
    pub warnings: Vec<String>,
}

impl Reply {
    fn new(exit_code: u32, view: View, mut json: Value) -> Self {
        if let Some(fields) = json.as_object_mut() {
            fields.entry("ok").or_insert((exit_code == DONE).into());
            fields.entry("text").or_insert(view.to_text().into());
        }
        Self { exit_code, view, is_error: false, json, question: None, warnings: Vec::new() }
    }

    fn done(view: View, json: Value) -> Self {
        Self::new(DONE, view, json)
    }

    fn judged(is_signed: bool, view: View, json: Value) -> Self {
        Self::new(if is_signed { DONE } else { NOT_SIGNED }, view, json)
    }

    fn error(message: &str, json: Value) -> Self {
        Self { is_error: true, ..Self::new(CANNOT, plain(message), json) }
    }

    fn misuse(misuse: &Misuse) -> Self {
        let error = words::misuse(misuse);
        Self::error(&error, json!({ "code": "bad_input", "error": error }))
    }
}

/// An option that the command would ignore.
fn option_not_taken(line: &Request, command: &str) -> Option<&'static str> {
    let options: [(&str, bool, &[&str]); 3] = [
        ("--base", line.base.is_some(), &["verify", "summary", "export", "prune", "hook run"]),
        ("--head", line.head.is_some(), &["verify", "summary"]),
        ("--yes", line.yes.is_some(), &["init"]),
    ];
    let not_taken = options.into_iter().find(|(_, is_given, takers)| *is_given && !takers.contains(&command));
    not_taken.map(|(option, ..)| option)
}

fn execute(workspace: &Workspace, line: &Request) -> failure::Result<Reply> {
    let (base, head) = (line.base.as_deref(), line.head.as_deref());
    let words: Vec<&str> = line.words.iter().map(String::as_str).collect();
    Ok(match words[..] {
        ["verify"] => {
            let it = verify(workspace, base, head)?;
            Reply::judged(it.is_signed(), crate::verify::words::report(&it), json!(Verified::from(&it)))
        }
        ["summary"] => {
            let it = verify(workspace, base, head)?;
            Reply::done(plain(&summary::markdown(&it)), json!(Verified::from(&it)))
        }
        ["status"] => {
            let board = board::board(workspace)?;
            let units = board.units.iter().map(|(depth, position)| {
                let unit = &position.unit;
                json!({ "unitId": unit.id, "status": unit.status(), "objective": unit.objective, "depth": depth })
            });
            Reply::done(crate::app::board::words::board(&board), json!({ "units": units.collect::<Vec<_>>() }))
        }
        ["log", id] => {
            let log = board::log(workspace, &UnitId::new(id))?;
            let json = json!({ "unitId": log.unit.id, "status": log.unit.status() });
            Reply::done(crate::app::board::log::log(&log), json)
        }
        ["init"] => propose_or_write(workspace, line.yes)?,
        ["export"] => {
            let it = share::export(workspace, base)?;
            let json = json!({ "written": it.written, "uncovered": it.verification.uncovered });
            Reply::judged(it.verification.is_signed(), words::export(&it), json)
        }
        ["export", name] => {
            let written = [share::export_unit(workspace, name)?];
            Reply::done(words::written(&written), json!({ "written": written }))
        }
        ["prune"] => {
            let it = share::prune(workspace, base)?;
            Reply::done(words::pruned(&it), json!({ "removed": it.removed }))
        }
        ["hook", "install"] => {
            let it = hook::install(&workspace.git(), &Program { node: line.node.clone(), cli: line.cli.clone() })?;
            let inactive: Vec<_> = it.reach.inactive.iter().map(|dir| dir.to_string_lossy()).collect();
            Reply::done(
                crate::verify::hook::words::hook_installed(&it),
                json!({ "hook": it.hook.to_string_lossy(), "inactive": inactive }),
            )
        }
        ["hook", "remove"] => {
            let removed = hook::remove(&workspace.git())?;
            Reply::done(crate::verify::hook::words::hook_removed(removed), json!({ "removed": removed }))
        }
        // Hook managers pass on git's arguments: the remote's name and its address.
        ["hook", "run", ..] => {
            let pushed = verify_push(workspace, base, line.input.as_deref().unwrap_or_default())?;
            let results: Vec<Verified> = pushed.iter().flat_map(|it| &it.verification).map(Verified::from).collect();
            Reply::judged(
                results.iter().all(|it| it.ok),
                crate::verify::hook::words::pushed(&pushed),
                json!({ "results": results }),
            )
        }
        ["log"] => Reply::misuse(&Misuse::NeedsUnit),
        ["hook"] => Reply::misuse(&Misuse::NeedsHookAction),
        _ => Reply::misuse(&Misuse::UnknownCommand(words.join(" "))),
    })
}

fn propose_or_write(workspace: &Workspace, yes: Option<bool>) -> failure::Result<Reply> {
    let proposal = init::propose(workspace)?;
    let json = json!({ "policy": proposal.text, "written": yes == Some(true) });
    Ok(match yes {
        None => Reply {
            question: Some(words::CONFIRM_POLICY),
            ..Reply::done(plain(&crate::policy::words::proposal(&proposal)), json)
        },
        Some(false) => Reply::done(plain(words::NOT_CONFIRMED), json),
        Some(true) => {
            init::write(workspace, &proposal)?;
            Reply::done(plain(&crate::policy::words::written()), json)
        }
    })
}

fn answer(context: &Context, settings: Settings, line: &Request) -> Reply {
    if let Some(problem) = &line.unparsed {
        return Reply::misuse(&Misuse::Unparsed(problem.clone()));
    }
    let command = match &line.words[..] {
        [] => return Reply::error(words::HELP, json!({ "code": "bad_input", "error": words::HELP })),
        [first] if first == "help" => return Reply::done(plain(words::HELP), json!({})),
        [first, action, ..] if first == "hook" => format!("{first} {action}"),
        [first, ..] => first.clone(),
    };
    if let Some(option) = option_not_taken(line, &command) {
        return Reply::misuse(&Misuse::NotTaken { command, option });
    }
    let workflow = Workflow::new(settings);
    workflow.open(context).and_then(|workspace| execute(&workspace, line)).unwrap_or_else(|failure| {
        let unverified = Unverified::from(&failure);
        match command.as_str() {
            // A pull request or a job's page should say why there is no summary.
            "summary" => Reply::new(CANNOT, plain(&unverified.markdown), json!(unverified)),
            "verify" => Reply::error(&unverified.error, json!(unverified)),
            _ => Reply::error(&unverified.error, json!({ "code": unverified.code, "error": unverified.error })),
        }
    })
}

pub fn run(line: &Request, context: Context) -> Reply {
    let project: &[_] = &line.trusted_dirs.iter().map(Into::into).collect::<Vec<_>>();
    let sources = Sources { agent_dir: Path::new(&line.agent_dir), project, env: &context.env, flag: None };
    let (settings, problems) = layers::load(&sources);
    let warnings = problems.iter().map(|problem| printable(&crate::policy::words::settings_problem(problem))).collect();
    Reply { warnings, ..answer(&Context { timeout: settings.timeout(), ..context }, settings, line) }
}

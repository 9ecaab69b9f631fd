//! What each command does: it calls a feature, and gives the result as a view and as JSON.

use serde_json::json;

use super::args::{BaseOption, Command, HookCommand};
use super::printout::{Exit, Printout};
use super::{Request, init, person, setup, verifying, words};
use crate::app::verify::{Unverified, Verified};
use crate::app::{board, diff, doctor, records};
use crate::change::next::Position;
use crate::change::person::Decision;
use crate::change::workspace::{Workflow, Workspace};
use crate::evidence::bench::pool::Pool;
use crate::evidence::bench::words as bench_words;
use crate::failure::{Failure, Result};
use crate::ids::UnitId;
use crate::policy::settings::Settings;
use crate::process::{Context, Program};
use crate::verify::{hook, push};
use crate::view::plain;
use crate::waves::state::State;

const NO_SERVER: &str = "Only the countersign program can serve MCP. Have your host start: countersign mcp";

pub fn run(command: &Command, request: &Request, context: &Context, settings: Settings) -> Printout {
    Workflow::<State>::new(settings)
        .open(context)
        .and_then(|workspace| dispatch(&workspace, command, request))
        .unwrap_or_else(|failure| failed(command, &failure, context))
}

fn dispatch(workspace: &Workspace<State>, command: &Command, request: &Request) -> Result<Printout> {
    match command {
        Command::Submit(options) => person::submit(workspace, options, request),
        Command::Diff { unit } => diff(workspace, unit.as_deref()),
        Command::Approve(ruled) => person::decide(workspace, Decision::Approve, ruled, request),
        Command::Reject(ruled) => person::decide(workspace, Decision::Reject, ruled, request),
        Command::Abort(ruled) => person::decide(workspace, Decision::Abort, ruled, request),
        Command::Waive { check, reason } => person::waive(workspace, check, reason, request),
        Command::Doctor(_) => Ok(doctor(workspace, request)),
        Command::Verify(options) => verifying::verify(workspace, options, request),
        Command::Summary(range) => verifying::summary(workspace, range),
        Command::Status => status(workspace),
        Command::Log { unit } => log(workspace, unit.as_deref().unwrap_or_default()),
        Command::Init(options) => init::run(workspace, options, request),
        Command::Export { unit: Some(unit), .. } => export_unit(workspace, unit),
        Command::Export { unit: None, target } => export(workspace, target),
        Command::Prune(target) => prune(workspace, target),
        Command::Setup(options) => setup::run(&workspace.git(), options, request),
        Command::Mcp => Ok(Printout::error(NO_SERVER, json!({ "code": "bad_input", "error": NO_SERVER }))),
        Command::Clean => clean(workspace.context),
        Command::Hook(HookCommand::Install) => install_hook(workspace, &request.program),
        Command::Hook(HookCommand::Remove) => remove_hook(workspace),
        Command::Hook(HookCommand::Run { target, .. }) => {
            run_hook(workspace, target, request.input.as_deref().unwrap_or(""))
        }
    }
}

fn failed(command: &Command, failure: &Failure, context: &Context) -> Printout {
    let reply = Unverified::new(failure, &context.masker());
    match command {
        Command::Submit(_) => person::not_submitted(failure, context),
        Command::Verify(options) => verifying::cannot_tell(options, &reply, context),
        // A pull request or a job's page should say why there is no summary.
        Command::Summary(_) => Printout::new(Exit::Cannot, plain(&reply.markdown), json!(reply)),
        _ => Printout::error(&reply.error, json!({ "code": reply.code, "error": reply.error })),
    }
}

fn diff(workspace: &Workspace<State>, unit: Option<&str>) -> Result<Printout> {
    let viewed = diff::viewed(workspace, unit)?;
    Ok(Printout::done(diff::words::view(&viewed), json!({ "unitId": viewed.change.as_ref().map(|change| &change.id) })))
}

fn doctor(workspace: &Workspace<State>, request: &Request) -> Printout {
    let checkup = doctor::checkup(workspace, Some(&request.program));
    Printout::done(doctor::words::report(checkup, request.problems.clone(), None), json!({}))
}

fn status(workspace: &Workspace<State>) -> Result<Printout> {
    let board = board::board(workspace)?;
    let units = board.units.iter().map(|(depth, position)| {
        let Position { change, status, .. } = position;
        json!({ "unitId": change.id, "status": status, "objective": change.objective, "depth": depth })
    });
    Ok(Printout::done(board::words::board(&board), json!({ "units": units.collect::<Vec<_>>() })))
}

fn log(workspace: &Workspace<State>, unit: &str) -> Result<Printout> {
    let log = board::log(workspace, &UnitId::new(unit))?;
    Ok(Printout::done(
        board::log::log(&log),
        json!({ "unitId": log.position.change.id, "status": log.position.status }),
    ))
}

fn export(workspace: &Workspace<State>, target: &BaseOption) -> Result<Printout> {
    let export = records::export(workspace, target.base.as_deref())?;
    let json = json!({ "written": export.written, "uncovered": export.verification.uncovered });
    Ok(Printout::judged(export.verification.is_signed(), words::export(&workspace.git(), &export), json))
}

fn export_unit(workspace: &Workspace<State>, unit: &str) -> Result<Printout> {
    let written = [records::export_unit(workspace, unit)?];
    Ok(Printout::done(words::written(&workspace.git(), &written), json!({ "written": written })))
}

fn prune(workspace: &Workspace<State>, target: &BaseOption) -> Result<Printout> {
    let pruned = records::prune(workspace, target.base.as_deref())?;
    Ok(Printout::done(words::pruned(&pruned), json!({ "removed": pruned.removed })))
}

fn clean(context: &Context) -> Result<Printout> {
    let cleaned = Pool::of(&context.env).map(|pool| pool.clean().and_then(|removed| Ok((removed, pool.list()?))));
    let (removed, left) =
        cleaned.transpose().map_err(|error| Failure::io("remove the benches", error))?.unwrap_or_default();
    let json = json!({ "removed": removed.len(), "bytes": bench_words::bytes_of(&removed), "inUse": left.len() });
    Ok(Printout::done(plain(&bench_words::cleaned(&removed, &left)), json))
}

fn install_hook(workspace: &Workspace<State>, program: &Program) -> Result<Printout> {
    let installed = hook::install(&workspace.git(), program)?;
    let inactive: Vec<_> = installed.reach.inactive.iter().map(|dir| dir.to_string_lossy()).collect();
    let json = json!({ "hook": installed.hook.to_string_lossy(), "inactive": inactive });
    Ok(Printout::done(hook::words::hook_installed(&installed), json))
}

fn remove_hook(workspace: &Workspace<State>) -> Result<Printout> {
    let removed = hook::remove(&workspace.git())?;
    Ok(Printout::done(hook::words::hook_removed(removed), json!({ "removed": removed })))
}

fn run_hook(workspace: &Workspace<State>, target: &BaseOption, refs: &str) -> Result<Printout> {
    let pushed = push::verify_push(workspace, target.base.as_deref(), refs)?;
    let results: Vec<_> = pushed.iter().flat_map(|branch| &branch.verification).map(Verified::from).collect();
    let is_signed = results.iter().all(|result| result.ok);
    Ok(Printout::judged(is_signed, hook::words::pushed(&pushed), json!({ "results": results })))
}

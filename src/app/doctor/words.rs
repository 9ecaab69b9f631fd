//! `/countersign doctor`: what is in force, and a fix for each problem.

use std::path::PathBuf;

use serde_json::json;

use super::{Checkup, Draft, LedgerCounts};
use crate::app::plugin::health::Health;
use crate::app::tools;
use crate::bootstrap::{subagent_tool, todo_tool};
use crate::candidate::in_force::InForce;
use crate::evidence::bench::words as bench_words;
use crate::failure::{Audience, Result};
use crate::git::Target;
use crate::policy::POLICY_FILE;
use crate::policy::settings::{BootstrapMode, EngineChoice, Settings};
use crate::policy::words as policy_words;
use crate::text::{count, is_older, list_by};
use crate::verify::hook::Reach;
use crate::verify::hook::words as hook_words;
use crate::view::{Mark, View};
use crate::waves::cw::failure::{CwFailure, Unusable};
use crate::waves::cw::words::{INSTALL_CW, engine_name};
use crate::waves::cw::{Choice, Cw};

/// The first Pi that can book a review's cost.
const OLDEST_PI: [u32; 2] = [1, 8];

pub fn too_old(pi_version: &str) -> Option<String> {
    let oldest = list_by(OLDEST_PI, ".");
    is_older(pi_version, &OLDEST_PI).then(|| {
        format!("Pi {pi_version} is too old: a review may fail, or go uncounted in its cost. Update Pi to {oldest} or later.")
    })
}

/// What only Pi can tell.
pub struct Host {
    pub pi_version: String,
    pub tools: Vec<String>,
    pub bootstrap_mode: BootstrapMode,
    pub bootstrap_bytes: usize,
    pub skill_bytes: usize,
    /// The project's settings files that are not trusted.
    pub ignored_files: Vec<PathBuf>,
}

/// `problems` are those that the caller knows of already.
pub fn report(checkup: Checkup, mut problems: Vec<String>, host: Option<Host>) -> View {
    let mut view = View::default();
    let target = format!("{} {}", std::env::consts::OS, std::env::consts::ARCH);
    view.labelled("addon", &format!("pi-countersign {} for {target}", env!("CARGO_PKG_VERSION")));
    host.iter().for_each(|host| view.labelled("Pi", &host.pi_version));

    for Health { host, state, problem } in checkup.hosts {
        view.labelled(&host.to_string(), &state);
        problems.extend(problem);
    }

    let target_name = checkup.target.as_ref().ok().and_then(Option::as_ref).map_or("the target branch", |it| &it.name);
    problems.extend(checkup.draft.map(|draft| match draft {
        Draft::NotYetInForce => policy_words::not_yet_in_force(target_name),
        Draft::Invalid(faults) => format!("Mend {POLICY_FILE} before it is merged:\n- {}", list_by(faults, "\n- ")),
    }));

    problems.extend(checkup.hook.iter().flatten().filter_map(hook_words::inactive_hook));
    let mut check = |label: &str, value: Result<String>| match value {
        Ok(value) => view.labelled(label, &value),
        Err(problem) => {
            view.labelled(label, "has a problem: see below");
            let problem = problem.words(Audience::Person);
            if !problems.contains(&problem) {
                problems.push(problem);
            }
        }
    };
    check("engine", checkup.engine.map(|choice| engine(&choice, checkup.settings.engine)));
    check("cw", checkup.cw.map(cw));
    check("git", checkup.git.map(|root| root.display().to_string()));
    check("target", checkup.target.map(describe_target));
    check("policy", checkup.policy.map(describe_policy));
    checkup.reviewer.into_iter().for_each(|reviewer| check("reviewer", reviewer));
    check("hook", checkup.hook.map(describe_hook));
    check("benches", checkup.benches.map(bench_words::listing));
    check("ledger", checkup.ledger.map(ledger));
    view.labelled("", &checkup.ledger_path.display().to_string());
    match host {
        Some(host) => describe_pi(&mut view, &host, checkup.settings),
        None => view.labelled("settings", &settings(&checkup.settings)),
    }

    view.blank();
    if problems.is_empty() {
        view.marked(0, Mark::Done, "No problems found.");
    }
    for problem in problems {
        view.marked(0, Mark::Attention, &problem);
    }
    view
}

fn describe_pi(view: &mut View, host: &Host, in_force: Settings) {
    view.labelled("subagents", subagent_tool(&host.tools).unwrap_or("none (optional: pi install npm:pi-subagents)"));
    view.labelled("todo tool", todo_tool(&host.tools).unwrap_or("none (the agent keeps a checklist)"));
    view.labelled("settings", &settings(&Settings { bootstrap: host.bootstrap_mode, ..in_force }));
    for file in &host.ignored_files {
        view.labelled("", &format!("{} is ignored, because Pi does not trust that folder.", file.display()));
    }
    view.labelled("request", &request_size(host));
}

fn engine(choice: &Choice, setting: EngineChoice) -> String {
    let by_setting = (setting != EngineChoice::Auto).then_some("the engine setting says so");
    match choice {
        Choice::Cw(cw) => format!("{}, because {}", engine_name(cw.kind), by_setting.unwrap_or("it is on PATH")),
        Choice::Builtin(None) => format!("built-in, because {}", by_setting.unwrap_or("PATH has no cw")),
        Choice::Builtin(Some(failure))
            if matches!(failure.problem(), Some(CwFailure::Unusable { why: Unusable::LacksSha256, .. })) =>
        {
            "built-in, because cw 2.x cannot work in a SHA-256 repository".into()
        }
        Choice::Builtin(Some(_)) => "built-in, because the cw on PATH is not usable".into(),
    }
}

fn cw(found: Option<Cw>) -> String {
    match found {
        Some(cw) => format!("{} at {}", cw.version, cw.path.display()),
        None => format!("none (optional: {INSTALL_CW})"),
    }
}

fn describe_target(target: Option<Target>) -> String {
    let Some(Target { name, local, remote }) = target else { return "none found (set targetBranch)".into() };
    let copies = [("local", local), ("remote", remote)];
    let copies = copies.iter().filter_map(|(place, tip)| Some(format!("{place} at {}", tip.as_ref()?.short())));
    format!("{name} ({})", list_by(copies, ", "))
}

fn describe_policy(in_force: InForce) -> String {
    match in_force.commit.filter(|_| in_force.is_written) {
        Some(commit) => {
            format!("{POLICY_FILE} of {}\n{}", commit.short(), policy_words::summary(&in_force.policy).join("\n"))
        }
        None => "none (optional: /countersign init)".into(),
    }
}

fn describe_hook(reach: Option<Reach>) -> String {
    match reach.map(|reach| reach.inactive.len()) {
        None => "none (optional: /countersign hook install)".into(),
        Some(0) => "verifies each push".into(),
        Some(inactive) => format!("inactive in {}", count(inactive, "worktree")),
    }
}

fn ledger(LedgerCounts { events, open_units }: LedgerCounts) -> String {
    match events {
        0 => "empty".into(),
        _ => format!("sound: {}, {}", count(events, "event"), count(open_units, "open unit")),
    }
}

fn settings(settings: &Settings) -> String {
    let mut lines = Vec::new();
    for (key, value) in json!(settings).as_object().into_iter().flatten() {
        let value = match key.as_str() {
            "reviewer" | "reviewerModel" if value.is_null() => "the caller's".into(),
            _ if value.is_null() => "not set".into(),
            _ => value.to_string(),
        };
        lines.push(format!("{key}: {}", value.trim_end_matches(".0")));
    }
    lines.join("\n")
}

fn request_size(host: &Host) -> String {
    let active = tools::all().into_iter().filter(|tool| host.tools.iter().any(|name| name == tool.name));
    let tools: usize = active.map(|tool| json!(tool).to_string().len()).sum();
    let (bootstrap, skills) = (host.bootstrap_bytes, host.skill_bytes);
    format!("+{} bytes: bootstrap {bootstrap}, skills {skills}, tools {tools}", bootstrap + skills + tools)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pi_before_the_floor_is_named() {
        let is_too_old = ["0.87.1", "1.7.9", "1.8.0", "1.8.0-beta", "1.11.0", "2.0.0"].map(|it| too_old(it).is_some());
        assert_eq!(is_too_old, [true, true, false, false, false, false]);
    }
}

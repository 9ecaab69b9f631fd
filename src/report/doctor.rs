//! `/countersign doctor`: what is in force, and a fix for each problem.

use serde_json::json;

use crate::bootstrap::{subagent_tool, todo_tool};
use crate::context::Context;
use crate::engine::cw::{Cw, INSTALL};
use crate::engine::{self, Choice};
use crate::failure::{Code, Result};
use crate::ledger::{Health, Ledger};
use crate::repo::{Repo, git::Git};
use crate::roles;
use crate::settings::{BootstrapMode, EngineChoice};
use crate::text::{count, printable};

/// The first Pi with `context_with_system`.
const HOOK_SINCE: [u32; 2] = [0, 87];

/// What only the host can tell.
pub struct Host {
    pub pi_version: String,
    pub tools: Vec<String>,
    pub bootstrap_mode: BootstrapMode,
    pub bootstrap_bytes: usize,
    pub skill_bytes: usize,
    pub problems: Vec<String>,
}

struct Findings {
    rows: Vec<String>,
    problems: Vec<String>,
}

impl Findings {
    fn row(&mut self, name: &str, value: impl std::fmt::Display) {
        self.rows.push(format!("{name:<10} {value}"));
    }

    /// A row whose value may be a failure, which says how to mend it.
    fn check(&mut self, name: &str, value: Result<String>) {
        let value = value.unwrap_or_else(|failure| {
            if !self.problems.contains(&failure.message) {
                self.problems.push(failure.message);
            }
            "has a problem: see below".into()
        });
        self.row(name, value);
    }
}

fn engine(context: &Context) -> Result<String> {
    let why = match context.settings.engine {
        EngineChoice::Auto => None,
        _ => Some("the engine setting says so"),
    };
    Ok(match engine::choose(context)? {
        Choice::Cw(cw) => format!("{}, because {}", cw.kind, why.unwrap_or("it is on PATH")),
        Choice::Builtin(None) => format!("built-in, because {}", why.unwrap_or("PATH has no cw")),
        Choice::Builtin(Some(_)) => "built-in, because the cw on PATH is not usable".into(),
    })
}

fn cw(context: &Context) -> Result<String> {
    match Cw::resolve(context) {
        Ok(cw) => Ok(format!("{} at {}", cw.version, cw.path.display())),
        Err(failure) if failure.code == Code::CwMissing => Ok(format!("none (optional: {INSTALL})")),
        Err(failure) => Err(failure),
    }
}

fn ledger(context: &Context, ledger: &Ledger) -> Result<String> {
    let Health { events, flaw } = ledger.health(&context.cancel)?;
    if let Some(flaw) = flaw {
        return Err(Code::LedgerDamaged.because(flaw.describe(ledger.path())));
    }
    if events == 0 {
        return Ok("empty".into());
    }
    ledger.require_writable()?;
    let open = ledger.read(&context.cancel, |state| state.open().count())?;
    Ok(format!("sound: {}, {}", count(events, "event"), count(open, "open unit")))
}

pub fn report(context: &Context, repo: &Repo, book: &Ledger, host: Host) -> String {
    let mut found = Findings { rows: Vec::new(), problems: host.problems };
    let target = format!("{} {}", std::env::consts::OS, std::env::consts::ARCH);
    found.row("addon", format!("pi-countersign {} for {target}", env!("CARGO_PKG_VERSION")));
    found.row("Pi", &host.pi_version);
    let version: Vec<u32> = host.pi_version.split('.').filter_map(|part| part.parse().ok()).collect();
    if host.bootstrap_mode == BootstrapMode::Always && version[..] < HOOK_SINCE[..] {
        found.problems.push("This Pi is too old for bootstrap \"always\". Update Pi, or set it to \"once\".".into());
    }
    found.check("engine", engine(context));
    found.check("cw", cw(context));
    found.check("git", Git { context, repo }.find("HEAD").map(|_| repo.root.display().to_string()));
    found.check("ledger", ledger(context, book));
    found.row("", book.path().strip_prefix(&repo.root).unwrap_or(book.path()).display());
    found.row("subagents", subagent_tool(&host.tools).unwrap_or("none (optional: pi install npm:pi-subagents)"));
    found.row("todo tool", todo_tool(&host.tools).unwrap_or("none (the agent keeps a checklist)"));

    let mut settings = json!(context.settings);
    settings["bootstrap"] = json!(host.bootstrap_mode);
    for (index, (key, value)) in settings.as_object().into_iter().flatten().enumerate() {
        let value = if value.is_null() { "the caller's".into() } else { value.to_string() };
        found.row(if index == 0 { "settings" } else { "" }, format!("{key}: {}", value.trim_end_matches(".0")));
    }
    let active = roles::tools().into_iter().filter(|tool| host.tools.iter().any(|name| name == tool.name));
    let tools: usize = active.map(|tool| json!(tool).to_string().len()).sum();
    let (bootstrap, skills) = (host.bootstrap_bytes, host.skill_bytes);
    let total = bootstrap + skills + tools;
    found.row("request", format!("+{total} bytes: bootstrap {bootstrap}, skills {skills}, tools {tools}"));

    let Findings { mut rows, problems } = found;
    rows.push(if problems.is_empty() { "\n✓ No problems found.".into() } else { String::new() });
    rows.extend(problems.iter().map(|problem| format!("! {problem}")));
    printable(&rows.join("\n"))
}

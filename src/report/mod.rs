//! Words about units: for agents, and for people at the terminal.

pub mod board;
pub mod briefing;
pub mod doctor;
pub mod reply;

use crate::ledger::{By, Signature, TestRun};
use crate::text::excerpt;

/// Who did something. Pi's session ids start with a timestamp, so it is their end that tells them apart.
fn who(signature: &Signature) -> String {
    let session: Vec<char> = signature.session.as_deref().unwrap_or_default().chars().collect();
    let end: String = session[session.len().saturating_sub(if session.len() > 20 { 6 } else { 20 })..].iter().collect();
    match (signature.by, signature.model.as_deref()) {
        (By::Person, _) => "a person".into(),
        (By::Outside, _) => "cw directly".into(),
        (By::Agent, Some(model)) => excerpt(&format!("{end} ({})", model.rsplit('/').next().unwrap_or(model))),
        (By::Agent, None) => excerpt(&end),
    }
}

/// The result comes first, where a narrow terminal still shows it.
pub fn describe_run(run: &TestRun) -> String {
    let result = if run.passed { "passed" } else { "failed" };
    let exit = run.exit_code.map(|code| format!(" with exit code {code}")).unwrap_or_default();
    format!("The tests {result}{exit} in {:.1} s: `{}`", run.duration_ms as f64 / 1000.0, excerpt(&run.command))
}

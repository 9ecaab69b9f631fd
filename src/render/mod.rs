//! Every sentence, for agents and for people. Only this layer names a tool or a command.

pub mod answer;
pub mod board;
pub mod briefing;
pub mod change;
pub mod checks;
pub mod diff;
pub mod doctor;
pub mod dossier;
mod evidence;
mod examples;
mod failure;
mod findings;
pub mod leave;
mod next;
mod outline;
pub mod policy;
pub mod question;
pub mod reply;
pub mod review;
mod rounds;
mod submit;
pub mod summary;
pub mod team;
pub mod tools;
pub mod tree_tools;
pub mod unsigned;
pub mod verify;
pub mod view;
mod warning;

pub use failure::{failure, person};
pub use warning::{settings_problem, warning};

use crate::model::actor::{By, Signature};
use crate::model::engine::EngineKind;
use crate::model::text::excerpt;

const INSTALL_CW: &str = "npm install -g @zhushanwen/coding-workflow";

fn engine_name(kind: EngineKind) -> &'static str {
    match kind {
        EngineKind::Builtin => "the built-in engine",
        EngineKind::Cw1 => "cw 1.x",
        EngineKind::Cw2 => "cw 2.x",
    }
}

/// Who did something. Pi's session ids start with a timestamp, so it is their end that tells them apart.
fn who(signature: &Signature) -> String {
    let session: Vec<char> = signature.session.iter().flat_map(|session| session.as_str().chars()).collect();
    let kept = if session.len() > 20 { 6 } else { session.len() };
    let end: String = session[session.len() - kept..].iter().collect();
    match (signature.by, signature.model.as_deref()) {
        (By::Person, _) => "a person".into(),
        (By::Outside, _) => "cw directly".into(),
        (By::Agent, Some(model)) => excerpt(&format!("{end} ({})", model.rsplit('/').next().unwrap_or(model))),
        (By::Agent, None) => excerpt(&end),
    }
}

//! Every sentence, for agents and for people. Only this layer names a tool or a command.

pub mod answer;
pub mod board;
pub mod briefing;
pub mod diff;
pub mod doctor;
pub mod evidence;
pub mod examples;
pub mod failure;
pub mod next;
pub mod question;
pub mod reply;
pub mod review;
pub mod rounds;
pub mod submit;
pub mod team;
pub mod tools;
pub mod unsigned;
pub mod warning;

pub use failure::{failure, person};
pub use warning::warning;

use crate::model::engine::EngineKind;

const INSTALL_CW: &str = "npm install -g @zhushanwen/coding-workflow";

fn engine_name(kind: EngineKind) -> &'static str {
    match kind {
        EngineKind::Builtin => "the built-in engine",
        EngineKind::Cw1 => "cw 1.x",
        EngineKind::Cw2 => "cw 2.x",
    }
}

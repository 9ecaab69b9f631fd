//! The engines in words.

use crate::store::event::EngineKind;

pub const INSTALL_CW: &str = "npm install -g @zhushanwen/coding-workflow";

pub fn engine_name(kind: EngineKind) -> &'static str {
    match kind {
        EngineKind::Builtin => "the built-in engine",
        EngineKind::Cw1 => "cw 1.x",
        EngineKind::Cw2 => "cw 2.x",
    }
}

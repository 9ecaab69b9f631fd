//! What the product knows and decides. Nothing here reads a file, starts a process or words a result.

pub mod answer;
pub mod call;
pub mod change;
pub mod check;
pub mod design;
pub mod edit;
pub mod engine;
pub mod exit_code;
pub mod failure;
pub mod finding;
pub mod globs;
pub mod inputs;
pub mod judgment;
pub mod next;
pub mod policy;
pub mod roles;
pub mod rules;
pub mod settings;
pub mod sign_off;
pub mod split;
pub mod state;
pub mod unit;
pub mod views;
pub mod warning;

//! What the product knows and decides. Nothing here reads a file, starts a process or words a result.

pub mod answer;
pub mod call;
pub mod design;
pub mod engine;
pub mod failure;
pub mod inputs;
pub mod next;
pub mod roles;
pub mod rules;
pub mod sign_off;
pub mod split;
pub mod state;
pub mod unit;
pub mod views;
pub mod warning;

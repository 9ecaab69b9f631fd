//! Roles, designs, units and engines. A wave has a change.

pub mod admit;
pub mod answer;
pub mod builtin;
pub mod call;
pub mod cw;
pub mod decide;
pub mod design;
pub mod engine;
pub mod failure;
pub mod inputs;
pub mod names;
pub mod next;
pub mod past_calls;
pub mod roles;
pub mod rules;
pub mod split;
pub mod state;
pub mod steps;
pub mod submit;
pub mod unit;
pub mod views;
pub mod words;
pub mod workspace;

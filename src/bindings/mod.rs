//! The only code that knows about Node. It converts values and holds no rule.
//!
//! Doc comments here become `index.d.ts`. What `api/` re-exports is public; `pi/` serves our own extension.

pub mod bootstrap;
pub mod calls;
pub mod cli;
mod convert;
pub mod cw;
pub mod pi;
pub mod plugin;
pub mod results;
mod task;
pub mod verify;
pub mod workflow;

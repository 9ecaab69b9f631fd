//! The only code that knows about Node. It converts values and holds no rule.
//!
//! Doc comments here become `index.d.ts`. What `api/` re-exports is public; `pi.rs` serves our own extension.

pub mod bootstrap;
pub mod calls;
mod convert;
pub mod pi;
pub mod results;
mod task;

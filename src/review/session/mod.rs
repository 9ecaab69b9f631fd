//! The session of a reviewer that we start. It knows no host: a [`Driver`] carries its messages to a model.

mod conversation;
mod driver;
pub mod specs;
pub mod stall;
mod tally;
mod tools;
mod usage;

pub use conversation::{Allowance, Round};
pub use driver::{Driver, Farewell, Line, Manner, Opening, ToolAnswer, TurnEnd};
pub use stall::Stall;
pub use tools::{ReviewSession, TakeVerdict};
pub use usage::{Cost, Usage};

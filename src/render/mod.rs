//! Every sentence, for agents and for people. Only this layer names a tool or a command.

pub mod failure;
pub mod warning;

pub use failure::{failure, person};
pub use warning::warning;

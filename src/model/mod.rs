//! What the product knows and decides. Nothing here reads a file, starts a process or words a result.

pub mod failure;
pub mod warning;

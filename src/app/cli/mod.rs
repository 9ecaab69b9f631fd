//! The `countersign` command.

pub mod words;

//! The native addon of pi-countersign. docs/architecture.md shows how a call flows through these modules.

// The bindings need Node's symbols, which a test binary does not have.
#[cfg(not(any(test, fuzzing)))]
pub mod bindings;
pub mod bootstrap;
pub mod call;
pub mod context;
pub mod engine;
pub mod failure;
pub mod input;
pub mod ledger;
pub mod process;
pub mod progress;
pub mod repo;
pub mod report;
pub mod roles;
pub mod settings;
pub mod text;
pub mod workflow;

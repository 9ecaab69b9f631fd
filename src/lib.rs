//! The native addon of pi-countersign. docs/architecture.md shows how a call flows through these modules.

// The bindings need Node's symbols, which a test binary does not have.
pub mod actor;
pub mod app;
#[cfg(all(feature = "bindings", not(test)))]
pub mod bindings;
pub mod bootstrap;
pub mod candidate;
pub mod change;
pub mod evidence;
pub mod failure;
pub mod git;
pub mod ids;
pub mod input;
pub mod policy;
pub mod process;
pub mod review;
pub mod secrets;
pub mod store;
pub mod text;
pub mod tool;
pub mod verify;
pub mod view;
pub mod waves;

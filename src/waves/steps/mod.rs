//! The steps of a role's tool, one function each.

pub mod abort;
pub mod close;
pub mod create;
pub mod design;
pub mod execute;
pub mod permit;
pub mod read;
pub mod review;
pub mod run_tests;

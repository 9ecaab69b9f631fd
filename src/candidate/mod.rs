//! What is to be signed.

pub mod in_force;

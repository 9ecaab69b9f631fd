//! What is signed: sign-offs, their records, the search for those that cover a branch, and the hook.

pub mod branch;
mod cover;
pub mod facts;
pub mod failure;
pub mod folder;
mod gap;
pub mod github;
pub mod history;
pub mod hook;
pub mod likely;
pub mod local;
pub mod near;
mod peel;
pub mod push;
mod rebuild;
pub mod record;
mod replay;
pub mod review;
pub mod sign_off;
pub mod signed;
pub mod summary;
pub mod tip;
pub mod weigh;
pub mod words;

pub use record::{Damage, Record};
pub use replay::Doubt;

//! Sign-offs that travel through git: their records, the search for those that cover a branch, and the hook.

mod cover;
pub mod folder;
mod gap;
pub mod hook;
mod local;
pub mod record;
mod replay;

pub use cover::{Cover, cover};
pub use local::records_of;
pub use record::{Damage, Record};
pub use replay::Doubt;

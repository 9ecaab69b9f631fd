//! A private checkout, in which code runs that nobody asked for.

pub(super) mod credentials;
pub(super) mod fallback;
pub(super) mod relocate;

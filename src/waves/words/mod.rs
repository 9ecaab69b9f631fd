//! A unit in words.

pub mod briefing;
pub mod examples;
pub mod next;

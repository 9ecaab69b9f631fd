//! A change in words.

pub mod evidence;
pub mod next;
pub mod records;
pub mod rounds;
pub mod submit;

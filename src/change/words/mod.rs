//! A change in words.

pub mod evidence;
pub mod rounds;
pub mod submit;

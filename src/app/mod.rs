//! The commands that Pi, the CLI and the API share.

pub mod answer;
pub mod board;
pub mod cli;
pub mod diff;
pub mod doctor;
pub mod footer;
pub mod init;
pub mod question;
pub mod reply;
pub mod review;
pub mod roles;
pub mod tools;
pub mod verify;

//! The commands that Pi, the other hosts, the CLI and the API share.

pub mod answer;
pub mod board;
pub mod cli;
pub mod decide;
pub mod diff;
pub mod doctor;
pub mod footer;
pub mod init;
pub mod plugin;
pub mod records;
pub mod reply;
pub mod review;
pub mod roles;
pub mod submit;
pub mod tools;
pub mod verify;

//! The commands that Pi, the CLI and the API share.

pub mod init;

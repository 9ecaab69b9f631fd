//! A change's checks, and the evidence that its tests would notice if it were missing.

pub mod bench;
pub mod data;
mod excerpt;
pub mod exit_code;
mod gist;
mod log;
pub mod on_base;
pub mod on_bench;
pub mod outcome;
pub mod red;
mod run;
mod signs;
pub mod tests_exist;
pub mod words;

pub use bench::credentials::withheld_variables;
pub use bench::fallback::database_variables;
pub use run::run;

#[cfg(test)]
#[cfg(unix)]
pub(crate) mod fixture;
#[cfg(test)]
#[cfg(unix)]
mod tests;

//! The project's policy, its checks, and the evidence that its tests would notice a missing change.

mod excerpt;
mod load;
mod log;
mod propose;
mod red;
mod run;
mod signs;

pub use load::{Guideline, GuidelineText, load_guidelines, load_policy};
pub use propose::{Proposal, propose, sign_of_tests, write_policy};
pub use red::{RedRequest, database_variables, red_evidence, withheld_variables};
pub use run::run;

#[cfg(test)]
#[cfg(unix)]
mod fixture;
#[cfg(test)]
#[cfg(unix)]
mod tests;

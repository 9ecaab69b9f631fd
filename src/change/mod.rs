//! A change's state and rules: submitting it, and deciding on it.

pub mod branch_end;
pub mod checks;
pub mod cleanup;
pub mod content;
pub mod decide;
pub mod dossier;
pub mod failure;
pub mod find;
pub mod lock;
pub mod person;
pub mod review;
pub mod rounds;
pub mod secrets;
pub mod settled;
pub mod share;
pub mod sign_offs;
pub mod submit;
pub mod unsigned;
pub mod words;
pub mod work;
pub mod workspace;

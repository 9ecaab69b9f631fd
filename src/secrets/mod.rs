//! What counts as a secret, and the one masker through which text leaves.

mod files;
mod mask;
mod names;
mod settings;
mod shapes;
mod stream;
#[cfg(test)]
mod tests;

pub use files::Secrecy;
pub use mask::{MASK, Masker, names_a_command};
pub use names::{chooses_database, is_read_by_postgres, opens_access};
pub use settings::{databases_in_file, secrets_in_file};
pub use shapes::holds_private_key;
pub use stream::Stream;

/// A value that must not be shown, with the variable or the file that holds it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Secret {
    pub name: String,
    value: String,
}

impl Secret {
    fn new(name: &str, value: &str) -> Self {
        Self { name: name.into(), value: value.into() }
    }
}

/// All of a variable's value if its name marks it, else a password or a key inside it.
pub fn secrets_in_variable(name: &str, value: &str) -> Vec<Secret> {
    let inside = shapes::in_text(value.as_bytes()).into_iter().filter_map(|spot| value.get(spot.range));
    // Line by line, because a value of several lines is often printed indented or with other line ends.
    let whole = value.lines().map(str::trim).filter(|_| names::is_secret(name));
    whole.chain(inside).map(|value| Secret::new(name, value)).collect()
}

/// The secrets that are written out in a command line.
pub fn secrets_in_command(command: &str) -> Vec<Secret> {
    let secret = |spot: shapes::Spot| Some(Secret::new(&spot.name, command.get(spot.range)?));
    shapes::in_command(command.as_bytes()).into_iter().filter_map(secret).collect()
}

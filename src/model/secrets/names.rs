//! The names of the variables in which people keep credentials.

use super::shapes;

/// In a name, these mark a secret at the end of any word.
const SURE_WORDS: [&str; 7] = ["TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "APIKEY", "CREDENTIALS"];
/// These do so only as its last word.
const LAST_WORDS: [&str; 6] = ["KEY", "PASS", "PWD", "PAT", "AUTH", "DSN"];
/// A name that ends in one of these says where a secret is, which is no secret.
const PLACES: [&str; 3] = ["FILE", "PATH", "DIR"];

/// They hold no secret, and lead a program to one, or to the user's own data.
const ACCESS_VARIABLES: [&str; 12] = [
    "AWS_ACCESS_KEY_ID",
    "AWS_PROFILE",
    "AZURE_CONFIG_DIR",
    "CLOUDSDK_CONFIG",
    "DATABASE_URL",
    "KUBECONFIG",
    "NETRC",
    "PGDATABASE",
    "PGHOST",
    "PGPASSFILE",
    "PGSERVICE",
    "SSH_AUTH_SOCK",
];
const DATABASE_SCHEMES: [&str; 9] =
    ["amqp", "jdbc", "mariadb", "mongodb", "mssql", "mysql", "postgres", "redis", "sqlite"];

/// In upper case. `dbPassword` and `db-password` both have two.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut is_after_lower = false;
    for letter in name.chars() {
        spaced.extend((is_after_lower && letter.is_ascii_uppercase()).then_some('_'));
        spaced.push(letter.to_ascii_uppercase());
        is_after_lower = letter.is_ascii_lowercase();
    }
    spaced.split(['_', '-', '.']).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

fn has_sure_word(words: &[String]) -> bool {
    words.iter().any(|word| SURE_WORDS.iter().any(|sure| word.ends_with(sure)))
}

pub(super) fn is_secret(name: &str) -> bool {
    let words = words(name);
    match words.last().map(String::as_str) {
        Some(last) if PLACES.contains(&last) || name == "PWD" => false,
        Some(last) if LAST_WORDS.contains(&last) => true,
        _ => has_sure_word(&words),
    }
}

/// For names outside the environment, where a `sortKey` or a `tokenType` is no secret.
pub(super) fn is_surely_secret(name: &str) -> bool {
    const KINDS: [&str; 6] = ["ACCESS", "API", "DB", "PRIVATE", "SECRET", "SIGNING"];
    let words = words(name);
    let ends_surely = has_sure_word(&words[words.len().saturating_sub(1)..]);
    let ends_in_a_kind =
        matches!(&words[..], [.., kind, last] if KINDS.contains(&&**kind) && LAST_WORDS.contains(&&**last));
    ends_surely || ends_in_a_kind
}

/// Whether code that has this variable could act as the user, or reach their data.
pub fn opens_access(name: &str, value: &str) -> bool {
    let is_database = DATABASE_SCHEMES.iter().any(|scheme| value.starts_with(scheme)) && value.contains("://");
    is_secret(name)
        || has_sure_word(&words(name))
        || ACCESS_VARIABLES.contains(&name)
        || is_database
        || !shapes::in_text(value.as_bytes()).is_empty()
}

//! The names of the variables in which people keep credentials.

use super::shapes;

/// In a name, these mark a secret at the end of any word.
const SURE_WORDS: [&str; 8] =
    ["TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "APIKEY", "DBPASS", "CREDENTIALS"];
/// These do so only as its last word.
const LAST_WORDS: [&str; 7] = ["KEY", "PASS", "PW", "PWD", "PAT", "AUTH", "DSN"];
/// A name that ends in one of these says where a secret is, which is no secret.
const PLACES: [&str; 3] = ["FILE", "PATH", "DIR"];
/// Nor is what it is like.
const TRAITS: [&str; 6] = ["TTL", "TIMEOUT", "EXPIRY", "LENGTH", "TYPE", "NAME"];
/// A key of these kinds unlocks nothing.
const OPEN_KINDS: [&str; 5] = ["CACHE", "PARTITION", "PRIMARY", "PUBLIC", "SORT"];

/// They hold no secret, and lead a program to one.
const ACCESS_VARIABLES: [&str; 8] = [
    "AWS_ACCESS_KEY_ID",
    "AWS_PROFILE",
    "AZURE_CONFIG_DIR",
    "CLOUDSDK_CONFIG",
    "KUBECONFIG",
    "NETRC",
    "PGPASSFILE",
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

/// For a name in the environment or in a credential file, where most things that might be secret are.
pub(super) fn is_secret(name: &str) -> bool {
    let words = words(name);
    match &words[..] {
        [.., last] if PLACES.contains(&&**last) || TRAITS.contains(&&**last) || name == "PWD" => false,
        [.., kind, last] if last == "KEY" && OPEN_KINDS.contains(&&**kind) => false,
        [.., last] if LAST_WORDS.contains(&&**last) => true,
        // Bundler keeps a login under its host's name, as in `BUNDLE_GEMS__EXAMPLE__COM`.
        [first, .., last] if first == "BUNDLE" && ["COM", "ORG", "NET", "IO", "DEV"].contains(&&**last) => true,
        _ => has_sure_word(&words),
    }
}

/// For a name anywhere else, where a `key` or a `rowKey` is no secret. `STRIPE_KEY` is written as a variable is.
pub(super) fn is_surely_secret(name: &str) -> bool {
    const KINDS: [&str; 6] = ["ACCESS", "API", "DB", "PRIVATE", "SECRET", "SIGNING"];
    let words = words(name);
    match &words[..] {
        [_, _, ..] if !name.contains(char::is_lowercase) => is_secret(name),
        [.., kind, last] if LAST_WORDS.contains(&&**last) => KINDS.contains(&&**kind),
        [.., last] => last == "PWD" || has_sure_word(&words[words.len() - 1..]),
        [] => false,
    }
}

/// Whether the setting says which database to use. One in memory is nobody's.
pub fn chooses_database(name: &str, value: &str) -> bool {
    let is_address = DATABASE_SCHEMES.iter().any(|scheme| value.starts_with(scheme)) && value.contains("://");
    let is_named = match words(name).iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [.., "DB" | "DATABASE"] | [.., "DB" | "DATABASE", "URL" | "URI" | "NAME" | "HOST" | "PATH"] => true,
        [word] => is_read_by_postgres(word),
        _ => false,
    };
    (is_address || is_named) && !value.is_empty() && !value.contains(":memory:")
}

/// Its clients read these by themselves, so no project need name them.
pub fn is_read_by_postgres(name: &str) -> bool {
    matches!(name, "PGDATABASE" | "PGHOST" | "PGSERVICE")
}

/// Whether code that has this variable could act as the user, or reach their data.
pub fn opens_access(name: &str, value: &str) -> bool {
    let words = words(name);
    let leads_to_one = has_sure_word(&words) && words.last().is_some_and(|last| PLACES.contains(&&**last));
    is_secret(name)
        || leads_to_one
        || ACCESS_VARIABLES.contains(&name)
        || chooses_database(name, value)
        || !shapes::in_text(value.as_bytes()).is_empty()
}

//! The names of the variables and the files in which people keep credentials.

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

const CREDENTIAL_NAMES: [&str; 16] = [
    ".dev.vars",
    ".git-credentials",
    ".htpasswd",
    ".my.cnf",
    ".netrc",
    ".pg_service.conf",
    ".pgpass",
    ".pypirc",
    ".s3cfg",
    ".vault-token",
    "_netrc",
    "auth.json",
    "kubeconfig",
    "local.settings.json",
    "token.json",
    "tfstate.backup",
];
const CREDENTIAL_EXTENSIONS: [&str; 11] =
    ["env", "jks", "kdbx", "key", "keystore", "p12", "pfx", "ppk", "secret", "tfstate", "tfvars"];
/// All that lies in these is a credential.
const CREDENTIAL_FOLDERS: [&str; 9] =
    [".aws", ".azure", ".config/gcloud", ".config/gh", ".docker/config.json", ".gnupg", ".kube", ".secrets", ".ssh"];
const SSH_KEYS: [&str; 4] = ["id_dsa", "id_ecdsa", "id_ed25519", "id_rsa"];
/// A name with one of these words is that of a file to be shared, such as `.env.example`.
const SHARED_WORDS: [&str; 12] =
    ["defaults", "dist", "example", "js", "md", "mjs", "pub", "sample", "schema", "template", "tpl", "ts"];
const SETTINGS_EXTENSIONS: [&str; 9] = ["cfg", "cnf", "conf", "ini", "json", "properties", "toml", "yaml", "yml"];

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

/// The lower-case name and extension of a path with forward slashes. `.env` has the extension `env`.
fn name_and_extension(path: &str) -> (String, String) {
    let name = path.rsplit('/').next().unwrap_or(path).trim_end_matches('~').to_ascii_lowercase();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension).to_owned();
    (name, extension)
}

/// By its path alone. A folder such as `.ssh` counts too.
pub fn is_credential_file(path: &str) -> bool {
    let (name, extension) = name_and_extension(path);
    let stem = name.trim_start_matches('.').split('.').next().unwrap_or_default();
    let is_data = ["", "csv", "txt", "xml", stem].iter().chain(&SETTINGS_EXTENSIONS).any(|it| *it == extension);
    let is_named = CREDENTIAL_NAMES.iter().any(|known| name.strip_suffix(known).is_some_and(ends_a_word))
        || CREDENTIAL_EXTENSIONS.contains(&extension.as_str())
        || [".env.", ".env-", ".env_", ".envrc"].iter().chain(&SSH_KEYS).any(|start| name.starts_with(start))
        || (is_data && (matches!(stem, "credentials" | "secrets") || stem.starts_with("client_secret")))
        || (matches!(extension.as_str(), "" | "txt") && has_folder(path, "secrets"))
        || CREDENTIAL_FOLDERS.iter().any(|folder| has_folder(path, folder));
    is_named && !name.split(['.', '-', '_']).any(|word| SHARED_WORDS.contains(&word))
}

fn ends_a_word(start: &str) -> bool {
    start.is_empty() || start.ends_with('.')
}

fn has_folder(path: &str, folder: &str) -> bool {
    path.contains(folder) && format!("/{path}/").contains(&format!("/{folder}/"))
}

/// A package manager's settings, which are shared unless they hold a token.
pub fn may_hold_token(path: &str) -> bool {
    matches!(name_and_extension(path).0.as_str(), ".npmrc" | ".yarnrc.yml")
}

/// Whether a value without quotes is text there, and not code.
pub(super) fn is_data_file(path: &str) -> bool {
    SETTINGS_EXTENSIONS.contains(&name_and_extension(path).1.as_str()) || may_hold_token(path)
}

/// A file that is a credential only if it happens to hold one, such as `database.yml` or `local_settings.py`.
pub fn is_settings_file(path: &str) -> bool {
    let is_telling = |word: &str| matches!(word, "local" | "config" | "settings" | "secrets" | "credentials");
    is_data_file(path) || name_and_extension(path).0.split(['.', '-', '_']).any(is_telling)
}

//! The names of the files in which people keep credentials.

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

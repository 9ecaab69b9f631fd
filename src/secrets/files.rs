//! What a file's path says about the secrets in it.

use std::iter;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Secrecy {
    Ordinary,
    /// A project shares most of these. One that git ignores or overlooks is the user's own, and may hold a secret.
    Settings,
    /// A credential if it holds a secret, such as `.npmrc` or `database.yml`.
    Suspect,
    /// A credential whatever it holds, such as `.env`.
    Credential,
}

#[rustfmt::skip]
const CREDENTIAL_NAMES: &[&str] = &[
    ".dev.vars", ".flaskenv", ".git-credentials", ".htpasswd", ".my.cnf", ".netrc", ".pg_service.conf", ".pgpass",
    ".pypirc", ".s3cfg", ".vault-token", "_netrc", "env.local", "kubeconfig", "local.settings.json", "tfvars.json",
    "wp-config.php",
];
const CREDENTIAL_STARTS: &[&str] = &[".env.", ".env-", ".env_", ".envrc", "id_dsa", "id_ecdsa", "id_ed25519", "id_rsa"];
const CREDENTIAL_EXTENSIONS: &[&str] =
    &["env", "jks", "kdbx", "key", "keystore", "p12", "pfx", "ppk", "secret", "tfstate", "tfvars"];
/// All that lies in these is a credential.
const CREDENTIAL_FOLDERS: &[&str] =
    &[".aws", ".azure", ".config/gcloud", ".config/gh", ".docker/config.json", ".gnupg", ".kube", ".secrets", ".ssh"];
const SUSPECT_NAMES: &[&str] =
    &[".npmrc", ".yarnrc.yml", "env.sh", "local_settings.py", "secrets.sh", "settings_local.py"];
/// In the name of a file of data.
const SUSPECT_WORDS: &[&str] =
    &["apikey", "auth", "database", "key", "keys", "local", "password", "passwords", "token", "tokens"];
const SETTINGS_WORDS: &[&str] = &["config", "credentials", "local", "secrets", "settings"];
const SETTINGS_EXTENSIONS: &[&str] = &["cfg", "cnf", "conf", "ini", "json", "properties", "toml", "yaml", "yml"];
/// A name with one of these words is that of a file to be shared, such as `.env.example`.
const SHARED_WORDS: &[&str] =
    &["defaults", "dist", "example", "js", "md", "mjs", "pub", "public", "sample", "schema", "template", "tpl", "ts"];
/// A `secrets.yaml` or an `auth.json` in one of these is a template or a translation.
const SHARED_FOLDERS: &[&str] = &["i18n", "lang", "locale", "locales", "templates", "translations"];
/// What people, editors and file managers add to the name of a copy, apart from a number.
const COPY_ENDINGS: &[&str] = &[" copy", ".backup", ".bak", ".old", ".orig", ".save", ".swp"];

fn is_under(folders: &[&str], path: &str) -> bool {
    let is_top = |rest: &str, folder| rest.strip_prefix(folder).is_some_and(|it| it.is_empty() || it.starts_with('/'));
    let mut rests = iter::successors(Some(path), |rest| Some(rest.split_once('/')?.1));
    rests.any(|rest| folders.iter().any(|folder| is_top(rest, *folder)))
}

/// A file's name in lower case. That of a copy is its original's.
struct Name(String);

impl Name {
    fn of(path: &str) -> Self {
        let name = path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase();
        let name = name.trim_start_matches('#');
        let unnumbered = name.trim_end_matches(|c: char| c.is_ascii_digit() || "~#() ".contains(c));
        // The digits of `.p12` and `id_ed25519` are no number.
        let name = if unnumbered.ends_with(".p") || unnumbered == "id_ed" { name } else { unnumbered };
        Self(COPY_ENDINGS.iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name).into())
    }

    /// `.env` has the extension `env`.
    fn extension(&self) -> &str {
        self.0.rsplit_once('.').map_or("", |(_, extension)| extension)
    }

    fn has_word(&self, words: &[&str]) -> bool {
        self.0.split(['.', '-', '_']).any(|word| words.contains(&word))
    }

    fn is_plain_text(&self) -> bool {
        matches!(self.extension(), "" | "txt")
    }

    fn is_settings(&self) -> bool {
        SETTINGS_EXTENSIONS.contains(&self.extension())
    }

    fn is_credential(&self) -> bool {
        let ends_with =
            |known: &&str| self.0.strip_suffix(known).is_some_and(|start| start.is_empty() || start.ends_with('.'));
        let stem = self.0.trim_start_matches('.').split('.').next().unwrap_or_default();
        let is_data = self.is_plain_text() || self.is_settings() || [stem, "csv", "xml"].contains(&self.extension());
        CREDENTIAL_NAMES.iter().any(ends_with)
            || CREDENTIAL_STARTS.iter().any(|start| self.0.starts_with(start))
            || CREDENTIAL_EXTENSIONS.contains(&self.extension())
            || (is_data && (matches!(stem, "credentials" | "secrets") || stem.starts_with("client_secret")))
    }
}

impl Secrecy {
    /// `path` has forward slashes. It may be that of a folder, such as `.ssh`.
    pub fn of(path: &str) -> Self {
        let name = Name::of(path);
        let is_data = name.is_plain_text() || name.is_settings();
        let kind = if name.is_credential()
            || is_under(CREDENTIAL_FOLDERS, path)
            || (name.is_plain_text() && is_under(&["secrets"], path))
        {
            Self::Credential
        } else if SUSPECT_NAMES.contains(&name.0.as_str()) || (is_data && name.has_word(SUSPECT_WORDS)) {
            Self::Suspect
        } else if name.is_settings() || name.has_word(SETTINGS_WORDS) {
            Self::Settings
        } else {
            return Self::Ordinary;
        };
        let is_shared = name.has_word(SHARED_WORDS) || (name.is_settings() && is_under(SHARED_FOLDERS, path));
        if is_shared { Self::Settings } else { kind }
    }
}

/// Whether a value without quotes is text there, and not code.
pub(super) fn has_bare_values(path: &str) -> bool {
    let name = Name::of(path);
    name.is_settings() || name.is_plain_text() || matches!(name.extension(), "npmrc" | "sh")
}

/// Whether a token may stand there alone, as in `api_key.txt`, or under a name that says nothing, such as a host's.
pub(super) fn has_unnamed_tokens(path: &str) -> bool {
    let name = Name::of(path);
    name.is_plain_text() || matches!(name.0.as_str(), "auth.json" | "token.json")
}

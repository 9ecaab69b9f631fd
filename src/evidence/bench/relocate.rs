//! Pointing at the copy whatever points at the user's worktree.

use std::path::Path;

use super::credentials::Withholding;
use crate::policy::check::Check;
use crate::process::{Context, is_variable_name, shell_word};

pub struct Relocation<'a> {
    pub from: &'a Path,
    pub to: &'a Path,
}

impl Relocation<'_> {
    /// Replaces the worktree's path, but not inside a longer one such as `/app2` or `/srv/app`.
    pub fn text(&self, text: &str) -> String {
        let from = self.from.to_string_lossy();
        let to = self.to.to_string_lossy();
        let is_in_name = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '.');
        let mut relocated = String::new();
        let mut done = 0;
        for (start, _) in text.match_indices(&*from) {
            let end = start + from.len();
            if !text[..start].ends_with(is_in_name) && !text[end..].starts_with(is_in_name) {
                relocated.extend([&text[done..start], &*to]);
                done = end;
            }
        }
        relocated + &text[done..]
    }

    /// The caller's context, for a run that must write nothing outside the copy, and gets no credentials.
    pub fn context(&self, caller: &Context, check: &Check, withholding: &Withholding) -> Context {
        let dir = check.dir_in(self.to);
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let private = [
            ("CARGO_TARGET_DIR", text(&dir.join("target"))),
            ("CARGO_BUILD_BUILD_DIR", text(&dir.join("target"))),
            ("UV_PROJECT_ENVIRONMENT", ".venv".into()),
            // An editable install outside the project loads the user's files, and would write bytecode beside them.
            ("PYTHONDONTWRITEBYTECODE", "1".into()),
            // A script that installs the project would point such an install at the copy.
            ("PIP_DRY_RUN", "1".into()),
            ("GIT_CEILING_DIRECTORIES", text(self.to.parent().unwrap_or(self.to))),
        ];

        let mut context = caller.clone();
        let kept = caller.env.iter().filter(|(name, _)| !withholding.variables.contains_key(*name));
        context.env = kept.map(|(name, value)| (name.to_owned(), self.text(value))).collect();
        // The user's prefix may set the same variables or change directory, so ours come after it as well.
        let mut prefix = self.text(caller.shell.prefix.as_deref().unwrap_or_default());
        for name in withholding.variables.keys().filter(|name| is_variable_name(name)) {
            prefix += &format!("\nunset {name}");
        }
        let homes = withholding
            .home
            .iter()
            .flat_map(|home| [("HOME", text(home)), ("XDG_CONFIG_HOME", text(&home.join(".config")))]);
        for (name, value) in private.into_iter().chain(homes) {
            prefix += &format!("\nexport {name}={}", shell_word(&value));
            context.env.set(name, value);
        }
        context.shell.prefix = Some(format!("{prefix}\ncd {} || exit 126", shell_word(&text(&dir))));
        context
    }
}

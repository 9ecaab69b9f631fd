//! Pointing at the bench whatever points at the user's worktree.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::credentials::Withholding;
use crate::policy::check::Check;
use crate::process::{Context, is_variable_name, shell_word, without_parent_steps};

pub struct Relocation {
    pub from: PathBuf,
    pub to: PathBuf,
    /// The folder of our `sitecustomize.py`.
    python: PathBuf,
}

impl Relocation {
    pub fn new(from: PathBuf, to: PathBuf, beside_bench: &Path) -> io::Result<Self> {
        let python = beside_bench.join("python");
        fs::create_dir_all(&python)?;
        fs::write(python.join("sitecustomize.py"), include_str!("sitecustomize.py"))?;
        Ok(Self { from, to, python })
    }

    /// The check's command. A virtual environment beside the project, as in `../venv/bin/python`, is not beside the bench.
    pub fn command(&self, check: &Check) -> String {
        let in_place = |word: &str| {
            let path = without_parent_steps(&check.dir_in(&self.from).join(word.trim_end()));
            let is_in_environment = || path.ancestors().any(|dir| dir.join("pyvenv.cfg").is_file());
            match word.starts_with("../") && !path.starts_with(&self.from) && path.exists() && is_in_environment() {
                true => shell_word(&path.to_string_lossy()) + &word[word.trim_end().len()..],
                false => word.to_owned(),
            }
        };
        self.text(&check.run).split_inclusive(char::is_whitespace).map(in_place).collect()
    }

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

    /// The caller's context, for a run that must write nothing outside the bench, and gets no credentials.
    pub fn context(&self, caller: &Context, check: &Check, withholding: &Withholding) -> Context {
        let dir = check.dir_in(&self.to);
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let private = [
            ("CARGO_TARGET_DIR", text(&dir.join("target"))),
            ("CARGO_BUILD_BUILD_DIR", text(&dir.join("target"))),
            ("UV_PROJECT_ENVIRONMENT", ".venv".into()),
            // Bytecode is told from its source by whole seconds, so that of the run before would be taken for fresh.
            ("PYTHONDONTWRITEBYTECODE", "1".into()),
            // A script that installs the project would point an environment outside it at the bench.
            ("PIP_DRY_RUN", "1".into()),
            ("COUNTERSIGN_WORKTREE", text(&self.from)),
            ("COUNTERSIGN_BENCH", text(&self.to)),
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
        let separator = if cfg!(windows) { ';' } else { ':' };
        prefix += &format!(
            "\nexport PYTHONPATH={}${{PYTHONPATH:+\"{separator}$PYTHONPATH\"}}",
            shell_word(&text(&self.python))
        );
        // With a trap the shell outlives its last command, and so tells a crash from a kill.
        context.shell.prefix = Some(format!("{prefix}\ntrap : EXIT\ncd {} || exit 126", shell_word(&text(&dir))));
        context
    }
}

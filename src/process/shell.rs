//! Command lines, run as the agent's own are.

use std::path::{Path, PathBuf};

use super::{Context, Environment, Spawn, tree};
use crate::failure::Result;

/// Tried in a subshell first, because a shell that lacks the option exits on it.
const PIPEFAIL: &str = "(set -o pipefail) 2>/dev/null && set -o pipefail";

/// The host's shell. The default is bash where there is one, else the system's.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Shell {
    pub program: Option<PathBuf>,
    /// Lines that run before every command.
    pub prefix: Option<String>,
    /// A folder that goes first on PATH.
    pub bin_dir: Option<PathBuf>,
}

impl Shell {
    pub fn program(&self, env: &Environment) -> PathBuf {
        match &self.program {
            Some(given) if given.is_absolute() => given.clone(),
            Some(name) => env.programs(&name.to_string_lossy()).next().unwrap_or_else(|| name.clone()),
            None => find_bash(env).unwrap_or_else(|| tree::system_shell(env)),
        }
    }

    /// False only for `cmd.exe`.
    pub fn is_posix(&self, env: &Environment) -> bool {
        !is_named(&self.program(env), "cmd")
    }

    /// Whether a pipeline fails when any of its commands does. A shell other than bash is asked.
    pub fn has_pipefail(context: &Context) -> bool {
        if is_named(&context.shell.program(&context.env), "bash") {
            return true;
        }
        let answer = Spawn::shell(context, "exit 3 | exit 0").run();
        let status = answer.and_then(|finished| finished.status("The shell"));
        context.shell.is_posix(&context.env) && status.is_ok_and(|status| status.code() == Some(3))
    }

    /// The variables that a command has once the prefix has run, which may read them from any file.
    pub fn variables_after_prefix(context: &Context) -> Result<Environment> {
        if context.shell.prefix.is_none() || !context.shell.is_posix(&context.env) {
            return Ok(Environment::default());
        }
        let printed = Spawn::shell(context, "command env").run()?.stdout;

        let variables =
            printed.lines().filter_map(|line| line.split_once('=')).filter(|(name, _)| is_variable_name(name));
        Ok(variables.map(|(name, value)| (name.to_owned(), value.to_owned())).collect())
    }
}

/// `text` as one word for a POSIX shell, whatever it holds.
pub fn shell_word(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// Whether a shell takes it for one.
pub fn is_variable_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn is_named(program: &Path, name: &str) -> bool {
    program.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case(name))
}

fn find_bash(env: &Environment) -> Option<PathBuf> {
    // On Windows, a bash in these folders starts WSL, which has other programs and paths.
    let starts_wsl =
        |bash: &Path| bash.ancestors().any(|dir| is_named(dir, "System32") || is_named(dir, "WindowsApps"));
    let usual = Some(PathBuf::from("/bin/bash")).filter(|bash| cfg!(unix) && bash.is_file());
    usual.or_else(|| env.programs("bash").find(|bash| !starts_wsl(bash)))
}

impl<'a> Spawn<'a> {
    /// A command line for the context's shell, with `pipefail` and without a controlling terminal.
    pub fn shell(context: &'a Context, line: &str) -> Self {
        let Context { shell, env, .. } = context;
        let mut spawn = Self { is_detached: true, ..Self::new(context, &shell.program(env)) };
        if let Some(bin_dir) = &shell.bin_dir {
            let mut env = env.clone();
            env.prepend_path(bin_dir);
            spawn = spawn.env("PATH", env.get("PATH").unwrap_or_default());
        }
        if shell.is_posix(env) {
            let prefix = shell.prefix.as_deref().unwrap_or_default();
            spawn.command.args(["-c", "--", &format!("{prefix}\n{PIPEFAIL}\n{line}")]);
        } else {
            tree::pass_line(&mut spawn.command, line);
        }
        spawn
    }
}

//! What a Python project's settings offer.

use super::{Project, formatter, suite};
use crate::policy::check::{Check, FILES};

const SETTINGS: [&str; 7] = [
    "pyproject.toml",
    "setup.cfg",
    "setup.py",
    "tox.ini",
    "requirements.txt",
    "requirements-dev.txt",
    ".pre-commit-config.yaml",
];

pub(super) struct Python<'a> {
    project: &'a Project<'a>,
    settings: String,
}

impl<'a> Python<'a> {
    pub fn of(project: &'a Project) -> Self {
        Self { project, settings: SETTINGS.map(|name| project.read(name)).join("\n") }
    }

    /// `command`, with its program taken from the project's environment.
    pub fn in_environment(&self, command: &str) -> String {
        let program = command.split(' ').next().unwrap_or_default();
        let folder = [".venv", "venv", "env"].into_iter().find(|dir| self.project.has(&format!("{dir}/bin/{program}")));
        match folder {
            _ if self.project.has("uv.lock") => format!("uv run {command}"),
            _ if self.project.has("poetry.lock") => format!("poetry run {command}"),
            Some(folder) => format!("{folder}/bin/{command}"),
            None => command.into(),
        }
    }

    fn uses(&self, signs: &[&str], files: &[&str]) -> bool {
        signs.iter().any(|sign| self.settings.contains(sign)) || files.iter().any(|name| self.project.has(name))
    }

    pub fn checks(&self) -> Vec<Check> {
        let mut checks = Vec::new();
        if self.uses(&["pytest"], &["pytest.ini", "conftest.py", "tests/conftest.py"]) {
            let run = self.in_environment("pytest");
            checks.push(Check { focus: Some(format!("{run} {FILES}")), ..suite("pytest", &run) });
        } else if self.project.has("tox.ini") {
            checks.push(suite("tox", &self.in_environment("tox -e py")));
        }
        if self.uses(&["[tool.ruff"], &["ruff.toml", ".ruff.toml"]) {
            checks.push(Check::new("ruff", &self.in_environment("ruff check --no-fix")));
        }
        if self.uses(&["[tool.mypy]", "[mypy]"], &["mypy.ini"]) {
            let settings = self.settings.clone() + &self.project.read("mypy.ini");
            let names_files = settings.lines().any(|line| line.starts_with("files"));
            checks.push(Check::new("mypy", &self.in_environment(if names_files { "mypy" } else { "mypy ." })));
        }
        checks
    }

    pub fn format(&self) -> Vec<Check> {
        let command = if self.uses(&["ruff-format", "ruff format", "[tool.ruff.format]"], &[]) {
            "ruff format --force-exclude"
        } else if self.uses(&["[tool.black]", "psf/black"], &[]) {
            "black"
        } else {
            return Vec::new();
        };
        vec![formatter(&self.in_environment(&format!("{command} {FILES}")), &["*.py"])]
    }
}

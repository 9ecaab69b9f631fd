//! What the scripts of a `package.json` offer.

use serde_json::Value;

use super::{Project, formatter, rewrites};
use crate::policy::check::{Check, FILES};

/// The scripts that check something. Of each group, the first that rewrites nothing is taken.
const CHECKS: [&[&str]; 4] = [
    &["test"],
    &["lint:check", "lint:ci", "lint"],
    &["format:check", "fmt:check", "check:format", "prettier:check"],
    &["typecheck", "type-check", "types", "check:types", "tsc"],
];
const FORMATS: [&[&str]; 2] = [&["lint", "lint:fix"], &["format", "fmt", "prettier"]];

const SCRIPTS: &[&str] = &["*.{js,jsx,mjs,cjs,ts,tsx,mts,cts}"];
/// The tools that take files: each with what makes it pass over one that it does not know, and the files that it is for.
const FORMATTERS: [(&str, &str, &[&str]); 6] = [
    ("prettier", "--ignore-unknown", &[]),
    ("biome", "--no-errors-on-unmatched --files-ignore-unknown=true", &[]),
    ("oxfmt", "--no-error-on-unmatched-pattern", &[]),
    ("eslint", "", SCRIPTS),
    ("oxlint", "", SCRIPTS),
    ("xo", "", SCRIPTS),
];
/// The start of a test script, and the command that runs just some files.
const RUNNERS: [(&str, &str); 5] =
    [("vitest", "vitest run"), ("jest", "jest"), ("mocha", "mocha"), ("ava", "ava"), ("tape", "tape")];

pub(super) struct Node<'a> {
    project: &'a Project<'a>,
    scripts: Value,
    manager: &'static str,
}

impl<'a> Node<'a> {
    pub fn of(project: &'a Project) -> Self {
        let manifest = serde_json::from_str::<Value>(&project.read("package.json")).unwrap_or_default();
        let declared = manifest["packageManager"].as_str().unwrap_or_default();
        let managers = [("pnpm", "pnpm-lock.yaml"), ("yarn", "yarn.lock"), ("bun", "bun.lock")];
        let used = managers.into_iter().find(|(name, lock)| declared.starts_with(name) || project.has(lock));
        Self { project, scripts: manifest["scripts"].clone(), manager: used.map_or("npm", |(name, _)| name) }
    }

    /// `npm init` writes a test script that only fails.
    fn script(&self, name: &str) -> Option<&str> {
        self.scripts[name].as_str().filter(|run| !run.contains("no test specified"))
    }

    /// Also through the scripts that it names, and those that run before and after it.
    fn rewrites(&self, name: &str, depth: usize) -> bool {
        let lines = ["pre", "", "post"].map(|when| self.script(&format!("{when}{name}")).unwrap_or_default());
        lines.iter().flat_map(|line| line.split(['&', ';'])).any(|command| {
            let words: Vec<&str> = command.split_whitespace().collect();
            let runs_scripts =
                words.iter().any(|it| ["npm", "pnpm", "yarn", "bun", "run-s", "run-p", "npm-run-all"].contains(it));
            let named = |word: &str| if runs_scripts { self.scripts_named(word, name) } else { Vec::new() };
            let rest: Vec<&str> = words.iter().copied().filter(|word| named(word).is_empty()).collect();
            let mut others = words.iter().flat_map(|word| named(word));
            rewrites(&rest.join(" ")) || (depth > 0 && others.any(|other| self.rewrites(other, depth - 1)))
        })
    }

    /// The scripts besides `own` that a word such as `lint` or `lint:*` names.
    fn scripts_named(&self, word: &str, own: &str) -> Vec<&str> {
        let word = word.trim_matches(['"', '\'']);
        let fits = |name: &str| word.split_once('*').map_or(name == word, |(start, _)| name.starts_with(start));
        let names = self.scripts.as_object().into_iter().flat_map(|scripts| scripts.keys());
        names.map(String::as_str).filter(|name| *name != own && fits(name)).collect()
    }

    /// The script as a check, if there is one of that name and it rewrites nothing.
    pub fn check(&self, name: &str) -> Option<Check> {
        let script = self.script(name).filter(|_| !self.rewrites(name, 3))?;
        let check = Check::new(name, &format!("{} run {name}", self.manager));
        let tests = name == "test" || name.starts_with("test:") || name == "coverage";
        Some(Check {
            tests,
            focus: self.focus(script).filter(|_| tests && self.script(&format!("pre{name}")).is_none()),
            ..check
        })
    }

    pub fn checks(&self) -> Vec<Check> {
        CHECKS.iter().filter_map(|names| names.iter().find_map(|name| self.check(name))).collect()
    }

    /// Only for a script that is the runner alone, since its options may matter.
    fn focus(&self, script: &str) -> Option<String> {
        let words: Vec<&str> = script
            .split_whitespace()
            .filter(|word| !self.names_files(word) && *word != "run" && *word != "--run")
            .collect();
        match words[..] {
            ["node", "--test"] => Some(format!("node --test {FILES}")),
            [runner] => RUNNERS
                .iter()
                .find(|(name, _)| *name == runner)
                .map(|(_, run)| format!("{} {run} {FILES}", self.exec())),
            _ => None,
        }
    }

    pub fn format(&self) -> Vec<Check> {
        let names = FORMATS
            .iter()
            .filter_map(|names| names.iter().find(|name| self.script(name).is_some() && self.rewrites(name, 3)));
        let commands = names.filter_map(|name| self.script(name)).flat_map(|script| script.split("&&"));
        commands.filter(|command| rewrites(command)).filter_map(|command| self.for_some_files(command)).collect()
    }

    /// The command for the change's files in place of its own. One that cannot be told its files would rewrite the
    /// user's other work, and unsafe fixes are no formatting.
    fn for_some_files(&self, script: &str) -> Option<Check> {
        if script.contains(['&', ';', '|']) {
            return None;
        }
        let words: Vec<&str> = script.split_whitespace().collect();
        let (tool, lenient, paths) = FORMATTERS.iter().find(|(tool, ..)| words.first() == Some(tool))?;
        let is_value =
            |before: &str| ["--config", "-c", "--ext", "--ignore-path", "--ignore-pattern"].contains(&before);
        let kept = words
            .windows(2)
            .filter(|it| it[1] != "--unsafe" && (is_value(it[0]) || !self.names_files(it[1])))
            .map(|it| it[1]);
        let words: Vec<&str> =
            [self.exec(), tool].into_iter().chain(kept).chain([*lenient, FILES]).filter(|it| !it.is_empty()).collect();
        Some(formatter(&words.join(" "), paths))
    }

    fn names_files(&self, word: &str) -> bool {
        !word.starts_with('-') && (word.contains('*') || self.project.has(word.trim_matches(['"', '\''])))
    }

    /// It runs a program that is installed, and fetches none.
    fn exec(&self) -> &'static str {
        match self.manager {
            "pnpm" => "pnpm exec",
            "yarn" => "yarn run",
            "bun" => "bun run",
            _ => "npx --no --",
        }
    }
}

//! The checks that a project's CI runs on each change. Only a command that we know, and that stands alone, is taken.

use std::fs;

use yaml_rust2::{Yaml, YamlLoader};

use super::node::Node;
use super::python::Python;
use super::{Project, others, rewrites};
use crate::policy::check::{Check, FILES, inner_path};
use crate::text::head;

/// The starts of commands, each with whether it runs the tests.
const KNOWN: [(&str, bool); 15] = [
    ("cargo test", true),
    ("cargo nextest", true),
    ("cargo clippy", false),
    ("cargo fmt", false),
    ("cargo check", false),
    ("go test", true),
    ("go vet", false),
    ("golangci-lint run", false),
    ("pytest", true),
    ("python -m pytest", true),
    ("python -m unittest", true),
    ("ruff", false),
    ("mypy", false),
    ("pyright", false),
    ("flake8", false),
];
/// A script or a target with one of these in its name checks something.
const CHECKING: [&str; 10] = ["test", "lint", "type", "check", "tsc", "coverage", "verify", "deps", "knip", "format"];
/// It then needs a browser or a service, or does more than check.
const NOT_HERE: [&str; 10] =
    ["gen", "update", "e2e", "integration", "deploy", "publish", "release", "docker", "docs", "bench"];
const STEERING: [&str; 5] = ["cd", "if", "for", "export", "source"];

fn files(project: &Project) -> Vec<String> {
    let workflows = fs::read_dir(project.root.join(".github/workflows")).into_iter().flatten().flatten();
    let mut names: Vec<String> =
        workflows.map(|it| format!(".github/workflows/{}", it.file_name().display())).collect();
    names.sort();
    names.iter().map(String::as_str).chain([".gitlab-ci.yml"]).map(|name| project.read(name)).collect()
}

pub(super) fn text(project: &Project) -> String {
    files(project).join("\n")
}

pub(super) fn checks(project: &Project, node: &Node, python: &Python) -> Vec<Check> {
    // Aliases can make a small file endless.
    let texts = files(project).into_iter().filter(|text| text.matches(" *").count() < 64);
    let documents: Vec<Yaml> = texts.flat_map(|text| YamlLoader::load_from_str(&text).unwrap_or_default()).collect();
    let mut checks = Vec::new();
    for job in documents.iter().flat_map(jobs) {
        // A workflow that is reused from elsewhere is given the names of scripts.
        let given = job["with"].as_hash().into_iter().flat_map(|it| it.values()).filter_map(Yaml::as_str);
        let names = given.flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && !":-".contains(c)));
        checks.extend(names.filter(|name| is_checking(project, name)).filter_map(|name| node.check(name)));
        for (script, folder) in scripts(job) {
            let lines: Vec<&str> = script.lines().flat_map(|line| line.split("&&")).map(str::trim).collect();
            if !lines
                .iter()
                .any(|line| STEERING.contains(&line.split(' ').next().unwrap_or_default()) || line.ends_with('\\'))
            {
                let cwd = folder.and_then(inner_path).filter(|path| path != ".");
                let found = lines.into_iter().filter_map(|line| check_of(line, cwd.is_none(), project, node, python));
                checks.extend(found.map(|it| cwd.as_ref().map_or(it.clone(), |dir| in_folder(it, dir))));
            }
        }
    }
    checks
}

fn in_folder(check: Check, dir: &str) -> Check {
    Check { name: head(&format!("{} in {dir}", check.name), 64).into(), cwd: Some(dir.into()), ..check }
}

/// GitHub's, where they run for a pull request or a branch's push, or GitLab's.
fn jobs(document: &Yaml) -> impl Iterator<Item = &Yaml> {
    let on = &document["on"];
    let has = |event: &str| {
        !on[event].is_badvalue()
            || on.as_str() == Some(event)
            || on.as_vec().is_some_and(|it| it.contains(&Yaml::from_str(event)))
    };
    let is_for_tags = !on["push"]["tags"].is_badvalue() && on["push"]["branches"].is_badvalue();
    let is_for_changes = on.is_badvalue() || has("pull_request") || (has("push") && !is_for_tags);
    let jobs = if on.is_badvalue() { document } else { &document["jobs"] };
    jobs.as_hash().filter(|_| is_for_changes).into_iter().flat_map(|it| it.values())
}

/// Each with its folder.
fn scripts(job: &Yaml) -> Vec<(&str, Option<&str>)> {
    let usual = job["defaults"]["run"]["working-directory"].as_str();
    let steps = job["steps"].as_vec().into_iter().flatten();
    let steps = steps.filter_map(|step| Some((step["run"].as_str()?, step["working-directory"].as_str().or(usual))));
    let lines: Vec<&str> = job["script"].as_vec().into_iter().flatten().filter_map(Yaml::as_str).collect();
    let lines =
        lines.iter().copied().take_while(|line| !line.starts_with("cd ")).map(|line| (line, None)).collect::<Vec<_>>();
    steps.filter(|(_, folder)| !folder.is_some_and(|it| it.contains('$'))).chain(lines).collect()
}

/// A build counts where its output is ignored, and so is no file of the change.
fn is_checking(project: &Project, name: &str) -> bool {
    let is_output =
        |line: &str| ["dist", "build", "lib", "out", "target"].contains(&line.trim().trim_matches(['/', '*']));
    let is_safe_build = name.contains("build") && project.read(".gitignore").lines().any(is_output);
    (is_safe_build || CHECKING.iter().any(|part| name.contains(part)))
        && !NOT_HERE.iter().any(|part| name.contains(part))
}

fn check_of(line: &str, is_at_top: bool, project: &Project, node: &Node, python: &Python) -> Option<Check> {
    if line.contains(['$', '|', '>', '#', ';', '`']) {
        return None;
    }
    let words: Vec<&str> = line.split_whitespace().collect();
    let target = |name: &str, file: String| {
        let is_wanted =
            is_at_top && name != "deps" && is_checking(project, name) && others::only_checks(&file, name, 3);
        is_wanted.then(|| Check { tests: name.contains("test") || name == "check", ..Check::new(line, line) })
    };
    match words[..] {
        ["npm" | "pnpm" | "yarn" | "bun", "run", name] | ["npm" | "pnpm" | "yarn", name] => {
            return node.check(name).filter(|_| is_at_top && is_checking(project, name));
        }
        ["make", name] => return target(name, others::makefile(project)),
        ["just", name] => return target(name, others::justfile(project)),
        _ => {}
    }
    let bare = ["uv run --locked ", "uv run --frozen ", "uv run ", "poetry run "]
        .iter()
        .find_map(|it| line.strip_prefix(it))
        .unwrap_or(line);
    let (name, tests) = KNOWN.into_iter().find(|(start, _)| format!("{bare} ").starts_with(&format!("{start} ")))?;
    let is_python = !["cargo", "go"].iter().any(|start| name.starts_with(start));
    let run = if is_python && bare == line && is_at_top { python.in_environment(line) } else { line.into() };
    // Its settings can turn fixing on.
    let run = if run.contains("--no-fix") { run } else { run.replacen("ruff check", "ruff check --no-fix", 1) };
    let focus = run.split_once("pytest").filter(|_| tests).map(|(before, _)| format!("{before}pytest {FILES}"));
    let name = if name == "ruff" && bare.contains("format") { "ruff format" } else { name };
    (!rewrites(bare)).then(|| Check { tests, focus, ..Check::new(name, &run) })
}

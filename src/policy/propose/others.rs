//! What the files of Cargo, Go, CMake, make and just offer.

use super::{Project, formatter, rewrites, suite};
use crate::policy::check::{Check, FILES};

pub(super) fn cargo(project: &Project) -> Vec<Check> {
    match project.read("Cargo.toml") {
        manifest if manifest.is_empty() => Vec::new(),
        manifest if manifest.contains("[workspace]") => vec![suite("cargo test", "cargo test --workspace")],
        _ => vec![suite("cargo test", "cargo test")],
    }
}

pub(super) fn go(project: &Project) -> Vec<Check> {
    if !project.has("go.mod") {
        return Vec::new();
    }
    vec![suite("go test", "go test ./..."), Check::new("go vet", "go vet ./...")]
}

/// `cargo fmt` takes no files, and would rewrite the user's other work. rustfmt formats just its input.
pub(super) fn format(project: &Project) -> Vec<Check> {
    let manifest = project.read("Cargo.toml");
    let edition = ["2024", "2021", "2018"].into_iter().find(|year| manifest.contains(&format!("edition = \"{year}\"")));
    let each = format!(
        "for file in {FILES}; do text=$(rustfmt --edition {} <\"$file\") && printf '%s\\n' \"$text\" >\"$file\" || exit 1; done",
        edition.unwrap_or("2015")
    );
    let is_formatted = ["rustfmt.toml", ".rustfmt.toml"].iter().any(|name| project.has(name))
        || super::ci::text(project).contains("cargo fmt");
    // In a workspace each member may name its own.
    let knows_edition = edition.is_some() || manifest.contains("[package]");
    let rust = (knows_edition && is_formatted).then(|| formatter(&each, &["*.rs"]));
    rust.into_iter().chain(project.has("go.mod").then(|| formatter(&format!("gofmt -w {FILES}"), &["*.go"]))).collect()
}

pub(super) fn cmake(project: &Project) -> Vec<Check> {
    let lists = project.read("CMakeLists.txt").to_lowercase();
    if !["enable_testing", "include(ctest)", "add_test"].iter().any(|sign| lists.contains(sign)) {
        return Vec::new();
    }
    let is_ignored = project.read(".gitignore").lines().any(|line| line.trim().trim_matches(['/', '*']) == "build");
    let ignore = if is_ignored { "" } else { " && echo '*' >build/.gitignore" };
    vec![suite(
        "ctest",
        &format!("cmake -B build{ignore} && cmake --build build && ctest --test-dir build --output-on-failure"),
    )]
}

pub(super) fn make(project: &Project) -> Vec<Check> {
    targets("make", &makefile(project))
}

pub(super) fn just(project: &Project) -> Vec<Check> {
    targets("just", &justfile(project))
}

pub(super) fn makefile(project: &Project) -> String {
    ["GNUmakefile", "makefile", "Makefile"].map(|name| project.read(name)).join("\n")
}

pub(super) fn justfile(project: &Project) -> String {
    ["justfile", "Justfile", ".justfile"].map(|name| project.read(name)).join("\n")
}

fn targets(program: &str, file: &str) -> Vec<Check> {
    let first =
        |names: &[&str]| names.iter().find(|name| only_checks(file, name, 3)).map(|name| format!("{program} {name}"));
    let test = first(&["test", "check"]).map(|run| suite(&run, &run));
    test.into_iter().chain(first(&["lint"]).map(|run| Check::new(&run, &run))).collect()
}

/// Whether the file has that target, and neither it nor one that it needs rewrites files.
pub(super) fn only_checks(file: &str, name: &str, depth: usize) -> bool {
    let Some((needs, commands)) = target(file, name) else { return false };
    let is_safe = |other: &str| target(file, other).is_none() || depth == 0 || only_checks(file, other, depth - 1);
    !commands.into_iter().any(rewrites) && needs.split_whitespace().all(is_safe)
}

/// What it needs, and its commands.
fn target<'f>(file: &'f str, name: &str) -> Option<(&'f str, Vec<&'f str>)> {
    let mut lines = file.lines();
    let needs = lines.find_map(|line| {
        let (names, rest) = line.split_once(':').filter(|_| !line.starts_with(['\t', ' ', '#']))?;
        let is_named =
            names.trim_start_matches('@').split_whitespace().take_while(|it| !it.contains('=')).any(|it| it == name);
        (is_named && !rest.starts_with('=') && !names.contains(" = ")).then_some(rest)
    })?;
    Some((needs, lines.take_while(|line| line.is_empty() || line.starts_with(['\t', ' '])).collect()))
}

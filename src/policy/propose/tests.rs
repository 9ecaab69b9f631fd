use super::*;

/// Each check as `command`, `command => focus` if it has one, and with `!` before it if it runs the tests.
fn proposed(files: &[(&str, &str)]) -> (Vec<String>, Vec<String>) {
    let dir = tempfile::tempdir().unwrap();
    for (path, text) in files {
        fs::create_dir_all(dir.path().join(path).parent().unwrap()).unwrap();
        fs::write(dir.path().join(path), text).unwrap();
    }
    let proposal = propose(dir.path());
    let policy = crate::policy::Policy::parse(&proposal.text()).unwrap();
    assert_eq!((&policy.checks, &policy.format), (&proposal.checks, &proposal.format));
    let line = |it: &Check| {
        let focus = it.focus.as_ref().map(|focus| format!(" => {focus}")).unwrap_or_default();
        format!("{}{}{focus}", if it.tests { "!" } else { "" }, it.run)
    };
    (policy.checks.iter().map(line).collect(), policy.format.iter().map(line).collect())
}

#[test]
fn a_script_that_rewrites_files_formats_and_is_no_check() {
    let scripts = r#"{"scripts":{"test":"vitest run","lint":"eslint --fix src","lint:check":"eslint src",
        "format":"prettier --write .","types":"tsc","typecheck":"npm run lint && tsc"}}"#;
    let (checks, format) = proposed(&[("package.json", &format!("\u{feff}{scripts}")), ("src/a.js", "")]);
    assert_eq!(checks, ["!npm run test => npx --no -- vitest run {files}", "npm run lint:check", "npm run types"]);
    assert_eq!(format, ["npx --no -- eslint --fix {files}", "npx --no -- prettier --write --ignore-unknown {files}"]);
}

#[test]
fn what_ci_runs_on_a_change_comes_first() {
    let workflow = "on: [pull_request]\r\njobs:\r\n  a:\r\n    steps:\r\n      - run: cargo build\r\n      - run: |\r\n          cargo fmt --check\r\n          cargo fmt\r\n          cargo test --all-features\r\n      - run: cargo clippy ${{ matrix.x }}\r\n";
    let release = "on:\n  push:\n    tags: ['v*']\njobs:\n  a:\n    steps:\n      - run: cargo check\n";
    let files =
        [("Cargo.toml", "[package]"), (".github/workflows/a.yml", workflow), (".github/workflows/b.yml", release)];
    let (checks, format) = proposed(&files);
    assert_eq!((checks, format.len()), (vec!["cargo fmt --check".into(), "!cargo test --all-features".into()], 1));
}

#[test]
fn scripts_that_are_named_to_a_reused_workflow_count() {
    let scripts = r#"{"scripts":{"test":"x","types":"tsc","lint":"biome lint --write --unsafe","start":"x"}}"#;
    let workflow = "on:\n  pull_request:\njobs:\n  a:\n    uses: x\n    with:\n      commands: >\n        [\"types\", \"test\", \"lint\", \"start\"]\n";
    let (checks, format) =
        proposed(&[("package.json", scripts), ("pnpm-lock.yaml", ""), (".github/workflows/ci.yml", workflow)]);
    assert_eq!(checks, ["pnpm run types", "!pnpm run test"]);
    assert!(format[0].starts_with("pnpm exec biome lint --write --no-errors"), "{format:?}");
}

#[test]
fn python_runs_in_the_projects_own_environment() {
    let settings = "[tool.ruff]\n[tool.ruff.format]\n[tool.mypy]\n";
    let mut files = vec![("tox.ini", "commands = pytest"), ("pyproject.toml", settings)];
    files.extend(["venv/bin/pytest", "venv/bin/ruff", "venv/bin/mypy"].map(|path| (path, "")));
    let (checks, format) = proposed(&files);
    assert_eq!(
        checks,
        ["!venv/bin/pytest => venv/bin/pytest {files}", "venv/bin/ruff check --no-fix", "venv/bin/mypy ."]
    );
    assert_eq!(format, ["venv/bin/ruff format --force-exclude {files}"]);
}

#[test]
fn a_justfile_outranks_a_manifest_and_cmake_a_makefile() {
    let justfile = "test *args:\n    cargo nextest run\n\nfix:\n    cargo fmt\n\nlint: fix\n    cargo clippy\n";
    assert_eq!(proposed(&[("Cargo.toml", "x"), ("Justfile", justfile)]).0, ["!just test"]);
    let files = [("CMakeLists.txt", "ENABLE_TESTING()"), ("Makefile", "test:\n\t./t"), (".gitignore", "/build/")];
    assert!(proposed(&files).0[0].starts_with("!cmake -B build && cmake --build build && ctest"));
    assert_eq!(
        proposed(&[("Makefile", "test := 1\nall check: x\n\t./t\nlint:\n\truff check --fix")]).0,
        ["!make check"]
    );
}

#[test]
fn a_project_with_nothing_that_we_know_gets_no_check() {
    let npm_init = r#"{"scripts":{"test":"echo \"Error: no test specified\" && exit 1"}}"#;
    assert_eq!(proposed(&[("package.json", npm_init), (".github/workflows/a.yml", ": [")]), (Vec::new(), Vec::new()));
}

#[test]
fn a_formatter_is_proposed_only_if_it_can_be_told_its_files() {
    let scripts = r#"{"scripts":{"lint":"standard --fix","format":"prettier --write . && eslint --fix . && tsc"}}"#;
    let format = proposed(&[("package.json", scripts)]).1;
    assert_eq!(format, ["npx --no -- prettier --write --ignore-unknown {files}", "npx --no -- eslint --fix {files}"]);
    assert_eq!(proposed(&[("Cargo.toml", "[workspace]"), ("rustfmt.toml", "")]).1, [""; 0]);
}

#[test]
fn a_command_that_rewrites_files_is_no_check_however_it_is_written() {
    for command in ["@black .", "-.venv/bin/black .", "$(BLACK) src", "goimports -w .", "go mod tidy"] {
        assert_eq!(proposed(&[("Makefile", &format!("lint:\n\t{command}"))]).0, [""; 0], "{command}");
    }
    let scripts = r#"{"scripts":{"lint":"run-s 'lint:*'","lint:js":"xo --fix","build":"tsc","generate:types":"x"}}"#;
    let steps = ["npm run lint", "npm run build", "npm run generate:types", "ruff check ."];
    let workflow = format!("on: push\njobs:\n  a:\n    steps:\n      - run: {}", steps.join(" && "));
    let mut files = vec![("package.json", scripts), (".github/workflows/ci.yml", &workflow)];
    assert_eq!(proposed(&files).0, ["ruff check --no-fix ."]);
    files.push((".gitignore", "dist/\n"));
    assert_eq!(proposed(&files).0, ["npm run build", "ruff check --no-fix ."]);
}

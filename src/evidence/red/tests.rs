//! Each way in which a copy can mislead, or harm the user's checkout. `Project::red` asserts the latter on every run.

use std::fs;
use std::sync::Arc;

use super::outcome::RedOutcome;
use super::words::red_for_reviewer;
use super::*;
use crate::evidence::fixture::{Project, files};
use crate::failure::Code;

const TEST: &str = "sh tests/t.sh";

/// The last commit changes `value` from 1 to 2, and adds `test`.
fn shell_fix(test: &str) -> Project {
    let project = Project::new();
    project.commit(&[("lib.sh", "value=1"), (".gitignore", "node_modules/\nout/\nlocal.lock\n")]);
    project.commit(&[("lib.sh", "value=2"), ("tests/t.sh", &format!("set -e\n. ./lib.sh\n{test}"))]);
    project
}

fn not_loaded(path: &str) -> RedReason {
    RedReason::NotLoaded { paths: vec![path.into()] }
}

#[test]
fn a_test_that_notices_fails_with_its_output() {
    let red = shell_fix("echo got $value in $PWD; [ $value = 2 ]").red(TEST);
    assert_eq!(
        red_for_reviewer(&red),
        "Red evidence: fails (the tests fail without the change). Check that the failure below is about the \
         behaviour that the change adds.\nPut back as in the base: lib.sh.\n    got 1 in ."
    );
}

#[test]
fn a_test_that_does_not_notice_passes() {
    assert_eq!(shell_fix("[ $value -gt 0 ]").red(TEST).reason, RedReason::TestsPass);
}

#[test]
fn added_deleted_and_replaced_files_are_put_back_whatever_git_is_set_to() {
    let project = Project::new();
    project.commit(&[("gone 加", "x"), ("thing/inner", "x")]);
    project.sh("rm -r gone* thing; git config core.quotePath false; git config core.splitIndex true");
    project.commit(&[("new", "x"), ("thing", "x"), ("tests/t", "x")]);
    project.sh("git sparse-checkout set tests");
    let red = project.red("echo * */*; test -f new");
    assert_eq!((red.outcome, &*red.output), (RedOutcome::Fails, "gone 加 tests thing tests/t thing/inner"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_whose_name_is_not_utf8_is_put_back() {
    let project = shell_fix("test -f caf*");
    project.sh(r"touch $'caf\351' && git add -A && git commit -q --amend -m x");
    assert_eq!(project.red(TEST).reason, RedReason::TestsFail);
}

#[test]
fn nothing_to_try_needs_no_program() {
    let mut project = Project::new();
    project.context.env.set("PATH", String::new());
    let (tree, check) = (&TreeId::new("x"), Check::own("true", None));
    let reason = |paths: &[&str], check, policy: &str| {
        let paths: &Vec<String> = &paths.iter().map(|path| path.to_string()).collect();
        let policy = &Policy::parse(policy).unwrap();
        let request = RedRequest {
            worktree: &project.root,
            base_tree: tree,
            tree,
            paths,
            check,
            policy,
            usual_output: "",
            left_out: &[],
        };
        project.with_git(|git| red_evidence(&project.context, git, &request)).unwrap().reason
    };
    assert_eq!(reason(&["a.js"], Some(&check), "{}"), RedReason::NoTestChanged);
    assert_eq!(reason(&["test/a.js", "a.md"], Some(&check), r#"{"exempt":["*.md"]}"#), RedReason::OnlyTestsChanged);
    assert_eq!(reason(&["test/a.js", "a.js"], None, "{}"), RedReason::NoTestCommand);
    assert_eq!(reason(&["test/a.js", "a.js"], Some(&check), r#"{"redSeconds":0}"#), RedReason::TurnedOff);
}

#[test]
fn ignored_dependencies_are_copied_so_that_reinstalling_them_harms_nobody() {
    let project = shell_fix("cat node_modules/dep local.lock; rm -r node_modules/*; [ $value = 2 ]");
    project.write(&[("node_modules/dep", "x"), ("local.lock", "x")]);
    assert_eq!(project.red(TEST).reason, RedReason::TestsFail);

    // As a link to another checkout's, ignored or tracked.
    project.sh("mv node_modules .. && ln -s ../node_modules . && echo node_modules >.git/info/exclude");
    assert_eq!(project.red(TEST).reason, RedReason::TestsFail);
    project
        .sh("git reset -q HEAD~ && git add -f node_modules && git commit -qm link && git add -A && git commit -qm x");
    assert_eq!(project.red(TEST).reason, RedReason::TestsFail);
    assert!(project.outer.path().join("node_modules/dep").exists());
}

#[test]
fn a_workspace_link_leads_into_the_copy() {
    for destination in ["../packages/a", "$PWD/packages/a"] {
        let project = Project::new();
        project.commit(&[("packages/a/index.js", "exports.n = 1"), (".gitignore", "node_modules")]);
        project.commit(&[("packages/a/index.js", "exports.n = 2"), ("test.js", "process.exit(2 - require('a').n)")]);
        project.sh(&format!("mkdir node_modules && ln -s {destination} node_modules/a"));
        assert_eq!(project.red("node test.js").reason, RedReason::TestsFail);
    }
}

#[test]
fn no_copy_is_made_beneath_the_project() {
    let mut project = shell_fix("true");
    project.context.env.set("TMPDIR", project.root.join(".git").display().to_string());
    assert_eq!(project.red(TEST).reason, RedReason::TempDirInProject);
}

#[test]
fn a_tracked_link_cannot_lead_a_test_to_the_users_files() {
    let project = shell_fix("touch here/written; [ $value = 2 ]");
    project.sh("ln -s $PWD/tests here && git add -A && git commit -q --amend -m x");
    assert_eq!(project.red(TEST).reason, RedReason::TestsFail);
    project.sh("ln -s ../temp there && git add -A && git commit -q --amend -m x");
    assert_eq!(project.red(TEST).reason, RedReason::LinkLeavesProject { path: "there".into() });
}

#[test]
fn paths_of_the_worktree_in_a_command_or_prefix_lead_into_the_copy() {
    let mut project = shell_fix("touch written; [ $value = 2 ]");
    project.context.shell.prefix = Some(format!("cd {}", project.root.display()));
    assert_eq!(project.red(&format!("cd {} && {TEST}", project.root.display())).reason, RedReason::TestsFail);

    let relocation = crate::evidence::bench::relocate::Relocation { from: Path::new("/app"), to: Path::new("/copy") };
    assert_eq!(relocation.text("/app/bin:/srv/app:/app2:'/app'"), "/copy/bin:/srv/app:/app2:'/copy'");
}

#[test]
fn every_run_starts_afresh_and_without_build_output() {
    let project = shell_fix("mkdir out");
    project.write(&[("out/stale", "x")]);
    assert_eq!(project.red(TEST).reason, RedReason::TestsPass);
}

#[test]
fn a_failure_that_proves_nothing_is_inconclusive() {
    let cases = [
        ("false", RedReason::ControlFailed { withheld: Vec::new() }),
        ("[ $value = 2 ] || no-such-program", RedReason::DidNotRun),
        ("[ $value = 2 ] || kill -9 $$", RedReason::DidNotRun),
        ("[ $value = 2 ] || { echo 'write: No space left on device'; false; }", RedReason::DiskFull),
        ("[ $value = 2 ] || ! mkdir $TMPDIR/once", RedReason::Flaky),
    ];
    for (test, reason) in cases {
        let red = shell_fix(test).red(TEST);
        assert_eq!((red.outcome, red.reason), (RedOutcome::Inconclusive, reason), "{test}");
    }
    let full = Inconclusive::from(std::io::Error::from(std::io::ErrorKind::StorageFull));
    assert_eq!(full.reason, RedReason::DiskFull);
}

#[test]
fn it_stops_at_its_limit_and_on_an_abort() {
    let mut project = shell_fix("sleep 600");
    project.policy.red_seconds = 2;
    assert_eq!(project.red(TEST).reason, RedReason::OutOfTime { seconds: 2 });

    project.policy.red_seconds = 600;
    let cancel = project.context.cancel.clone();
    project.context.progress = Some(Arc::new(move |_| cancel.set()));
    assert_eq!(project.try_red(&Check::own(TEST, None)).unwrap_err().code(), Code::Aborted);
}

#[test]
fn what_a_killed_run_left_is_swept_and_a_folder_in_use_is_not() {
    let project = Project::new();
    let create = || scratch::create(&project.context.env, &[]).ok().unwrap();
    let in_use = create();
    project.sh("cd $TMPDIR && X=countersign-scratch-x && mkdir -p $X/copy/a && echo >$X/lock && chmod 500 */copy");
    drop(create());
    let left: Vec<_> =
        fs::read_dir(in_use.path().parent().unwrap()).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(left, [in_use.path()]);
}

/// A fix in `src/`, which only an editable install in `venv` puts on Python's path.
fn python_fix(venv: &str) -> Project {
    let project = Project::new();
    project.commit(&[("src/pkg.py", "n = 1"), ("helper.py", ""), (".gitignore", ".venv\n__pycache__")]);
    project.commit(&[
        ("src/pkg.py", "n = 2"),
        ("helper.py", "#"),
        ("test_a.py", "import helper, pkg\nassert pkg.n == 2"),
    ]);
    project.sh(&format!("python3 -m venv --without-pip {venv} && echo $PWD/src >$(echo {venv}/lib/*/site-*)/pkg.pth"));
    project
}

#[test]
fn an_editable_install_in_the_project_is_pointed_at_the_copy() {
    let project = python_fix(".venv");
    assert_eq!(project.red("source .venv/bin/activate && python test_a.py").reason, RedReason::TestsFail);
}

#[test]
fn an_editable_install_elsewhere_gives_no_false_pass() {
    let mut project = python_fix("../venv");
    project.context.env.prepend_path(&project.outer.path().join("venv/bin"));
    assert_eq!(project.red("python test_a.py").reason, not_loaded("src/pkg.py"));
    let installs = project.red("pip install -e . && python test_a.py");
    assert_eq!(installs.reason, RedReason::WritesOutside { words: "pip install".into() });
}

#[test]
fn a_command_that_hides_failures_or_runs_no_test_is_found_out() {
    let project = python_fix(".venv");
    assert_eq!(project.red(".venv/bin/python test_a.py; true").reason, RedReason::IgnoresFailures);
    assert_eq!(project.red("true").reason, not_loaded("helper.py"));
}

fn crate_with(source: &str, test: &str) -> Project {
    let project = Project::new();
    let manifest = "[package]\nname = 'a'\nedition = '2021'\n";
    project.commit(&[("Cargo.toml", manifest), ("src/lib.rs", ""), (".gitignore", "target\nCargo.lock")]);
    project.commit(&[("src/lib.rs", source), ("tests/t.rs", test)]);
    project
}

#[test]
fn a_shared_cargo_target_is_left_alone_and_a_new_symbol_is_no_assertion() {
    let mut project = crate_with("pub fn new() {}", "#[test] fn t() { a::new() }");
    let shared = project.outer.path().join("shared");
    fs::create_dir(&shared).unwrap();
    project.context.shell.prefix = Some(format!("export CARGO_TARGET_DIR={}", shared.display()));
    assert_eq!(project.red("cargo test --offline --test t").reason, RedReason::DoesNotBuild);
    assert!(files(&shared).is_empty());
}

#[test]
fn tests_that_vanish_with_their_source_are_inconclusive() {
    let inline = RedReason::InlineTests { paths: vec!["src/lib.rs".into()] };
    let project = crate_with("#[cfg(test)] mod tests {}", "");
    assert_eq!(project.red("true").reason, inline);
    project.commit(&[("src/lib.rs", "#[cfg(test)] mod other {}")]);
    assert_eq!(project.red("true").reason, inline);
}

/// Prints the outcome for one commit of a real project, and its time beside that of a plain run. See docs/policy.md.
#[test]
#[ignore = "needs RED_PROJECT and RED_COMMAND"]
#[expect(clippy::print_stdout)]
fn measure_the_last_commit_of_a_project() {
    let mut project = Project::new();
    project.root = fs::canonicalize(std::env::var("RED_PROJECT").unwrap()).unwrap();
    project.context.cwd = project.root.clone();
    let check = Check::own(&std::env::var("RED_COMMAND").unwrap(), None);
    let [first, second] = [(); 2].map(|()| project.run(&check).unwrap());
    let red = project.try_red(&check).unwrap();
    let plain =
        serde_json::json!({"passed": second.passed, "firstMs": first.duration_ms, "secondMs": second.duration_ms});
    let red = serde_json::json!({"outcome": red.outcome, "reason": format!("{:?}", red.reason), "durationMs": red.duration_ms});
    println!("{}", serde_json::json!({"plain": plain, "red": red}));
}

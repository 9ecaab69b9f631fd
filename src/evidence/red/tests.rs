//! Each way in which a run can mislead, or harm the user's checkout. `Project::red` asserts the latter on every run.

use std::fs;
use std::sync::Arc;

use super::outcome::RedOutcome;
use super::words::red_for_reviewer;
use super::*;
use crate::evidence::fixture::{Project, TEST, files};
use crate::failure::Code;

fn not_loaded(path: &str) -> RedReason {
    RedReason::NotLoaded { paths: vec![path.into()] }
}

#[test]
fn a_test_that_notices_fails_with_its_output() {
    let red = Project::shell_fix("echo got $value in $PWD; [ $value = 2 ]").red(TEST);
    assert_eq!(
        red_for_reviewer(&red),
        "Red evidence: fails (the tests fail without the change). Check that the failure below is about the \
         behaviour that the change adds.\nIt runs the whole check: `sh tests/t.sh`\nPut back as in the base: lib.sh.\n    got 1 in ."
    );
}

#[test]
fn a_test_that_does_not_notice_passes() {
    let ctest = "[ $value -gt 0 ]; echo '1/1 Test #8: misc_tests ....   Passed    0.00 sec'";
    assert_eq!(Project::shell_fix(ctest).red(TEST).reason, RedReason::TestsPass);
}

#[test]
fn added_deleted_and_replaced_files_are_put_back_whatever_git_is_set_to() {
    let project = Project::new();
    project.commit(&[("gone 加", "x"), ("thing/inner", "x")]);
    project.sh("rm -r gone* thing; git config core.quotePath false; git config core.splitIndex true");
    project.commit(&[("new.sh", "x"), ("thing", "x"), ("tests/t", "x")]);
    let red = project.red("echo * */*; test -f new.sh");
    assert_eq!((red.outcome, &*red.output), (RedOutcome::Fails, "gone 加 tests thing tests/t thing/inner"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_whose_name_is_not_utf8_is_put_back() {
    let project = Project::shell_fix("test -f caf*");
    project.sh(r"touch $'caf\351.sh' && git add -A && git commit -q --amend -m x");
    assert_eq!(project.red(TEST).reason, RedReason::TestsFail);
}

#[test]
fn what_one_run_leaves_gives_the_next_no_false_failure() {
    let project = Project::shell_fix("mkdir out");
    project.write(&[("out/stale", "x")]);
    assert_eq!([(); 2].map(|()| project.red(TEST).reason), [RedReason::TestsPass, RedReason::TestsPass]);
}

#[test]
fn a_failure_that_proves_nothing_is_inconclusive() {
    let cases = [
        ("false", RedReason::ControlFailed { withheld: Vec::new() }),
        ("[ $value = 2 ] || no-such-program", RedReason::DidNotRun),
        ("[ $value = 2 ] || kill -9 $$", RedReason::DidNotRun),
        ("[ $value = 2 ] || ! mkdir $TMPDIR/once", RedReason::Flaky),
        ("[ -d out ] || ! mkdir out", RedReason::Flaky),
        ("[ $value = 2 ] || { echo 'write: No space left on device'; false; }", RedReason::DiskFull),
        ("echo 'test result: ok. 0 passed; 0 failed; 4 filtered out'", RedReason::RanNoTest),
    ];
    for (test, reason) in cases {
        let red = Project::shell_fix(test).red(TEST);
        assert_eq!((red.outcome, red.reason), (RedOutcome::Inconclusive, reason), "{test}");
    }
    let full = crate::evidence::bench::Inconclusive::from(std::io::Error::from(std::io::ErrorKind::StorageFull));
    assert_eq!(full.reason, RedReason::DiskFull);
}

#[test]
fn it_stops_at_its_limit_and_on_an_abort() {
    let mut project = Project::shell_fix("sleep 600");
    project.policy.red_seconds = 2;
    assert_eq!(project.red(TEST).reason, RedReason::OutOfTime { seconds: 2 });

    project.policy.red_seconds = 600;
    let cancel = project.context.cancel.clone();
    project.context.progress = Some(Arc::new(move |_| cancel.set()));
    assert_eq!(project.try_red(&Check::own(TEST, None)).unwrap_err().code(), Code::Aborted);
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
fn an_editable_install_in_the_project_is_pointed_at_the_bench() {
    let project = python_fix(".venv");
    assert_eq!(project.red("source .venv/bin/activate && python test_a.py").reason, RedReason::TestsFail);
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
fn a_crash_without_the_change_is_a_failure() {
    assert_eq!(Project::shell_fix("[ $value = 2 ] || kill -SEGV $$").red(TEST).reason, RedReason::TestsFail);
}

#[test]
fn a_virtual_environment_elsewhere_loads_the_benchs_code() {
    let mut project = python_fix("../venv");
    assert_eq!(project.red("../venv/bin/python test_a.py").reason, RedReason::TestsFail);
    project.context.env.prepend_path(&project.outer.path().join("venv/bin"));
    assert_eq!(project.red("python test_a.py").reason, RedReason::TestsFail);
    assert_eq!(project.red("python -E -B test_a.py").reason, not_loaded("src/pkg.py"));
    let installs = project.red("pip install -e . && python test_a.py");
    assert_eq!(installs.reason, RedReason::WritesOutside { words: "pip install".into() });

    // As setuptools installs a project with no `src` folder.
    let finder = format!(
        "import sys, importlib.util as u\nclass F:\n  @classmethod\n  def find_spec(c, name, path=None, target=None):\n    \
         return u.spec_from_file_location(name, '{}/src/pkg.py') if name == 'pkg' else None\nsys.meta_path.append(F)",
        project.root.display()
    );
    let packages = project.sh("echo ../venv/lib/*/site-*");
    project.write(&[
        (&format!("{packages}/__editable___f.py"), &finder),
        (&format!("{packages}/pkg.pth"), "import __editable___f"),
    ]);
    assert_eq!(project.red("python test_a.py").reason, RedReason::TestsFail);
}

#[test]
fn tests_inside_rust_source_stay_while_it_is_put_back() {
    let source = |value, test| {
        format!("pub fn n() -> u8 {{ {value} }}\n#[cfg(test)] mod tests {{ #[test] fn t() {{ assert!({test}) }} }}")
    };
    let project = crate_with(&source(1, "true"), "");
    let red = |files: &[(&str, &str)]| {
        project.commit(files);
        project.red("cargo test --offline --lib").reason
    };
    assert_eq!(red(&[("src/lib.rs", &source(2, "super::n() == 2"))]), RedReason::TestsFail);
    assert_eq!(red(&[("src/lib.rs", &source(3, "super::n() > 1"))]), RedReason::TestsPass);
    assert_eq!(red(&[("src/lib.rs", &source(3, "super::n() > 2"))]), RedReason::OnlyTestsChanged);
    assert_eq!(red(&[("src/lib.rs", &source(4, "super::n() > 2"))]), RedReason::NoTestChanged);
    let with_helper = source(5, "super::n() > super::helper::LOW") + "#[cfg(test)] mod helper;";
    assert_eq!(red(&[("src/lib.rs", &with_helper), ("src/helper.rs", "pub const LOW: u8 = 4;")]), RedReason::TestsFail);
    let in_new_file = red(&[("src/lib.rs", &format!("mod new; {with_helper}")), ("src/new.rs", "#[test] fn t() {}")]);
    assert_eq!(in_new_file, RedReason::InlineTests { paths: vec!["src/new.rs".into()] });
}

fn amended(test: &str, files: &[(&str, &str)]) -> Project {
    let project = Project::shell_fix(test);
    project.write(files);
    project.sh("git add -A && git commit -q --amend -m x");
    project
}

#[test]
fn an_empty_test_does_not_fail_for_lack_of_what_it_reads() {
    for path in ["fixtures/a.json", "test-utils/a.sh", "data/a.json"] {
        let red = amended(&format!("cat {path}"), &[(path, "x")]).red(TEST);
        assert_eq!(red.reason, RedReason::NotSource { paths: vec![path.into()] });
        let real = amended(&format!("cat {path}; [ $value = 2 ]"), &[(path, "x")]).red(TEST);
        assert_eq!(real.reason, RedReason::TestsFail);
    }
    assert_eq!(amended("true", &[(".changeset/a.md", "x"), ("a.json", "x")]).red(TEST).reason, RedReason::TestsPass);
}

#[test]
fn a_pass_counts_beside_a_changed_build_file_only_if_it_holds_without_that() {
    assert_eq!(amended("true", &[("tox.ini", "x")]).red(TEST).reason, RedReason::TestsPass);
    let fixed_by_a_flag = amended("grep O2 Makefile", &[("Makefile", "-O2")]).red(TEST);
    assert_eq!(fixed_by_a_flag.reason, RedReason::NotSource { paths: vec!["Makefile".into()] });
}

#[test]
fn a_manifest_or_a_dependency_that_may_be_the_cause_is_named() {
    let in_manifest = |path: &str| RedReason::Manifest { paths: vec![path.into()] };
    let first_script = amended("true", &[("package.json", r#"{"scripts":{"test":"sh tests/t.sh"}}"#)]);
    assert_eq!(first_script.red("grep test package.json && sh tests/t.sh").reason, in_manifest("package.json"));
    let new_version = amended("grep 2 node_modules/dep", &[("yarn.lock", "2"), ("node_modules/dep", "2")]);
    assert_eq!(new_version.red(TEST).reason, in_manifest("yarn.lock"));
    assert_eq!(amended("[ $value = 2 ]", &[("yarn.lock", "2")]).red(TEST).reason, in_manifest("yarn.lock"));
    assert_eq!(amended("[ $value = 2 ]", &[("package.json", "{}")]).red(TEST).reason, RedReason::TestsFail);
}

#[test]
fn a_fix_in_a_folder_that_is_named_like_tests_gives_no_false_pass() {
    let project = Project::new();
    project.commit(&[("src/spec/a.sh", "a=1"), ("lib.sh", "")]);
    project.commit(&[
        ("src/spec/a.sh", "a=2"),
        ("lib.sh", "#"),
        ("tests/t.sh", ". ./lib.sh; . src/spec/a.sh; [ $a = 2 ]"),
    ]);
    assert_eq!(project.red(TEST).reason, RedReason::NotSource { paths: vec!["src/spec/a.sh".into()] });
}

#[test]
fn a_command_that_needs_ignored_output_is_told_to_build_it() {
    let project = Project::shell_fix("cat out/program");
    project.write(&[("out/program", "x")]);
    assert_eq!(
        words::red_line(&project.red(TEST)),
        "Red evidence: inconclusive (the tests fail on the bench, which lacks ignored build output such as out). \
         Give a focusCommand that builds it first.\n    cat: out/program: No such file or directory"
    );
}

#[test]
fn what_needs_no_run_or_cannot_fit_makes_no_bench() {
    let mut project = Project::shell_fix("true");
    let (check, base_tree) = (Check::own(TEST, None), &project.tree("HEAD~"));
    let slow = CheckRun::reported(TEST.into(), true, 61_000, String::new());
    let reason = |project: &Project, paths: &[&str], check, focus| {
        let paths: &Vec<String> = &paths.iter().map(|path| path.to_string()).collect();
        let request = RedRequest { site: &project.site(), base_tree, paths, check, focus, usual_run: Some(&slow) };
        if let Plan::Settled(red) = plan(&request).unwrap() { Some(red.reason) } else { None }
    };
    let both = ["lib.sh", "tests/t.sh"];
    assert_eq!(reason(&project, &both[..1], Some(&check), None), Some(RedReason::NoTestChanged));
    assert_eq!(reason(&project, &both, None, None), Some(RedReason::NoTestCommand));
    assert_eq!(reason(&project, &both, Some(&check), None), Some(RedReason::TooSlow { seconds: 61, allowed: 120 }));
    assert_eq!(reason(&project, &both, Some(&check), Some(&check)), None);
    for (policy, expected) in
        [(r#"{"exempt":["lib.sh"]}"#, RedReason::OnlyTestsChanged), (r#"{"redSeconds":0}"#, RedReason::TurnedOff)]
    {
        project.policy = crate::policy::Policy::parse(policy).unwrap();
        assert_eq!(reason(&project, &both, Some(&check), None), Some(expected));
    }
    assert!(!project.bench().exists());
}

//! Each way in which a folder that is used again can mislead, or harm the user's checkout.

use std::os::unix::fs::MetadataExt;

use super::*;
use crate::evidence::fixture::{Project, TEST};
use crate::evidence::on_base::on_base;
use crate::evidence::outcome::OnBase;

#[test]
fn ignored_dependencies_are_copied_so_that_reinstalling_them_harms_nobody() {
    let project = Project::shell_fix("cat node_modules/dep local.lock; rm -r node_modules/*; [ $value = 2 ]");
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
fn a_workspace_link_leads_into_the_bench() {
    for destination in ["../packages/a", "$PWD/packages/a"] {
        let project = Project::new();
        project.commit(&[("packages/a/index.js", "exports.n = 1"), (".gitignore", "node_modules")]);
        project.commit(&[("packages/a/index.js", "exports.n = 2"), ("test.js", "process.exit(2 - require('a').n)")]);
        project.sh(&format!("mkdir node_modules && ln -s {destination} node_modules/a"));
        assert_eq!(project.red("node test.js").reason, RedReason::TestsFail);
    }
}

#[test]
fn a_tracked_link_cannot_lead_a_test_to_the_users_files() {
    let project = Project::shell_fix("touch here/written; [ $value = 2 ]");
    project.sh("ln -s $PWD/tests here && git add -A && git commit -q --amend -m x");
    assert_eq!(project.red(TEST).reason, RedReason::TestsFail);
    project.sh("ln -s ../temp there && git add -A && git commit -q --amend -m x");
    assert_eq!(project.red(TEST).reason, RedReason::LinkLeavesProject { path: "there".into() });
}

#[test]
fn paths_of_the_worktree_in_a_command_or_prefix_lead_into_the_bench() {
    let mut project = Project::shell_fix("touch written; [ $value = 2 ]");
    project.context.shell.prefix = Some(format!("cd {}", project.root.display()));
    assert_eq!(project.red(&format!("cd {} && {TEST}", project.root.display())).reason, RedReason::TestsFail);

    let relocation = Relocation::new("/app".into(), "/copy".into(), project.outer.path()).unwrap();
    assert_eq!(relocation.text("/app/bin:/srv/app:/app2:'/app'"), "/copy/bin:/srv/app:/app2:'/copy'");
}

#[test]
fn no_bench_is_made_beneath_the_project() {
    let mut project = Project::shell_fix("true");
    project.context.env.set("XDG_CACHE_HOME", project.root.join(".git/new").display().to_string());
    assert_eq!(project.red(TEST).reason, RedReason::NoCacheFolder);
}

#[test]
fn a_dependency_is_copied_again_only_once_it_has_changed_on_either_side() {
    let project = Project::shell_fix("cat node_modules/*/*; [ $value = 2 ]");
    project.write(&[
        ("node_modules/a/f", "a1 "),
        ("node_modules/b/f", "b1 "),
        ("node_modules/c/f", "c1 "),
        ("local.lock", ""),
    ]);
    let identity = |path| project.bench().join(path).metadata().map(|it| (it.ino(), it.ctime_nsec())).unwrap();
    assert_eq!(project.red(TEST).output, "a1 b1 c1");
    let before = ["node_modules/a/f", "local.lock", ".gitignore"].map(identity);

    // Of the same size and time, as an installer may leave it.
    project.sh("cd node_modules && printf 'b2 ' >new && touch -r b/f new && mv new b/f && touch -t 200001010000 b/f");
    project
        .sh(&format!("cd {}/node_modules && printf 'c9 ' >c/f && mkdir d && echo d9 >d/f", project.bench().display()));
    assert_eq!(project.red(TEST).output, "a1 b2 c1");
    assert_eq!(["node_modules/a/f", "local.lock", ".gitignore"].map(identity), before);
    assert!(project.bench().join("node_modules/b/f").metadata().unwrap().mtime() > 1_000_000_000);

    project.sh("rm -r node_modules/b local.lock");
    assert_eq!(project.red(TEST).output, "a1 c1");
    assert!(!project.bench().join("local.lock").exists());
}

#[test]
fn nothing_is_written_through_a_link_that_a_run_has_left() {
    let project = Project::shell_fix("[ $value = 2 ]");
    project.write(&[("node_modules/a/f", "mine")]);
    project.red(TEST);
    project.sh(&format!("rm -r {0}/node_modules && ln -s $PWD/node_modules {0}", project.bench().display()));
    assert_eq!(project.red(TEST).reason, RedReason::TestsFail);
    assert!(!project.bench().join("node_modules").is_symlink());
}

/// It builds only what is newer than its output, as make and cargo do.
const BUILD: &str =
    "mkdir -p out; if [ ! -f out/lib ] || [ lib.sh -nt out/lib ]; then cp lib.sh out/lib; fi; . out/lib";

#[test]
fn build_output_stays_and_every_file_that_is_written_is_newer() {
    let project = Project::shell_fix(&format!("{BUILD}; echo run >>out/runs; [ $value = 2 ]"));
    assert_eq!([(); 2].map(|()| project.red(TEST).reason), [RedReason::TestsFail, RedReason::TestsFail]);
    assert_eq!(fs::read_to_string(project.bench().join("out/runs")).unwrap().lines().count(), 6);
}

#[test]
fn old_output_gives_no_false_pass() {
    let project = Project::new();
    project.commit(&[(".gitignore", "out")]);
    project.commit(&[("new.sh", "value=2"), ("tests/t.sh", "mkdir -p out; cp *.sh out; . out/new.sh")]);
    assert_eq!([(); 2].map(|()| project.red(TEST).reason), [RedReason::TestsFail, RedReason::TestsFail]);
}

#[test]
fn what_was_built_from_a_test_that_has_gone_gives_no_false_failure() {
    let project = Project::shell_fix("[ $value = 2 ]");
    let suite = "mkdir -p out; cp tests/* out; for test in out/*; do sh $test || exit 1; done";
    assert_eq!(project.red(suite).reason, RedReason::TestsFail);
    project.sh("git mv tests/t.sh tests/u.sh && echo '. ./lib.sh' >tests/u.sh && git commit -qa --amend -m x");
    assert_eq!(project.red(suite).reason, RedReason::TestsPass);
}

#[test]
fn pythons_bytecode_from_the_run_before_is_not_run() {
    let project = Project::new();
    project.commit(&[("pkg.py", "n = 1"), (".gitignore", "__pycache__")]);
    project.commit(&[("pkg.py", "n = 2"), ("test_a.py", "import pkg\nassert pkg.n == 2")]);
    assert!((0..3).all(|_| project.red("python3 test_a.py").reason == RedReason::TestsFail));
}

#[test]
fn a_stopped_run_loses_its_output_and_a_dead_one_its_bench() {
    let mut project = Project::shell_fix("[ $value = 2 ]");
    project.write(&[("node_modules/dep", "x")]);
    project.policy.red_seconds = 3;
    let stopped = project.red("mkdir -p out/half target && touch target/CACHEDIR.TAG && sleep 600");
    assert_eq!(stopped.reason, RedReason::OutOfTime { seconds: 3 });
    project.policy.red_seconds = 600;
    let held =
        |project: &Project| ["out/half", "target", "node_modules/dep"].map(|path| project.bench().join(path).exists());
    project.red(TEST);
    assert_eq!(held(&project), [false, true, true]);
    project.sh("rm $HOME/.cache/countersign/bench-*/label.json");
    project.red(TEST);
    assert_eq!(held(&project), [false, false, true]);
}

#[test]
fn tests_that_call_git_find_a_clean_repository_of_its_own() {
    let project = Project::shell_fix(
        r#"git rev-parse HEAD; [ -z "$(git remote)$(git status --porcelain)" ]; git tag once; git rm -q .gitignore
        git -c user.name=t -c user.email=t@example.com commit -qm x; [ $value = 2 ]"#,
    );
    project.sh(
        "git remote add origin ../nowhere; printf '#!/bin/sh\nfalse' >.git/hooks/pre-commit; chmod +x .git/hooks/*",
    );
    assert_eq!(project.red(TEST).reason, RedReason::TestsFail);
}

#[test]
fn a_sparse_blobless_clone_fetches_nothing_outside_its_cone() {
    let mut project = Project::new();
    project.commit(&[("lib.sh", "value=1"), ("far/a", "a"), ("far/b", "b")]);
    project.sh("git config uploadpack.allowFilter true");
    project
        .sh("git clone -q --filter=blob:none --sparse file://$PWD ../clone -c user.name=t -c user.email=t@example.com");
    project.root.set_file_name("clone");
    project.context.cwd = project.root.clone();
    project.sh("git sparse-checkout set --sparse-index tests");
    project.commit(&[("lib.sh", "value=2"), ("tests/t.sh", ". ./lib.sh; git status && [ $value = 2 ]")]);
    assert_eq!(project.red(TEST).reason, RedReason::TestsFail);
    assert_eq!(project.sh("git rev-list --objects --missing=print HEAD | grep -c '^?'"), "2");
}

#[test]
fn a_credential_is_lent_for_one_use() {
    let mut project = Project::shell_fix("cat .env; [ $value = 2 ]");
    project.write(&[(".env", "API_TOKEN=abcdefghijklmnop"), (".git/info/exclude", ".env")]);
    project.policy = Policy::parse(r#"{"lend":[".env"]}"#).unwrap();
    for _ in 0..2 {
        assert_eq!(project.red(TEST).reason, RedReason::TestsFail);
        assert!(!project.bench().join(".env").exists());
    }
}

#[test]
fn a_failing_check_is_tried_once_on_the_base() {
    let project = Project::shell_fix("true");
    project.write(&[("out/built", "")]);
    let cases = [
        (". ./lib.sh; [ $value = 1 ]", OnBase::Passes),
        ("echo \"not ok $RANDOM in $PWD\"; false", OnBase::FailsAlike),
        ("[ -f out/built ] && echo 'Error: a bug' || echo 'Error: not built'; false", OnBase::FailsOtherwise),
        ("[ -f out/built ] || no-such-program; [ $? = 127 ] && exit 127; false", OnBase::Untold(RedReason::DidNotRun)),
    ];
    for (command, expected) in cases {
        let check = Check::own(&format!("echo >>$TMPDIR/runs; {command}"), None);
        let run = project.run(&check).unwrap();
        for _ in 0..2 {
            assert_eq!(on_base(&project.site(), &project.tree("HEAD~"), &[(&check, &run)]).unwrap()[0], expected);
        }
        assert_eq!(project.sh("wc -l <$TMPDIR/runs; rm $TMPDIR/runs"), "2");
    }
}

#[test]
fn a_failure_on_the_base_with_the_changes_dependencies_is_not_called_older() {
    let project = Project::shell_fix("true");
    project.commit(&[("yarn.lock", "2"), ("node_modules/dep", "2")]);
    let check = Check::own("grep 1 node_modules/dep || ! echo not ok", None);
    let found = on_base(&project.site(), &project.tree("HEAD~"), &[(&check, &project.run(&check).unwrap())]);
    assert_eq!(found.unwrap(), [OnBase::Untold(RedReason::Manifest { paths: vec!["yarn.lock".into()] })]);
}

#[test]
fn a_library_that_the_user_has_built_never_looks_up_to_date() {
    let project = Project::shell_fix("[ lib.so -nt lib.sh ] || cp lib.sh lib.so; . ./lib.so; [ $value = 2 ]");
    project.write(&[(".git/info/exclude", "lib.so")]);
    project.red(TEST);
    project.write(&[("lib.so", "value=2")]);
    let check = Check::own(". ./lib.sh; [ lib.so -nt lib.sh ] || cp lib.sh lib.so; . ./lib.so; [ $value = 1 ]", None);
    let found = on_base(&project.site(), &project.tree("HEAD~"), &[(&check, &project.run(&check).unwrap())]);
    assert_eq!(found.unwrap(), [OnBase::Passes]);
}

#[test]
fn a_lent_edit_stands_in_for_the_committed_file_and_all_that_is_lent_goes_again() {
    let mut project = Project::new();
    project.commit(&[("db.txt", "real"), ("lib.sh", "value=1"), (".gitignore", "keys/\n.bundle/")]);
    project
        .commit(&[("lib.sh", "value=2"), ("tests/t.sh", ". ./lib.sh; cat db.txt keys/a; ls .bundle; [ $value = 2 ]")]);
    let login = "BUNDLE_GEMS__EXAMPLE__COM: \"a1b2c3d4:e5f6a7b8\"";
    project.write(&[("db.txt", "scratch "), ("keys/a", "opaque"), (".bundle/config", login)]);
    project.policy = Policy::parse(r#"{"lend":["db.txt","keys/"]}"#).unwrap();
    let (site, check) = (&Site { left_out: vec!["db.txt".into()], ..project.site() }, &Check::own(TEST, None));
    for _ in 0..2 {
        let run = Bench::with(site, |bench| bench.hold(&site.tree).and_then(|()| bench.run("", check, |_| {})));
        assert_eq!(run.ok().map(|run| run.output), Some("scratch opaque".into()));
        assert_eq!(["db.txt", "keys/a"].map(|path| project.bench().join(path).exists()), [false, false]);
    }
}

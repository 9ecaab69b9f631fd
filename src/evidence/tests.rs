use std::fs;
use std::sync::{Arc, Mutex};

use super::fixture::Project;
use super::outcome::{Broken, CheckRun, Ending};
use super::words::{failed_run, run_line};
use crate::failure::Code;
use crate::ids::CommitId;
use crate::policy::check::Check;
use crate::policy::load::load_policy;
use crate::policy::propose::propose;
use crate::policy::propose::write_policy;
use crate::policy::{POLICY_FILE, Policy};

fn run(project: &Project, command: &str) -> CheckRun {
    project.run(&Check::own(command, None)).unwrap()
}

fn log(run: &CheckRun) -> String {
    fs::read_to_string(run.log.as_ref().unwrap()).unwrap()
}

#[test]
fn a_pipeline_fails_with_any_of_its_commands() {
    let run = run(&Project::new(), "(echo red; exit 3) | tail -1");
    assert_eq!((run.passed, run.ending, run.broken, &*run.output), (false, Ending::Exited { code: 3 }, None, "red"));
    assert!(failed_run(&run, None, "submit again").ends_with("\nFix the failure, then submit again."));
}

#[test]
fn a_shell_without_pipefail_is_not_trusted_in_silence() {
    let mut project = Project::new();
    project.context.shell.program = Some("sh".into());
    let run = run(&project, "false | true");
    assert_eq!(run.lacks_pipefail, run.passed);
    assert_eq!(run_line(&run).contains("no pipefail"), run.passed);
}

#[test]
fn a_check_has_the_agents_shell_prefix_and_programs() {
    let mut project = Project::new();
    project.write(&[("bin/runner", "#!/bin/sh\necho $A $B ${PWD##*/}"), ("api/activate", "export B=sourced")]);
    project.sh("chmod +x bin/runner");
    project.context.shell.prefix = Some("export A=prefixed # a comment".into());
    project.context.shell.bin_dir = Some(project.root.join("bin"));
    let run = project.run(&Check::own("set -o pipefail; source ./activate && runner", Some("api"))).unwrap();
    assert_eq!(run.output, "prefixed sourced api");
    assert_eq!(
        run_line(&CheckRun { duration_ms: 1234, ..run }),
        "The test command passed in 1.2 s: `set -o pipefail; source ./activate && runner` in api."
    );
}

#[test]
fn a_broken_command_is_told_from_a_red_test() {
    let project = Project::new();
    project.write(&[("package.json", "{}")]);
    let cases = [
        ("no-such-runner", Some(Broken::NotFound)),
        ("./package.json", Some(Broken::NotExecutable)),
        ("npm run unit --logs-max=0 --no-update-notifier", Some(Broken::NoScript)),
        ("echo 'open", Some(Broken::Syntax)),
        ("yes | head -1", Some(Broken::PipeClosed)),
        ("echo 'not ok 1 says Missing script: x'; exit 1", None),
        ("echo 'Missing script: x'", None),
    ];
    for (command, broken) in cases {
        assert_eq!(run(&project, command).broken, broken, "{command}");
    }
    let gone = project.run(&Check { cwd: Some("gone".into()), ..Check::new("lint", "true") }).unwrap();
    assert_eq!(
        failed_run(&gone, None, "submit again"),
        "Check \"lint\" could not start: `true` in gone.\nIts directory does not exist. Restore it, or ask the user \
         to mend the check in .countersign/policy.json on the target branch, then submit again."
    );
}

#[test]
fn one_early_failure_among_many_tests_is_shown_with_the_end() {
    let tests = "echo 'Error: only logged'; for n in $(seq 201); do [ $n = 9 ] && printf 'not '; \
                 echo ok $n should be deeply equivalent; done; exit 1";
    let project = Project::new();
    let run = run(&project, tests);
    assert!(run.output.starts_with("[lines 1-7 cut]\nok 7 should be deeply equivalent\nok 8 should"), "{}", run.output);
    assert!(run.output.contains("\nnot ok 9 ") && run.output.ends_with("ok 201 should be deeply equivalent"));
    assert_eq!((run.output.matches(" cut]").count(), log(&run).lines().count()), (2, 202));
}

#[test]
fn what_follows_a_long_progress_bar_is_shown() {
    let run = run(&Project::new(), r"printf '%s%%\r' $(seq 2000); printf 'not ok 1\r\n\r\nend\r\n'; exit 1");
    assert!(run.output.ends_with("\n2000%\nnot ok 1\n\nend"), "{}", run.output);
}

#[test]
fn an_excerpt_is_never_over_4_kb() {
    let project = Project::new();
    for command in
        ["printf 'FAIL: 加%.0s' $(seq 50000)", "seq 1040; echo 'not ok 1'; seq 30", "printf '\\377\\n%.0s' $(seq 5000)"]
    {
        let output = run(&project, command).output;
        assert!(output.len() <= 4096 && output.contains(" cut]"), "{command}: {}", output.len());
    }
}

#[test]
fn secrets_reach_neither_the_result_nor_the_log_nor_progress() {
    let (mut project, shown) = (Project::new(), Arc::new(Mutex::new(String::new())));
    let sink = shown.clone();
    project.context.progress = Some(Arc::new(move |text| sink.lock().unwrap().push_str(&text)));
    project.context.env.set("SERVICE_API_TOKEN", "hunter2-hunter3".into());
    let run = run(&project, "printf 'is %s' ${SERVICE_API_TOKEN%-*}; sleep 1.1; echo -${SERVICE_API_TOKEN#*-}");
    assert_eq!((&*run.output, &*log(&run)), ("is ***", "is ***\n"));
    let shown = shown.lock().unwrap();
    assert!(shown.contains(" s") && !shown.contains("hunter"), "{shown}");
}

#[test]
fn a_timeout_is_a_result_and_an_abort_is_a_failure() {
    let mut project = Project::new();
    let check = Check { timeout_seconds: Some(1), ..Check::new("slow", "sleep 600") };
    let run = project.run(&check).unwrap();
    assert_eq!((run.passed, run.ending), (false, Ending::TimedOut { seconds: 1 }));

    let cancel = project.context.cancel.clone();
    project.context.progress = Some(Arc::new(move |_| cancel.set()));
    assert_eq!(project.run(&Check::new("slow", "sleep 600")).unwrap_err().code(), Code::Aborted);
}

#[test]
fn a_log_that_cannot_be_written_does_not_fail_the_check() {
    let project = Project::new();
    fs::write(project.outer.path().join("logs"), "").unwrap();
    let run = run(&project, "true");
    assert_eq!((run.passed, run.log), (true, None));
}

#[test]
fn the_policy_is_that_of_the_commit_and_not_of_the_change() {
    let project = Project::new();
    let text = "\u{feff}{\r\n\"checks\":[{\"name\":\"lint\",\"run\":\"false\"}]}\r\n";
    let (before, target) = (project.commit(&[]), project.commit(&[(POLICY_FILE, text)]));
    let broken = project.commit(&[(POLICY_FILE, r#"{"check":[]}"#)]);
    let load = |commit| project.with_git(|git| load_policy(git, commit));
    assert_eq!(load(Some(&target)).unwrap().unwrap().checks, [Check::new("lint", "false")]);
    assert_eq!((load(Some(&before)), load(None)), (Ok(None), Ok(None)));
    assert_eq!(load(Some(&broken)).unwrap_err().code(), Code::BadInput);
    let absent = CommitId::new("1".repeat(40));
    assert_eq!(load(Some(&absent)).unwrap_err().code(), Code::GitFailed);
}

#[test]
fn a_policy_whose_content_the_clone_lacks_is_not_taken_for_none() {
    let project = Project::new();
    let commit = project.commit(&[(POLICY_FILE, "{}")]);
    project.sh(&format!("rm -f .git/objects/$(git rev-parse HEAD:{POLICY_FILE} | sed 's|..|&/|')"));
    let loaded = project.with_git(|git| load_policy(git, Some(&commit)));
    assert_eq!(loaded.map_err(|failure| failure.code()), Err(Code::GitFailed));
}

#[test]
fn a_proposal_is_a_valid_policy_of_what_the_project_has() {
    let scripts = ("package.json", r#"{"scripts":{"test":"x","lint":"x","deploy":"x"}}"#);
    let makefile = ("Makefile", "lint := x\n.PHONY: lint\nall test: a\n\techo lint: x\n");
    let cases: [(&[_], &[&str]); 6] = [
        (&[scripts, makefile], &["npm run test", "npm run lint"]),
        (&[scripts, ("pnpm-lock.yaml", "")], &["pnpm run test", "pnpm run lint"]),
        (&[("package.json", r#"{"scripts":{"test":"echo no test specified"}}"#)], &[]),
        (&[("Cargo.toml", "[workspace]"), ("pytest.ini", "")], &["cargo test --workspace", "pytest"]),
        (&[("go.mod", "")], &["go test ./...", "go vet ./..."]),
        (&[makefile], &["make test"]),
    ];
    for (files, commands) in cases {
        let project = Project::new();
        project.write(files);
        let proposal = propose(&project.root);
        assert_eq!(proposal.checks.iter().map(|check| &check.run).collect::<Vec<_>>(), commands);
        assert_eq!(Policy::parse(&proposal.text()).unwrap().checks, proposal.checks);
    }
}

#[test]
fn a_policy_is_never_overwritten() {
    let project = Project::new();
    let path = write_policy(&project.root, "{}").unwrap();
    assert_eq!(write_policy(&project.root, "other").unwrap_err().code(), Code::OutOfOrder);
    assert_eq!(fs::read_to_string(path).unwrap(), "{}");
}

//! Real children that misbehave.

use std::fs;

use rustix::process::{Pid, Signal, kill_process};

use super::supervise::DRAIN;
use super::*;
use crate::failure::Code;

fn context() -> Context {
    Context::for_test(Path::new("/"))
}

fn run(line: &str) -> Finished {
    Spawn::shell(&context(), line).run().unwrap()
}

/// A zombie has ended, and only waits for an init that may be slow to collect it.
fn is_alive(pid: &str) -> bool {
    let is_zombie = fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| stat.contains(") Z "));
    !is_zombie && rustix::process::test_kill_process(Pid::from_raw(pid.parse().unwrap()).unwrap()).is_ok()
}

fn assert_ends(pid: &str) {
    Cancel::default().wait_for(pid, Duration::from_secs(30), || (!is_alive(pid)).then_some(())).unwrap();
}

/// Cancels `line` once it has printed a pid, and checks that this process goes from alive to gone.
fn cancel_when_announced(line: &str) -> Termination {
    let [attached, detached] = [false, true].map(|is_detached| cancel(line, is_detached));
    assert_eq!(std::mem::discriminant(&attached), std::mem::discriminant(&detached));
    detached
}

fn cancel(line: &str, is_detached: bool) -> Termination {
    let (context, mut pid) = (context(), String::new());
    let finished = Spawn { is_detached, ..Spawn::shell(&context, line) }.capture(Capture::Watched).watch(|chunk| {
        if pid.is_empty() && !chunk.is_empty() {
            pid = String::from_utf8_lossy(chunk).trim().to_owned();
            assert!(is_alive(&pid));
            context.cancel.set();
        }
    });
    assert_ends(&pid);
    finished.unwrap().ending
}

#[test]
fn both_streams_and_the_exit_code_come_back() {
    let finished = Spawn::shell(&context(), "cat; echo err >&2; exit 3").stdin("in").run().unwrap();
    assert_eq!((&*finished.stdout, &*finished.stderr, finished.status("").unwrap().code()), ("in", "err\n", Some(3)));
}

#[test]
fn only_the_callers_environment_reaches_the_child() {
    let mut context = context();
    context.env.set("GIVEN", "yes".into());
    assert_eq!(Spawn::shell(&context, "echo $GIVEN $CARGO_PKG_NAME").run().unwrap().stdout, "yes\n");
}

#[test]
fn a_child_need_not_read_its_stdin() {
    let finished = Spawn::shell(&context(), "echo done").stdin(vec![b'x'; 2 << 20]).run().unwrap();
    assert_eq!(finished.stdout, "done\n");
}

#[test]
fn broken_utf8_is_replaced() {
    assert_eq!(run(r"printf 'a\377b'").stdout, "a\u{fffd}b");
}

#[test]
fn a_flood_is_cut_at_the_limit() {
    for capture in [Capture::Pipes, Capture::Files] {
        let finished = Spawn::shell(&context(), "head -c 20000000 /dev/zero").capture(capture).run().unwrap();
        assert_eq!((finished.stdout.len(), finished.cut), (MAX_OUTPUT_BYTES, true));
    }
}

#[test]
fn a_slow_watcher_still_gets_the_end_of_the_output() {
    let (context, mut seen) = (context(), 0);
    let spawn = Spawn::shell(&context, "head -c 500000 /dev/zero").capture(Capture::Watched);
    let watched = spawn.watch(|chunk| {
        seen += chunk.len();
        // Slow throughout, so that output piles up, and slowest on what is left when the child has exited.
        thread::sleep(if seen > 450_000 { DRAIN } else { TICK });
    });
    assert_eq!((watched.unwrap().status("").unwrap().code(), seen), (Some(0), 500_000));
}

#[test]
fn an_endless_flood_still_times_out() {
    let finished = Spawn::shell(&context(), "yes").timeout(Duration::from_millis(200)).run().unwrap();
    assert_eq!(finished.status("yes").unwrap_err().code(), Code::Timeout);
}

#[test]
fn a_grandchild_that_holds_the_pipe_ends_with_the_run() {
    let finished = run("sleep 600 & echo $!");
    assert!(finished.status("").unwrap().success());
    assert_ends(finished.stdout.trim());
}

#[test]
fn a_child_is_asked_politely_first() {
    let line = "trap 'exit 0' TERM; echo $$; while :; do sleep 1 & wait; done";
    assert_eq!(cancel_when_announced(line), Termination::Cancelled { forced: false });
}

#[test]
fn a_child_that_ignores_the_request_is_killed() {
    assert_eq!(cancel_when_announced("trap '' TERM; echo $$; sleep 600"), Termination::Cancelled { forced: true });
}

#[test]
fn a_grandchild_that_ignores_the_request_is_killed() {
    let ending = cancel_when_announced(r#"sh -c 'trap "" TERM; echo $$; sleep 600' & wait"#);
    assert!(matches!(ending, Termination::Cancelled { .. }));
}

#[cfg(target_os = "linux")]
#[test]
fn a_grandchild_in_a_session_of_its_own_is_killed() {
    let ending = cancel_when_announced(r#"setsid sh -c 'trap "" TERM; echo $$; sleep 600' & wait"#);
    assert!(matches!(ending, Termination::Cancelled { .. }));
}

#[cfg(target_os = "linux")]
#[test]
fn a_daemon_that_left_the_tree_cannot_hold_up_the_result() {
    let dir = tempfile::tempdir().unwrap();
    let line = "mkfifo ready; setsid sh -c 'echo $$ >ready; exec sleep 600' & cat ready";
    let finished = Spawn::shell(&Context::for_test(dir.path()), line).run().unwrap();
    let daemon = finished.stdout.trim();
    assert!(is_alive(daemon));
    kill_process(Pid::from_raw(daemon.parse().unwrap()).unwrap(), Signal::KILL).unwrap();
}

#[test]
fn a_program_or_directory_that_is_missing_is_named() {
    let failure = Spawn::new(&context(), Path::new("/no/such/program")).run().unwrap_err();
    assert_eq!((failure.code(), failure.to_string().contains("/no/such/program")), (Code::SpawnFailed, true));
    let failure = Spawn::shell(&context(), "true").cwd("/no/such/dir".into()).run().unwrap_err();
    assert!(failure.to_string().ends_with("The directory /no/such/dir does not exist."));
}

#[cfg(target_os = "linux")]
#[test]
fn a_shell_command_leads_a_session_that_has_no_terminal() {
    let stat = run("bash -ic true 2>/dev/null; cat /proc/$$/stat; true").stdout;
    let fields: Vec<&str> = stat.split(' ').collect();
    let (pid, session, terminal) = (fields[0], fields[5], fields[6]);
    assert_eq!((session, terminal), (pid, "0"));
}

#[test]
fn variables_that_redirect_git_reach_no_child() {
    let mut context = context();
    for name in ["GIT_DIR", "GIT_INDEX_FILE", "GIT_AUTHOR_NAME"] {
        context.env.set(name, "x".into());
    }
    let listed = Spawn::new(&context, Path::new("/usr/bin/env")).run().unwrap().stdout;
    assert_eq!(listed.lines().filter(|line| line.starts_with("GIT_")).collect::<Vec<_>>(), ["GIT_AUTHOR_NAME=x"]);
}

//! Real children that misbehave.

use std::fs;

use rustix::process::{Pid, Signal, kill_process};

use super::*;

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
fn cancel_when_announced(line: &str) -> Ending {
    let (context, mut pid) = (context(), String::new());
    let finished = Spawn::shell(&context, line).capture(Capture::Watched).watch(|chunk| {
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
fn an_endless_flood_still_times_out() {
    let finished = Spawn::shell(&context(), "yes").timeout(Duration::from_millis(200)).run().unwrap();
    assert_eq!(finished.status("yes").unwrap_err().code, Code::Timeout);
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
    assert_eq!(cancel_when_announced(line), Ending::Cancelled { forced: false });
}

#[test]
fn a_child_that_ignores_the_request_is_killed() {
    assert_eq!(cancel_when_announced("trap '' TERM; echo $$; sleep 600"), Ending::Cancelled { forced: true });
}

#[test]
fn a_grandchild_that_ignores_the_request_is_killed() {
    let ending = cancel_when_announced(r#"sh -c 'trap "" TERM; echo $$; sleep 600' & wait"#);
    assert!(matches!(ending, Ending::Cancelled { .. }));
}

#[cfg(target_os = "linux")]
#[test]
fn a_grandchild_in_a_session_of_its_own_is_killed() {
    let ending = cancel_when_announced(r#"setsid sh -c 'trap "" TERM; echo $$; sleep 600' & wait"#);
    assert!(matches!(ending, Ending::Cancelled { .. }));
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
    assert_eq!((failure.code, failure.message.contains("/no/such/program")), (Code::SpawnFailed, true));
    let failure = Spawn::shell(&context(), "true").cwd("/no/such/dir".into()).run().unwrap_err();
    assert!(failure.message.ends_with("The directory /no/such/dir does not exist."));
}

use super::*;
use crate::git::end::End;
use crate::git::failure::GitFailure;

const MOVE_MAIN: &str = "git switch -q main; c theirs; git switch -q f;";

/// The kind of end, and the subjects of what is uncovered.
fn close(project: &Project, work: &Work, others: &[&Work]) -> (End, String) {
    let (git, target) = (project.git(), project.target());
    let end = git.branch_end(work, target.as_ref()).unwrap();
    if end.kind != End::Continued {
        return (end.kind, String::new());
    }
    let uncovered = git.uncovered(work, &end.commit, others, target.as_ref()).unwrap();
    (end.kind, uncovered.into_iter().map(|(_, subject)| subject).collect::<Vec<_>>().join(" "))
}

#[test]
fn later_commits_are_found_wherever_the_branch_went() {
    let drop_branch = "git branch -qD f";
    let cases = [
        (String::new(), End::Continued, ""),
        ("c later".into(), End::Continued, "later"),
        ("signoff s".into(), End::Continued, ""),
        ("git commit -q --amend -m reworded; signoff s".into(), End::Continued, ""),
        ("git reset -q --soft main; git commit -qm squash; c later".into(), End::Continued, "later"),
        ("git branch -m g; git branch -m h; c later".into(), End::Continued, "later"),
        (format!("{MOVE_MAIN} git branch -m g; git rebase -q main"), End::Rewritten, ""),
        (format!("git switch -qc g; c later; {drop_branch}"), End::Continued, "later"),
        (format!("{MOVE_MAIN} git merge -q main"), End::Continued, ""),
        (format!("{MOVE_MAIN} git merge -q --no-commit main; c evil"), End::Continued, "evil"),
        (format!("{MOVE_MAIN} git reset -q --soft main; git commit -qm undo"), End::Rewritten, ""),
        ("git switch -qc side main; c side; git switch -q f; git merge -q side".into(), End::Continued, "side"),
        ("c later; git branch -f main f".into(), End::Continued, "later"),
        ("git reset -q --hard HEAD~".into(), End::Rewritten, ""),
        (format!("git switch -q main; git merge -q f; {drop_branch}"), End::Merged, ""),
        (format!("git switch -q main; c theirs; git merge -q --squash f; c squash a; {drop_branch}"), End::Merged, ""),
        (format!("c later; git switch -q main; c theirs; git merge -q f; {drop_branch}"), End::Continued, "later"),
    ];
    for (script, kind, uncovered) in cases {
        let project = Project::new("git switch -qc f; c a b");
        let work = project.submit();
        project.sh(&script);
        assert_eq!(close(&project, &work, &[]), (kind, uncovered.into()), "{script}");
    }
}

#[test]
fn an_end_that_is_gone_or_forked_is_refused() {
    let project = Project::new("git switch -qc f; c a");
    let work = project.submit();
    let (end, commit) = (|| project.git().branch_end(&work, project.target().as_ref()), work.commit.clone());
    project.sh("git switch -qc g; c g; git switch -qc h f; c h; git branch -qD f");
    assert_refused(end(), GitFailure::SeveralEnds { branches: vec![named("g"), named("h")], commit: commit.clone() });
    project.sh("git switch -q main; git branch -qD g h");
    assert_refused(end(), GitFailure::EndNotFound { branch: Some(named("f")), commit });
}

#[test]
fn a_detached_head_is_followed_also_onto_a_branch_and_in_a_submodule() {
    for script in ["c later", "git switch -qc f; c later", "git switch -qc f; c later; git switch -q --detach HEAD~"] {
        let outer = Project::new("git clone -q . ../lib; git submodule -q add ../lib; git commit -qm lib");
        for project in [outer.at("."), outer.at("lib")] {
            project.sh("git switch -q --detach; c a");
            let (work, _) =
                project.git().work(Some(&project.id("HEAD")), Start::Target, None, project.target().as_ref()).unwrap();
            assert_eq!(work.branch, Some(Branch::Detached(project.repo.root.to_string_lossy().into())));
            project.sh(script);
            assert_eq!(close(&project, &work, &[]), (End::Continued, "later".into()), "{script}");
        }
    }
}

#[test]
fn snapshots_are_covered_once_committed_and_so_is_another_units_work() {
    let project = Project::new("echo >a");
    let work = project.submit();
    assert_eq!(close(&project, &work, &[]), (End::Continued, "".into()));
    project.sh("git add a; git commit -qm a; c between; echo >b");
    let other = project.submit();
    project.sh("git add b; git commit -qm b");
    assert_eq!(close(&project, &work, &[]), (End::Continued, "b between".into()));
    assert_eq!(close(&project, &work, &[&other]), (End::Continued, "between".into()));
}

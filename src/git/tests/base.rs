use super::*;
use crate::git::failure::GitFailure;

const MOVE_MAIN: &str = "git switch -q main; c theirs1 theirs2; git switch -q f;";
const WITH_REMOTE: &str = "git clone -q --bare . ../remote; git remote add origin ../remote; git push -qu origin main;";
const OTHERS_PUSH: &str = "(git clone -q ../remote ../other; cd ../other; c theirs; git push -q);";

fn only(paths: &str) -> (String, Vec<WorkNote>) {
    (paths.into(), Vec::new())
}

#[test]
fn the_target_is_the_setting_then_the_remotes_default_then_a_usual_name() {
    let project = Project::new("git branch -m trunk; git branch develop");
    let name = |setting| project.git().target(setting).unwrap().unwrap().name;
    assert_eq!([name(None), name(Some("develop"))], ["trunk", "develop"]);
    project
        .sh("git clone -q --bare . ../r; git remote add origin ../r; git fetch -q; git remote set-head origin develop");
    assert_eq!([name(None), name(Some("origin/trunk")), name(Some("origin/HEAD"))], ["develop", "trunk", "develop"]);
    assert_refused(project.git().target(Some("-x")), GitFailure::UnknownTarget { setting: "-x".into() });
}

#[test]
fn with_no_target_only_uncommitted_work_shows_and_that_is_said() {
    let project = Project::new("git branch -m develop; echo >new");
    assert_eq!(project.shown(&Start::Target, None), ("new".into(), vec![WorkNote::NoTarget]));
}

#[test]
fn a_branch_finished_before_its_design_shows_whole_in_every_round() {
    let project = Project::new("git switch -qc f; c a b c d");
    let design = project.design();
    let (first, notes) = project.try_work(&design, None).unwrap();
    assert_eq!(
        (project.paths(&first), notes),
        ("a b c d".into(), vec![WorkNote::OlderThanDesign { commit: project.id("f") }])
    );
    let subjects: Vec<_> = project.git().commits_of(&first).unwrap().into_iter().map(|(_, subject)| subject).collect();
    assert_eq!(subjects, ["d", "c", "b", "a"]);
    project.sh("c fix");
    assert_eq!(project.shown(&design, Some(&first)), only("a b c d fix"));
}

#[test]
fn a_commit_on_the_target_that_is_older_than_its_design_stands_alone() {
    let project = Project::new("c a b");
    let (design, commit) = (project.design(), project.id("HEAD"));
    let (first, notes) = project.try_work(&design, None).unwrap();
    assert_eq!(project.paths(&first), "b");
    assert_eq!(notes, [WorkNote::OlderThanDesign { commit: commit.clone() }, WorkNote::OnlyLastCommit { commit }]);
    project.sh("git worktree add -q ../w -b f; cd ../w; c real");
    let (work, _) =
        project.git().work(Some(&project.id("f")), design, Some(&first), project.target().as_ref()).unwrap();
    assert_eq!((project.paths(&work), work.branch), ("real".into(), Some(named("f"))));
}

#[test]
fn the_targets_work_is_left_out_after_a_rebase_or_a_merge() {
    for update in [
        "git rebase -q main",
        "git merge -q main",
        "git merge -q main; git branch -m g",
        "git switch -q --detach; git rebase -q main",
    ] {
        let project = Project::new("git switch -qc f");
        let design = project.design();
        project.sh("c ours");
        let first = project.work(&design, None);
        project.sh(&format!("{MOVE_MAIN} {update}"));
        for (start, previous) in [(&design, None), (&design, Some(&first)), (&Start::Target, None)] {
            assert_eq!(project.shown(start, previous), only("ours"), "{update}");
        }
    }
}

#[test]
fn the_nearer_copy_of_the_target_gives_the_base() {
    let project =
        Project::new(&format!("{WITH_REMOTE} {OTHERS_PUSH} git fetch -q; git switch -qc f origin/main; c ours"));
    assert_eq!(project.shown(&Start::Target, None), only("ours"));
    project.sh("git switch -q main; git merge -q; c local; git rebase -q main f");
    assert_eq!(project.shown(&Start::Target, None), only("ours"));
}

#[test]
fn work_that_the_target_took_in_stays_in_the_diff() {
    let project = Project::new("git switch -qc f");
    let design = project.design();
    project.sh("c a b; git branch -f main f");
    assert_eq!(project.shown(&design, None), only("a b"));
    project.sh("c c");
    assert_eq!(project.shown(&design, None), only("a b c"));
    project.sh(&format!("git branch -f main f~3; {MOVE_MAIN} git rebase -q main; git branch -f main f~1"));
    assert_eq!(project.shown(&design, None), only("a b c"));
}

#[test]
fn on_the_target_a_push_hides_nothing_and_a_pull_adds_nothing() {
    let project = Project::new(WITH_REMOTE);
    let design = project.design();
    project.sh(&format!("c a; {OTHERS_PUSH} git pull -q --rebase"));
    assert_eq!(project.shown(&design, None), only("a"));
    project.sh("git switch -qc side; c b; git switch -q main; git merge -q side; git push -q; c c");
    assert_eq!(project.shown(&design, None), only("a b c"));
    assert_eq!(project.shown(&Start::Target, None), only("c"));
    project.sh("rm -r .git/logs");
    assert_eq!(project.shown(&design, None), only("a b c theirs"));
}

#[test]
fn committing_a_snapshot_on_the_target_does_not_drop_it() {
    let project = Project::new("");
    assert!(project.submit().delta.is_empty());
    project.sh("echo >a");
    let first = project.submit();
    project.sh("git add a; git commit -qm a; echo >fix");
    assert_eq!(project.shown(&Start::Target, Some(&first)), only("a fix"));
}

#[test]
fn a_stacked_wave_shows_its_own_work_and_names_what_lies_before() {
    let updates = [
        "",
        "git rebase -q main",
        "git merge -q main",
        "git merge -q main; git switch -q main; c more; git switch -q f; git merge -q main",
    ];
    for update in updates {
        let project = Project::new("git switch -qc f; c earlier; signoff s");
        let design = project.design();
        project.sh("c ours");
        let first = project.work(&design, None);
        project.sh(&format!("{MOVE_MAIN} {update}"));
        let commits = vec![(project.id("'HEAD^{/^earlier}'"), "earlier".into())];
        let (second, notes) = project.try_work(&design, None).unwrap();
        assert_eq!(
            (project.paths(&second), notes),
            ("ours".into(), vec![WorkNote::BeforeBase { commits }]),
            "{update}"
        );
        for previous in [&first, &second] {
            assert_eq!(project.shown(&design, Some(previous)).0, "ours", "{update}");
        }
    }
}

#[test]
fn a_stacked_base_that_was_squashed_into_the_target_gives_way_to_it() {
    let project = Project::new("git switch -qc f; c a b");
    let design = project.design();
    project.sh(
        "c ours; git switch -q main; git merge -q --squash f~1; git commit -qm squash; git rebase -q --onto main f~1 f",
    );
    assert_eq!(project.shown(&design, None), only("ours"));
}

#[test]
fn work_amended_into_the_start_widens_the_diff() {
    let project = Project::new("git switch -qc f; c earlier");
    let design = project.design();
    project.sh("echo >hidden; git add .; git commit -q --amend --no-edit; c ours");
    let widened = vec![WorkNote::Widened(Widening::StartRewritten)];
    assert_eq!(project.shown(&design, None), ("earlier hidden ours".into(), widened.clone()));
    project.sh("git reflog expire --expire=now --all; git gc -q --prune=now");
    assert_eq!(project.shown(&design, None), ("earlier hidden ours".into(), widened));
}

#[test]
fn an_amended_first_commit_shows_the_whole_history() {
    let project = Project::new("");
    let design = project.design();
    project.sh("echo >hidden; git add .; git commit -q --amend --no-edit; c ours");
    let widened = vec![WorkNote::Widened(Widening::NoCommonAncestor)];
    assert_eq!(project.shown(&design, None), ("hidden ours root".into(), widened));
}

#[test]
fn bases_that_conflict_leave_the_targets() {
    let project = Project::new("git switch -qc f; echo f >root; git commit -qam earlier");
    let design = project.design();
    project.sh("c ours; git switch -q main; echo m >root; c root theirs; git switch -q f; git merge -q -X ours main");
    assert_eq!(project.shown(&design, None), ("ours root".into(), vec![WorkNote::Widened(Widening::BasesConflict)]));
}

#[test]
fn a_given_base_persists_and_follows_a_rebase() {
    let project = Project::new("git switch -qc f; c earlier ours");
    let first = project.work(&Start::Given(project.id("f~1")), None);
    project.sh(&format!("c fix; {MOVE_MAIN} git rebase -q main"));
    let second = project.work(&Start::Target, Some(&first));
    assert_eq!((project.paths(&second), second.origin), ("fix ours".into(), BaseOrigin::Given));

    let wide = project.work(&Start::Given(project.id("main~1")), None);
    assert_eq!(project.shown(&Start::Target, Some(&wide)), only("earlier fix ours theirs2"));
}

#[test]
fn a_given_base_that_has_moved_on_does_not_show_as_undone() {
    let project = Project::new(&format!("git switch -qc f; c ours; {MOVE_MAIN}"));
    let note = WorkNote::GivenBaseDiverged { given: project.id("main"), used: project.id("main~2") };
    assert_eq!(project.shown(&Start::Given(project.id("main")), None), ("ours".into(), vec![note]));
}

#[test]
fn a_design_on_another_branch_is_pointed_out() {
    let project = Project::new("git switch -qc feat-a");
    let design = project.design();
    project.sh("git switch -qc feat-b; c ours");
    let note = WorkNote::DesignedElsewhere { designed_on: named("feat-a"), made_on: named("feat-b") };
    assert_eq!(project.shown(&design, None), ("ours".into(), vec![note]));
}

#[test]
fn a_shallow_clone_that_lacks_the_fork_is_refused() {
    let origin = Project::new(
        "git switch -qc f; c a b; git switch -q main; git clone -q --depth 1 --no-single-branch -b f file://$PWD ../s",
    );
    let project = origin.at("../s");
    let design = project.design();
    for start in [&Start::Target, &design] {
        assert_refused(project.try_work(start, None), GitFailure::ShallowHistory);
    }
    project.sh("c ours");
    assert_eq!(project.shown(&design, None).0, "ours");
    assert_eq!(project.shown(&Start::Given(project.id("origin/main")), None).0, "a b ours");
}

#[test]
fn the_policy_comes_from_the_target_and_never_from_the_change() {
    let project = Project::new(&format!("{WITH_REMOTE} git switch -qc f; c ours; {MOVE_MAIN}"));
    let policy = |work: &Work| project.git().policy_commit(project.target().as_ref(), work).unwrap().unwrap();
    let work = project.submit();
    assert_eq!(policy(&work), project.id("main"));
    project.sh("git switch -q main; git merge -q f");
    assert_eq!(policy(&work), project.id("origin/main"));
    assert_eq!(policy(&project.submit()), project.id("origin/main"));
    project.sh("git push -q");
    assert_eq!(policy(&work), project.id("f~1"));
}

use super::*;
use crate::git::end::End;
use crate::git::failure::GitFailure;

const WITH_SUBMODULE: &str = "git clone -q . ../lib; git submodule -q add ../lib; git commit -qm lib;";

#[test]
fn a_snapshot_takes_the_files_as_they_are_and_changes_nothing_of_the_users() {
    let project = Project::new(
        "mkdir dir; c gone dir/a file; echo '*.log' >.git/info/exclude; git update-index --split-index
         echo staged >root; git add root; echo edited >root; rm -r gone dir file; ln -s root dir; mkdir file
         touch file/b new x.log intended; git add -N intended; git config commit.gpgSign true
         for hook in post-index-change reference-transaction; do
           printf '#!/bin/sh\\ntouch ran' >.git/hooks/$hook; chmod +x .git/hooks/$hook; done",
    );
    let state = || project.sh("cksum .git/index; ls . .git; git for-each-ref refs/heads refs/stash");
    let before = state();
    let work = project.submit();
    project.git().pin("key", &work).unwrap();
    assert_eq!(project.paths(&work), "dir dir/a file file/b gone intended new root");
    assert!(project.patch(&work).ends_with("-root\n+edited\n"));
    assert_eq!(project.git().worktree_holding(&work).unwrap().dir, project.repo.root);
    assert_eq!((project.submit(), state()), (work, before));
}

#[test]
fn files_that_equal_head_are_no_snapshot() {
    let project = Project::new(
        "echo x >root; git add root; echo root >root; mkdir -p .countersign/signoffs; touch .countersign/signoffs/a",
    );
    let snapshot = project.git().snapshot().unwrap();
    assert_eq!((snapshot.is_dirty, snapshot.commit), (false, project.id("HEAD")));
}

#[test]
fn a_repository_with_no_commit_can_be_submitted_and_closed() {
    let project = Project::unborn("", "echo >a");
    let work = project.submit();
    assert_eq!((project.paths(&work), &work.delta.base), ("a".into(), &None));
    assert_eq!(project.git().worktree_holding(&work).unwrap().dir, project.repo.root);
    assert_eq!(project.git().branch_end(&work, None).unwrap().kind, End::Continued);
    project.sh("git add a; git commit -qm a; echo >fix");
    assert_eq!(project.shown(&Start::Target, Some(&work)).0, "a fix");
}

#[test]
fn an_overlooked_edit_is_left_out_and_a_sparse_checkout_deletes_nothing() {
    let project = Project::new("mkdir far; c a b far/c; git sparse-checkout set --sparse-index near");
    let clean = project.submit();
    assert!(clean.delta.is_empty());
    project.sh("git update-index --assume-unchanged a b; echo x >a; rm b");
    let left_out = ["a", "b"].map(|path| LeftOut { path: path.into(), why: Unasked::Overlooked });
    assert_eq!((project.submit(), project.git().snapshot().unwrap().left_out), (clean.clone(), left_out.into()));
    assert_eq!(project.git().worktree_holding(&clean).unwrap().overlooked, ["a", "b"]);
}

#[test]
fn what_a_snapshot_cannot_hold_is_refused() {
    let project = Project::new(&format!("{WITH_SUBMODULE} git worktree add -q inside"));
    assert!(!project.git().snapshot().unwrap().is_dirty);
    project.sh("git init -q nested");
    assert_refused(project.git().snapshot(), GitFailure::NestedRepositories { paths: vec!["nested/".into()] });
    for dirty in ["touch lib/new", "rm lib/new lib/root"] {
        project.sh(dirty);
        assert_refused(project.git().snapshot(), GitFailure::DirtySubmodules { paths: vec!["lib".into()] });
    }
    project.sh("(cd inside; c side); git merge -q --no-ff --no-commit inside");
    assert_refused(project.git().snapshot(), GitFailure::MergeUnfinished);
}

#[test]
fn a_commit_is_held_by_any_worktree_with_its_files() {
    let project = Project::new("git switch -qc f; c ours");
    let (work, root) = (project.submit(), project.repo.root.clone());
    project.sh("git commit -q --amend -m reworded; signoff s; touch stray");
    assert_eq!(project.git().worktree_holding(&work).unwrap().dir, root);
    project.sh("echo fix >>ours");
    assert_eq!(project.git().worktree_holding(&work).unwrap().differs, ["ours"]);
    project.sh("git worktree add -q --detach ../w");
    assert_eq!(project.git().worktree_holding(&work).unwrap().dir, project.at("../w").repo.root);
    assert_eq!(project.sh(&format!("git show {}:ours", work.commit)), "ours");
}

#[test]
fn a_run_may_leave_new_files_but_may_not_edit_the_change() {
    let project = Project::new(&format!("{WITH_SUBMODULE} echo >new"));
    let work = project.submit();
    let differences = || project.git().differences(&project.repo.root, &work).unwrap();
    project.sh("touch .env lib/out");
    assert_eq!(project.git().worktree_holding(&work).unwrap().untracked, [".env", "lib/out"]);
    project.sh("touch out");
    assert!(differences().is_empty() && project.git().worktree_holding(&work).unwrap().differs.is_empty());
    project.sh("echo x | tee new root lib/root");
    assert_eq!(differences(), ["lib", "new", "root"]);
}

#[test]
fn pins_outlast_garbage_collection_until_they_are_removed() {
    let project = Project::new("signoff s; echo 1 >a");
    let (git, first) = (project.git(), project.submit());
    project.sh("echo 2 >a");
    let second = project.submit();
    for (key, work) in [("wave:a::b", &first), ("wave:a::b", &second), ("other", &second)] {
        git.pin(key, work).unwrap();
    }
    let survives = |work: &Work| {
        project.sh("git gc -q --prune=now; git fsck --no-dangling; git log --all");
        git.missing(&work.objects()).unwrap().is_empty()
    };
    assert!(survives(&first));
    git.unpin_all(&["wave:a::b"]).unwrap();
    assert_eq!([survives(&first), survives(&second)], [false, true]);
    git.unpin_all(&["other"]).unwrap();
    assert_eq!(project.sh("git for-each-ref refs/countersign"), "");
}

#[test]
fn eight_callers_can_snapshot_and_pin_at_once() {
    let project = Project::new("echo >a");
    let (context, repo) = (&project.context, &project.repo);
    std::thread::scope(|scope| {
        for caller in 0..8 {
            scope.spawn(move || {
                let (git, key) = (Git { context, repo }, (caller % 2).to_string());
                for _ in 0..3 {
                    git.pin(&key, &git.work(None, Start::Target, None, None).unwrap().0).unwrap();
                    git.unpin_all(&[&key]).unwrap();
                }
            });
        }
    });
    assert_eq!(project.sh("git for-each-ref refs/countersign"), "");
}

use super::*;
use crate::git::file::{FileKind, FileStatus};
use crate::git::replay::Likeness;
use crate::policy::Policy;
use crate::review::diff::{Diff, present};

fn file(path: &str, status: FileStatus, kind: FileKind, [added, removed, bytes]: [u64; 3]) -> ChangedFile {
    ChangedFile { path: path.into(), status, kind, added, removed, bytes }
}

#[test]
fn no_setting_attribute_or_replacement_changes_the_diff() {
    let mut project = Project::new(
        "echo '*.js -diff' | tee .gitattributes >.git/info/attributes; c .gitattributes; git switch -qc f; c a.js
         git replace $(git rev-parse f:a.js) $(git rev-parse f:root); git replace --graft main f
         git config diff.noprefix true; git config diff.external false; git config core.bigFileThreshold 1",
    );
    for (name, value) in [("GIT_CONFIG_PARAMETERS", "'core.bigFileThreshold=1'"), ("GIT_DIR", "/nowhere")] {
        project.context.env.set(name, value.into());
    }
    let work = project.submit();
    assert_eq!(project.files(&work), [file("a.js", FileStatus::Added, FileKind::Text, [1, 0, 5])]);
    let patch = "diff --git a/a.js b/a.js\nnew file mode 100644\n--- /dev/null\n+++ b/a.js\n@@ -0,0 +1 @@\n+a.js\n";
    assert_eq!(project.patch(&work), patch);
}

#[test]
fn an_ignored_submodule_that_moves_is_shown() {
    let project = Project::new(
        "git clone -q . ../lib; git submodule -q add ../lib; git config -f .gitmodules submodule.lib.ignore all
         git commit -qam lib; cd lib; c new",
    );
    let work = project.submit();
    assert_eq!(project.files(&work), [file("lib", FileStatus::Modified, FileKind::Submodule, [1, 1, 0])]);
    assert!(project.patch(&work).ends_with(&format!("+Subproject commit {}\n", project.at("lib").id("HEAD"))));
}

/// The reviewer's diff of the working tree.
fn delivered(project: &Project) -> Diff {
    let work = project.submit();
    present(&project.git(), &work.delta, &project.files(&work), None, &Policy::default()).unwrap().diff
}

#[test]
fn a_submodule_that_replaces_a_file_is_shown_or_named() {
    let project = Project::new("git clone -q . ../lib; git rm -q root; git submodule -q add ../lib root");
    assert!(format!("{:?}", delivered(&project)).contains("+root"));
    project.sh("git switch -qc f; git commit -qm lib; git submodule -q deinit root");
    assert_eq!(delivered(&project).not_shown_in_submodules(), ["root/"]);
}

#[test]
fn nothing_inside_a_submodule_is_left_out_in_silence() {
    let project = Project::new(
        "git clone -q . ../lib; git submodule -q add ../lib; git commit -qm lib; cd lib; signoff inner
         git submodule -q add ../lib nested; git commit -qm nested",
    );
    let diff = delivered(&project);
    assert_eq!(diff.not_shown_in_submodules(), ["lib/nested/"]);
    assert!(format!("{diff:?}").contains("+++ b/.countersign/signoffs/inner.json"));
}

#[test]
fn a_nul_hides_no_text() {
    let project = Project::new(
        r"printf 'x\0\0\0\n' >>root; printf '// \0\nlaunch(everything, now);\n' >new.js; printf '\211PNG\0\0\1' >a.png",
    );
    let expected = [
        file("a.png", FileStatus::Added, FileKind::Binary, [0, 0, 7]),
        file("new.js", FileStatus::Added, FileKind::Text, [2, 0, 30]),
        file("root", FileStatus::Modified, FileKind::Text, [1, 0, 10]),
    ];
    let work = project.submit();
    assert_eq!(project.files(&work), expected);
    assert!(project.patch(&work).contains("+launch(everything, now);\n"));
}

#[test]
fn a_big_file_is_counted_and_turned_away_without_hiding_the_small_one() {
    let project = Project::new("seq 100000 >big.lock; echo one >server.js");
    let work = project.submit();
    let files = project.files(&work);
    assert_eq!(files[0], file("big.lock", FileStatus::Added, FileKind::Text, [100_000, 0, 588_895]));
    assert_eq!(project.patches(&work, 40_000), None);
    let patch_of_source =
        |limit| project.git().patches(&work.delta.base_tree, &work.delta.tree, &[&files[1]], limit).unwrap();
    let patch = patch_of_source(1000).unwrap().remove(0).1;
    assert!(patch.ends_with("+++ b/server.js\n@@ -0,0 +1 @@\n+one\n"));
    assert_eq!([patch.len(), patch.len() - 1].map(|limit| patch_of_source(limit).is_some()), [true, false]);

    project.sh("git add .; git commit -qm big; echo end >>big.lock");
    assert!(project.patches(&project.submit(), 1000).is_some());
    project.sh("seq 100000 | tr 0-9 a-j >big.lock");
    assert_eq!(project.patches(&project.submit(), 40_000), None);
}

#[test]
fn every_name_gets_its_own_patch() {
    let project = Project::new("");
    let mut names: Vec<String> = ["a b", "-x", ":(top)*", "new\nline", "tab\t\"q\"", "加"].map(Into::into).into();
    names.extend((0..1200).map(|number| format!("file-{number}")));
    for (number, name) in names.iter().enumerate() {
        std::fs::write(project.repo.root.join(name), format!("diff --git a/0 b/0\n{number}\n")).unwrap();
    }
    let work = project.submit();
    let patches = project.patches(&work, 1 << 20).unwrap();
    assert_eq!(patches.len(), names.len());
    for (path, patch) in patches {
        assert!(patch.ends_with(&format!("\n+{}\n", names.iter().position(|name| *name == path).unwrap())), "{patch}");
    }
    let counts = project.git().line_counts(&work.delta.tree, &["new\nline", "no", "../x", "", "root", "a b"]);
    assert_eq!(counts.unwrap(), [Some(2), None, None, None, Some(1), Some(2)]);
}

#[cfg(target_os = "linux")]
#[test]
fn bytes_that_are_not_utf8_stay_distinct() {
    let project = Project::new(r#"printf '\351\n' >"$(printf 'caf\351')"; echo >"$(printf 'caf\350')""#);
    let work = project.submit();
    assert_eq!(project.paths(&work), r"caf\xe8 caf\xe9");
    assert!(project.patch(&work).ends_with("+\\xe9\n"));
}

#[test]
fn moves_modes_and_links_are_shown() {
    let project =
        Project::new("seq 50 >old; c old run; git mv old new; echo edit >>new; chmod +x run; ln -sf run root");
    let work = project.submit();
    assert_eq!(project.paths(&work), "new old root run");
    let patches: Vec<_> = project.patches(&work, 2000).unwrap().into_iter().map(|(_, patch)| patch).collect();
    assert!(patches[0].ends_with("--- a/old\n+++ b/new\n@@ -49,3 +49,4 @@\n 49\n 50\n old\n+edit\n"));
    assert_eq!(patches[1], "diff --git a/old b/new\nrename from old\nrename to new\n");
    assert!(patches[2].contains("-root\n") && patches[2].contains("new file mode 120000"));
    assert_eq!(patches[3], "diff --git a/run b/run\nold mode 100644\nnew mode 100755\n");
    project.sh("git reset -q --hard; git rm -q old");
    assert!(project.patch(&project.submit()).ends_with("-50\n-old\n"));
}

#[test]
fn signoffs_are_no_part_of_a_tree() {
    let project =
        Project::new("signoff a; c .countersign/policy.json; git rm -qr .countersign/signoffs; git commit -qm rm");
    let tree = |revision| project.git().stripped_tree(&project.id(revision)).unwrap().to_string();
    assert_eq!([tree("HEAD~2"), tree("HEAD~1")], [project.id("HEAD~3:").to_string(), project.id("HEAD:").to_string()]);
    project.sh("c .countersign/signoffs");
    assert_eq!(tree("HEAD"), project.id("HEAD:").to_string());
}

#[test]
fn sha256_alternates_and_partial_clones_work() {
    let history = "seq 20 >root; c root; git switch -qc f; echo ours >>root; git commit -qam ours; git switch -q main
        seq 0 20 >root; c root; git switch -qc rebased f; git rebase -q main; git config uploadpack.allowFilter true";
    for (init, clone) in
        [("--object-format=sha256", "."), ("", "--shared ."), ("", "--filter=blob:none -n file://$PWD")]
    {
        let origin = Project::unborn(init, &format!("{history}; git switch -q main; git clone -q {clone} ../clone"));
        let project = origin.at("../clone");
        let work = |name| project.git().work(Some(&project.id(name)), Start::Target, None, project.target().as_ref());
        let (before, after) = (work("origin/f").unwrap().0, work("origin/rebased").unwrap().0);
        assert_eq!(project.git().compare(&before.delta, &after.delta).unwrap(), Likeness::Replayed);
        assert!(project.patch(&after).ends_with(" root\n+ours\n"));
    }
}

//! The four tools on real repositories, judged by the text that the reviewer gets.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::MAX_FILE_BYTES;
use super::specs::specs;
use super::words::text;
use crate::failure::Result;
use crate::git::{Git, Repo};
use crate::ids::TreeId;
use crate::process::Context;
use crate::review::browse;

struct Project {
    dir: TempDir,
    tree: TreeId,
}

impl Project {
    fn with(files: &[(&str, &[u8])]) -> Self {
        let mut project = Self { dir: tempfile::tempdir().unwrap(), tree: TreeId::new("unwritten") };
        project.git(&["init", "-q"]);
        for (path, content) in files {
            project.write(path, content);
        }
        project.git(&["add", "-A"]);
        project.tree = TreeId::new(project.git(&["write-tree"]));
        project
    }

    fn sample() -> Self {
        Self::with(&[
            ("README.md", b"# Sum\n"),
            ("src/add.js", b"one\ntwo\nadd(a)\nfour\nADD(b)\nsix\nseven\neight\n"),
            ("src/deep/sub.js", b"sub(add)"),
        ])
    }

    fn write(&self, path: &str, content: &[u8]) {
        let path = self.dir.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn git(&self, args: &[&str]) -> String {
        let mut command = Command::new("git");
        command.env_clear().env("PATH", std::env::var("PATH").unwrap());
        let output = command.args(args).current_dir(self.dir.path()).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    fn blob(&self, content: &str) -> String {
        self.write(".git/scratch", content.as_bytes());
        self.git(&["hash-object", "-w", ".git/scratch"])
    }

    /// Adds an entry that not every file system could hold.
    fn add_entry(&mut self, mode: &str, id: &str, path: &str) {
        self.git(&["update-index", "--add", "--cacheinfo", mode, id, path]);
        self.tree = TreeId::new(self.git(&["write-tree", "--missing-ok"]));
    }

    fn call(&self, tool: &str, arguments: &Value) -> Result<String> {
        let (context, repo) = (Context::for_test(self.dir.path()), Repo::around(self.dir.path()).unwrap());
        browse(&Git { context: &context, repo: &repo }, &self.tree, tool, arguments, 40_000)
            .map(|browsed| text(&browsed))
    }

    fn see(&self, tool: &str, arguments: Value) -> String {
        self.call(tool, &arguments).unwrap()
    }

    fn refusal(&self, tool: &str, arguments: Value) -> String {
        self.call(tool, &arguments).unwrap_err().to_string()
    }

    /// Follows each answer's own advice to the end, and gives the lines that are no notes.
    fn every_page(&self, tool: &str, mut arguments: Value) -> Vec<String> {
        let mut lines = Vec::new();
        loop {
            let page = self.see(tool, arguments.clone());
            assert!(page.len() < 41_000, "a page of {} bytes", page.len());
            lines.extend(page.lines().filter(|line| !line.starts_with('[')).map(str::to_owned));
            let Some((_, advice)) = page.split_once("Continue with ") else { return lines };
            arguments.as_object_mut().unwrap().remove("column");
            for setting in advice.trim_end_matches(".]").split(", ") {
                let (key, value) = setting.split_once('=').unwrap();
                arguments[key] = value.parse::<usize>().unwrap().into();
            }
        }
    }
}

#[test]
fn the_tree_is_seen_whatever_the_directory_settings_and_attributes_say() {
    let project = Project::sample();
    let look = || {
        [
            project.see("read", json!({ "path": "README.md" })),
            project.see("grep", json!({ "pattern": "Sum|sub" })),
            project.see("find", json!({ "pattern": "*.js" })),
            project.see("ls", json!({})),
        ]
    };
    let expected = [
        "1:# Sum",
        "README.md\n1:# Sum\nsrc/deep/sub.js\n1:sub(add)",
        "src/add.js (43 bytes)\nsrc/deep/sub.js (8 bytes)",
        "README.md (6 bytes)\nsrc/",
    ];
    assert_eq!(look(), expected);

    project.git(&["replace", &project.blob("# Sum\n"), &project.blob("replaced\n")]);
    project.write("README.md", b"edited\n");
    project.write("new.js", b"Sum\n");
    fs::remove_dir_all(project.dir.path().join("src")).unwrap();
    project.git(&["add", "-A"]);
    project.write(".gitignore", b"*\n");
    project.write(".git/info/attributes", b"*.js binary\n*.md diff=x filter=x working-tree-encoding=UTF-16\n");
    let settings = ["diff.x.textconv=false", "filter.x.smudge=false", "color.ui=always", "core.abbrev=4"];
    for setting in settings.into_iter().chain(["core.useReplaceRefs=true", "core.ignoreCase=true"]) {
        let (key, value) = setting.split_once('=').unwrap();
        project.git(&["config", key, value]);
    }
    assert_eq!(look(), expected);
}

#[test]
fn a_path_may_be_relative_or_absolute_but_not_outside() {
    let project = Project::sample();
    let root = dunce::canonicalize(project.dir.path()).unwrap().display().to_string();
    for path in ["./README.md", "src/../README.md", &format!("{root}//README.md")] {
        assert_eq!(project.see("read", json!({ "path": path })), "1:# Sum");
    }
    for path in ["", ".", &root] {
        assert_eq!(project.see("read", json!({ "path": path })), "README.md (6 bytes)\nsrc/");
    }
    for path in ["..", "src/../../x", &format!("{root}-beside/README.md")] {
        let expected = format!("{path} is outside the repository. Give a path from its top.");
        assert_eq!(project.refusal("ls", json!({ "path": path })), expected);
    }
    for (path, missing) in [
        (".git/config", "\".git\" at its top"),
        ("src/Add.js", "\"Add.js\" in src"),
        ("README.md/x", "\"x\" in README.md"),
    ] {
        let refusal = project.refusal("read", json!({ "path": path }));
        assert!(refusal.starts_with(&format!("The tree has no {missing}.")), "{refusal}");
    }
}

#[test]
#[cfg(unix)]
fn odd_names_are_plain_text() {
    let project = Project::with(&[("--help", b"a"), (":(top)*", b"b"), ("a\nb", b"c"), ("é [1].js", b"d")]);
    let listing = "--help (1 byte)\n:(top)* (1 byte)\n\"a\\nb\" (1 byte)\né [1].js (1 byte)";
    assert_eq!(project.see("ls", json!({})), listing);
    for (path, line) in [("--help", "1:a"), (":(top)*", "1:b"), ("a\nb", "1:c"), ("é [1].js", "1:d")] {
        assert_eq!(project.see("read", json!({ "path": path })), line);
    }
}

#[test]
fn links_submodules_and_binaries_are_named_as_such() {
    let mut project = Project::with(&[("logo.png", b"\x89PNG\0word"), ("src/a", b"word\n")]);
    let commit = "1".repeat(40);
    project.add_entry("120000", &project.blob("src"), "link");
    project.add_entry("160000", &commit, "vendor");
    project.add_entry("100644", &"2".repeat(40), "unfetched");

    let link = "[link is a symbolic link to src. Links are not followed.]";
    let submodule = format!("[vendor is a submodule at commit {commit}. Its files are not in this tree.]");
    let absent = "[unfetched is in the tree, but this clone does not hold its content.]";
    for (path, expected) in [("link", link), ("link/a", link), ("vendor/x", &submodule), ("unfetched", absent)] {
        for tool in ["read", "ls"] {
            assert_eq!(project.see(tool, json!({ "path": path })), expected);
        }
        for tool in ["grep", "find"] {
            assert_eq!(project.see(tool, json!({ "path": path, "pattern": "a" })), expected);
        }
    }
    assert_eq!(project.see("read", json!({ "path": "logo.png" })), "[logo.png is a binary file of 9 bytes.]");
    let unsearched = "link (symbolic link), unfetched (not in this clone), vendor (submodule at 1111111111)";
    assert_eq!(
        project.see("grep", json!({ "pattern": "word" })),
        format!("logo.png (binary, 9 bytes) matches\nsrc/a\n1:word\n[Not searched: {unsearched}.]")
    );
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let utf16: Vec<u8> = "\u{feff}é\r\nb\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let project = Project::with(&[
        ("bom", "\u{feff}é\nb".as_bytes()),
        ("crlf", "é\r\nb\r\n".as_bytes()),
        ("utf16", &utf16),
        ("latin1", b"\xe9\n"),
        ("empty", b""),
    ]);
    for path in ["bom", "crlf", "utf16"] {
        assert_eq!(project.see("read", json!({ "path": path })), "1:é\n2:b");
    }
    assert_eq!(project.see("grep", json!({ "pattern": "^é$" })), "bom\n1:é\ncrlf\n1:é\nutf16\n1:é");
    let lossy = "1:\u{fffd}\n[Bytes that are not valid text are shown as \u{fffd}.]";
    assert_eq!(project.see("read", json!({ "path": "latin1" })), lossy);
    assert_eq!(project.see("read", json!({ "path": "empty" })), "[The file is empty.]");
}

#[test]
fn grep_takes_the_options_of_the_tool_that_it_replaces() {
    let project = Project::sample();
    let cases = [
        (json!({ "pattern": r"add\(\w\)" }), "src/add.js\n3:add(a)"),
        (json!({ "pattern": "(add", "literal": true }), "src/deep/sub.js\n1:sub(add)"),
        (json!({ "pattern": "add", "path": "src", "glob": "deep/*" }), "src/deep/sub.js\n1:sub(add)"),
        (json!({ "pattern": "u", "glob": "!*.js", "limit": null }), "README.md\n1:# Sum"),
        (json!({ "pattern": "add", "glob": "*.{py,rs}" }), "[No match in 0 files.]"),
        (json!({ "pattern": "nothing", "glob": "" }), "[No match in 3 files.]"),
        (
            json!({ "pattern": "add", "path": "src/add.js", "ignoreCase": true, "context": 1 }),
            "src/add.js\n2-two\n3:add(a)\n4-four\n5:ADD(b)\n6-six",
        ),
        (json!({ "pattern": "add", "limit": 1 }), "src/add.js\n3:add(a)\n[There are more. Continue with offset=2.]"),
    ];
    for (arguments, expected) in cases {
        assert_eq!(project.see("grep", arguments), expected);
    }
}

#[test]
fn a_glob_with_a_slash_starts_at_the_path() {
    let project = Project::sample();
    let cases = [
        (json!({ "pattern": "./src/*.js" }), "src/add.js (43 bytes)"),
        (json!({ "pattern": "**/*.md" }), "README.md (6 bytes)"),
        (json!({ "pattern": "deep/*", "path": "src/" }), "src/deep/sub.js (8 bytes)"),
        (json!({ "pattern": "deep/" }), "src/deep/"),
        (json!({ "pattern": "deep/*" }), "[No path matches.]"),
    ];
    for (arguments, expected) in cases {
        assert_eq!(project.see("find", arguments), expected);
    }
}

#[test]
fn following_each_cut_gives_all_of_a_file() {
    let mut lines: Vec<String> = (0..5000).map(|number| "x".repeat(number % 70)).collect();
    lines[2500] = "加é".repeat(20_000);
    let project = Project::with(&[("long", lines.join("\n").as_bytes())]);
    let mut seen = vec![String::new(); lines.len()];
    for line in project.every_page("read", json!({ "path": "long" })) {
        let (number, text) = line.split_once(':').unwrap();
        seen[number.parse::<usize>().unwrap() - 1] += text;
    }
    assert_eq!(seen, lines);
    let window = project.see("read", json!({ "path": "long", "offset": 2, "limit": 2 }));
    assert_eq!(window, "2:x\n3:xx\n[Lines 2-3 of 5000. Continue with offset=4.]");
}

#[test]
fn following_each_cut_gives_all_of_a_listing_or_a_search() {
    let names: Vec<String> = (0..1200).map(|number| format!("{number:060}")).collect();
    let project = Project::with(&names.iter().map(|name| (name.as_str(), &b"hit"[..])).collect::<Vec<_>>());
    let entries: Vec<_> = names.iter().map(|name| format!("{name} (3 bytes)")).collect();
    assert_eq!(project.every_page("ls", json!({})), entries);
    assert_eq!(project.every_page("find", json!({ "pattern": "*", "limit": 1_000_000 })), entries);
    let hits: Vec<_> = names.iter().flat_map(|name| [name.as_str(), "1:hit"]).collect();
    assert_eq!(project.every_page("grep", json!({ "pattern": "hit", "limit": 1_000_000 })), hits);
}

#[test]
fn large_files_are_searched_up_to_the_limit_and_named_past_it() {
    let minified = format!("{}needle{}", "é".repeat(2_500_000), "x".repeat(1000));
    let huge = vec![b'x'; usize::try_from(MAX_FILE_BYTES).unwrap() + 1];
    let project = Project::with(&[("a.min.js", minified.as_bytes()), ("huge", &huge), ("z", b"needle")]);
    let expected = [
        "a.min.js",
        &format!("1:[from column 2499951] {}needle{}", "é".repeat(50), "x".repeat(394)),
        "z\n1:needle",
        "[Long lines are cut. For the rest, use read with offset and column.]",
        "[Not searched: huge (16777217 bytes).]",
    ];
    assert_eq!(project.see("grep", json!({ "pattern": "needle" })), expected.join("\n"));
    assert!(project.see("read", json!({ "path": "a.min.js", "column": 2_500_001 })).starts_with("1:needlex"));
    assert_eq!(project.see("read", json!({ "path": "huge" })), "[huge has 16777217 bytes, past the limit of 16 MB.]");
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let project = Project::sample();
    let cases = [
        ("bash", json!({}), "There is no tool \"bash\""),
        ("read", json!({}), "missing field `path`"),
        ("read", json!({ "path": "README.md", "lines": 1 }), "unknown field `lines`"),
        ("read", json!({ "path": "README.md", "limit": -1 }), "invalid value: integer `-1`"),
        ("read", json!({ "path": "README.md", "offset": 2 }), "offset 2 is past the end, which is 1."),
        ("read", json!({ "path": "README.md", "column": 6 }), "which has 5 characters."),
        ("ls", json!({ "offset": u64::MAX }), "is past the end, which is 2."),
        ("grep", json!({ "pattern": "(" }), "unclosed group"),
        ("grep", json!({ "pattern": r"(\w{999}){999}" }), "exceeds size limit"),
        ("grep", json!({ "pattern": "a".repeat(2001) }), "limit of 2000 bytes"),
        ("grep", json!({ "pattern": "a", "context": 31 }), "context is at most 30"),
        ("find", json!({ "pattern": "[a" }), "unclosed character class"),
        ("find", json!({ "pattern": "{a,".repeat(500) + &"}".repeat(500) }), "The glob is not valid"),
        ("find", json!({ "pattern": "/src/*" }), "is absolute"),
    ];
    for (tool, arguments, cause) in cases {
        let refusal = project.refusal(tool, arguments);
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn a_tree_that_git_has_lost_is_an_error_and_not_an_empty_answer() {
    let project = Project { tree: TreeId::new("3".repeat(40)), ..Project::sample() };
    assert!(project.refusal("grep", json!({ "pattern": "a" })).contains("ls-tree"));
    assert_eq!(Project::with(&[]).see("ls", json!({})), "[The directory is empty.]");
}

#[test]
fn every_described_parameter_is_accepted() {
    let project = Project::sample();
    assert_eq!(specs().iter().map(|tool| tool.name).collect::<Vec<_>>(), ["read", "grep", "find", "ls"]);
    for tool in specs() {
        let mut arguments = json!({});
        for (key, schema) in tool.parameters["properties"].as_object().unwrap() {
            arguments[key] = match schema["type"].as_str().unwrap() {
                "string" => json!("README.md"),
                "boolean" => json!(true),
                _ => json!(1),
            };
        }
        assert_eq!(project.call(tool.name, &arguments).err(), None);
    }
}

#[test]
fn the_schemas_are_as_short_as_they_can_be() {
    let (text, number, flag) =
        (json!({ "type": "string" }), json!({ "type": "integer" }), json!({ "type": "boolean" }));
    let schema = |mut properties: serde_json::Value, required: &[&str]| {
        properties["path"] = text.clone();
        properties["offset"] = number.clone();
        properties["limit"] = number.clone();
        json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
    };
    let context = json!({ "type": "integer", "maximum": 30 });
    let grep = json!({ "pattern": text, "glob": text, "ignoreCase": flag, "literal": flag, "context": context });
    let expected = [
        schema(json!({ "column": { "type": "integer", "description": "Only to continue a cut line" } }), &["path"]),
        schema(grep, &["pattern"]),
        schema(json!({ "pattern": text }), &["pattern"]),
        schema(json!({}), &[]),
    ];
    assert_eq!(specs().into_iter().map(|tool| tool.parameters).collect::<Vec<_>>(), expected);
}

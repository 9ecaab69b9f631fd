//! Which of a change's files are put back. Only source is: all else might make even an empty test fail.

use super::inline::{ITSELF, Parted};
use super::probe::is_source_file;
use crate::failure::Result;
use crate::git::Git;
use crate::git::file::{Edit, FileVersion};
use crate::policy::{Policy, is_lock_file, is_ours};
use crate::process::read_file;

/// They name dependencies. The bench has those of the change, whatever these say.
const MANIFESTS: [&str; 16] = [
    "package.json",
    "pnpm-workspace.yaml",
    "deno.json",
    "cargo.toml",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "pipfile",
    "go.mod",
    "go.work",
    "gemfile",
    "composer.json",
    "mix.exs",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
];
/// The starts of the names of files that say what is built or run.
const RECIPES: [&str; 16] = [
    "cmakelists.txt",
    "meson.build",
    "makefile",
    "justfile",
    "tox.ini",
    "pytest.ini",
    "vitest.config.",
    "jest.config.",
    "playwright.config.",
    ".mocharc",
    "vite.config.",
    "vitest.setup.",
    "jest.setup.",
    "setuptests.",
    "babel.config.",
    "tsconfig.",
];

/// Folders of what tests use, written without `-` and `_`.
const SUPPORT_DIRS: [&str; 9] =
    ["fixture", "fixtures", "mocks", "testing", "testutil", "testutils", "testhelper", "testhelpers", "testsupport"];
const PROSE: [&str; 4] = [".md", ".mdx", ".rst", ".adoc"];

/// No Rust file that people write is larger.
const MAX_PARSED_BYTES: u64 = 2 * 1024 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Source,
    Test,
    /// What tests use, or a new page of prose. It is unlikely to be the change.
    Support,
    /// A new data file, or a file that only its folder makes a test, as in `src/spec`. It may be the change.
    Unclear,
    Recipe,
    Manifest,
}

/// A path as an [`Edit`] has it, and what it holds without the change.
pub type PutBack = (String, Option<FileVersion>);

#[derive(Default)]
pub struct Split {
    pub source: Vec<PutBack>,
    /// These stay at first. A pass is believed only without them too.
    pub doubtful: Vec<PutBack>,
    /// Those of them that may well be the change.
    pub unclear: Vec<String>,
    /// Those of them that may name source that was put back.
    pub recipes: Vec<String>,
    pub manifests: Vec<String>,
    /// The files with new or changed tests.
    pub tests: Vec<String>,
    /// Whether a test file was changed, or only deleted.
    pub touches_tests: bool,
    /// The files whose new tests go with their source.
    pub lost_tests: Vec<String>,
    pub submodule: Option<String>,
}

impl Split {
    pub fn of(git: &Git, policy: &Policy, edits: &[Edit]) -> Result<Self> {
        let mut split = Self::default();
        for edit in edits.iter().filter(|edit| !is_ours(&edit.path)) {
            let (path, put_back) = (edit.shown_path(), (edit.path.clone(), edit.old.clone()));
            let is_test = policy.is_test_file(&path);
            split.touches_tests |= is_test;
            split.tests.extend((is_test && edit.new.is_some()).then(|| path.clone()));
            match kind_of(edit, policy) {
                Kind::Test => {}
                Kind::Manifest => split.manifests.push(path),
                Kind::Support => split.doubtful.push(put_back),
                Kind::Recipe => {
                    split.doubtful.push(put_back);
                    split.recipes.push(path);
                }
                Kind::Unclear => {
                    split.doubtful.push(put_back);
                    split.unclear.push(path);
                }
                Kind::Source if edit.old.iter().chain(&edit.new).any(FileVersion::is_submodule) => {
                    split.submodule = Some(path);
                }
                Kind::Source if path.ends_with(".rs") => split.add_rust(git, edit)?,
                Kind::Source => split.source.push(put_back),
            }
        }
        Ok(split)
    }

    /// The files that stay, and that say how the project is put together.
    pub fn build_files(&self) -> Vec<String> {
        [&*self.manifests, &*self.recipes].concat()
    }

    /// The manifests that show that a dependency has changed. The old source may fail on the new one.
    pub fn locks(&self) -> Vec<String> {
        self.manifests.iter().filter(|path| pins_versions(path)).cloned().collect()
    }

    pub fn restored(&self) -> Vec<String> {
        self.source.iter().map(|(path, _)| path.replace(r"\\", r"\")).collect()
    }

    fn add_rust(&mut self, git: &Git, edit: &Edit) -> Result<()> {
        let path = edit.shown_path();
        let [old_text, new_text] = [text_of(git, edit.old.as_ref())?, text_of(git, edit.new.as_ref())?];
        let [Some(old), Some(new)] = [&old_text, &new_text].map(|text| text.as_deref().and_then(Parted::of)) else {
            self.lost_tests.extend(new_text.as_ref().is_none_or(|text| text.contains("test")).then_some(path));
            self.source.push((edit.path.clone(), edit.old.clone()));
            return Ok(());
        };
        let is_test_module = new.test_modules.iter().any(|name| name == ITSELF) || is_declared_for_tests(git, &path);
        let has_new_tests = is_test_module || new.has_tests_beyond(&old);
        let (grafted, is_whole) = old.with_tests_of(&new);
        // Nothing would name a new file's module.
        let are_kept = is_test_module || (is_whole && edit.old.is_some());
        if has_new_tests && are_kept {
            self.touches_tests = true;
            self.tests.push(path.clone());
        }
        if is_test_module || (edit.old.is_some() && edit.new.is_some() && new.has_same_code_as(&old)) {
            return Ok(());
        }
        self.lost_tests.extend(((has_new_tests && !are_kept) || new.has_examples_beyond(&old)).then_some(path));
        let version = match &edit.old {
            Some(old) if has_new_tests => Some(FileVersion { id: git.write_blob(grafted.into())?, ..old.clone() }),
            old => old.clone(),
        };
        self.source.push((edit.path.clone(), version));
        Ok(())
    }
}

fn pins_versions(path: &str) -> bool {
    is_lock_file(path) || (path.to_lowercase().contains("requirements") && path.ends_with(".txt"))
}

fn is_manifest(path: &str) -> bool {
    pins_versions(path) || path.rsplit('/').next().is_some_and(|name| MANIFESTS.contains(&&*name.to_lowercase()))
}

/// Whether a bench may hold something for this edit that the base would not have.
pub fn may_change_dependencies(edit: &Edit) -> bool {
    is_manifest(&edit.path) || edit.old.iter().chain(&edit.new).any(FileVersion::is_submodule)
}

fn kind_of(edit: &Edit, policy: &Policy) -> Kind {
    let path = &edit.path.to_lowercase();
    let mut folders: Vec<&str> = path.split('/').collect();
    let name = folders.pop().unwrap_or_default();
    let is_in = |names: &[&str]| folders.iter().any(|folder| names.contains(&&*folder.replace(['-', '_'], "")));
    if policy.is_test_file(&edit.path) {
        let is_named_so = edit.path.rsplit('/').next().is_some_and(|name| policy.is_test_file(name));
        let is_sure = is_named_so || path.contains("__/") || !policy.has_default_test_files();
        if !is_sure && is_in(&["src", "lib", "spec"]) { Kind::Unclear } else { Kind::Test }
    } else if is_manifest(&edit.path) {
        Kind::Manifest
    } else if RECIPES.iter().any(|start| name.starts_with(start)) {
        Kind::Recipe
    } else if is_in(&SUPPORT_DIRS) || (edit.old.is_none() && PROSE.iter().any(|end| name.ends_with(end))) {
        Kind::Support
    } else if edit.old.is_none() && !is_source_file(&edit.path) {
        Kind::Unclear
    } else {
        Kind::Source
    }
}

/// A file that is not there is empty. None for one that cannot be parsed.
fn text_of(git: &Git, version: Option<&FileVersion>) -> Result<Option<String>> {
    let Some(version) = version else { return Ok(Some(String::new())) };
    if !version.is_plain_file() || git.blob_sizes(&[&version.id])?.iter().any(|bytes| *bytes > MAX_PARSED_BYTES) {
        return Ok(None);
    }
    Ok(git.blobs(&[&version.id])?.pop().and_then(|bytes| String::from_utf8(bytes).ok()))
}

/// Whether the module above the file has it as `#[cfg(test)] mod name;`.
fn is_declared_for_tests(git: &Git, path: &str) -> bool {
    let module = git.repo.root.join(path.trim_end_matches(".rs").trim_end_matches("/mod"));
    let (Some(name), Some(folder)) = (module.file_name(), module.parent()) else { return false };
    let declaration = format!("mod {};", name.display());
    let above =
        ["mod.rs", "lib.rs", "main.rs"].map(|file| folder.join(file)).into_iter().chain([folder.with_extension("rs")]);
    let mut texts = above.filter_map(|file| read_file(&file).ok()).filter(|text| text.contains(&declaration));
    texts.any(|text| Parted::of(&text).is_some_and(|it| it.test_modules.iter().any(|it| name == it.as_str())))
}

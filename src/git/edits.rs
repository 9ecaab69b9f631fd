//! Changes as lists of files with their hashes, and the objects behind those hashes.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::Git;
use super::diff::DiffEntry;
use super::file::{Edit, FileVersion};
use super::parse::{absent, escaped, records, unreadable};
use super::work::Delta;
use crate::failure::Result;
use crate::ids::TreeId;

fn exact_path(raw: &[u8]) -> String {
    raw.split(|byte| *byte == b'\\').map(escaped).collect::<Vec<_>>().join("\\\\")
}

impl From<DiffEntry> for Edit {
    fn from(entry: DiffEntry) -> Self {
        Self { path: exact_path(&entry.path), old: entry.old, new: entry.new }
    }
}

/// Takes the bytes before the next `end` off `rest`, and `end` with them.
fn take_until<'a>(rest: &mut &'a [u8], end: u8) -> Option<&'a [u8]> {
    let length = rest.iter().position(|byte| *byte == end)?;
    let taken = &rest[..length];
    *rest = &rest[length + 1..];
    Some(taken)
}

/// Git repeats each pair of trees on a line, and follows it with an entry that starts with a colon for each file.
fn parse_lists(mut rest: &[u8]) -> Option<Vec<Vec<Edit>>> {
    let mut lists: Vec<Vec<Edit>> = Vec::new();
    while !rest.is_empty() {
        if !rest.starts_with(b":") {
            take_until(&mut rest, b'\n')?;
            lists.push(Vec::new());
            continue;
        }
        let fields = take_until(&mut rest, 0)?;
        let path = take_until(&mut rest, 0)?;
        lists.last_mut()?.push(DiffEntry::parse(fields, path)?.into());
    }
    Some(lists)
}

impl Git<'_> {
    /// The files that differ between two commits or trees, sign-offs included.
    pub fn edits(&self, from: &str, to: &str) -> Result<Vec<Edit>> {
        let entries = self.differing_entries(&TreeId::new(from), &TreeId::new(to))?;
        Ok(entries.into_iter().map(Edit::from).collect())
    }

    /// The edits of each change, from one run of git. All their trees must exist.
    pub fn edits_of(&self, changes: &[&Delta]) -> Result<Vec<Vec<Edit>>> {
        let Some(first) = changes.first() else { return Ok(Vec::new()) };
        let pairs: String = changes.iter().map(|delta| format!("{} {}\n", delta.base_tree, delta.tree)).collect();
        let private = self.private_dir(first.tree.as_str())?;
        let args = ["diff-tree", "--stdin", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none"];
        let output = self.private_command(&private, &args)?.stdin(pairs).bytes()?;
        let lists = parse_lists(&output).filter(|lists| lists.len() == changes.len());
        lists.ok_or_else(|| unreadable("diff-tree", &output))
    }

    /// The same, with None for a change whose trees git has collected.
    pub fn edits_if_kept(&self, changes: &[&Delta]) -> Result<Vec<Option<Vec<Edit>>>> {
        let missing = self.missing(&changes.iter().flat_map(|delta| delta.trees()).collect::<Vec<_>>())?;
        let is_kept = |delta: &&Delta| !delta.trees().iter().any(|tree| missing.contains(tree));
        let mut lists = self.edits_of(&changes.iter().copied().filter(is_kept).collect::<Vec<_>>())?.into_iter();
        Ok(changes.iter().map(|delta| if is_kept(delta) { lists.next() } else { None }).collect())
    }

    /// The versions of those files of a commit or tree that `is_wanted` picks by their paths.
    pub fn versions(&self, tree: &str, is_wanted: impl Fn(&str) -> bool) -> Result<HashMap<String, FileVersion>> {
        self.versions_in(tree, &[], is_wanted)
    }

    /// The same for known paths. A few are looked up without listing the whole tree.
    pub fn versions_at(&self, tree: &str, paths: &BTreeSet<&str>) -> Result<HashMap<String, FileVersion>> {
        let is_plain = |path: &&str| {
            !path.contains(['\\', '\0']) && !path.split('/').any(|it| matches!(it, "" | "." | "..")) && path.len() < 300
        };
        let named: Vec<&str> =
            paths.iter().copied().filter(|_| paths.len() <= 100 && paths.iter().all(is_plain)).collect();
        if paths.is_empty() {
            return Ok(HashMap::new());
        }
        self.once(format!("versions {tree} {paths:?}"), || self.versions_in(tree, &named, |path| paths.contains(path)))
    }

    fn versions_in(
        &self,
        tree: &str,
        only: &[&str],
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<HashMap<String, FileVersion>> {
        let listing = self.command(&["ls-tree", "-r", "-z", "--full-tree", tree, "--"])?.args(only);
        let listed = listing.env("GIT_LITERAL_PATHSPECS", "1").bytes()?;
        let mut versions = HashMap::new();
        for mut entry in records(&listed) {
            let fields = escaped(take_until(&mut entry, b'\t').unwrap_or_default());
            let [mode, _, id] = fields.split(' ').collect::<Vec<_>>()[..] else {
                return Err(unreadable("ls-tree", entry));
            };
            let path = exact_path(entry);
            if is_wanted(&path) {
                versions.insert(path, FileVersion { mode: mode.into(), id: id.into() });
            }
        }
        Ok(versions)
    }

    /// A tree for each list, in which each file is named by its place in the list. The files need not exist.
    pub fn flat_trees(&self, lists: &[Vec<Option<&FileVersion>>]) -> Result<Vec<TreeId>> {
        let mut listing = String::new();
        for list in lists {
            for (number, version) in list.iter().enumerate() {
                let Some(version) = version else { continue };
                let kind = if version.is_submodule() { "commit" } else { "blob" };
                listing.push_str(&format!("{} {kind} {}\t{number:09}\n", version.mode, version.id));
            }
            listing.push('\n');
        }
        let any_version = lists.iter().flatten().flatten().next();
        let private = self.private_dir(any_version.map_or("", |version| &version.id))?;
        let output = self.private_command(&private, &["mktree", "--batch", "--missing"])?.stdin(listing).text()?;
        let trees: Vec<TreeId> = output.lines().map(TreeId::new).collect();
        if trees.len() == lists.len() { Ok(trees) } else { Err(unreadable("mktree", output.as_bytes())) }
    }

    /// `tree`, with other `versions` of some of the files in which it differs from `base`. None drops a file.
    pub fn mixed_tree(
        &self,
        base: &TreeId,
        tree: &TreeId,
        versions: &HashMap<String, Option<FileVersion>>,
    ) -> Result<TreeId> {
        let mut entries = Vec::new();
        for entry in self.differing_entries(base, tree)? {
            let fields = match versions.get(&exact_path(&entry.path)) {
                Some(Some(version)) => format!("{} {}\t", version.mode, version.id),
                // Mode 0 drops the path, whatever hash follows it.
                Some(None) => format!("0 {base}\t"),
                None => continue,
            };
            entries.extend([fields.as_bytes(), &entry.path, b"\0"].concat());
        }
        let private = self.private_dir(tree.as_str())?;
        self.private_command(&private, &["read-tree", tree.as_str()])?.text()?;
        self.private_command(&private, &["update-index", "-z", "--index-info"])?.stdin(entries).text()?;
        self.private_command(&private, &["write-tree", "--missing-ok"])?.text().map(TreeId::new)
    }

    /// Gives its hash.
    pub fn write_blob(&self, content: Vec<u8>) -> Result<String> {
        self.command(&["hash-object", "-w", "--no-filters", "--stdin"])?.stdin(content).text()
    }

    /// Those of `ids` that the repository lacks.
    pub fn missing<'i>(&self, ids: &[&'i str]) -> Result<HashSet<&'i str>> {
        let objects = self.look_up(ids)?;
        Ok(ids.iter().zip(objects).filter(|(_, object)| object.is_none()).map(|(id, _)| *id).collect())
    }

    /// None if `answer` failed because git has collected one of `needed`. Any other failure stays one.
    pub fn unless_collected<T>(&self, needed: &[&str], answer: Result<T>) -> Result<Option<T>> {
        match answer {
            Err(failure) if self.missing(needed)?.is_empty() => Err(failure),
            answer => Ok(answer.ok()),
        }
    }

    /// The size in bytes of each blob. None of them is read.
    pub fn blob_sizes(&self, ids: &[&str]) -> Result<Vec<u64>> {
        let objects = self.look_up(ids)?.into_iter().zip(ids);
        objects.map(|(object, id)| object.map(|object| object.bytes).ok_or_else(|| absent(id))).collect()
    }

    /// The content of each blob. Ask for their sizes first.
    pub fn blobs(&self, ids: &[&str]) -> Result<Vec<Vec<u8>>> {
        self.read_blobs(ids, |blob| {
            let mut bytes = Vec::new();
            blob.read_to_end(&mut bytes)?;
            Ok(bytes)
        })
    }
}

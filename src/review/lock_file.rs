//! What matters in a lock file's diff that is too long to read: where code comes from, and which versions.
//!
//! It reads lines and no format, so that one reading serves every package manager.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

/// On these hosts anyone can publish, so it is the repository that tells a source.
const FORGES: [&str; 4] = ["github.com", "gitlab.com", "bitbucket.org", "codeberg.org"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Digest {
    /// The hosts, and the repositories on forges, that the old file did not name. Hosts come first.
    pub new_sources: Vec<String>,
    /// Each package with its versions before and after, where those differ.
    pub versions: Vec<(String, [Vec<String>; 2])>,
}

type Versions<'a> = BTreeMap<&'a str, BTreeSet<&'a str>>;

pub fn digest(old: &str, new: &str) -> Option<Digest> {
    let reader = Reader::new().ok()?;
    let known = reader.sources(old);
    let mut new_sources: Vec<String> = reader.sources(new).into_iter().filter(|it| !known.contains(it)).collect();
    new_sources.sort_by_key(|source| source.matches('/').count());
    let (before, after) = (reader.versions(old), reader.versions(new));
    let names: BTreeSet<&str> = before.keys().chain(after.keys()).copied().collect();
    let of = |versions: &Versions, name| versions.get(name).into_iter().flatten().map(|it| it.to_string()).collect();
    let changed = names.into_iter().filter(|name| before.get(name) != after.get(name));
    let versions = changed.map(|name| (name.to_owned(), [of(&before, name), of(&after, name)])).collect();
    Some(Digest { new_sources, versions })
}

struct Reader {
    /// A scheme, a host, and the start of a path.
    source: Regex,
    /// A line with a name and a version, as in pnpm, bun, Deno, Go, Bundler, CocoaPods, Gradle and Mix.
    pair: Regex,
    /// A line that holds one field of a package, or opens one.
    field: Regex,
}

impl Reader {
    fn new() -> Result<Self, regex::Error> {
        Ok(Self {
            source: Regex::new(
                r#"(?-u)([a-z][a-z+]*://|git@|github:)(?:[\w.~%:+=!$&*-]*@)?([\w.-]+(?::\d+)?)([/:][\w.-]+(?:/[\w.-]+)?)?"#,
            )?,
            pair: Regex::new(
                r#"(?-u)^[ -]*["'/]*(?:[\w@/.-]+": \[")?(@?[\w./:-]+?)(?:@| v| \(|:|": \{:hex, :\w+, ")(\d[\w.+-]*\.[\w.+-]+)"#,
            )?,
            field: Regex::new(r#"^( *)"?([^"]*?)"?(?: ?[:=] ?| )(?:"([^"]*)"|([0-9]\S*)|\{|\[)?,?$"#)?,
        })
    }

    fn sources(&self, text: &str) -> BTreeSet<String> {
        // JSON may escape a slash.
        let text = text.replace("\\/", "/");
        let source = |found: regex::Captures| {
            let is_forge = found[1].starts_with("git") || FORGES.iter().any(|forge| found[2].ends_with(forge));
            let path = found.get(3).filter(|_| is_forge).map_or("", |path| path.as_str());
            format!("{}{}{path}", &found[1], &found[2])
        };
        self.source.captures_iter(&text).map(source).collect()
    }

    fn versions<'a>(&self, text: &'a str) -> Versions<'a> {
        let mut versions = Versions::new();
        // The lines that have opened a block or named a package, each with its indentation.
        let mut names: Vec<(usize, &str)> = Vec::new();
        for line in text.lines().map(str::trim_end) {
            if let Some((_, [name, version])) = self.pair.captures(line).map(|found| found.extract()) {
                versions.entry(name).or_default().insert(version);
            }
            let Some(found) = self.field.captures(line) else { continue };
            let (indent, key) = (found[1].len(), found.get(2).map_or("", |key| key.as_str()));
            let value = found.get(3).or(found.get(4)).map(|value| value.as_str());
            // A name stands beside its package's fields, and a block's opening before them.
            let place = 2 * indent + 1;
            names.retain(|(own, _)| *own < place);
            match (key, value) {
                ("name" | "identity", Some(name)) => names.push((place - 1, name)),
                ("version" | "resolved" | "rev", Some(version)) if !version.contains(':') => {
                    if let Some((_, name)) = names.last() {
                        versions.entry(package_in(name)).or_default().insert(version);
                    }
                }
                (_, None) if !line.ends_with('[') && !["state", "locked"].contains(&key) => names.push((place, key)),
                _ => {}
            }
        }
        versions
    }
}

/// From a key such as `node_modules/a/node_modules/b`, or yarn's `b@^1.0.0, b@^1.1.0`.
fn package_in(key: &str) -> &str {
    let name = key.rsplit("node_modules/").next().unwrap_or(key);
    name.char_indices().find(|(at, letter)| *at > 0 && *letter == '@').map_or(name, |(at, _)| &name[..at])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_found_in_each_format() {
        for text in [
            "{\n  \"packages\": {\n    \"node_modules/a/node_modules/left\": {\n      \"version\": \"1.2.V\",\n      \"resolved\": \"https://r/x\"\n    }\n  }\n}",
            "left@^1.0.0, left@^1.1.0:\n  version \"1.2.V\"\n",
            "\"left@npm:^1.0.0\":\r\n  version: 1.2.V\r\n",
            "[[package]]\nname = \"other\"\nversion = \"3.0.0\"\n\n[[package]]\nname = \"left\"\nversion = \"1.2.V\"\n",
            "packages:\n  left@1.2.V:\n    resolution: {}\n",
            "    \"left\": [\"left@1.2.V\", \"\", {}],\n",
            "left v1.2.V h1:abc=\nleft v1.2.V/go.mod h1:abc=\n",
            "  specs:\n    left (1.2.V)\n",
            "left:1.2.V=compileClasspath\n",
            "  \"left\": {:hex, :left, \"1.2.V\", \"abc\"},\n",
            "{\n  \"packages\": [\n    {\n      \"name\": \"left\",\n      \"version\": \"1.2.V\",\n    }\n",
            "  \"left\": {\n    \"hashes\": [\n      \"abc\"\n    ],\n    \"version\": \"1.2.V\"\n  }\n",
            "  left:\n    description:\n      name: left\n    version: \"1.2.V\"\n",
        ] {
            let versions = vec![("left".into(), [vec!["1.2.3".into()], vec!["1.2.4".into()]])];
            let expected = Digest { new_sources: Vec::new(), versions };
            assert_eq!(digest(&text.replace('V', "3"), &text.replace('V', "4")), Some(expected), "{text}");
        }
    }

    #[test]
    fn a_new_host_scheme_or_repository_is_a_new_source() {
        let old = "https://registry.example/a.tgz git+https://github.com/us/lib#abc";
        let new = r"https://registry.example/b.tgz git+https://github.com/them/lib#abc http://registry.example/a.tgz
            https://registry.example@other.example/a.tgz https:\/\/escaped.example\/a github:them/tool";
        let sources = [
            "github:them/tool",
            "http://registry.example",
            "https://escaped.example",
            "https://other.example",
            "git+https://github.com/them/lib",
        ];
        assert_eq!(digest(old, new).unwrap().new_sources, sources);
    }
}

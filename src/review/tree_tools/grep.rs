//! Searching the files of a tree. `git grep` would heed settings and attributes, and its syntax is not that of Pi's tool.

use std::collections::VecDeque;

use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::Deserialize;

use super::failure::BrowseFailure;
use super::glob::PathGlob;
use super::page::{LABEL_BYTES, Portion, Portioner};
use super::paths::{join, locate};
use super::read::{Part, decode, open};
use super::{Browsed, MAX_FILE_BYTES, require_short};
use crate::failure::Result;
use crate::git::Git;
use crate::git::browse::{Blob, Depth, Node, TreeEntry};
use crate::ids::TreeId;
use crate::secrets::Masker;
use crate::text::head;

const DEFAULT_HITS: usize = 100;

/// With [`MAX_LINE_BYTES`], this keeps one hit well within a page.
const MAX_CONTEXT_LINES: usize = 30;
const MAX_LINE_BYTES: usize = 500;

/// How much of a long line is shown before its match.
const LEAD_BYTES: usize = 100;

/// The paths of the files to search are held in memory.
const MAX_FILES: usize = 250_000;

/// Files are read in batches, so that a full page ends the search early.
const BATCH_BYTES: u64 = 4 * 1024 * 1024;

const UNSEARCHED_NAMED: usize = 5;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct GrepArguments {
    pattern: String,
    path: Option<String>,
    glob: Option<String>,
    ignore_case: Option<bool>,
    literal: Option<bool>,
    #[schemars(range(max = MAX_CONTEXT_LINES))]
    context: Option<usize>,
    offset: Option<usize>,
    limit: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Matches {
    pub hits: Portion<Hit>,
    pub file_count: usize,
    /// The first few links, submodules, and files that are too large or absent.
    pub unsearched: Vec<TreeEntry>,
    pub unsearched_count: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hit {
    /// One line that matches, with those of its context that the hits beside it do not hold.
    Text {
        path: String,
        lines: Vec<FoundLine>,
    },
    Binary {
        path: String,
        size: u64,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FoundLine {
    pub number: usize,
    pub text: String,
    pub is_match: bool,
    /// For a line that was cut, the character at which `text` starts, counted from 1.
    pub column: Option<usize>,
}

#[derive(Default)]
struct Scope {
    files: Vec<(String, Blob)>,
    file_count: usize,
    unsearched: Vec<TreeEntry>,
    unsearched_count: usize,
}

impl Scope {
    fn add(&mut self, path: String, node: Node) {
        match node {
            Node::Directory(_) => {}
            Node::File(blob) if blob.size <= MAX_FILE_BYTES => {
                self.file_count += 1;
                if self.file_count <= MAX_FILES {
                    self.files.push((path, blob));
                }
            }
            node => {
                self.unsearched_count += 1;
                if self.unsearched_count <= UNSEARCHED_NAMED {
                    self.unsearched.push(TreeEntry { path, node });
                }
            }
        }
    }
}

pub(super) fn grep(git: &Git, tree: &TreeId, arguments: &GrepArguments, page_bytes: usize) -> Result<Browsed> {
    let regex = compile(arguments)?;
    let glob = arguments.glob.as_deref().filter(|glob| !glob.is_empty()).map(PathGlob::new).transpose()?;
    let context = arguments.context.unwrap_or(0);
    if context > MAX_CONTEXT_LINES {
        return Err(BrowseFailure::TooMuchContext { max_lines: MAX_CONTEXT_LINES }.into());
    }

    let start = locate(git, tree, arguments.path.as_deref())?;
    let mut scope = Scope::default();
    match &start.node {
        Node::Directory(directory) => git.walk_tree(directory, Depth::Descendants, |entry| {
            if glob.as_ref().is_none_or(|glob| glob.matches(&entry.path)) {
                scope.add(join(&start.path, &entry.path), entry.node);
            }
        })?,
        Node::File(_) => scope.add(start.path, start.node),
        _ => return open(git, start, Part::default(), page_bytes),
    }
    let Scope { files, file_count, unsearched, unsearched_count } = scope;
    if file_count > MAX_FILES {
        return Err(BrowseFailure::TooManyFiles { max_files: MAX_FILES }.into());
    }

    let mut searcher = Searcher {
        masker: git.context.masker(),
        regex,
        context,
        pager: Portioner::new(arguments.offset, arguments.limit, DEFAULT_HITS, page_bytes),
    };
    let mut rest = files.as_slice();
    while !rest.is_empty() && !searcher.pager.is_full() {
        let (batch, later) = rest.split_at(batch_length(rest));
        let blobs: Vec<&Blob> = batch.iter().map(|(_, blob)| blob).collect();
        git.stream_blobs(&blobs, |index, bytes| searcher.search(&batch[index].0, bytes))?;
        rest = later;
    }
    Ok(Browsed::Searched(Matches { hits: searcher.pager.finish()?, file_count, unsearched, unsearched_count }))
}

fn compile(arguments: &GrepArguments) -> Result<Regex, BrowseFailure> {
    require_short(&arguments.pattern)?;
    let is_literal = arguments.literal == Some(true);
    let pattern = if is_literal { regex::escape(&arguments.pattern) } else { arguments.pattern.clone() };
    RegexBuilder::new(&pattern)
        .case_insensitive(arguments.ignore_case == Some(true))
        .build()
        .map_err(|error| BrowseFailure::BadRegex { detail: error.to_string() })
}

/// How many of `files` to read at once: at least one.
fn batch_length(files: &[(String, Blob)]) -> usize {
    let mut bytes = 0;
    let fitting = files.iter().take_while(|(_, blob)| {
        bytes += blob.size;
        bytes <= BATCH_BYTES
    });
    fitting.count().max(1)
}

struct Searcher {
    masker: Masker,
    regex: Regex,
    context: usize,
    pager: Portioner<Hit>,
}

impl Searcher {
    fn search(&mut self, path: &str, bytes: &[u8]) {
        let decoded = decode(&self.masker, path, bytes);
        if decoded.is_binary {
            if decoded.text.lines().any(|line| self.regex.is_match(line)) {
                let hit = Hit::Binary { path: path.to_owned(), size: bytes.len() as u64 };
                self.pager.offer(hit, path.len() + LABEL_BYTES);
            }
            return;
        }

        let mut lines = (1..).zip(decoded.text.lines()).peekable();
        let mut before = VecDeque::new();
        while let Some((number, line)) = lines.next().filter(|_| !self.pager.is_full()) {
            let Some(found) = self.regex.find(line) else {
                before.push_back((number, line));
                if before.len() > self.context {
                    before.pop_front();
                }
                continue;
            };
            let mut shown: Vec<_> = before.drain(..).map(|(number, line)| found_line(number, line, None)).collect();
            shown.push(found_line(number, line, Some(found.start())));
            for _ in 0..self.context {
                let Some((number, line)) = lines.next_if(|(_, line)| !self.regex.is_match(line)) else { break };
                shown.push(found_line(number, line, None));
            }
            let bytes = shown.iter().map(|line| line.text.len() + LABEL_BYTES).sum::<usize>() + path.len();
            self.pager.offer(Hit::Text { path: path.to_owned(), lines: shown }, bytes);
        }
    }
}

/// A long line is cut around its match.
fn found_line(number: usize, line: &str, match_start: Option<usize>) -> FoundLine {
    let is_match = match_start.is_some();
    if line.len() <= MAX_LINE_BYTES {
        return FoundLine { number, text: line.to_owned(), is_match, column: None };
    }
    let skipped = head(line, match_start.unwrap_or(0).saturating_sub(LEAD_BYTES));
    let text = head(&line[skipped.len()..], MAX_LINE_BYTES).to_owned();
    FoundLine { number, text, is_match, column: Some(skipped.chars().count() + 1) }
}

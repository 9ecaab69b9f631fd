//! A pass counts only if the whole change was delivered to its reviewer.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::failure::ReviewFailure;
use crate::actor::Caller;
use crate::change::content::Content;
use crate::failure::Result;
use crate::git::file::ChangedFile;
use crate::ids::{CommitId, SessionId, UnitId};

/// The most diff that a reviewer is given.
pub const MAX_DIFF_BYTES: usize = 1024 * 1024;

/// One page of a dossier, in words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Page {
    /// From 1.
    pub number: usize,
    pub of: usize,
    pub text: String,
}

/// One reviewer's way through one dossier.
#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    pub content: Content,
    /// The files that the dossier names and does not show.
    pub not_shown: Vec<String>,
    /// Its largest files, where the diff is past the limit and so no page holds it.
    pub too_large: Option<Vec<ChangedFile>>,
    /// For a person: the end of the branch that they were asked about.
    pub branch_end: Option<CommitId>,
    /// For a reviewer that we started: the user's own words, and that its tools read from git.
    pub prompts: Vec<String>,
    pub sees_the_tree: bool,
    pages: Arc<[String]>,
    /// For each page, the reviewer's turn in which it was first delivered.
    delivered_in: Vec<Option<u32>>,
    completed_in: Option<u32>,
}

impl Reading {
    pub fn new(content: Content, pages: Vec<String>) -> Self {
        Self {
            content,
            not_shown: Vec::new(),
            too_large: None,
            branch_end: None,
            prompts: Vec::new(),
            sees_the_tree: false,
            delivered_in: vec![None; pages.len()],
            pages: pages.into(),
            completed_in: None,
        }
    }

    /// Asking for a dossier again, or for its whole diff, takes away nothing that was delivered.
    pub fn after(mut self, earlier: Option<Self>) -> Self {
        let Some(earlier) = earlier else { return self };
        self.prompts = earlier.prompts;
        if earlier.content == self.content {
            self.sees_the_tree = earlier.sees_the_tree;
            self.completed_in = earlier.completed_in;
            if earlier.pages == self.pages {
                self.delivered_in = earlier.delivered_in;
            }
        }
        self
    }

    pub fn deliver(&mut self, number: usize, turn: u32) -> Result<Page> {
        let of = self.pages.len();
        if !(1..=of).contains(&number) {
            return Err(ReviewFailure::NoSuchPage { page: number, of }.into());
        }
        self.delivered_in[number - 1].get_or_insert(turn);
        if self.too_large.is_none() && self.delivered_in.iter().all(Option::is_some) {
            self.completed_in.get_or_insert(turn);
        }
        Ok(Page { number, of, text: self.pages[number - 1].clone() })
    }

    /// For a program, which has no turns. The text is not kept.
    pub fn deliver_whole(&mut self) -> Page {
        let text = self.pages.concat();
        self.pages = Arc::default();
        self.delivered_in = Vec::new();
        if self.too_large.is_none() {
            self.completed_in = Some(0);
        }
        Page { number: 1, of: 1, text }
    }

    /// A model writes all the calls of one turn before it sees any result, so a page from this very turn is unread.
    pub fn is_complete(&self, turn: Option<u32>) -> bool {
        self.completed_in.is_some_and(|completed| Some(completed) != turn)
    }

    /// The first page that was never delivered, or else the first that came only in this turn.
    pub fn next_page(&self, turn: u32) -> usize {
        let position = |wanted| self.delivered_in.iter().position(|delivered| *delivered == wanted);
        position(None).or(position(Some(turn))).unwrap_or(0) + 1
    }
}

/// A reviewer's session (none for a person) and a unit.
type Key = (Option<SessionId>, UnitId);

#[derive(Default)]
pub struct Readings(Mutex<HashMap<Key, Reading>>);

impl Readings {
    fn readings(&self) -> MutexGuard<'_, HashMap<Key, Reading>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn keep(&self, caller: Caller, id: &UnitId, reading: Reading) {
        self.readings().insert((caller.signature().session, id.clone()), reading);
    }

    pub fn get(&self, caller: Caller, id: &UnitId) -> Option<Reading> {
        self.readings().get(&(caller.signature().session, id.clone())).cloned()
    }

    pub fn forget(&self, caller: Caller, id: &UnitId) {
        self.readings().remove(&(caller.signature().session, id.clone()));
    }
}

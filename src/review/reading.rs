//! A pass counts only if the whole change was delivered to its reviewer.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::content::Content;
use super::diff::Diff;
use super::dossier::words::pages;
use super::dossier::{Dossier, Material};
use super::failure::ReviewFailure;
use super::page_request::PageRequest;
use super::recipient::{Recipient, Window};
use crate::actor::Caller;
use crate::failure::Result;
use crate::git::file::ChangedFile;
use crate::ids::{CommitId, SessionId, UnitId};
use crate::policy::guidelines::Guideline;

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

/// What a reviewer is asked about, as it stands.
pub trait Case {
    fn id(&self) -> &UnitId;

    fn content(&self) -> Result<Content>;

    /// With `is_whole`, it has the whole diff even where an increment would do.
    fn dossier(&self, is_whole: bool, guideline_bytes: usize) -> Result<Dossier>;
}

/// One reviewer's way through one dossier. The default has been shown nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reading {
    recipient: Recipient,
    pub content: Option<Content>,
    /// The files that the dossier names and does not show.
    pub not_shown: Vec<String>,
    /// The guidelines that did not fit whole.
    pub cut_guidelines: Vec<String>,
    /// For a person: the end of the branch that they were asked about.
    pub branch_end: Option<CommitId>,
    /// Its largest files, where the diff is past the limit and so no page holds it.
    too_large: Option<Vec<ChangedFile>>,
    pages: Arc<[String]>,
    /// For each page, the reviewer's turn in which it was first delivered.
    delivered_in: Vec<Option<u32>>,
    completed_in: Option<u32>,
    /// Evidence that came after the dossier, with the turn in which it was delivered.
    late: Option<(String, Option<u32>)>,
}

impl Reading {
    pub fn by(recipient: Recipient) -> Self {
        Self { recipient, ..Self::default() }
    }

    /// A person answers for what they choose to read.
    pub fn of_person(content: Content, branch_end: Option<CommitId>) -> Self {
        Self { content: Some(content), branch_end, ..Self::default() }
    }

    /// Delivers a page in a model's `turn`. A program has no turns, and gets the whole dossier as one page.
    pub fn page(&mut self, case: &dyn Case, request: PageRequest, turn: Option<u32>) -> Result<Page> {
        let goes_on = request.page > 1 && !request.is_whole && self.content == Some(case.content()?);
        if !goes_on {
            self.open(case, request.is_whole, turn.is_some())?;
        }
        let page = self.deliver(request.page, turn.unwrap_or(0))?;
        if turn.is_none() {
            (self.pages, self.delivered_in) = Default::default();
        }
        Ok(page)
    }

    /// Asking for a dossier again, or for its whole diff, takes away nothing that was delivered.
    fn open(&mut self, case: &dyn Case, is_whole: bool, is_paged: bool) -> Result<()> {
        let write = |spare_bytes| -> Result<(Dossier, Arc<[String]>)> {
            let dossier = case.dossier(is_whole, self.recipient.guideline_bytes(spare_bytes))?;
            let pages = pages(&dossier, self.recipient, is_paged).into();
            Ok((dossier, pages))
        };
        let (mut dossier, mut pages) = write(0)?;
        let spare_bytes = self.recipient.spare_after(bytes_of(&pages));
        if spare_bytes > 0 && dossier.guidelines.iter().any(Guideline::is_cut) {
            (dossier, pages) = write(spare_bytes)?;
        }
        let bytes = bytes_of(&pages);
        if let Some(window) = self.recipient.window().filter(|window| bytes > window.room()) {
            return Err(ReviewFailure::PastWindow { id: dossier.id, bytes, window, is_whole }.into());
        }
        if self.content.as_ref() != Some(&dossier.about) {
            *self = Self { content: Some(dossier.about), ..Self::by(self.recipient) };
        }
        self.cut_guidelines = dossier.guidelines.into_iter().filter(Guideline::is_cut).map(|it| it.path).collect();
        if self.pages != pages {
            self.delivered_in = vec![None; pages.len()];
            self.pages = pages;
        }
        let Some(Material { diff, not_shown, .. }) = dossier.code else { return Ok(()) };
        self.not_shown =
            not_shown.into_iter().map(|(file, _)| file.path).chain(diff.not_shown_in_submodules()).collect();
        self.too_large = if let Diff::TooLarge(largest) = diff { Some(largest) } else { None };
        Ok(())
    }

    fn deliver(&mut self, number: usize, turn: u32) -> Result<Page> {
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

    /// A model writes all the calls of one turn before it sees any result, so a page from this very turn is unread.
    pub fn is_complete(&self, turn: Option<u32>) -> bool {
        self.completed_in.is_some_and(|completed| Some(completed) != turn)
    }

    pub fn add_late(&mut self, news: String, turn: Option<u32>) -> String {
        self.late.insert((news, turn)).0.clone()
    }

    /// As with a page, what came in this very turn is unread.
    pub fn unread_late(&self, turn: Option<u32>) -> Option<&str> {
        self.late.as_ref().filter(|(_, came_in)| *came_in == turn).map(|(news, _)| news.as_str())
    }

    /// Whether so many bytes of other answers would push a page out of the window before the last one has come.
    pub fn is_crowded_by(&self, bytes: usize) -> bool {
        let is_past = |window: Window| bytes_of(&self.pages) + bytes > window.room();
        self.completed_in.is_none() && self.recipient.window().is_some_and(is_past)
    }

    pub fn require_deliverable(&self, id: &UnitId) -> Result<()> {
        self.too_large.clone().map_or(Ok(()), |largest| Err(ReviewFailure::TooLarge { id: id.clone(), largest }.into()))
    }

    /// Refuses a pass that comes too soon. A model gets its next page with the refusal.
    pub fn require_complete(&mut self, case: &dyn Case, turn: Option<u32>) -> Result<()> {
        if self.is_complete(turn) {
            return Ok(());
        }
        if self.content.is_none() {
            self.open(case, false, true)?;
        }
        self.require_deliverable(case.id())?;
        let page = turn.map(|turn| self.deliver(self.next_page(turn), turn)).transpose()?;
        Err(ReviewFailure::Undelivered(page).into())
    }

    /// The first page that was never delivered, or else the first that came only in this turn.
    fn next_page(&self, turn: u32) -> usize {
        let position = |wanted| self.delivered_in.iter().position(|delivered| *delivered == wanted);
        position(None).or(position(Some(turn))).unwrap_or(0) + 1
    }
}

fn bytes_of(pages: &[String]) -> usize {
    pages.iter().map(String::len).sum()
}

/// What each reviewer that we did not start was last shown, by its session (none for a person) and the unit.
#[derive(Default)]
pub struct Readings(Mutex<HashMap<(Option<SessionId>, UnitId), Reading>>);

impl Readings {
    /// Lends `step` the caller's reading, and keeps what it makes of that.
    pub fn with<T>(&self, caller: Caller, id: &UnitId, step: impl FnOnce(&mut Reading) -> T) -> T {
        let all = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (caller.signature().session, id.clone());
        let before = all().get(&key).cloned().unwrap_or_default();
        let mut reading = before.clone();
        let result = step(&mut reading);
        if reading != before {
            match reading.content {
                Some(_) => all().insert(key, reading),
                None => all().remove(&key),
            };
        }
        result
    }
}

//! The part of a long answer that one call gives.

use super::failure::BrowseFailure;

/// Room for what is drawn around a line or a name, such as its number or size.
pub(super) const LABEL_BYTES: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Portion<T> {
    /// The number of the first item, counted from 1.
    pub offset: usize,
    pub items: Vec<T>,
    /// The offset of the next page, if there is one.
    pub next: Option<usize>,
}

/// Is offered every item in turn, and keeps those of one page.
pub(super) struct Portioner<T> {
    page: Portion<T>,
    limit: usize,
    offered: usize,
    bytes: usize,
    max_bytes: usize,
}

impl<T> Portioner<T> {
    /// A model that must fill every field gives 0 for none.
    pub fn new(offset: Option<usize>, limit: Option<usize>, default_limit: usize, max_bytes: usize) -> Self {
        let page = Portion { offset: offset.unwrap_or(1).max(1), items: Vec::new(), next: None };
        Self { page, limit: limit.filter(|limit| *limit > 0).unwrap_or(default_limit), offered: 0, bytes: 0, max_bytes }
    }

    /// A page always takes its first item, so that paging gets somewhere.
    pub fn offer(&mut self, item: T, bytes: usize) {
        self.offered += 1;
        if self.offered < self.page.offset || self.is_full() {
            return;
        }
        self.bytes += bytes;
        let has_room = self.page.items.len() < self.limit && self.bytes <= self.max_bytes;
        if has_room || self.page.items.is_empty() {
            self.page.items.push(item);
        } else {
            self.page.next = Some(self.offered);
        }
    }

    /// Whether an item has been turned away.
    pub fn is_full(&self) -> bool {
        self.page.next.is_some()
    }

    pub fn finish(self) -> Result<Portion<T>, BrowseFailure> {
        if self.page.offset > self.offered.max(1) {
            return Err(BrowseFailure::OffsetPastEnd { offset: self.page.offset, total: self.offered });
        }
        Ok(self.page)
    }
}

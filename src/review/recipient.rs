//! Who is given a dossier, and how much they can take.

/// Pi keeps this many tokens of a window free, and gives the answer only what is left.
const MARGIN_TOKENS: u64 = 4096;
/// The answer gets a tenth of the window, within these bounds.
const ANSWER_TOKENS: (u64, u64) = (2048, 16_384);
/// Pi reckons 3.5, and a diff is denser than prose.
const BYTES_A_TOKEN: u64 = 3;
/// What Pi keeps of a conversation that it compacts, by default.
const MAX_KEPT_TOKENS: u64 = 20_000;

const PAGE_BYTES: (usize, usize) = (2000, 40_000);
/// For a reviewer whose window is not known: about what one of 128,000 tokens gives.
const USUAL_GUIDELINE_BYTES: usize = 100_000;
const MAX_GUIDELINE_BYTES: usize = 500_000;

/// A model's context window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub tokens: u64,
    /// What the brief and the tools take of each request.
    pub fixed_bytes: usize,
}

impl Window {
    /// A conversation is compacted once it leaves fewer tokens than this.
    pub fn reserve_tokens(self) -> u64 {
        MARGIN_TOKENS + (self.tokens / 10).clamp(ANSWER_TOKENS.0, ANSWER_TOKENS.1)
    }

    /// How much of its end a compaction keeps.
    pub fn kept_tokens(self) -> u64 {
        (self.tokens.saturating_sub(self.reserve_tokens()) / 4).min(MAX_KEPT_TOKENS)
    }

    pub fn is_too_small_for_any(self) -> bool {
        self.room() < PAGE_BYTES.0
    }

    /// The most bytes of a dossier. All of it must fit at once: a verdict on a summary is no review of the change.
    pub fn room(self) -> usize {
        let bytes = self.tokens.saturating_sub(self.reserve_tokens()).saturating_mul(BYTES_A_TOKEN);
        usize::try_from(bytes).unwrap_or(usize::MAX).saturating_sub(self.fixed_bytes)
    }

    /// As much as we put in by choice. A quarter stays free for what the reviewer reads next.
    fn room_to_fill(self) -> usize {
        self.room() / 4 * 3
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Recipient {
    /// A session or a program that has `cw_review`.
    #[default]
    ByHand,
    /// A model that we start, with its window if the host knows that.
    Started(Option<Window>),
    /// A program that has no tool of ours.
    Command,
}

impl Recipient {
    pub fn window(self) -> Option<Window> {
        if let Self::Started(window) = self { window } else { None }
    }

    /// Of the dossier, and of any other tool's answer.
    pub fn page_bytes(self) -> usize {
        self.window().map_or(PAGE_BYTES.1, |window| (window.room() / 2).clamp(PAGE_BYTES.0, PAGE_BYTES.1))
    }

    pub fn guideline_bytes(self, spare_bytes: usize) -> usize {
        self.window().map_or(USUAL_GUIDELINE_BYTES, |it| (it.room() / 3 + spare_bytes).min(MAX_GUIDELINE_BYTES))
    }

    /// What a dossier of so many bytes may still grow by.
    pub fn spare_after(self, bytes: usize) -> usize {
        self.window().map_or(0, |window| window.room_to_fill().saturating_sub(bytes))
    }

    /// Whether another page may follow so many bytes of answers in one turn, which no compaction can part.
    pub fn has_room_after(self, bytes: usize) -> bool {
        bytes == 0 || self.window().is_none_or(|window| bytes + self.page_bytes() <= window.room_to_fill())
    }
}

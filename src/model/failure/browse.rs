//! Why a reviewer's look at a tree gave nothing.

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BrowseFailure {
    UnknownTool {
        tool: String,
    },
    /// `detail` is in the parser's words, here and below.
    BadArguments {
        detail: String,
    },
    BadRegex {
        detail: String,
    },
    BadGlob {
        detail: String,
    },
    AbsoluteGlob {
        glob: String,
    },
    PatternTooLong {
        max_bytes: usize,
    },
    TooMuchContext {
        max_lines: usize,
    },
    TooManyFiles {
        max_files: usize,
    },
    Outside {
        path: String,
    },
    /// `parent` is the last part of the path that the tree does hold.
    NotFound {
        parent: String,
        name: String,
    },
    OffsetPastEnd {
        offset: usize,
        total: usize,
    },
    ColumnPastEnd {
        column: usize,
        length: usize,
    },
}

//! Why a reviewer's look at a tree gave nothing, and what to try.

use crate::failure::{Audience, Code, Problem};
use crate::text::{count, excerpt};

#[derive(Clone, Debug, PartialEq)]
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

impl Problem for BrowseFailure {
    fn code(&self) -> Code {
        Code::BadInput
    }

    fn describe(&self, _: Audience) -> String {
        match self {
            Self::UnknownTool { tool } => {
                format!("There is no tool \"{}\". Use read, grep, find, ls, dossier or verdict.", excerpt(tool))
            }
            Self::BadArguments { detail } => format!("The arguments are not right: {}.", excerpt(detail)),
            Self::BadRegex { detail } => {
                format!("The pattern is not valid. Correct it, or set literal to true.\n{detail}")
            }
            Self::BadGlob { detail } => format!("The glob is not valid: {detail}."),
            Self::AbsoluteGlob { glob } => {
                format!(
                    "The glob {} is absolute. Give the directory as path, and a glob relative to it.",
                    excerpt(glob)
                )
            }
            Self::PatternTooLong { max_bytes } => {
                format!("The pattern is longer than the limit of {max_bytes} bytes. Search for a part of it.")
            }
            Self::TooMuchContext { max_lines } => format!("context is at most {max_lines}. For more, use read."),
            Self::TooManyFiles { max_files } => {
                format!("That would search more than the limit of {max_files} files. Narrow it with path or glob.")
            }
            Self::Outside { path } => {
                format!("{} is outside the repository. Give a path from its top.", excerpt(path))
            }
            Self::NotFound { parent, name } => {
                let parent = if parent.is_empty() { "at its top".into() } else { format!("in {}", excerpt(parent)) };
                let advice = "Ignored files are not part of it, and letter case counts. Look with ls or find.";
                format!("The tree has no \"{}\" {parent}. {advice}", excerpt(name))
            }
            Self::OffsetPastEnd { offset, total } => format!("offset {offset} is past the end, which is {total}."),
            Self::ColumnPastEnd { column, length } => {
                format!("column {column} is past the end of that line, which has {}.", count(*length, "character"))
            }
        }
    }
}

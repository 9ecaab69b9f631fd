//! Why a reviewer's look at a tree gave nothing, and what to try.

use crate::model::failure::BrowseFailure;
use crate::text::{count, excerpt};

pub fn describe(failure: &BrowseFailure) -> String {
    match failure {
        BrowseFailure::UnknownTool { tool } => {
            format!("There is no tool \"{}\". Use read, grep, find or ls.", excerpt(tool))
        }
        BrowseFailure::BadArguments { detail } => format!("The arguments are not right: {}.", excerpt(detail)),
        BrowseFailure::BadRegex { detail } => {
            format!("The pattern is not valid. Correct it, or set literal to true.\n{detail}")
        }
        BrowseFailure::BadGlob { detail } => format!("The glob is not valid: {detail}."),
        BrowseFailure::AbsoluteGlob { glob } => {
            format!("The glob {} is absolute. Give the directory as path, and a glob relative to it.", excerpt(glob))
        }
        BrowseFailure::PatternTooLong { max_bytes } => {
            format!("The pattern is longer than the limit of {max_bytes} bytes. Search for a part of it.")
        }
        BrowseFailure::TooMuchContext { max_lines } => format!("context is at most {max_lines}. For more, use read."),
        BrowseFailure::TooManyFiles { max_files } => {
            format!("That would search more than the limit of {max_files} files. Narrow it with path or glob.")
        }
        BrowseFailure::Outside { path } => {
            format!("{} is outside the repository. Give a path from its top.", excerpt(path))
        }
        BrowseFailure::NotFound { parent, name } => {
            let parent = if parent.is_empty() { "at its top".into() } else { format!("in {}", excerpt(parent)) };
            let advice = "Ignored files are not part of it, and letter case counts. Look with ls or find.";
            format!("The tree under review has no \"{}\" {parent}. {advice}", excerpt(name))
        }
        BrowseFailure::OffsetPastEnd { offset, total } => format!("offset {offset} is past the end, which is {total}."),
        BrowseFailure::ColumnPastEnd { column, length } => {
            format!("column {column} is past the end of that line, which has {}.", count(*length, "character"))
        }
    }
}

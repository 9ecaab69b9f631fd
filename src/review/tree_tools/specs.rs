//! The tools as the model sees them. They go with every request, and keep the parameters of Pi's own four.

use strum::VariantArray;

use super::TreeTool;
use super::grep::GrepArguments;
use super::list::{FindArguments, LsArguments};
use super::read::ReadArguments;
use crate::tool::{Tool, parameters};

pub fn specs() -> Vec<Tool> {
    TreeTool::VARIANTS.iter().copied().map(spec).collect()
}

fn spec(tool: TreeTool) -> Tool {
    let (description, parameters) = match tool {
        TreeTool::Read => (
            "Read a file of the tree under review, with line numbers. Paths start at the repository's top. \
             In each of these tools, base: true shows the tree before the change.",
            parameters::<ReadArguments>(),
        ),
        TreeTool::Grep => (
            "Search the lines of the tree under review for a regex, in ripgrep's syntax.",
            parameters::<GrepArguments>(),
        ),
        TreeTool::Find => (
            "Find paths in the tree under review by a glob. Without '/', it matches names at any depth.",
            parameters::<FindArguments>(),
        ),
        TreeTool::Ls => ("List a directory of the tree under review.", parameters::<LsArguments>()),
    };
    Tool::new(tool.into(), description, parameters)
}

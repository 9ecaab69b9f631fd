//! The tools as the model sees them. They go with every request, and keep the parameters of Pi's own four.

use serde_json::{Value, json};
use strum::VariantArray;

use super::{MAX_CONTEXT_LINES, TreeTool};
use crate::tool::{Tool, closed_object};

pub fn specs() -> Vec<Tool> {
    TreeTool::VARIANTS.iter().copied().map(spec).collect()
}

fn spec(tool: TreeTool) -> Tool {
    let text = of_type("string");
    let flag = of_type("boolean");
    let number = of_type("integer");
    let (description, required, mut properties) = match tool {
        TreeTool::Read => (
            "Read a file of the tree under review, with line numbers. Paths start at the repository's top.",
            vec!["path"],
            json!({ "column": { "type": "integer", "description": "Only to continue a cut line" } }),
        ),
        TreeTool::Grep => (
            "Search the lines of the tree under review for a regex, in ripgrep's syntax.",
            vec!["pattern"],
            json!({
                "pattern": text,
                "glob": text,
                "ignoreCase": flag,
                "literal": flag,
                "context": { "type": "integer", "maximum": MAX_CONTEXT_LINES },
            }),
        ),
        TreeTool::Find => (
            "Find paths in the tree under review by a glob. Without '/', it matches names at any depth.",
            vec!["pattern"],
            json!({ "pattern": text }),
        ),
        TreeTool::Ls => ("List a directory of the tree under review.", vec![], json!({})),
    };
    properties["path"] = text;
    properties["offset"] = number.clone();
    properties["limit"] = number;
    Tool { name: tool.into(), description, parameters: closed_object(properties, &required) }
}

fn of_type(name: &str) -> Value {
    json!({ "type": name })
}

//! A started reviewer's tools, as its model sees them.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::review::tree_tools;
use crate::tool::{Tool, parameters};

/// An argument of each tool that looks at the tree. It picks the tree, and the tool sees only the others.
pub const BASE: &str = "base";
pub const DOSSIER: &str = "dossier";
pub const VERDICT: &str = "verdict";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DossierArguments {
    pub page: Option<usize>,
    /// Start again with the whole diff, in a later round
    pub whole: Option<bool>,
}

/// What a model is shown of a verdict. `Judgment` reads it, as it does one that is given by hand.
#[derive(JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(dead_code, reason = "only its schema is used")]
struct VerdictArguments {
    findings: Option<Vec<FindingArguments>>,
    /// Ids of open findings
    resolved: Option<Vec<String>>,
    comment: Option<String>,
    #[schemars(extend("enum" = ["pass", "fail"]))]
    verdict: String,
}

#[derive(JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(dead_code, reason = "only its schema is used")]
struct FindingArguments {
    #[schemars(extend("enum" = ["blocker", "minor"]))]
    severity: String,
    file: Option<String>,
    line: Option<u32>,
    text: String,
}

pub fn all() -> Vec<Tool> {
    let dossier = Tool::new(DOSSIER, "Get another page of the dossier.", parameters::<DossierArguments>());
    let verdict = Tool::new(VERDICT, "Record your verdict, which ends the review.", parameters::<VerdictArguments>());
    let mut tools = tree_tools::specs::specs();
    tools.iter_mut().for_each(|tool| tool.parameters["properties"][BASE] = json!({ "type": "boolean" }));
    tools.into_iter().chain([dossier, Tool { strict: true, ..verdict }]).collect()
}

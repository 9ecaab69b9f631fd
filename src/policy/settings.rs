//! The settings, and what each may hold.

pub mod layers;
pub mod reviewer;

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use strum::Display;

use crate::input::{self, Object, Whole};
use reviewer::ReviewerChoice;

/// More problems than this help nobody.
const MAX_PROBLEMS: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, Deserialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum BootstrapMode {
    Always,
    Once,
    Off,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EngineChoice {
    Auto,
    Cw,
    Builtin,
}

/// Whether an agent that ends a run with unsigned work is sent back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Remind {
    /// Where the project has a policy.
    #[serde(rename = "auto")]
    Auto,
    #[serde(rename = "true")]
    Always,
    #[serde(rename = "false")]
    Never,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    pub bootstrap: BootstrapMode,
    pub engine: EngineChoice,
    pub timeout_seconds: f64,
    pub max_review_rounds: u32,
    pub reviewer: Option<ReviewerChoice>,
    pub reviewer_model: Option<String>,
    pub fail_on_stderr: bool,
    pub target_branch: Option<String>,
    pub review_timeout_seconds: f64,
    pub max_review_tokens: Option<u64>,
    pub remind: Remind,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            bootstrap: BootstrapMode::Always,
            engine: EngineChoice::Auto,
            timeout_seconds: 300.0,
            max_review_rounds: 5,
            reviewer: None,
            reviewer_model: None,
            fail_on_stderr: false,
            target_branch: None,
            review_timeout_seconds: 1200.0,
            max_review_tokens: None,
            remind: Remind::Auto,
        }
    }
}

impl Settings {
    pub fn timeout(&self) -> Duration {
        Duration::from_secs_f64(self.timeout_seconds)
    }

    /// Takes every right value from `layer`, and says what is wrong with the others.
    pub fn apply(&mut self, layer: &Object) -> Vec<String> {
        // Each key is read alone, in all its spellings, so that a wrong one spoils no other.
        let mut by_key = BTreeMap::<String, Object>::new();
        for (key, value) in layer {
            by_key.entry(key.to_ascii_lowercase()).or_default().insert(key.clone(), value.clone());
        }
        let mut problems = Vec::new();
        for part in by_key.values() {
            match input::read(part) {
                Ok(overrides) => *self = self.clone().with(overrides),
                Err(mistake) if problems.len() < MAX_PROBLEMS => problems.push(mistake.to_string()),
                Err(_) => {}
            }
        }
        problems
    }

    fn with(self, given: Overrides) -> Self {
        let unless_blank = |name: String| Some(name).filter(|name| !name.is_empty());
        Self {
            bootstrap: given.bootstrap.unwrap_or(self.bootstrap),
            engine: given.engine.unwrap_or(self.engine),
            timeout_seconds: given.timeout_seconds.map_or(self.timeout_seconds, |seconds| seconds.0),
            max_review_rounds: given.max_review_rounds.map_or(self.max_review_rounds, |rounds| rounds.0),
            reviewer: given.reviewer.or(self.reviewer),
            reviewer_model: given.reviewer_model.map_or(self.reviewer_model, unless_blank),
            fail_on_stderr: given.fail_on_stderr.unwrap_or(self.fail_on_stderr),
            target_branch: given.target_branch.map_or(self.target_branch, unless_blank),
            review_timeout_seconds: given.review_timeout_seconds.map_or(self.review_timeout_seconds, |limit| limit.0),
            max_review_tokens: given.max_review_tokens.map(|tokens| tokens.0).or(self.max_review_tokens),
            remind: given.remind.unwrap_or(self.remind),
        }
    }
}

/// What a layer may hold. A blank name takes back that of the layer below.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Overrides {
    bootstrap: Option<BootstrapMode>,
    engine: Option<EngineChoice>,
    timeout_seconds: Option<Seconds>,
    max_review_rounds: Option<Whole<u32, 1>>,
    reviewer: Option<ReviewerChoice>,
    reviewer_model: Option<String>,
    fail_on_stderr: Option<bool>,
    target_branch: Option<String>,
    review_timeout_seconds: Option<Seconds>,
    max_review_tokens: Option<Whole<u64, 1>>,
    remind: Option<Remind>,
}

#[derive(Deserialize)]
#[serde(try_from = "f64")]
struct Seconds(f64);

impl TryFrom<f64> for Seconds {
    type Error = String;

    fn try_from(seconds: f64) -> Result<Self, String> {
        let is_in_range = seconds > 0.0 && seconds <= 86_400.0;
        if is_in_range {
            Ok(Self(seconds))
        } else {
            Err(format!("must be a number above 0, up to 86400, not {seconds:?}"))
        }
    }
}

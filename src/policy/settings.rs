//! The settings, and what each may hold.

pub mod layers;

use std::time::Duration;

use serde::Serialize;
use serde_json::Value;
use strum::{Display, EnumString};

use crate::input::{self, Fields, Object};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, Serialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum BootstrapMode {
    Always,
    Once,
    Off,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, Serialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum EngineChoice {
    Auto,
    Cw,
    Builtin,
}

/// Whether an agent that ends a run with unsigned work is sent back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, Serialize)]
pub enum Remind {
    /// Where the project has a policy.
    #[strum(serialize = "auto")]
    #[serde(rename = "auto")]
    Auto,
    #[strum(serialize = "true")]
    #[serde(rename = "true")]
    Always,
    #[strum(serialize = "false")]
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
        fn set<T>(setting: &mut T, value: Option<T>) {
            if let Some(value) = value {
                *setting = value;
            }
        }
        let seconds = |value: &Value| input::word(value).filter(|seconds| *seconds > 0.0 && *seconds <= 86_400.0);
        let rounds = |value: &Value| input::word(value).filter(|rounds| *rounds > 0);
        let name = |value: &Value| value.is_string().then(|| input::text(value));
        let mut fields = Fields::new(layer);
        set(&mut self.bootstrap, fields.optional("bootstrap", "always, once or off", input::word));
        set(&mut self.engine, fields.optional("engine", "auto, cw or builtin", input::word));
        let timeout = fields.optional("timeoutSeconds", "a number above 0, up to 86400", seconds);
        set(&mut self.timeout_seconds, timeout);
        set(&mut self.max_review_rounds, fields.optional("maxReviewRounds", "a whole number from 1", rounds));
        set(&mut self.reviewer_model, fields.optional("reviewerModel", "a model as provider/id", name));
        set(&mut self.fail_on_stderr, fields.optional("failOnStderr", "true or false", input::word));
        set(&mut self.target_branch, fields.optional("targetBranch", "a branch's name", name));
        let review_timeout = fields.optional("reviewTimeoutSeconds", "a number above 0, up to 86400", seconds);
        set(&mut self.review_timeout_seconds, review_timeout);
        let tokens = |value: &Value| input::word(value).filter(|tokens| *tokens > 0);
        set(&mut self.max_review_tokens, fields.optional("maxReviewTokens", "a whole number from 1", tokens).map(Some));
        set(&mut self.remind, fields.optional("remind", "\"auto\", true or false", input::word));
        fields.problems()
    }
}

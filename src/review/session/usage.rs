//! What requests to a model have used, in the form that Pi reports.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Usage {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    /// Shares of the counts above, where the provider reports them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache_write_1h: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image_output: Option<u64>,
    pub total_tokens: u64,
    pub cost: Cost,
}

/// In dollars, at the prices that the host knows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Cost {
    pub input: f64,
    pub output: f64,
    pub cache_read: f64,
    pub cache_write: f64,
    pub total: f64,
}

impl AddAssign<&Self> for Usage {
    fn add_assign(&mut self, more: &Self) {
        for (count, more) in [
            (&mut self.input, more.input),
            (&mut self.output, more.output),
            (&mut self.cache_read, more.cache_read),
            (&mut self.cache_write, more.cache_write),
        ] {
            *count = count.saturating_add(more);
            // A provider may leave its own total at 0.
            self.total_tokens = self.total_tokens.saturating_add(more);
        }
        for (share, more) in [
            (&mut self.cache_write_1h, more.cache_write_1h),
            (&mut self.reasoning, more.reasoning),
            (&mut self.image_output, more.image_output),
        ] {
            *share = more.map(|more| more.saturating_add(share.unwrap_or(0))).or(*share);
        }
        self.cost.input += more.cost.input;
        self.cost.output += more.cost.output;
        self.cost.cache_read += more.cost.cache_read;
        self.cost.cache_write += more.cost.cache_write;
        self.cost.total += more.cost.total;
    }
}

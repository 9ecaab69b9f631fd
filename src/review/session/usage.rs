//! What requests to a model have used, in the form that Pi reports.

use std::ops::AddAssign;

use serde::{Deserialize, Deserializer, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Usage {
    #[serde(deserialize_with = "count")]
    pub input: u64,
    #[serde(deserialize_with = "count")]
    pub output: u64,
    #[serde(deserialize_with = "count")]
    pub cache_read: u64,
    #[serde(deserialize_with = "count")]
    pub cache_write: u64,
    /// Shares of the counts above, where the provider reports them.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "share")]
    pub cache_write_1h: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "share")]
    pub reasoning: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "share")]
    pub image_output: Option<u64>,
    #[serde(deserialize_with = "count")]
    pub total_tokens: u64,
    pub cost: Cost,
}

/// In dollars, at the prices that the host knows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Cost {
    #[serde(deserialize_with = "amount")]
    pub input: f64,
    #[serde(deserialize_with = "amount")]
    pub output: f64,
    #[serde(deserialize_with = "amount")]
    pub cache_read: f64,
    #[serde(deserialize_with = "amount")]
    pub cache_write: f64,
    #[serde(deserialize_with = "amount")]
    pub total: f64,
}

/// A provider may report null, a fraction or less than nothing. The rest of its report still counts.
fn amount<'de, D: Deserializer<'de>>(number: D) -> Result<f64, D::Error> {
    Ok(Option::<f64>::deserialize(number)?.unwrap_or(0.0).max(0.0))
}

fn count<'de, D: Deserializer<'de>>(number: D) -> Result<u64, D::Error> {
    Ok(amount(number)?.ceil() as u64)
}

fn share<'de, D: Deserializer<'de>>(number: D) -> Result<Option<u64>, D::Error> {
    count(number).map(Some)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_odd_number_costs_none_of_the_others() {
        let reported =
            r#"{"input":1.5,"output":900,"cacheRead":null,"cacheWrite":-3,"cost":{"input":null,"total":0.5}}"#;
        let mut usage = Usage::default();
        usage += &serde_json::from_str(reported).unwrap();
        assert_eq!((usage.total_tokens, usage.cost.total), (902, 0.5));
    }
}

//! Following the events that a headless Pi prints, one JSON object a line.

use serde_json::{Value, json};

use crate::process::MAX_OUTPUT_BYTES;
use crate::text::{excerpt, head};

#[derive(Default)]
pub struct Transcript {
    line: Vec<u8>,
    pub session: Option<String>,
    /// Pi's usage record, summed over the reviewer's requests.
    pub usage: Value,
    /// The last thing that went wrong, from the provider or from a tool.
    pub error: Option<String>,
}

fn add(total: &mut Value, more: &Value) {
    match more {
        Value::Object(fields) => {
            if !total.is_object() {
                *total = json!({});
            }
            fields.iter().for_each(|(key, value)| add(&mut total[key], value));
        }
        Value::Number(number) => {
            *total = match (total.as_u64().or(total.is_null().then_some(0)), number.as_u64()) {
                (Some(sum), Some(whole)) => json!(sum.saturating_add(whole)),
                _ => json!(total.as_f64().unwrap_or(0.0) + number.as_f64().unwrap_or(0.0)),
            };
        }
        _ => {}
    }
}

impl Transcript {
    /// Takes more output, and gives a line for each tool call that starts in it.
    pub fn push(&mut self, chunk: &[u8]) -> String {
        let mut calls = String::new();
        for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
            if self.line.len() < MAX_OUTPUT_BYTES {
                self.line.extend_from_slice(piece);
            }
            if piece.ends_with(b"\n") {
                let event = serde_json::from_slice(&std::mem::take(&mut self.line)).unwrap_or_default();
                calls.extend(self.follow(&event));
            }
        }
        calls
    }

    fn follow(&mut self, event: &Value) -> Option<String> {
        let (message, kept) = (&event["message"], |text: &str| head(text, 2000).to_owned());
        match event["type"].as_str()? {
            "session" => self.session = event["id"].as_str().map(str::to_owned),
            "message_end" if message["role"] == "assistant" => {
                add(&mut self.usage, &message["usage"]);
                self.error = message["errorMessage"].as_str().map(kept).or(self.error.take());
            }
            "tool_execution_end" if event["isError"] == true => {
                self.error = event["result"]["content"][0]["text"].as_str().map(kept);
            }
            "tool_execution_start" => {
                let about = ["action", "pattern", "path"].iter().find_map(|key| event["args"][key].as_str());
                return Some(excerpt(&format!("{} {}", event["toolName"].as_str()?, about.unwrap_or_default())) + "\n");
            }
            _ => {}
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_are_followed_however_the_output_is_cut_up() {
        let end = r#"{"type":"message_end","message":{"role":"assistant","usage":{"input":3,"cost":{"total":0.25}}}}"#;
        let call = r#"{"type":"tool_execution_start","toolName":"read","args":{"path":"a.js"}}"#;
        let output = format!("{{\"type\":\"session\",\"id\":\"s1\"}}\n{end}\nnoise\n{call}\n{end}\n");
        let mut transcript = Transcript::default();
        let calls: String = output.as_bytes().chunks(7).map(|chunk| transcript.push(chunk)).collect();
        assert_eq!(calls, "read a.js\n");
        assert_eq!(transcript.session.as_deref(), Some("s1"));
        assert_eq!(transcript.usage, json!({ "input": 6, "cost": { "total": 0.5 } }));
    }
}

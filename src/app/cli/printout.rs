//! What a command replies, and which of it the host shows.

use clap::error::ErrorKind;
use serde_json::{Value, json};

use super::words;
use crate::view::{View, plain};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// Signed, or done.
    Done = 0,
    NotSigned = 1,
    /// It cannot tell, or cannot do it.
    Cannot = 2,
}

/// What the host shows.
pub struct Output {
    pub exit: Exit,
    pub view: View,
    /// Whether the view belongs on standard error.
    pub is_error: bool,
    /// To be asked about the view. The host then repeats the request, with the answer and with this memo, which
    /// holds what the answer is about.
    pub question: Option<(String, String)>,
    /// What is wrong with the settings.
    pub warnings: Vec<String>,
}

/// A command's result in both forms: for a person, and for `--json`.
pub struct Printout {
    output: Output,
    json: Value,
}

impl Printout {
    pub fn new(exit: Exit, view: View, json: Value) -> Self {
        Self { output: Output { exit, view, is_error: false, question: None, warnings: Vec::new() }, json }
    }

    pub fn done(view: View, json: Value) -> Self {
        Self::new(Exit::Done, view, json)
    }

    pub fn judged(is_signed: bool, view: View, json: Value) -> Self {
        Self::new(if is_signed { Exit::Done } else { Exit::NotSigned }, view, json)
    }

    pub fn error(message: &str, json: Value) -> Self {
        let mut reply = Self::new(Exit::Cannot, plain(message), json);
        reply.output.is_error = true;
        reply
    }

    pub fn asking(mut self, question: &str, memo: String) -> Self {
        self.output.question = Some((question.into(), memo));
        self
    }

    /// For advice that was worded for Pi.
    pub fn in_shell(mut self, again: &[String]) -> Self {
        self.output.view.rows.iter_mut().for_each(|row| row.text = words::in_shell(&row.text, again));
        if let Some(Value::String(error)) = self.json.get_mut("error") {
            *error = words::in_shell(error, again);
        }
        self
    }

    /// JSON is for a program, so it always goes to standard output and asks nothing.
    pub fn into_output(self, as_json: bool) -> Output {
        let Self { output, mut json } = self;
        if !as_json {
            return output;
        }
        if let Some(fields) = json.as_object_mut() {
            fields.entry("ok").or_insert((output.exit == Exit::Done).into());
            fields.entry("text").or_insert(output.view.to_text().into());
        }
        Output { view: plain(&printable_json(&json)), is_error: false, question: None, ..output }
    }
}

impl From<clap::Error> for Printout {
    fn from(error: clap::Error) -> Self {
        let text = error.to_string();
        let text = text.trim_end();
        match error.kind() {
            ErrorKind::DisplayHelp => Self::done(plain(text), json!({})),
            // The bare number, without the program's name.
            ErrorKind::DisplayVersion => Self::done(plain(env!("CARGO_PKG_VERSION")), json!({})),
            _ => Self::error(text, json!({ "code": "bad_input", "error": text })),
        }
    }
}

/// Indented JSON. It also escapes the characters that JSON allows as they are, and that a terminal obeys.
fn printable_json(json: &Value) -> String {
    let mut text = String::new();
    for character in format!("{json:#}").chars() {
        match character {
            '\u{7f}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                text += &format!("\\u{:04x}", u32::from(character));
            }
            _ => text.push(character),
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_keeps_every_character_and_steers_no_terminal() {
        let path = "é\t\x1b[2J\u{7f}\u{9b}\u{2028}\u{202e}\u{2066}\r\n";
        let printed = Printout::done(plain("Done"), json!({ "path": path })).into_output(true).view.to_text();
        assert!(printed.contains(r"é\t\u001b[2J\u007f\u009b\u2028\u202e\u2066\r\n"), "{printed}");
        assert_eq!(
            serde_json::from_str::<Value>(&printed).unwrap(),
            json!({ "ok": true, "path": path, "text": "Done" })
        );
    }
}

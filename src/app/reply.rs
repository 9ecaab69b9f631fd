//! A call's result as it leaves: in words, masked, and cut to what a model can take.

use std::io::{self, Write};
use std::path::PathBuf;

use serde_json::Value;

use crate::change::next::Position;
use crate::change::state::Status;
use crate::change::words::next::guidance;
use crate::failure::{Audience, Code, Failure, Result, Warning};
use crate::ids::UnitId;
use crate::review::failure::masked_words;
use crate::secrets::Masker;
use crate::text::{excerpt, head, list_by};

/// Pi does not cut an extension's output, so we do.
const MAX_BYTES: usize = 50_000;

/// Room for the line that says where the rest is.
const NOTICE_BYTES: usize = 500;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    pub unit_id: Option<UnitId>,
    pub stdout: String,
    /// `stdout`, if that is JSON.
    pub data: Option<Value>,
    pub brief: Brief,
    pub warnings: Vec<String>,
    /// The same, with a label on those that are more than news.
    pub warning_lines: Vec<String>,
    pub status: Option<Status>,
    /// What comes next, and who does it.
    pub next: Option<String>,
    /// For a reviewer: all that there is to judge.
    pub dossier: Option<String>,
    pub about: Option<String>,
}

/// What a model reads where `stdout` would say too much, or say it twice.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Brief {
    #[default]
    None,
    /// In place of `stdout`.
    Instead(String),
    /// In place of `stdout` and of `next`.
    Alone(String),
}

impl Outcome {
    pub fn new(position: Option<&Position>, warnings: &[Warning], audience: Audience) -> Self {
        Self {
            unit_id: position.map(|position| position.change.id.clone()),
            status: position.map(|position| position.status),
            next: position.map(guidance),
            warnings: warnings.iter().map(|warning| warning.words(audience)).collect(),
            warning_lines: warnings.iter().map(|warning| warning.line(audience)).collect(),
            ..Self::default()
        }
    }

    pub fn with_data(self, data: Value) -> Self {
        Self { stdout: data.to_string(), data: Some(data), ..self }
    }
}

/// A command's own reply, which all callers get in the one shape of an [`Outcome`].
pub trait Worded {
    fn outcome(self, audience: Audience) -> Outcome;
}

pub type Reply = Result<Outcome, Failed>;

pub struct Failed {
    pub code: Code,
    pub error: String,
    pub unit_id: Option<UnitId>,
}

pub fn reply(masker: &Masker, result: Result<impl Worded>, audience: Audience) -> Reply {
    let failed = |failure: Failure| Failed {
        code: failure.code(),
        error: masked_words(&failure, audience, masker),
        unit_id: failure.unit,
    };
    let mut outcome = result.map_err(failed)?.outcome(audience);
    match &mut outcome.data {
        Some(data) => {
            let plain = data.clone();
            masker.json(data);
            if *data != plain {
                outcome.stdout = data.to_string();
            }
        }
        None => outcome.stdout = masker.text(&outcome.stdout),
    }
    let brief = match &mut outcome.brief {
        Brief::None => None,
        Brief::Instead(text) | Brief::Alone(text) => Some(text),
    };
    outcome
        .warnings
        .iter_mut()
        .chain(&mut outcome.warning_lines)
        .chain(&mut outcome.next)
        .chain(brief)
        .for_each(|text| *text = masker.text(text));
    Ok(outcome)
}

/// The text blocks of a result. A provider is not told of an error flag, so a failure says so in words.
pub fn blocks(tool: &str, action: &str, reply: &Reply) -> Vec<String> {
    let outcome = match reply {
        Ok(outcome) => outcome,
        Err(Failed { error, .. }) => {
            let call = excerpt(&format!("{tool} {action}"));
            return fit(vec![format!("{call} failed. {error}")], MAX_BYTES);
        }
    };
    let (first, next) = match &outcome.brief {
        Brief::None => (&outcome.stdout, outcome.next.clone()),
        Brief::Instead(text) => (text, outcome.next.clone()),
        Brief::Alone(text) => (text, None),
    };
    let warnings = outcome.warning_lines.iter().cloned();
    let second = list_by(warnings.chain(next.filter(|_| outcome.dossier.is_none())), "\n");
    // A page counts as delivered, so it is never cut.
    let room = MAX_BYTES.saturating_sub(outcome.dossier.as_ref().map_or(0, String::len));
    let mut blocks = fit(vec![first.clone(), second], room);
    blocks.extend(outcome.dossier.clone());
    blocks.retain(|block| !block.is_empty());
    blocks
}

/// Each block may take what the others leave, and always an even share.
fn fit(blocks: Vec<String>, max_bytes: usize) -> Vec<String> {
    let total: usize = blocks.iter().map(String::len).sum();
    let share = max_bytes / blocks.len().max(1);
    let cut = |block: String| {
        let room = share.max(max_bytes.saturating_sub(total - block.len()));
        if block.len() <= room {
            return block;
        }
        let kept = head(&block, room.saturating_sub(NOTICE_BYTES));
        let rest = match save(&block) {
            Ok(path) => format!("Read the whole of it in {}", path.display()),
            Err(error) => format!("The rest could not be saved: {error}"),
        };
        format!("{kept}\n[Cut after {} of {} bytes. {rest}]", kept.len(), block.len())
    };
    blocks.into_iter().map(cut).collect()
}

fn save(text: &str) -> io::Result<PathBuf> {
    let mut file = tempfile::Builder::new().prefix("countersign-").suffix(".txt").tempfile()?;
    // Pi's `read` cannot page through one long line.
    match serde_json::from_str::<serde_json::Value>(text) {
        Ok(json) => file.write_all(format!("{json:#}").as_bytes())?,
        Err(_) => file.write_all(text.as_bytes())?,
    }
    Ok(file.keep()?.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_text_is_cut_and_saved_whole_without_crowding_out_the_advice() {
        let long = "加\n".repeat(40_000);
        let blocks = fit(vec![long.clone(), "Next: test.".into()], MAX_BYTES);
        assert!(blocks.concat().len() <= MAX_BYTES);
        assert_eq!(blocks[1], "Next: test.");
        let path = blocks[0].rsplit_once(" in ").unwrap().1.trim_end_matches(']');
        assert_eq!(std::fs::read_to_string(path).unwrap(), long);
        std::fs::remove_file(path).unwrap();
    }
}

//! What the targets share. Random bytes are rarely JSON, so JSON is built from the words that a parser looks for.
#![allow(dead_code, reason = "each target uses a part")]

use std::fs;
use std::sync::LazyLock;

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use pi_countersign::actor::Signature;
use pi_countersign::git::Repo;
use pi_countersign::ids::UnitId;
use pi_countersign::process::{Cancel, Context};
use pi_countersign::store::Fold;
use pi_countersign::store::event::{EngineKind, Event, Layer, Step};
use pi_countersign::waves::state::State;
use serde_json::Value;

const NUMBERS: &[&str] = &["1", "2", "0.5", "86401", "4294967295", "18446744073709551615", "1e20", "-1e20"];

/// One of `words`, or any text that is not an absolute path.
pub fn word(data: &mut Unstructured, words: &[&str]) -> Result<String> {
    let index = data.int_in_range(0..=words.len())?;
    words.get(index).map_or_else(|| Ok(data.arbitrary::<&str>()?.replace('/', "")), |word| Ok((*word).into()))
}

/// `sample`, with parts of it dropped, repeated or replaced. Without data it stays as it is.
pub fn vary(data: &mut Unstructured, sample: &Value, words: &[&str]) -> Result<Value> {
    Ok(match (data.int_in_range(0..=15)?, sample) {
        (15, _) => Value::Null,
        (14, _) => serde_json::from_str(data.choose(NUMBERS)?).unwrap(),
        (13, _) => serde_json::from_str(&word(data, &["0", "-1", "true", "[]", "{}"])?).unwrap_or_default(),
        (12, _) => word(data, words)?.into(),
        (11, Value::Array(items)) if !items.is_empty() => {
            let picks = 0..data.int_in_range(0..=5)?;
            picks.map(|_| data.choose(items).and_then(|item| vary(data, item, words))).collect::<Result<_>>()?
        }
        (_, Value::Array(items)) => items.iter().map(|item| vary(data, item, words)).collect::<Result<_>>()?,
        (choice, Value::Object(fields)) => {
            let mut varied = serde_json::Map::new();
            for (key, value) in fields {
                let key = match data.int_in_range(0..=15)? {
                    15 => continue,
                    14 => key.to_uppercase(),
                    _ => key.clone(),
                };
                varied.insert(key, vary(data, value, words)?);
            }
            if choice == 11 {
                varied.insert(word(data, words)?, word(data, words)?.into());
            }
            varied.into()
        }
        _ => sample.clone(),
    })
}

/// A directory that is gone, a call that is cancelled so that it starts no process, and a new wave and a new epic.
pub struct Scene {
    pub context: Context,
    pub repo: Repo,
    pub state: State,
}

pub static SCENE: LazyLock<Scene> = LazyLock::new(|| {
    let (cwd, cancel) = (tempfile::tempdir().unwrap().keep(), Cancel::default());
    let mut state = State::default();
    for layer in [Layer::Wave, Layer::Epic] {
        let create = Step::Create { layer, engine: EngineKind::Builtin, objective: "Add".into(), parent: None };
        state.apply(Event::new(&UnitId::new(format!("{layer}:a")), create, Signature::OUTSIDE));
    }
    fs::remove_dir_all(&cwd).unwrap();
    cancel.set();
    let repo = Repo::without_git(cwd.clone());
    let context = Context { cancel, ..Context::new(cwd, Default::default(), Default::default()) };
    Scene { context, repo, state }
});

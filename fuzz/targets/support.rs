//! What the targets share. Random bytes are rarely JSON, so JSON is built from the words that a parser looks for.

use std::fs;
use std::sync::LazyLock;

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use pi_countersign::context::Context;
use pi_countersign::ledger::{Change, EngineKind, Event, Layer, Ledger, Signature, Unit};
use pi_countersign::process::Cancel;
use pi_countersign::repo::Repo;
use serde_json::Value;

/// One of `words`, or any text that is not an absolute path.
pub fn word(data: &mut Unstructured, words: &[&str]) -> Result<String> {
    let index = data.int_in_range(0..=words.len())?;
    words.get(index).map_or_else(|| Ok(data.arbitrary::<&str>()?.replace('/', "")), |word| Ok((*word).into()))
}

/// `sample`, with parts of it dropped, repeated or replaced. Without data it stays as it is.
pub fn vary(data: &mut Unstructured, sample: &Value, words: &[&str]) -> Result<Value> {
    Ok(match (data.int_in_range(0..=15)?, sample) {
        (15, _) => Value::Null,
        (14, _) => data.arbitrary::<f64>()?.into(),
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
    #[allow(dead_code, reason = "the ledger target makes its own")]
    pub units: [Unit; 2],
}

pub static SCENE: LazyLock<Scene> = LazyLock::new(|| {
    let (cwd, cancel) = (tempfile::tempdir().unwrap().keep(), Cancel::default());
    let ledger = Ledger::in_dir(cwd.clone());
    let units = [Layer::Wave, Layer::Epic].map(|layer| {
        let id = format!("{layer}:a");
        let change = Change::Create { layer, engine: EngineKind::Builtin, objective: "Add".into(), parent: None };
        ledger.append(&cancel, |_| Ok(Event::now(&id, change, Signature::OUTSIDE, None))).unwrap();
        ledger.read(&cancel, |state| state.unit(&id).unwrap().clone()).unwrap()
    });
    fs::remove_dir_all(&cwd).unwrap();
    cancel.set();
    let repo = Repo { root: cwd.clone(), main: cwd.clone(), common_dir: None };
    let context = Context { cwd, env: Default::default(), settings: Default::default(), cancel, progress: None };
    Scene { context, repo, units }
});

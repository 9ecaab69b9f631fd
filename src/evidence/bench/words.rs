//! The benches, in words.

use super::pool::{Listed, Pool};
use crate::text::{count, excerpt, first_of, list_by};

const MAX_LISTED: usize = 5;

pub fn bytes_of(benches: &[Listed]) -> u64 {
    benches.iter().map(|bench| if let Listed::Idle { label, .. } = bench { label.bytes } else { 0 }).sum()
}

fn megabytes(bytes: u64) -> String {
    format!("{} MB", bytes.div_ceil(1_000_000))
}

fn how_many(benches: &[Listed]) -> String {
    format!("{} {}", benches.len(), if benches.len() == 1 { "bench" } else { "benches" })
}

pub fn listing(found: Option<(Pool, Vec<Listed>)>) -> String {
    let Some((pool, benches)) = &found else { return "none: there is no cache folder (set XDG_CACHE_HOME)".into() };
    if benches.is_empty() {
        return "none yet".into();
    }
    let line = |bench: &Listed| match bench {
        Listed::InUse => "one is in use".into(),
        Listed::Broken => "one will be made anew".into(),
        Listed::Idle { label, unused_for } => {
            let days = count((unused_for.as_secs() / (24 * 3600)) as usize, "day");
            format!("{}: {}, unused for {days}", excerpt(&label.worktree.to_string_lossy()), megabytes(label.bytes))
        }
    };
    let (size, dir) = (megabytes(bytes_of(benches)), pool.dir.display());
    let lines = list_by(first_of(benches.iter().map(line).collect(), MAX_LISTED), "\n");
    format!("{size} in {dir} (countersign clean removes them)\n{lines}")
}

pub fn cleaned(removed: &[Listed], left: &[Listed]) -> String {
    let in_use = if left.is_empty() { String::new() } else { format!(" Left {} in use.", how_many(left)) };
    format!("Removed {}, with {}.{in_use}", how_many(removed), megabytes(bytes_of(removed)))
}

//! Spoiling source files on the bench, to learn whether the tests load them from there.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

/// What a spoiled file says when it is loaded. The file holds it in two halves, so a linter that quotes it does not.
pub const MESSAGE: &str = "countersign-probe";

/// No language accepts this.
const NONSENSE: &str = ")]} countersign \" '";

/// The line that spoils a source file. Manifests and data get none: a runner reads those from the bench even when it
/// loads the code from elsewhere.
fn spoiler(path: &Path) -> Option<&'static str> {
    let name = path.file_name()?.to_str()?;
    if name.starts_with('.') || name.contains(".config.") || name.ends_with(".d.ts") || name == "setup.py" {
        return None;
    }
    match path.extension()?.to_str()? {
        "js" | "cjs" | "mjs" | "jsx" | "ts" | "cts" | "mts" | "tsx" => {
            Some(r#";throw new Error("countersign-" + "probe");"#)
        }
        "py" => Some(r#"raise RuntimeError("countersign-" + "probe")"#),
        "rb" => Some(r#"raise "countersign-" + "probe""#),
        "rs" => Some(r#"compile_error!(concat!("countersign-", "probe"));"#),
        "c" | "cc" | "cpp" | "cs" | "dart" | "ex" | "go" | "h" | "hpp" | "hs" | "java" | "kt" | "lua" | "php"
        | "pl" | "scala" | "sh" | "swift" | "zig" => Some(NONSENSE),
        _ => None,
    }
}

pub fn is_source_file(path: &str) -> bool {
    spoiler(Path::new(path)).is_some()
}

/// The source files among `paths`, by folder and language. One group may come from the bench while another is installed.
pub fn groups(worktree: &Path, paths: &[String]) -> Vec<Vec<String>> {
    let mut groups = BTreeMap::<_, Vec<String>>::new();
    for path in paths {
        let is_file = worktree.join(path).symlink_metadata().is_ok_and(|metadata| metadata.is_file());
        if let Some(spoiler) = spoiler(Path::new(path)).filter(|_| is_file) {
            groups.entry((Path::new(path).parent(), spoiler)).or_default().push(path.clone());
        }
    }
    groups.into_values().collect()
}

/// Whether a group prints [`MESSAGE`] when it is loaded. Otherwise it only breaks the build.
pub fn announces_itself(group: &[String]) -> bool {
    group.iter().all(|path| spoiler(Path::new(path)) != Some(NONSENSE))
}

pub fn spoil(file: &Path) -> io::Result<()> {
    if !file.symlink_metadata()?.is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    writeln!(File::options().append(true).open(file)?, "\n{}", spoiler(file).unwrap_or(NONSENSE))
}

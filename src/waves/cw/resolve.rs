//! Finding `cw`, and making sure that it is the cw that we mean.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, TryLockError};
use std::time::{Duration, SystemTime};

use super::Cw;
use super::failure::{CwFailure, Unusable};
use crate::failure::{Failure, Result};
use crate::process::{Context, Environment, Spawn};
use crate::store::event::EngineKind;
use crate::text::excerpt;

/// Lies beside our stand-in, so that neither we nor another stand-in take that for cw.
pub const STAND_IN_MARKER: &str = ".countersign-stand-in";

/// cw starts in about a second. Another program of that name may wait for ever.
const PROBE_TIMEOUT: Duration = Duration::from_secs(20);

/// A file, as long as nobody replaces it.
#[derive(PartialEq)]
struct Binary {
    path: PathBuf,
    length: u64,
    modified: SystemTime,
}

impl Binary {
    fn at(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok()?;
        Some(Self { path: fs::canonicalize(path).ok()?, length: metadata.len(), modified: metadata.modified().ok()? })
    }
}

type Identity = Result<(String, EngineKind), Unusable>;

/// Starting cw takes most of a second, so each binary is asked once. This says nothing about any caller.
static KNOWN: Mutex<Vec<(Binary, Identity)>> = Mutex::new(Vec::new());

/// Every program called `cw` on PATH, but for our stand-in.
pub fn candidates(env: &Environment) -> impl Iterator<Item = PathBuf> {
    env.programs("cw").filter(|path| !path.with_file_name(STAND_IN_MARKER).exists())
}

impl Cw {
    /// The first `cw` on PATH that is recognised.
    pub fn resolve(context: &Context) -> Result<Self> {
        let mut first_problem = None;
        for path in candidates(&context.env) {
            match identify(context, &path)? {
                Ok((version, kind)) => return Ok(Self { path, version, kind }),
                Err(why) => first_problem = first_problem.or(Some(CwFailure::Unusable { path, why })),
            }
        }
        Err(first_problem.unwrap_or(CwFailure::Missing).into())
    }
}

fn identify(context: &Context, path: &Path) -> Result<Identity> {
    let mut known =
        context.cancel.wait_for("the check of cw's version", PROBE_TIMEOUT * 3, || match KNOWN.try_lock() {
            Ok(known) => Some(known),
            Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        })?;
    let binary = Binary::at(path);
    if let Some((_, identity)) = known.iter().find(|(own, _)| Some(own) == binary.as_ref()) {
        return Ok(identity.clone());
    }
    let identity = probe(context, path);
    context.cancel.check()?;
    // A crash can be mended without touching the binary, so that is never remembered.
    if !matches!(identity, Err(Unusable::LacksTypescript | Unusable::Crashes { .. } | Unusable::DoesNotRun(_))) {
        known.extend(binary.map(|binary| (binary, identity.clone())));
    }
    Ok(identity)
}

fn probe(context: &Context, path: &Path) -> Identity {
    let ask = |question: &str| {
        let broken = |failure: Failure| Unusable::DoesNotRun(Box::new(failure));
        let finished = Spawn::new(context, path).args([question]).timeout(PROBE_TIMEOUT).run().map_err(broken)?;
        match finished.status("It").map_err(broken)? {
            status if status.success() => Ok(finished.stdout),
            _ if finished.stderr.contains("Cannot find package 'typescript'") => Err(Unusable::LacksTypescript),
            status => Err(Unusable::Crashes { status: status.to_string(), said: finished.stderr }),
        }
    };
    let answer = ask("--version")?;
    let (version, kind) = parse_version(&answer)?;
    // Other programs called cw print versions like these, but none has cw's review command.
    let command = if kind == EngineKind::Cw1 { "design-review" } else { "review submit" };
    if ask("--help")?.contains(command) {
        Ok((version, kind))
    } else {
        Err(Unusable::Foreign { version: excerpt(&answer) })
    }
}

/// 1.x prints `cw 1.6.4`, and 2.x prints `2.0.2`.
fn parse_version(answer: &str) -> Identity {
    let version = answer.trim().trim_start_matches("cw ");
    let numbers: Vec<Option<u32>> = version.split(['.', '-', '+']).take(3).map(|part| part.parse().ok()).collect();
    match numbers[..] {
        _ if version.contains(char::is_whitespace) => Err(Unusable::Foreign { version: excerpt(answer) }),
        [Some(1), Some(_), Some(_)] => Ok((excerpt(version), EngineKind::Cw1)),
        [Some(2), Some(_), Some(_)] => Ok((excerpt(version), EngineKind::Cw2)),
        [Some(_), Some(_), Some(_)] => Err(Unusable::UnknownMajor(excerpt(version))),
        _ => Err(Unusable::Foreign { version: excerpt(answer) }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_told_apart() {
        assert_eq!(parse_version("cw 1.6.4\n"), Ok(("1.6.4".into(), EngineKind::Cw1)));
        assert_eq!(parse_version("2.1.0-beta.1\r\n"), Ok(("2.1.0-beta.1".into(), EngineKind::Cw2)));
        assert_eq!(parse_version("3.0.0\n"), Err(Unusable::UnknownMajor("3.0.0".into())));
        assert_eq!(parse_version("cw version 3.6.0"), Err(Unusable::Foreign { version: "cw version 3.6.0".into() }));
        assert_eq!(parse_version(""), Err(Unusable::Foreign { version: String::new() }));
    }
}

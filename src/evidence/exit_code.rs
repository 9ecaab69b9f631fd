//! Whether a command line throws away the exit code of what it runs, as `npm test; true` does.
//!
//! It looks at the top level only, and says nothing about a line that it cannot follow.

/// These test nothing, so it does not matter how they end.
const BYSTANDERS: [&str; 23] = [
    ".", ":", "cat", "cd", "cp", "echo", "export", "head", "kill", "ls", "mkdir", "popd", "printf", "pushd", "rm",
    "set", "sleep", "source", "tail", "touch", "trap", "true", "unset",
];
/// A line with one of these steers its own way.
const STEERING: [&str; 7] = ["case", "for", "function", "if", "until", "while", "wait"];

#[derive(Clone, Copy, PartialEq)]
enum Then {
    /// `;` or a line end.
    Always,
    /// `&&` or `|`, through which a failure counts.
    OnSuccess,
    OnFailure,
    InBackground,
    End,
}

/// The commands of the top level, each with what follows it.
fn commands(line: &str) -> Vec<(&str, Then)> {
    let bytes = line.as_bytes();
    let mut commands = Vec::new();
    let (mut start, mut at, mut depth, mut quote) = (0, 0, 0, None);
    while let Some(&byte) = bytes.get(at) {
        let is_redirection = matches!(bytes[..at].last(), Some(b'>' | b'<' | b'|')) || bytes.get(at + 1) == Some(&b'>');
        let mut operator = None;
        match (quote, byte, bytes.get(at + 1)) {
            (None | Some(b'"'), b'\\', _) => at += 1,
            (Some(open), ..) => quote = Some(open).filter(|open| *open != byte),
            (None, b'\'' | b'"' | b'`', _) => quote = Some(byte),
            (None, b'(' | b'{', _) => depth += 1,
            (None, b')' | b'}', _) => depth -= 1,
            _ if depth != 0 => {}
            (None, b'|', Some(b'|')) => operator = Some((Then::OnFailure, 2)),
            (None, b'&', Some(b'&')) => operator = Some((Then::OnSuccess, 2)),
            (None, b'|', _) => operator = Some((Then::OnSuccess, 1)),
            (None, b'&', _) if !is_redirection => operator = Some((Then::InBackground, 1)),
            (None, b';' | b'\n', _) => operator = Some((Then::Always, 1)),
            _ => {}
        }
        at += operator.map_or(1, |(_, length)| length);
        if let Some((then, length)) = operator {
            commands.push((line[start..at - length].trim(), then));
            start = at;
        }
    }
    commands.push((line[start..].trim(), Then::End));
    commands.retain(|(command, _)| !command.is_empty() && !command.starts_with('#'));
    commands
}

/// Its first word that is no assignment.
fn program(command: &str) -> Option<&str> {
    command.split_whitespace().find(|word| !word.contains('='))
}

fn is_bystander(command: &str) -> bool {
    command == "exit 0" || program(command).is_none_or(|program| BYSTANDERS.contains(&program))
}

pub fn is_hidden(line: &str) -> bool {
    let commands = commands(line);
    let steers = |command: &str| {
        program(command).is_some_and(|program| STEERING.contains(&program))
            || command.starts_with("exit $")
            || command.contains("<<")
    };
    if commands.iter().any(|(command, _)| steers(command)) {
        return false;
    }
    let stops_at_failure = commands.iter().any(|(command, _)| command.starts_with("set -e"));
    // Whether a failure of something that matters is still the shell's last word.
    let mut counts = false;
    for (index, (command, then)) in commands.iter().enumerate() {
        counts |= !is_bystander(command);
        let next = commands.get(index + 1).map(|(next, _)| *next);
        let is_dropped = match (then, next) {
            (Then::Always, Some(_)) => !stops_at_failure,
            (Then::OnFailure, Some(next)) => is_bystander(next),
            (Then::InBackground, None) => true,
            _ => false,
        };
        if counts && is_dropped {
            return true;
        }
        match then {
            // What follows deals with the failure, as `|| exit 1` does.
            Then::OnFailure if counts => return false,
            Then::OnSuccess => {}
            _ => counts = false,
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dropped_exit_code_is_found() {
        for line in [
            "npm test; true",
            "npm test || true",
            "npm test || :",
            "cd api && npm test 2>&1 | tail -5; exit 0",
            "pytest >log; tail log",
            "CI=1 npm test\r\nnpm run lint",
            "npm test; echo \"exit: $?\"",
            "npm test || echo failed && npm run lint",
            "npm test &",
        ] {
            assert!(is_hidden(line), "{line}");
        }
    }

    #[test]
    fn near_misses_are_let_through() {
        for line in [
            "npm test;",
            "cd api; export CI=1; npm test 2>&1",
            "npm test && echo 'ok; done' || exit 1",
            "set -e; npm test; npm run lint",
            "rm -r out || true; make check",
            "npm test; code=$?; rm log; exit $code",
            "for f in t/*; do sh $f || exit 1; done",
            "test -f a || { echo none; exit 1; }",
            "node -e \"a(); b()\" &>log",
            "serve & npm test",
            "find . -exec sh {} \\;",
            "true",
            "\\",
        ] {
            assert!(!is_hidden(line), "{line}");
        }
    }
}

//! The `countersign` command's own words.

use crate::app::records::{Export, Pruned};
use crate::change::words::records::how_to_add;
use crate::git::Git;
use crate::process::shell_word;
use crate::text::{count, excerpt};
use crate::verify::words as verify_words;
use crate::view::{Mark, View, plain};

pub fn written(git: &Git, paths: &[String]) -> View {
    let mut view = View::default();
    for path in paths {
        view.marked(0, Mark::Done, &format!("Wrote {path}"));
    }
    view.line(0, "Commit the records with the work.");
    if paths.first().is_some_and(|path| git.would_skip(&git.repo.root, path).unwrap_or(false)) {
        view.line(0, &how_to_add());
    }
    view
}

pub fn export(git: &Git, Export { written: paths, verification }: &Export) -> View {
    let mut view = match (paths.is_empty(), verification.is_signed()) {
        (false, _) => written(git, paths),
        (true, true) => plain("Nothing to write: the working tree has every record that it needs."),
        (true, false) => plain("Nothing to write: the ledger has no sign-off that would help."),
    };
    if !verification.is_signed() {
        view.blank();
        view.rows.extend(verify_words::report(verification).rows);
    }
    view
}

pub fn pruned(Pruned { target, removed }: &Pruned) -> View {
    let target = excerpt(&target.name);
    plain(&match removed.len() {
        0 => format!("Nothing to remove: no record here is on {target} already."),
        number => {
            format!("Removed {} that {target} holds. Commit that: it needs no sign-off.", count(number, "record"))
        }
    })
}

/// Puts the shell's commands in place of Pi's. `again` are the arguments that another submit needs.
pub fn in_shell(text: &str, again: &[String]) -> String {
    let is_plain = |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c));
    let words = again.iter().map(|word| format!(" {}", if is_plain(word) { word.clone() } else { shell_word(word) }));
    let submit = format!(" countersign submit{}", words.collect::<String>());
    let commands = [
        (" /countersign review -- ", format!("{submit} --note ")),
        (" /countersign review HEAD~1", format!("{submit} --base HEAD~1")),
        (" /countersign review", submit.clone()),
        (" /countersign.", " countersign approve, reject or abort.".into()),
        (" /countersign ", " countersign ".into()),
        (" Tell the agent to go on.", " Submit it again.".into()),
    ];
    commands.iter().fold(format!(" {text}"), |text, (in_pi, in_shell)| text.replace(in_pi, in_shell))[1..].to_owned()
}

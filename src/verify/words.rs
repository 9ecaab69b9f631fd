//! What `verify` found, for a terminal.

use super::Damage;
use super::branch::Verification;
use super::facts::{facts, of_spot_review, open_findings};
use super::local::Rejection;
use super::near::Near;
use super::record::MAX_RECORD_BYTES;
use super::sign_off::Shortfall;
use super::tip::Tip;
use super::weigh::{Evidence, Source};
use crate::git::work::SIGNOFF_DIR;
use crate::policy::{POLICY_FILE, words as policy_words};
use crate::review::verdict::Verdict;
use crate::text::{count, excerpt, list_by, printable, shortened, some_of};
use crate::view::{Mark, Tone, View};

/// Makes someone else's text safe where it will be shown.
pub type Quote = fn(&str) -> String;

/// On one line, with room for a finding.
pub fn in_line(text: &str) -> String {
    const MAX_BYTES: usize = 500;
    shortened(&list_by(printable(text).split_whitespace(), " "), MAX_BYTES)
}

/// All of a path, on one line. Its control characters are spelt out, so that two files never look alike.
pub fn path(path: &str) -> String {
    let is_hidden = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    path.chars().map(|c| if is_hidden(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

pub fn some(paths: &[String], quote: Quote) -> String {
    some_of(&paths.iter().map(|it| quote(&path(it))).collect::<Vec<_>>())
}

pub fn headline(it: &Verification, quote: Quote) -> String {
    let (head, Tip { name, commit }) = (it.head.short(), &it.target);
    let is_named_by_hash = commit.as_str() == name;
    let target = if is_named_by_hash { commit.short().into() } else { format!("{} ({})", quote(name), commit.short()) };
    let (files, uncovered) = (count(it.changed.len(), "file"), count(it.uncovered.len(), "file"));
    if let Some(review) = &it.review {
        let (word, verb) =
            if review.verdict == Verdict::Pass { ("Reviewed", "passed") } else { ("Rejected", "rejected") };
        format!(
            "{word}: a review has just {verb} what {head} adds to {target} in {}.",
            count(review.files.len(), "file")
        )
    } else if !it.uncovered.is_empty() {
        format!("Not signed: no sign-off covers what {head} adds to {target} in {uncovered}.")
    } else if it.bad_policy.is_some() {
        format!("Not signed: {head} leaves {POLICY_FILE} invalid, which would block all later work.")
    } else if !it.damaged.is_empty() {
        format!("Not signed: {head} puts something other than a record into {SIGNOFF_DIR}.")
    } else if !it.changed.is_empty() {
        format!("Signed: all that {head} adds to {target}, in {files}.")
    } else if !it.exempt.is_empty() {
        format!("No sign-off is needed: {head} adds only exempt files to {target}.")
    } else {
        format!("Nothing to verify: {head} adds nothing to {target}. Only commits are verified.")
    }
}

pub fn shortfall(shortfall: &Shortfall, quote: Quote) -> String {
    match shortfall {
        Shortfall::CheckFailed(name) => format!("The check \"{}\" failed", quote(name)),
        Shortfall::CheckMissing(name) => {
            format!("The check \"{}\" has not run as the target's policy has it", quote(name))
        }
        Shortfall::Rejected => "It was rejected".into(),
        Shortfall::Contested(id) => {
            format!("A later review has found a blocker in it, which is open in {}", quote(id.as_str()))
        }
        Shortfall::Unseen => "The reviewer was not given the whole change".into(),
        Shortfall::SelfGiven => "The reviewer is not independent of the authors".into(),
        Shortfall::Hidden(files) => {
            format!("The target's policy wants these shown to the reviewer, and they were not: {}", some(files, quote))
        }
    }
}

pub fn problems(evidence: &Evidence, quote: Quote) -> Vec<String> {
    evidence.shortfalls.iter().map(|it| shortfall(it, quote)).collect()
}

/// Each file that cannot be used, and why.
pub fn damaged(it: &Verification, quote: Quote) -> Vec<(String, String)> {
    let problems = it.bad_policy.iter().flat_map(policy_words::problems);
    let policy = problems.map(|problem| (POLICY_FILE.to_owned(), format!("is invalid: {}", quote(&problem))));
    policy.chain(it.damaged.iter().map(|(file, why)| (file.clone(), damage(why, quote)))).collect()
}

fn damage(damage: &Damage, quote: Quote) -> String {
    match damage {
        Damage::Stray => "is not a record".into(),
        Damage::TooLarge => format!("is larger than a record's limit of {} MB", MAX_RECORD_BYTES / (1024 * 1024)),
        Damage::Malformed(problem) => format!("cannot be read: {}", quote(problem)),
        Damage::Edited => "was edited after it was written".into(),
        Damage::Newer(version) => format!("has format version {version}"),
    }
}

/// What is worth knowing beside the result, and the way forward.
pub fn notes(it: &Verification, quote: Quote) -> Vec<String> {
    let mut notes = Vec::new();
    if !it.exempt.is_empty() {
        notes.push(format!("Exempt: {}", some(&it.exempt, quote)));
    }
    if it.used.iter().any(|evidence| evidence.source == Source::Ledger) {
        let advice = "For another clone or CI to verify this, run `countersign export` and commit the records.";
        notes.push(format!("A sign-off is only in this clone's ledger. {advice}"));
    }
    for Near { unit, edited, lacking } in &it.near {
        let unit = quote(unit.as_str());
        notes.extend((!edited.is_empty()).then(|| format!("Edited since {unit} was signed: {}.", some(edited, quote))));
        notes.extend((!lacking.is_empty()).then(|| {
            let way_out = "Commit that too, or have this commit signed by itself: submit with commitHash HEAD.";
            format!("{unit} was signed together with {}, which this commit lacks. {way_out}", some(lacking, quote))
        }));
    }
    notes.extend(it.by_driver.iter().map(|(file, driver)| {
        let (file, driver) = (quote(&path(file)), quote(&format!("merge={driver}")));
        format!("{file} has {driver}, with which git joins edits that conflict. No reviewer has seen the result.")
    }));
    if it.lacks_signed_base {
        notes.push("A sign-off was made against versions of files that this clone does not have.".into());
    }
    if it.is_cut_short {
        notes.push("There were too many sign-offs to try every combination of them.".into());
    }
    if !it.damaged.is_empty() {
        notes.push("Remove each damaged file. `countersign export` writes a record again, where it was signed.".into());
    }
    if it.review.is_some() && !it.uncovered.is_empty() {
        notes.push("Mend the blockers, or answer them in a commit message, and push again.".into());
    } else if !it.uncovered.is_empty() {
        notes.push(
            "To get it signed, run `countersign submit`, or have your agent submit it. If it was signed in another \
             clone, run `countersign export` there and commit the records."
                .into(),
        );
    }
    notes
}

pub fn report(it: &Verification) -> View {
    let mut view = View::default();
    let title = |evidence: &Evidence| {
        let sign_off = &evidence.record.sign_off;
        format!("{} {}", excerpt(sign_off.unit.as_str()), excerpt(&sign_off.summary))
    };
    let (lead, tone) = if it.is_signed() { ("✓ ", Tone::Success) } else { ("✗ ", Tone::Error) };
    view.push(lead.into(), &headline(it, excerpt), tone);
    for file in &it.uncovered {
        view.push("  ✗ ".into(), &path(file), Tone::Error);
    }
    for (file, why) in damaged(it, excerpt) {
        view.push("  ✗ ".into(), &format!("{} {why}", path(&file)), Tone::Error);
    }
    if let Some(review) = &it.review {
        of_spot_review(review, in_line).iter().for_each(|line| view.line(4, line));
    }
    for evidence in &it.used {
        view.marked(2, Mark::Done, &title(evidence));
        for fact in facts(evidence, &it.commit_authors, in_line) {
            view.line(4, &fact);
        }
    }
    for evidence in &it.refused {
        view.marked(2, Mark::Attention, &format!("Does not count: {}", title(evidence)));
        for problem in problems(evidence, excerpt) {
            view.line(4, &problem);
        }
    }
    for Rejection { unit, summary, findings, .. } in &it.rejected {
        view.marked(2, Mark::Attention, &format!("Rejected: {} {}", excerpt(unit.as_str()), excerpt(summary)));
        open_findings(findings.iter().map(|it| &it.remark), in_line).iter().for_each(|line| view.line(4, line));
    }
    for note in notes(it, excerpt) {
        view.line(0, &note);
    }
    view
}

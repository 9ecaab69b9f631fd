//! What `verify` found, as Markdown for a pull request.

use super::branch::Verification;
use super::facts::{facts, of_spot_review, open_findings};
use super::local::Rejection;
use super::weigh::Evidence;
use super::words::{damaged, headline, in_line, notes, path, problems};
use crate::text::list_by;

/// A forge limits the size of a pull request's text.
const MAX_FILES: usize = 100;

/// Someone else's text as a code span, in which no markup, link, HTML or @mention takes effect.
fn code(text: &str) -> String {
    let line = in_line(text);
    let fence = "`".repeat(line.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1);
    let padding = if line.is_empty() || fence.len() > 1 { " " } else { "" };
    format!("{fence}{padding}{line}{padding}{fence}")
}

fn bullets(items: impl IntoIterator<Item = String>) -> String {
    list_by(items.into_iter().map(|item| format!("- {item}")), "\n")
}

fn title(evidence: &Evidence) -> String {
    let sign_off = &evidence.record.sign_off;
    format!("{}: {}", code(sign_off.unit.as_str()), code(&sign_off.summary))
}

pub fn markdown(it: &Verification) -> String {
    let mark = if it.is_signed() { '✓' } else { '✗' };
    let mut blocks = vec!["### Countersign".to_owned(), format!("{mark} {}", headline(it, code))];

    let uncovered = it.uncovered.iter().map(|file| code(&path(file)));
    let damaged = damaged(it, code).into_iter().map(|(file, why)| format!("{} {why}", code(&path(&file))));
    let more = (uncovered.len() + damaged.len()).saturating_sub(MAX_FILES);
    blocks.push(bullets(uncovered.chain(damaged).take(MAX_FILES)));
    if more > 0 {
        blocks.push(format!("And {more} more, which `countersign verify` lists."));
    }
    blocks.extend(
        it.review.iter().flat_map(|review| ["**Reviewed in this run**".into(), bullets(of_spot_review(review, code))]),
    );
    for evidence in &it.used {
        blocks.extend([format!("**Signed** {}", title(evidence)), bullets(facts(evidence, &it.commit_authors, code))]);
    }
    for evidence in &it.refused {
        blocks.extend([format!("**Does not count** {}", title(evidence)), bullets(problems(evidence, code))]);
    }
    for Rejection { unit, summary, findings, .. } in &it.rejected {
        blocks.push(format!("**Rejected** {}: {}", code(unit.as_str()), code(summary)));
        blocks.push(bullets(open_findings(findings.iter().map(|it| &it.remark), code)));
    }
    blocks.extend(notes(it, code));
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n")
}

/// For when nothing could be verified.
pub fn cannot_tell(reason: &str) -> String {
    format!("### Countersign\n\nThe sign-offs could not be verified: {}", code(reason))
}

#[cfg(test)]
mod tests {
    use super::code;

    #[test]
    fn no_text_leaves_its_code_span() {
        assert_eq!(code("@team <b>\n\n# x"), "`@team <b> # x`");
        assert_eq!(code("`` [a](b) `"), "``` `` [a](b) ` ```");
        assert_eq!(code("\x1b[2J"), "`  `");
    }
}

//! What is stored or shared, without its secrets. Names, paths and hashes stay as they are, since we look them up.

use super::Masker;
use crate::store::event::{Event, Step};
use crate::verify::sign_off::SignOff;

impl Masker {
    /// A run's output and its command are masked when it ends, by whoever knows if the command is the policy's.
    pub fn event(&self, mut event: Event) -> Event {
        let texts: Vec<&mut String> = match &mut event.step {
            Step::Create { objective: text, .. } | Step::Retrospect { note: text } | Step::Abort { reason: text } => {
                vec![text]
            }
            Step::Design(plan) => {
                self.json(&mut plan.design);
                plan.reason.iter_mut().collect()
            }
            Step::Review(review) => {
                review.remarks.iter_mut().map(|remark| &mut remark.text).chain([&mut review.comment]).collect()
            }
            Step::Work(execution) => {
                if let Some(test) = &mut execution.submission.test_command {
                    test.command = self.command(&test.command);
                }
                let objectives = execution.children.iter_mut().map(|child| &mut child.objective);
                objectives.chain(&mut execution.submission.summary).collect()
            }
            Step::Checks(_) | Step::Pin(_) | Step::Attempt(_) | Step::Close | Step::Unsigned { .. } => Vec::new(),
        };
        for text in texts {
            *text = self.text(text);
        }
        event
    }

    /// To show one, whoever wrote it. Its checks can then no longer be compared with the policy's.
    pub fn sign_off(&self, sign_off: &mut SignOff) {
        sign_off.summary = self.text(&sign_off.summary);
        for check in &mut sign_off.checks {
            check.command = self.command(&check.command);
        }
    }
}

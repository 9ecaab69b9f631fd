//! What must not leave the clone in a record.

use super::Record;
use crate::git::Git;
use crate::policy::check::OWN_CHECK;
use crate::text::{printable, shortened};

/// Of its text, and of its reason, which one note may give to many. The ledger keeps the whole.
const MAX_FINDING_BYTES: usize = 2000;

impl Record {
    /// Takes secrets and local paths out of what an agent wrote. The policy's commands are public already.
    pub fn for_others(mut self, git: &Git) -> Self {
        let sign_off = &mut self.sign_off;
        let env = &git.context.env;
        let masker = git.context.masker();
        let (root, main) = (git.repo.root.to_string_lossy(), git.repo.main.to_string_lossy());
        let home = env.get("HOME").or(env.get("USERPROFILE")).unwrap_or_default();
        let places = [(&*root, "<project>"), (&*main, "<project>"), (home, "~")];

        sign_off.name_person(git);
        let without_places = |masked: String| {
            let places = places.iter().filter(|(path, _)| path.len() > 1);
            places.fold(masked, |text, (path, name)| text.replace(path, name))
        };
        sign_off.prose().for_each(|text| *text = without_places(masker.text(&printable(text))));
        let own_checks = sign_off.checks.iter_mut().filter(|check| check.name == OWN_CHECK);
        let commands =
            own_checks.map(|check| &mut check.command).chain(sign_off.red_run.as_mut().map(|it| &mut it.command.text));
        commands.for_each(|command| *command = without_places(masker.command(&printable(command))));
        for text in sign_off.findings.iter_mut().flat_map(|it| it.reason.iter_mut().chain([&mut it.remark.text])) {
            *text = shortened(text, MAX_FINDING_BYTES);
        }
        self
    }
}

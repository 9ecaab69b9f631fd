// Many changes, each in a worktree that is then removed. Only the ledger may go on growing.
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { join } from "node:path";
import { assertSigned } from "../support/change.mts";
import { Child } from "../support/child.mts";
import { ledgerPath } from "../support/wave.mts";
import { assertNothingLeft, Audit, createWorkplace, deskOf, kept, sign, signOneMore } from "./audit.mts";
import { count, range, type Row, type Run } from "./support.mts";

const AT_ONCE = 3;
const MAX_LOGS = 200;
const MAX_TRANSCRIPTS = 100;

export async function growth({ quick }: Run): Promise<Row[]> {
  // Each change has two checks, so even the quick run passes both bounds.
  const changes = quick ? 110 : 1000;
  using project = createWorkplace();
  project.commit({ "tests/value.sh": "test -s value.txt\n" });
  const queue = range(changes).values();

  async function lane(): Promise<void> {
    await using child = new Child(import.meta.resolve("./audit.mts"));
    for (const index of queue) {
      const dir = join(project.root, `work-${index}`);
      project.git("worktree", "add", "--detach", dir);
      project.write({ "value.txt": `v${index}\n` }, dir);
      assertSigned(await child.call(sign, deskOf(project, dir)));
      project.git("worktree", "remove", "--force", dir);
    }
  }
  await Promise.all(range(AT_ONCE).map(lane));

  const recorded = new Audit(project).run();
  assert.equal(recorded.filter(({ action }) => action === "closeout").length, changes);
  await signOneMore(project);
  await assertNothingLeft(project);
  // Those that make room at the same moment can each add one.
  const [logs, transcripts] = [kept(project, "logs").length, kept(project, "transcripts").length];
  assert.ok(
    logs < MAX_LOGS + AT_ONCE && transcripts < MAX_TRANSCRIPTS + AT_ONCE,
    `${logs} logs, ${transcripts} transcripts`,
  );
  const perChange = count(statSync(ledgerPath(project)).size / changes);
  return [
    {
      scenario: "Many changes",
      size: `${count(changes)} changes and worktrees`,
      observed: `${logs} logs, ${transcripts} transcripts, no lock file or ref; the ledger gains ${perChange} bytes a change`,
    },
  ];
}

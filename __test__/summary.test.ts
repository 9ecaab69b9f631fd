// What a record tells of its review, and what the summary makes of that.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { verify } from "../api/index.js";
import { repeatUnit } from "../scripts/bench/sizes.mts";
import { events, ledgerPath } from "../scripts/support/wave.mts";
import { ok, PASS } from "./support/fixtures.ts";
import { blocker, branch, POLICY } from "./support/submit.ts";

function shared(onMain = {}) {
  const it = branch({ [POLICY]: '{"share":true}', ...onMain });
  const { cwd, env, root, git } = it.project;
  return {
    ...it,
    keep: () => (git("add", "--all"), git("commit", "-m", "The record")),
    here: () => verify({ cwd, env }),
    inClone() {
      git("clone", "--quiet", `file://${cwd}`, join(root, "clone"));
      return verify({ cwd: join(root, "clone"), env, base: "main" });
    },
  };
}
const steady = (text) => text.replaceAll(/\b[0-9a-f]{10}\b/g, "HASH");

test("the summary has each change, with its open findings, disputes and overrules, and who", async () => {
  const it = shared();
  it.project.commit({ "a.js": "one\n" });
  await it.submit({ summary: "Allow an empty key" });
  const minor = { severity: "minor", file: "a.js", line: 1, text: "Name it <b>better</b>, @team" };
  await it.review({ verdict: "fail", findings: [...blocker("It drops `null`", "a.js", 1).findings, minor] });
  await it.submit({ summary: "Allow an empty key", note: "Null never\n\n# gets here" });
  await it.review(PASS);
  it.keep();

  it.project.commit({ "b.js": "two\n" });
  const { unitId } = ok(await it.submit({ summary: "Cache the keys" }));
  await it.review(blocker("The cache has no bound", "b.js"), unitId);
  expect((await it.here()).markdown).toContain(
    `**Rejected** \`${unitId}\`: \`Cache the keys\`\n\n- Blocker at \`b.js\``,
  );
  await it.author.workflow.decide({ decision: "approve", unitId, comment: "There are ten keys" });
  it.keep();

  const { markdown, signOffs } = await it.inClone();
  await expect(steady(markdown)).toMatchFileSnapshot("replies/summary.md");
  expect(signOffs).toMatchObject([
    {
      rounds: 2,
      findings: [
        { fate: "disputed", reason: "Null never\n\n# gets here" },
        { fate: "open", ...minor },
      ],
    },
    { rounds: 2, person: "Scratch", findings: [{ fate: "overruled", reason: "There are ten keys" }] },
  ]);
});

test("a blocker that was simply mended is in no record, and a person who wrote no commit is told apart", async () => {
  const it = shared();
  it.project.commit({ "a.js": "one\n" });
  await it.submit();
  await it.review(blocker("Wrong", "a.js"));
  it.project.commit({ "a.js": "one, mended\n" });
  await it.submit();
  await it.review(PASS);
  it.keep();
  it.project.commit({ "b.js": "two\n" });
  const { unitId } = ok(await it.submit({ summary: "More" }));
  it.project.git("config", "user.name", "Lead");
  await it.author.workflow.decide({ decision: "approve", unitId });
  it.keep();
  const { signOffs, text } = await it.inClone();
  expect(signOffs[0]).toMatchObject({ rounds: 2, findings: [] });
  expect(text).toContain("Approved by Lead (no author of the commits)");
});

test.each([
  ["ignored", (project) => writeFileSync(join(project.cwd, ".git/info/exclude"), "signoffs/\n")],
  ["outside a sparse checkout", (project) => project.git("sparse-checkout", "set", "src")],
])("a record that is %s comes with the command that adds it", async (_, arrange) => {
  const it = shared();
  arrange(it.project);
  it.project.commit({ "src/a.js": "one\n" });
  await it.submit();
  const [command] = /git add .*?signoffs/.exec(JSON.stringify(await it.review(PASS))) ?? [];
  execFileSync("sh", ["-ec", `cd src; ${command}; git commit -m Record`], it.project);
  expect((await it.inClone()).outcome).toBe("signed");
});

test("a rebase that leant on merge=union is not signed, and says why", async () => {
  const it = shared({ ".gitattributes": "NEWS merge=union\n", NEWS: "Old\n" });
  it.project.commit({ NEWS: "Old\nOurs\n" });
  await it.submit();
  await it.review(PASS);
  it.keep();
  it.moveMain({ NEWS: "Old\nTheirs\n" });
  it.project.git("rebase", "main");
  expect(await it.inClone()).toMatchObject({ ok: false, text: expect.stringContaining("NEWS has merge=union") });
});

test("a long ledger still has its say on a branch from long ago", async () => {
  const it = branch();
  const { project } = it;
  project.commit({ "a.js": "one\n" });
  await it.submit();
  await it.review(PASS);
  const old = events(project);
  project.git("switch", "-c", "other", "main");
  writeFileSync(ledgerPath(project), "");
  project.commit({ "b.js": "two\n" });
  await it.review(PASS, ok(await it.submit()).unitId);
  repeatUnit(project, "change:other-", 5000, old);
  const { cwd, env } = project;
  expect(await verify({ cwd, env, head: "fix/empty-key" })).toMatchObject({
    ok: true,
    signOffs: [{ source: "ledger" }],
  });

  it.moveMain({ "c.js": "three\n" });
  project.git("rebase", "main", "fix/empty-key");
  expect(await verify({ cwd, env })).toMatchObject({ ok: true, signOffs: [{ source: "ledger", rebased: true }] });

  const lines = readFileSync(ledgerPath(project), "utf8").split("\n");
  writeFileSync(ledgerPath(project), lines.toSpliced(-3, 1).join("\n"));
  expect(await verify({ cwd, env, head: "fix/empty-key" })).toMatchObject({ code: "ledger_damaged" });
});

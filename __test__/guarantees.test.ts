// What the rules do not stop. If one of these fails, a gap has closed: say so in docs/guarantees.md.
import { createHash } from "node:crypto";
import { appendFileSync, globSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { order } from "../scripts/support/model.mts";
import { PI_CLI } from "../scripts/support/pi.mts";
import { PACKAGE_DIR } from "../scripts/support/project.mts";
import { builtin } from "./support/engines.ts";
import {
  apiWave,
  FAIL,
  ledgerEvents,
  ledgerPath,
  ok,
  openPi,
  PASS,
  refused,
  scratch,
  wave,
} from "./support/fixtures.ts";

test("each row of docs/guarantees.md names a test that exists", () => {
  const read = (file) => readFileSync(join(PACKAGE_DIR, file), "utf8");
  const tests = globSync("__test__/*.test.ts", { cwd: PACKAGE_DIR });
  const rows = read("docs/guarantees.md").match(/^\| .* \| (prevented|detected|neither) \| .*/gm);
  expect(rows.length).toBeGreaterThan(20);
  for (const row of rows) {
    const [, file, name] = /\| `([\w-]+)`: (.*) \|$/.exec(row);
    expect(tests).toContain(join("__test__", `${file}.test.ts`));
    expect(read(`__test__/${file}.test.ts`), row).toContain(`"${name}`);
  }
});

test("an author can start a second Pi and dictate its verdict", async () => {
  const project = scratch();
  const author = await openPi(project);
  const it = wave({ project, author });
  await it.run("create", "design");
  const args = { action: "design-review", unitId: it.unitId, input: JSON.stringify(PASS) };
  const status = { name: "cw_review", args: { action: "status", unitId: it.unitId } };
  project.write({ prompt: order(status, { name: "cw_review", args }) }, project.root);
  ok(await author.call("bash", { command: `node '${PI_CLI}' -e '${PACKAGE_DIR}' -p <../prompt` }));
  expect(ok(await it.status()).status).toBe("design-reviewed");
});

test("a forged line with the right hash is believed, and so is a ledger without its last lines", async () => {
  const it = apiWave();
  await it.run("create", "design");
  const before = readFileSync(ledgerPath(it.project), "utf8");
  const prev = createHash("sha256").update(before.trimEnd().split("\n").at(-1)).digest("hex");
  const { v, time, unit, hash } = ledgerEvents(it.project).at(-1);
  const forged = { v, time, unit, action: "design-review", ...PASS, seen: true, by: "person", hash, prev };
  appendFileSync(ledgerPath(it.project), `${JSON.stringify(forged)}\n`);
  expect(ok(await it.status()).status).toBe("design-reviewed");
  writeFileSync(ledgerPath(it.project), before);
  expect(ok(await it.status())).toEqual(expect.not.objectContaining({ warning: expect.anything() }));
});

test("a new unit starts with no failed rounds", async () => {
  const it = apiWave(builtin, { maxReviewRounds: 1 });
  await it.run("create", "design");
  ok(await it.reviewDesign(FAIL));
  refused(await it.design(), "needs_person");
  refused(await it.abort(), "needs_person");
  const { project, author, reviewer } = it;
  const again = wave({ project, author, reviewer, slug: "add-again" });
  expect((await again.run("create", "reviewDesign")).status).toBe("design-reviewed");
});

test("a test command that proves nothing passes, if a reviewer has accepted it", async () => {
  const it = apiWave();
  ok(await it.create());
  ok(await it.design("true"));
  ok(await it.reviewDesign());
  ok(await it.execute(it.commit("wrong")));
  expect((await it.run("test", "closeout")).status).toBe("closed");
});

test("code that is on the target before the first design is in no reviewer's diff", async () => {
  const it = apiWave();
  it.project.commit({ "early.txt": "committed early\n" });
  await it.run("create", "test");
  expect(ok(await it.dossier()).dossier).not.toContain("committed early");
  expect((await it.run("reviewCode", "closeout")).status).toBe("closed");
});

test("an edit that git is told to overlook cannot stand in for one of the change's files", async () => {
  const it = apiWave();
  await it.run("create", "reviewDesign");
  ok(await it.execute(it.commit("wrong")));
  it.project.git("update-index", "--skip-worktree", "add.txt");
  it.project.write({ "add.txt": "right" });
  refused(await it.test(), "unproven", "add.txt");
});

test("git merges work whose unit is still open", async () => {
  const it = apiWave();
  it.project.git("switch", "-c", "side");
  await it.run("create", "execute");
  const commit = it.project.git("rev-parse", "HEAD");
  ok(await (await openPi(it.project)).call("bash", { command: "git switch main && git merge side" }));
  expect(it.project.git("rev-parse", "main")).toBe(commit);
});

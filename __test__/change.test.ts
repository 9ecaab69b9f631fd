// What is signed is exactly what the reviewer saw: waves through rebases, merges and big diffs.
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { describe, expect, test } from "vitest";
import { isReview, obey, order, promptOf, resultsOf, withReviewer } from "../scripts/support/model.mts";
import { builtin, check, cw1, cw2 } from "./support/engines.ts";
import {
  apiSession,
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
import { blocker } from "./support/submit.ts";

const lines = (count, word) => Array.from({ length: count }, (_, index) => `${word} ${index}\n`).join("");
const dossierOf = async (it) => ok(await it.dossier()).dossier;

function onBranch(engine = builtin) {
  const it = apiWave(engine);
  it.project.git("switch", "-c", "feat");
  it.moveMain = (files) => {
    it.project.git("switch", "main");
    it.project.commit(files);
    it.project.git("switch", "feat");
  };
  it.decide = (decision, rest) => it.author.workflow.decide({ decision, unitId: it.unitId, ...rest });
  return it;
}

describe.each([builtin, cw1, cw2])("on $name", (engine) => {
  test("a finished branch that is designed afterwards is shown whole", async () => {
    const it = onBranch(engine);
    it.project.commit({ "first.txt": "the bug\n" });
    const tip = it.commit();
    await it.run("create", "reviewDesign");
    ok(await it.execute(tip));
    ok(await it.test());
    expect(await dossierOf(it)).toMatch(/\+right 2.*\+the bug/s);
  });

  test("a reworded commit keeps checks and verdict, and a rebase keeps the verdict", async () => {
    const it = onBranch(engine);
    await it.run("create", "reviewCode");
    it.project.git("commit", "--amend", "-m", "Other words");
    expect(ok(await it.execute("HEAD")).status).toBe("exec-reviewed");

    it.moveMain({ "theirs.txt": "their work\n" });
    it.project.git("rebase", "main");
    refused(await it.closeout(), "content_changed", "A clean rebase");
    expect(ok(await it.execute("HEAD")).status).toBe("executing");
    expect(ok(await it.test()).status).toBe("exec-reviewed");
    expect(ok(await it.reviewer.call("cw_review", { action: "status", unitId: it.unitId })).dossier).not.toContain(
      "their work",
    );
    expect((await it.run("retrospect", "closeout")).status).toBe("closed");
    expect(it.project.git("for-each-ref", "refs/countersign")).toBe("");
  });

  test("one changed space voids the verdict", async () => {
    const it = onBranch(engine);
    await it.run("create", "reviewCode");
    it.project.write({ "add.txt": "right  2\n" });
    it.project.git("commit", "-a", "--amend", "--no-edit");
    ok(await it.execute("HEAD"));
    ok(await it.test());
    refused(await it.closeout(), "content_changed");
  });

  test("a submit does a wave's execute and test, beside the policy's checks", async () => {
    const project = scratch(engine);
    project.commit({ ".countersign/policy.json": '{"checks":[{"name":"lint","run":"! grep -q draft add.txt"}]}' });
    const it = apiWave(engine, {}, project);
    await it.run("create", "reviewDesign");
    it.commit();
    const submitted = await it.author.workflow.submit({ sessionId: "author" }, { unitId: it.unitId });
    expect(submitted, submitted.error).toMatchObject({ status: "tested", data: { signed: false } });
    expect(submitted.data.checks.map(({ name }) => name).toSorted()).toEqual(["lint", "testCommand"]);
    expect((await it.run("reviewCode", "closeout")).status).toBe("closed");
  });
});

describe("the diff", () => {
  test("has the source first, and names a lock file without showing it", async () => {
    const it = onBranch();
    await it.run("create", "reviewDesign");
    it.project.commit({
      "package-lock.json": lines(40_000, "locked"),
      "NOTES.md": "notes\n",
      "server.js": "listen()\n",
    });
    await it.run("execute", "test");
    const dossier = await dossierOf(it);
    expect(dossier).toMatch(/package-lock\.json \(a lock file, \d+ bytes\).*\+listen\(\).*\+notes/s);
    expect(dossier).not.toContain("locked 1");
  });

  test("cannot be thinned by the change's own attributes or policy", async () => {
    const it = onBranch();
    await it.run("create", "reviewDesign");
    const policy = '{"generated":["*.js"]}';
    it.project.commit({ ".gitattributes": "*.js -diff\n", ".countersign/policy.json": policy, "a.js": "the text\n" });
    await it.run("execute", "test");
    expect(await dossierOf(it)).toMatch(
      /changes what later work is judged by: \.countersign\/policy\.json.*\+the text/s,
    );
  });

  test("starts at a base that is given, and counts what is unsigned before it", async () => {
    const it = onBranch();
    await it.run("create", "reviewDesign");
    const base = it.project.commit({ "early.txt": "early\n" });
    const call = { action: "execute", unitId: it.unitId, commitHash: it.commit(), input: { base } };
    expect(ok(await it.author.call("cw_dev", call)).warning).toMatch(/1 commit before the base, unsigned/);
    expect(await dossierOf(it)).toMatch(/1 unsigned commit before this base/);
    expect(await dossierOf(it)).not.toContain("+early");
  });

  test("is only the increment in a later round, with the open blockers", async () => {
    const it = onBranch();
    await it.run("create", "reviewDesign");
    it.project.commit({ "a.js": lines(20, "first round") });
    await it.run("execute", "test");
    await it.dossier();
    refused(await it.reviewCode(blocker("Off by one", "a.js", 21)), "bad_input", "which has 20");
    refused(await it.reviewCode(blocker("Off by one", "b.js")), "bad_input", "does not exist");
    ok(await it.reviewCode(blocker("Off by one", "a.js", 20)));
    it.moveMain({ "theirs.txt": "their work\n" });
    it.project.git("rebase", "main");
    ok(await it.execute(it.project.commit({ "b.js": "the fix\n" })));
    ok(await it.test());
    const increment = await dossierOf(it);
    expect(increment).toMatch(/F1 blocker a\.js:20: Off by one.*since the last review.*\+the fix/s);
    expect(increment).not.toMatch(/first round|their work/);
    const whole = await it.reviewer.call("cw_review", { action: "status", unitId: it.unitId, input: { whole: true } });
    expect(ok(whole).dossier).toContain("+first round 0");
  });

  test("is whole again after a reject by a reviewer who had not read it", async () => {
    const it = onBranch();
    await it.run("create", "reviewDesign");
    it.project.commit({ "a.js": "first round\n" });
    await it.run("execute", "test");
    ok(await it.reviewCode(FAIL));
    await it.run("execute", "test");
    expect(await dossierOf(it)).toContain("+first round");
  });
});

describe("a program's verdict", () => {
  test("is no pass until status has delivered the dossier, to that session on that Workflow", async () => {
    const it = apiWave();
    const pass = (session, action) => session.call("cw_review", { action, unitId: it.unitId, input: PASS });
    await it.run("create", "design");
    refused(await pass(it.reviewer, "design-review"), "unproven", "Call status as that reviewer");
    await it.run("reviewDesign", "test");
    refused(await pass(it.reviewer, "exec-review"), "unproven");
    ok(await it.dossier());
    refused(await pass(apiSession(it.project, "reviewer"), "exec-review"), "unproven", "this same Workflow");
    ok(await pass(it.reviewer, "exec-review"));
    expect(ok(await it.status()).data.reviews.map(({ seen }) => seen)).toEqual([true, true]);
  });

  test("is refused if what it is about has changed, and so is a decision", async () => {
    const it = onBranch();
    await it.run("create", "design");
    const { about } = ok(await it.dossier());
    ok(await it.design(check("add"), "Another plan"));
    const elsewhere = apiSession(it.project, "reviewer");
    refused(await it.reviewDesign({ ...PASS, about }, elsewhere), "content_changed");
    expect((await it.decide("approve", { about })).code).toBe("content_changed");
    ok(await it.reviewDesign({ ...PASS, about: ok(await it.status()).about }, elsewhere));
  });
});

describe("closing", () => {
  test("follows a detached HEAD onto the branch that is made from it", async () => {
    const it = apiWave();
    it.project.git("switch", "--detach");
    await it.run("create", "reviewCode");
    it.project.git("switch", "-c", "f");
    it.project.commit({ "more.txt": "more\n" });
    refused(await it.closeout(), "content_changed", "Write more.txt");
    expect(ok(await it.status()).data.waitsFor).toMatch(/later work: \w+ Write more\.txt/);
  });

  test("follows a rename, and refuses when the branch's end cannot be found", async () => {
    const it = onBranch();
    await it.run("create", "reviewCode");
    it.project.git("branch", "-m", "renamed");
    it.project.commit({ "more.txt": "more\n" });
    refused(await it.closeout(), "content_changed", "branch renamed");
    it.project.git("switch", "main");
    it.project.git("branch", "-D", "renamed");
    refused(await it.closeout(), "content_changed", "end cannot be found");
  });

  test("refuses code that a merge brings in after the review", async () => {
    const it = apiWave();
    await it.run("create", "reviewCode");
    it.project.git("switch", "-c", "side");
    it.project.commit({ "late.txt": "merged late\n" });
    it.project.git("switch", "main");
    it.project.git("merge", "--no-ff", "--no-edit", "side");
    refused(await it.closeout(), "content_changed", "Write late.txt");
  });

  test("after a person accepts a breaking commit still needs green checks, and keeps both decisions", async () => {
    const it = onBranch();
    await it.run("create", "reviewCode");
    it.commit("wrong");
    expect((await it.decide("approve")).warning).toMatch(/cannot close until its checks pass/);
    refused(await it.closeout(), "unproven", "the tests failed");
    expect(ok(await it.status()).data.reviews.map(({ by }) => by)).toEqual(["agent", "agent", "person"]);
  });

  test("of work that was designed on another branch warns at execute", async () => {
    const it = onBranch();
    await it.run("create", "reviewDesign");
    it.project.git("switch", "-c", "other");
    expect(ok(await it.execute()).warning).toBe("The design was made on branch feat, but the work is on branch other.");
  });
});

describe("in Pi", () => {
  async function tested(files, options) {
    const it = onBranch();
    await it.run("create", "reviewDesign");
    it.project.commit(files);
    await it.run("execute", "test");
    const pi = await openPi(it.project, options);
    const verdict = { action: "exec-review", unitId: it.unitId, input: JSON.stringify(PASS) };
    return {
      ...it,
      pi,
      verdict,
      page: (page) => pi.call("cw_review", { action: "status", unitId: it.unitId, input: { page } }),
    };
  }

  test("a pass is refused until every page has been delivered, and the refusal carries the next", async () => {
    const it = await tested({ "a.js": lines(5000, "a line of code") });
    const blind = await it.pi.call("cw_review", it.verdict);
    refused(blind, "unproven", /Page 1 of 3 follows.*\+a line of code 0\n/s);
    const last = await it.page(3);
    expect(last.blocks).toHaveLength(1);
    refused(await it.page(4), "bad_input", "has 3");
    const skipped = await it.pi.call("cw_review", it.verdict);
    refused(skipped, "unproven", "Page 2 of 3");
    const all = [blind, skipped, last].map(({ text }) => text);
    expect(all.join("").match(/^\+a line of code \d+$/gm)).toHaveLength(5000);
    expect(Buffer.byteLength(ok(last).dossier)).toBeLessThanOrEqual(40_000);
    ok(await it.pi.call("cw_review", it.verdict));
  });

  test("a page that came in the same answer as the pass was not read", async () => {
    const both = (unitId) => [
      { name: "cw_review", args: { action: "status", unitId } },
      { name: "cw_review", args: { action: "exec-review", unitId, input: JSON.stringify(PASS) } },
    ];
    const script = (request) => (resultsOf(request).length > 0 ? "Done." : both("wave:add"));
    const it = await tested({ "a.js": "code\n" }, { script });
    const { events } = await it.pi.prompt(order());
    expect(events.findLast(({ type }) => type === "tool_execution_end").result.details.code).toBe("unproven");
  });

  test("a diff past the limit is turned away before a model is paid, and nothing large is stored", async () => {
    const it = await tested({ "data/x.csv": lines(200_000, "1,2,3"), "src/auth.js": "allow()\n" });
    refused(
      await it.pi.call("cw_request_review", { unitId: it.unitId }),
      "unproven",
      /largest files: data\/x\.csv.*split the work/,
    );
    expect(it.pi.requests.some(isReview)).toBe(false);
    const reviewer = await openPi(it.project);
    const status = await reviewer.call("cw_review", { action: "status", unitId: it.unitId });
    expect(JSON.stringify(status).length).toBeLessThan(10_000);
    refused(await reviewer.call("cw_review", it.verdict), "unproven", "limit of 1 MB");
  });

  test("the started reviewer reads the commit, whatever the directory holds, and any other is warned", async () => {
    const read = [{ name: "read", args: { path: "a.js" } }];
    const judge = withReviewer(() => PASS);
    const script = (request) => (isReview(request) && resultsOf(request).length === 0 ? read : judge(request));
    const it = await tested({ "a.js": "as committed\n" }, { script });
    it.project.write({ "a.js": "an uncommitted fix\n" });
    expect(ok(await it.page(1)).warning).toMatch(/not the change under review: a\.js/);
    ok(await it.pi.call("cw_request_review", { unitId: it.unitId }));
    expect(resultsOf(it.pi.requests.findLast(isReview))[0]).toContain("as committed");
  });

  test("a small change is reviewed in one request, from a dossier that says each thing once", async () => {
    const it = await tested({ "a.js": lines(10, "code") }, { script: withReviewer(() => PASS, obey) });
    ok(await it.pi.call("cw_request_review", { unitId: it.unitId }));
    const [request, ...more] = it.pi.requests.filter(isReview);
    expect(more).toEqual([]);
    expect(promptOf(request).length).toBeLessThan(3000);
    expect(promptOf(request).match(/It is right|\+code 9/g)).toHaveLength(2);
    expect(ledgerEvents(it.project).at(-1)).toMatchObject({ action: "attempt", tokens: 101, model: "scripted/model" });
  });
});

test("a unit that version 1 left open is finished in version 2 lines, after the old ones", async () => {
  const project = scratch();
  const [author, reviewer] = ["author", "reviewer"].map((name) => apiSession(project, name));
  const it = wave({ project, author, reviewer });
  const [base, commit] = [project.git("rev-parse", "HEAD"), it.commit()];
  const sha256 = (text) => createHash("sha256").update(text).digest("hex");
  const design = { acceptance: ["It is right"], summary: "The plan", testCommand: check("add") };
  const hash = sha256(JSON.stringify(design));
  const old = [];
  for (const step of [
    { action: "create", layer: "wave", engine: "builtin", objective: "Do add" },
    { action: "design", design, base, hash },
    { action: "design-review", ...PASS, engineReviews: 0, hash, session: "reviewer" },
    { action: "execute", commit, on: { branch: "main" }, hash: commit },
    {
      action: "test",
      command: check("add"),
      passed: true,
      exitCode: 0,
      durationMs: 1,
      output: "1 passed",
      hash: commit,
    },
  ]) {
    const common = { v: 1, time: "2026-01-01T00:00:00.000Z", unit: it.unitId, by: "agent", session: "author" };
    old.push(JSON.stringify({ ...common, ...step, prev: old.length > 0 ? sha256(old.at(-1)) : "" }));
  }
  mkdirSync(dirname(ledgerPath(project)));
  writeFileSync(ledgerPath(project), `${old.join("\n")}\n`);

  expect(await dossierOf(it)).toMatch(/1 passed.*\+right 2/s);
  expect((await it.run("reviewCode", "closeout")).status).toBe("closed");
  expect(readFileSync(ledgerPath(project), "utf8").split("\n").slice(0, 5)).toEqual(old);
  expect(
    ledgerEvents(project)
      .map(({ v }) => v)
      .join(""),
  ).toBe("111112222");
});

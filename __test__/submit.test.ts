// One call signs any change.
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { verify } from "../api/index.js";
import { isReview, obey, order, promptOf, withReviewer } from "../scripts/support/model.mts";
import { cw1 } from "./support/engines.ts";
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
  storeAsUnseen,
} from "./support/fixtures.ts";
import { blocker, branch } from "./support/submit.ts";

const CODE = { "a.js": "one\ntwo\n" };
const actions = (project) => ledgerEvents(project).map(({ action }) => action);

async function signed(onMain) {
  const it = branch(onMain);
  it.project.write(CODE);
  ok(await it.submit({ testCommand: "true" }));
  expect(ok(await it.review()).status).toBe("closed");
  return it;
}

describe("through the typed API", () => {
  test("uncommitted work is signed as it stands, and nothing of the user's is touched", async () => {
    const it = branch({ ".gitignore": "ignored\n" });
    it.project.write({ ...CODE, "README.md": "Staged\n", ignored: "a secret\n" });
    it.project.git("add", "README.md");
    const theirs = () => [
      readFileSync(join(it.project.cwd, ".git/index"), "hex"),
      it.project.git("for-each-ref", "refs/heads", "refs/stash"),
      readdirSync(it.project.cwd),
    ];
    const before = theirs();
    const { data, status } = ok(await it.submit());
    expect([status, Object.keys(data).join(" ")]).toEqual([
      "tested",
      "base checks files findings leftOut red signed tokens tree unitId verdict",
    ]);
    expect(await it.dossier()).toMatch(/No check ran.*\+two.*\+Staged/s);
    expect(await it.dossier()).not.toContain("a secret");
    refused(
      await it.author.call("cw_review", { action: "exec-review", unitId: it.unitId, input: PASS }),
      "not_independent",
    );
    ok(await it.review());
    expect(theirs()).toEqual(before);
  });

  test("signed content costs nothing, committed or not, and a rebase costs only its checks", async () => {
    const it = await signed();
    const before = actions(it.project);
    it.project.commit(CODE);
    expect(ok(await it.submit()).data).toMatchObject({ signed: true, unitId: it.unitId });
    expect(actions(it.project)).toEqual(before);
    it.moveMain({ "theirs.txt": "their work\n" });
    it.project.git("rebase", "main");
    expect(ok(await it.submit())).toMatchObject({ status: "closed", data: { signed: true } });
    expect(actions(it.project).slice(before.length)).toEqual(["execute", "test", "closeout"]);
  });

  test("further work is reviewed as an increment, by the same reviewer if need be", async () => {
    const it = await signed();
    it.project.write({ "b.js": "three\n" });
    expect(ok(await it.submit()).data).toMatchObject({ signed: false, unitId: it.unitId });
    expect((await it.dossier()).match(/^\+\w+$/gm)).toEqual(["+three"]);
    expect(ok(await it.review()).status).toBe("closed");
  });

  test("each sign-off has the summary that its change passed with", async () => {
    const it = await signed();
    const first = it.project.commit(CODE);
    it.project.commit({ "b.js": "three\n" });
    const { unitId } = ok(await it.submit({ summary: "Count to three" }));
    ok(await it.review(FAIL, unitId));
    it.project.commit({ "b.js": "three\nfour\n" });
    ok(await it.submit({ summary: "Count to four" }));
    ok(await it.review(PASS, unitId));
    const { cwd, env } = it.project;
    const summaries = async (head) => (await verify({ cwd, env, head })).signOffs.map(({ summary }) => summary);
    expect([await summaries(first), await summaries("HEAD")]).toEqual([["Fix it"], ["Fix it", "Count to four"]]);
  });

  test("work after a signed change has been merged is a unit of its own", async () => {
    const it = await signed();
    it.project.commit(CODE);
    it.project.git("branch", "-f", "main", "HEAD");
    it.project.write({ "b.js": "three\n" });
    expect(ok(await it.submit()).unitId).toBe("change:fix-it");
  });

  test("on the target itself, committing rejected work does not take it out of the diff", async () => {
    const it = branch();
    it.project.git("switch", "main");
    refused(await it.submit(), "bad_input", "give base");
    it.project.write(CODE);
    const { unitId, data } = ok(await it.submit());
    ok(await it.reviewer.call("cw_review", { action: "exec-review", unitId, input: FAIL }));
    it.project.commit(CODE);
    it.project.write({ "b.js": "three\n" });
    expect(ok(await it.submit()).data).toMatchObject({ unitId: "change:fix-it", base: data.base });
  });

  test("a renamed branch continues its unit", async () => {
    const it = branch();
    it.project.commit(CODE);
    ok(await it.submit());
    it.project.git("branch", "-m", "other");
    it.project.commit({ "b.js": "three\n" });
    expect(ok(await it.submit()).unitId).toBe(it.unitId);
  });

  test("unchanged work comes back only with a new summary, and the rounds end with a person", async () => {
    const it = branch({}, { maxReviewRounds: 2 });
    it.project.write(CODE);
    ok(await it.submit());
    ok(await it.review(blocker("Two is wrong", "a.js", 2)));
    refused(await it.submit(), "out_of_order", "F1 blocker a.js:2: Two is wrong");
    ok(await it.submit({ summary: "F1 is mistaken, because two is right" }));
    expect(await it.dossier()).toMatch(/F1 is mistaken.*Open blockers.*\+two/s);
    ok(await it.review({ verdict: "fail", resolved: [] }));
    refused(await it.submit({ summary: "Once more" }), "needs_person");
    expect((await it.author.workflow.decide({ decision: "approve", unitId: it.unitId })).status).toBe("closed");
  });

  test("a wave that waits for a person gets no new rounds as a submitted change", async () => {
    const it = branch({}, { maxReviewRounds: 1 });
    const steps = wave({ project: it.project, author: it.author, reviewer: it.reviewer });
    await steps.run("create", "test");
    ok(await steps.reviewCode(FAIL));
    it.project.write(CODE);
    refused(await it.submit(), "needs_person", "wave:add");
  });

  test("work that waits for a person gets no new rounds under the name of a signed change", async () => {
    const it = branch({}, { maxReviewRounds: 1 });
    it.project.commit(CODE);
    ok(await it.submit());
    ok(await it.review());
    it.project.git("switch", "-c", "other", "main");
    it.project.commit({ "b.js": "three\n" });
    const { unitId } = ok(await it.submit());
    ok(await it.reviewer.call("cw_review", { action: "exec-review", unitId, input: FAIL }));
    refused(await it.submit({ unitId: it.unitId }), "needs_person", "change:other");
  });

  test("a person's reject is not overruled by another submit", async () => {
    const it = branch();
    it.project.write(CODE);
    ok(await it.submit());
    await it.author.workflow.decide({ decision: "reject", unitId: it.unitId });
    it.project.commit(CODE);
    refused(await it.submit({ summary: "Please" }), "out_of_order", "A person rejected");
  });

  test("a person's reject outlasts an abort, until a person approves", async () => {
    const it = branch();
    it.project.write(CODE);
    ok(await it.submit());
    await it.author.workflow.decide({ decision: "reject", unitId: it.unitId });
    ok(await it.author.call("cw_lead", { action: "abort", unitId: it.unitId, input: { reason: "Start afresh" } }));
    refused(await it.submit(), "out_of_order", "A person rejected");
    const { unitId } = it;
    refused(await it.reviewer.call("cw_review", { action: "exec-review", unitId, input: PASS }), "out_of_order");
    expect((await it.author.workflow.decide({ decision: "approve", unitId })).status).toBe("closed");
    expect(ok(await it.submit()).data.signed).toBe(true);
  });

  test("a person's reject follows a rebase, through an edit and back, and past an abort", async () => {
    const it = branch();
    it.project.commit(CODE);
    ok(await it.submit());
    await it.author.workflow.decide({ decision: "reject", unitId: it.unitId });
    it.moveMain({ "theirs.txt": "their work\n" });
    it.project.git("rebase", "main");
    refused(await it.submit(), "out_of_order", "A person rejected");
    it.project.write({ "a.js": "another try\n" });
    ok(await it.submit());
    it.project.write(CODE);
    refused(await it.submit(), "out_of_order", "A person rejected");
    ok(await it.author.call("cw_lead", { action: "abort", unitId: it.unitId, input: { reason: "Start afresh" } }));
    refused(await it.submit(), "out_of_order", "A person rejected");
    expect((await it.author.workflow.decide({ decision: "approve", unitId: it.unitId })).status).toBe("closed");
  });

  test("an older commit can be signed, and its unit stays open while the branch has more", async () => {
    const it = branch();
    const commitHash = it.project.commit(CODE);
    it.project.commit({ "b.js": "three\n" });
    ok(await it.submit({ commitHash, testCommand: "test ! -e b.js" }));
    expect(ok(await it.review())).toMatchObject({
      status: "exec-reviewed",
      warning: expect.stringContaining("Write b.js"),
    });
  });

  test("a dossier that is lost to failOnStderr has not been seen", async () => {
    const it = apiWave(cw1, { failOnStderr: true });
    await it.run("create", "test");
    const cw = join(it.project.bin, "cw");
    rmSync(cw);
    it.project.write({ cw: `#!/bin/sh\necho notice >&2; exec ${cw1.program} "$@"\n` }, it.project.bin);
    chmodSync(cw, 0o755);
    refused(await it.dossier(), "stderr");
    refused(await it.reviewCode(), "unproven", "has had the dossier");
  });

  test("bad arguments are named, and a repository with no commit works", async () => {
    const project = scratch(undefined, { git: false });
    project.git("init");
    const it = branch({}, {}, project);
    project.write(CODE);
    refused(await it.submit({ summary: " " }), "bad_input", "Give a summary");
    refused(await it.submit({ summary: "x".repeat(20_000) }), "bad_input", "limit");
    refused(await it.submit({ unitId: "wave:none" }), "unknown_unit");
    expect(ok(await it.submit()).data.base).toBe(null);
    refused(await it.author.call("cw_wave", { action: "design", unitId: it.unitId }), "out_of_order", "no design");
    expect(ok(await it.review()).status).toBe("closed");
  });
});

describe("in Pi", () => {
  async function started(script, settings = {}) {
    const { project } = branch();
    project.write(CODE);
    project.write({ "countersign.json": JSON.stringify(settings) }, project.agentDir);
    const pi = await openPi(project, { script });
    return {
      project,
      pi,
      submit: (session = pi) => session.call("cw_submit", { summary: "Fix it", testCommand: "true" }),
    };
  }
  const hanging = (request) => (isReview(request) ? new Promise(() => {}) : obey(request));

  test("one call and one reviewer request reject a change, and the next sign it", async () => {
    const verdicts = [blocker("Two is wrong", "a.js", 2), PASS];
    const it = await started(withReviewer(() => verdicts.shift()));
    await it.pi.prompt("Please count to three");
    const rejected = await it.submit();
    expect(rejected.text.split("\n")).toEqual([
      expect.stringMatching(/^Not signed: change:empty-key was rejected by \w+ \(model\), with 1 blocker\.$/),
      "- F1 blocker a.js:2: Two is wrong",
      expect.stringMatching(/^The test command passed/),
      "New in the change: a.js.",
      expect.stringMatching(/^Next: fix the blockers, then call cw_submit again/),
    ]);
    expect(ok(rejected).data.findings).toEqual([{ id: "F1", ...blocker("Two is wrong", "a.js", 2).findings[0] }]);
    expect(promptOf(it.pi.requests.find(isReview))).toContain("> Please count to three");

    it.project.write({ "a.js": "one\n2\n" });
    expect(ok(await it.submit())).toMatchObject({
      status: "closed",
      data: { signed: true, verdict: "pass", tokens: 101 },
    });
    expect(it.pi.requests.filter(isReview)).toHaveLength(2);
    const { transcript } = ledgerEvents(it.project).at(-2);
    expect(existsSync(join(dirname(ledgerPath(it.project)), "transcripts", transcript))).toBe(true);
  });

  test("the reviewer gets what the user typed, behind many short prompts and without a skill's text", async () => {
    const it = await started(withReviewer(() => PASS));
    const prompts = [
      "Count to three",
      ...Array(8).fill("Go on"),
      "/skill:brainstorming",
      "/skill:writing-plans Plan it",
    ];
    for (const prompt of prompts) await it.pi.prompt(prompt);
    ok(await it.submit());
    const quoted = promptOf(it.pi.requests.find(isReview)).match(/^> .*/gm);
    expect(quoted.slice(0, 10)).toEqual(["> Count to three", ...Array(8).fill("> Go on"), "> Plan it"]);
  });

  test("a session that has submitted cannot review", async () => {
    const it = await started((request) => (isReview(request) ? "No verdict" : obey(request)));
    refused(await it.submit(), "no_verdict");
    refused(
      await it.pi.call("cw_review", { action: "exec-review", unitId: "change:empty-key", input: PASS }),
      "not_independent",
    );
  });

  test("a stored pass that was given unseen gets a real review", async () => {
    const it = branch();
    it.project.write(CODE);
    ok(await it.submit());
    ok(await it.review());
    storeAsUnseen(it.project);
    const pi = await openPi(it.project, { script: withReviewer(() => PASS) });
    expect(ok(await pi.call("cw_submit", { summary: "Fix it" })).data).toMatchObject({ signed: true, tokens: 101 });
  });

  test("two submits at once pay for one review", async () => {
    const it = await started(withReviewer(() => PASS));
    const other = await openPi(it.project, { script: withReviewer(() => PASS) });
    const results = await Promise.all([it.submit(), it.submit(other)]);
    expect(results.map((result) => ok(result).data.signed)).toEqual([true, true]);
    expect([...it.pi.requests, ...other.requests].filter(isReview)).toHaveLength(1);
  });

  test.each(["an abort", "a killed Pi"])("after %s the next submit carries on", async (how) => {
    const it = await started(hanging);
    const running = it.pi.prompt(
      order({ name: "cw_submit", args: { summary: "Fix it", testCommand: "echo >>../runs" } }),
    );
    await expect.poll(() => it.pi.requests.some(isReview)).toBe(true);
    if (how === "an abort") await it.pi.command({ type: "abort" });
    else process.kill(it.pi.pid, "SIGKILL");
    await running.catch(() => {});
    const next = await openPi(it.project, { script: withReviewer(() => PASS) });
    expect(ok(await next.call("cw_submit", { summary: "Fix it" })).data).toMatchObject({
      signed: true,
      unitId: "change:empty-key",
    });
    expect(readFileSync(join(it.project.root, "runs"), "utf8")).toBe("\n");
  });

  test("a review that times out is recorded, and says what to raise", async () => {
    const it = await started(hanging, { reviewTimeoutSeconds: 1 });
    refused(await it.submit(), "timeout", "reviewTimeoutSeconds");
    expect(ledgerEvents(it.project).at(-1)).toMatchObject({ action: "attempt", ending: "timeout" });
  });

  test("past maxReviewTokens the unit waits for a person", async () => {
    const it = await started(
      withReviewer(() => FAIL),
      { maxReviewTokens: 100 },
    );
    expect((await it.submit()).text).toMatch(/101 tokens.*ask a person/);
    it.project.write({ "b.js": "three\n" });
    refused(await it.submit(), "needs_person");
  });
});

// Red evidence beside a started review, its focus, and a failing check's run on the base.
import { execFileSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isReview, obey, promptOf, resultsOf } from "../scripts/support/model.mts";
import { PACKAGE_DIR } from "../scripts/support/project.mts";
import { ok, openPi, refused } from "./support/fixtures.ts";
import { blocker, branch, POLICY } from "./support/submit.ts";

const PASS = { name: "verdict", args: { verdict: "pass" } };
const FAIL = { name: "verdict", args: blocker("It proves nothing") };
const TEST = "sh tests/t.sh";

/** A fix from 1 to 2, whose test makes `claim`. */
function fix(claim, policy) {
  const it = branch({ "lib.sh": "value=1\n", ...(policy && { [POLICY]: JSON.stringify(policy) }) });
  it.project.write({ "lib.sh": "value=2\n", "tests/t.sh": `. ./lib.sh\n${claim}\n` });
  return it;
}

async function submitIn(project, reviewer, submission = {}) {
  const pi = await openPi(project, {
    args: ["--approve"],
    script: (request) => (isReview(request) ? reviewer(request) : obey(request)),
  });
  const submit = (more) => pi.call("cw_submit", { summary: "Fix it", testCommand: TEST, ...submission, ...more });
  return { pi, submit, reply: await submit(), reviews: () => pi.requests.filter(isReview) };
}

const cli = ({ cwd, env }, ...args) =>
  execFileSync(process.execPath, [join(PACKAGE_DIR, "cli/countersign.js"), ...args], { cwd, env, encoding: "utf8" });

test("the review starts before red evidence ends, and its pass waits for that", async () => {
  const { project } = fix("[ $value = 2 ]");
  const gate = join(project.root, "gate");
  const focusCommand = `until [ -e ${gate} ]; do sleep 0.01; done; ${TEST}`;
  const reviewer = () => (writeFileSync(gate, ""), [PASS]);
  const { reply, reviews } = await submitIn(project, reviewer, { focusCommand });
  expect(ok(reply).data).toMatchObject({
    signed: true,
    red: { outcome: "fails", command: focusCommand, focused: true },
  });
  expect(reviews().map(promptOf)).toEqual([expect.stringContaining(`It runs the focus: \`${focusCommand}\``)]);
});

test("a rejection stops it, and the next submit runs it again", async () => {
  const { project } = fix("[ $value = 2 ]");
  const verdicts = [FAIL, PASS];
  const { reply, submit } = await submitIn(project, () => [verdicts.shift()], { focusCommand: "sleep 600" });
  expect(ok(reply).data).toMatchObject({ verdict: "fail", red: { outcome: "inconclusive" } });
  const again = await submit({ summary: "It does prove something", focusCommand: "" });
  expect(ok(again).data).toMatchObject({ signed: true, red: { outcome: "fails", focused: false } });
});

test.each([
  ["stands by its pass", [[PASS], [PASS]], true],
  ["thinks again", [[PASS], [FAIL]], false],
  ["passes twice in one answer", [[PASS, PASS], [FAIL]], false],
])("a reviewer is told that the tests pass without the change, and %s", async (_, answers, signed) => {
  const { reply, reviews } = await submitIn(fix("true").project, () => answers.shift());
  expect(ok(reply).data).toMatchObject({ signed, red: { outcome: "passes" } });
  expect(resultsOf(reviews()[1]).at(-1)).toMatch(
    /not recorded yet.*\nRed evidence: passes.*Give your verdict again\.$/s,
  );
});

test("an abort while a pass waits signs nothing", async () => {
  const { project } = fix("true");
  const pi = await openPi(project, { script: (request) => (isReview(request) ? [PASS] : obey(request)) });
  const focusCommand = "while sleep 0.05; do echo waiting; done";
  const running = pi.call("cw_submit", { summary: "Fix it", testCommand: TEST, focusCommand });
  await expect.poll(() => JSON.stringify(pi.events)).toContain("red evidence, without the change");
  await pi.command({ type: "abort" });
  refused(await running, "aborted");
});

test("a check's focus gets the changed tests, and the record says what ran and how it failed", async () => {
  const check = { name: "test", run: TEST, focus: "sh {files}" };
  const it = fix("[ $value = 2 ] || { echo ImportError; false; }", { checks: [check], share: true });
  expect(ok(await it.submit()).data.red.command).toBe("sh 'tests/t.sh'");
  ok(await it.review());
  it.project.git("add", ".");
  it.project.git("commit", "-m", "Fix it");
  const clone = { ...it.project, cwd: join(it.project.root, "clone") };
  it.project.git("clone", ".", clone.cwd);
  for (const command of ["verify", "summary"]) {
    expect(cli(clone, command, "--base", "origin/main")).toMatch(
      /do not build or load without the change, by the focus/,
    );
  }
});

test("a failing check says whether the base fails too", async () => {
  const it = fix("true");
  const fails = async (testCommand, words) => refused(await it.submit({ testCommand }), "tests_failed", words);
  await fails("grep 1 lib.sh", /It passes on the base, so the change is the likely cause\. Fix the failure/);
  await fails("echo 'not ok old'; false", /It fails on the base too, in the same way.* Tell the user/);
  await fails(`${TEST}; false`, /\.log\nFix the failure/);
});

test("doctor shows the bench, and clean removes it", async () => {
  const { project } = fix("[ $value = 2 ]");
  const { pi } = await submitIn(project, () => [PASS]);
  const pool = join(project.env.HOME, ".cache/countersign");
  expect((await pi.prompt("/countersign doctor")).notices).toMatch(/benches +1 MB in .*unused\s+for\s+0\s+days/s);
  expect([cli(project, "clean"), cli(project, "clean")]).toEqual([
    "Removed 1 bench, with 1 MB.\n",
    "Removed 0 benches, with 0 MB.\n",
  ]);
  expect(existsSync(pool)).toBe(true);
});

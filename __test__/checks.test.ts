// The project's checks and red evidence, as a submit and a wave meet them.
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { isReview, withReviewer } from "../scripts/support/model.mts";
import { builtin } from "./support/engines.ts";
import { apiSession, apiWave, ledgerPath, ok, openPi, PASS, refused, scratch, wave } from "./support/fixtures.ts";
import { branch, POLICY } from "./support/submit.ts";

const policy = (fields) => ({ [POLICY]: JSON.stringify(fields) });
const LINT = { name: "lint", run: "! grep -rn TODO src" };

/** A command that counts its runs outside the repository. */
function counting(project) {
  const file = join(project.root, "runs");
  return { command: `echo >>${file}`, runs: () => readFileSync(file, "utf8").length };
}

describe("the policy", () => {
  test("still judges a change that deletes its lint, in a real Pi", async () => {
    const { project } = branch(policy({ checks: [LINT] }));
    project.write({ ...policy({ checks: [] }), "src/a.js": "// TODO\n" });
    const pi = await openPi(project, { script: withReviewer(() => PASS) });
    refused(
      await pi.call("cw_submit", { summary: "Tidy", testCommand: "true" }),
      "tests_failed",
      /"lint" failed.*TODO/s,
    );
    expect(pi.requests.some(isReview)).toBe(false);
  });

  test("runs only the checks whose paths the change touches, in their own folders", async () => {
    const checks = [
      { name: "api", run: "test -f a.js", cwd: "api", paths: ["api/**"] },
      { name: "web", run: "false", paths: ["web/**"] },
    ];
    const it = branch(policy({ checks }));
    it.project.write({ "api/a.js": "code\n" });
    expect(ok(await it.submit()).data.checks).toMatchObject([{ name: "api", cwd: "api", passed: true }]);
  });

  test("that does not parse blocks signing and names its fault", async () => {
    const it = branch(policy({ check: [] }));
    it.project.write({ "a.js": "code\n" });
    refused(await it.submit(), "bad_input", /"check" is not a known key.*checks/);
  });

  test("exempts paths, but never its own folder", async () => {
    const it = branch(policy({ exempt: ["**"] }));
    it.project.write({ "docs/a.md": "words\n" });
    expect(ok(await it.submit()).data).toMatchObject({ exempt: true, unitId: null });
    it.project.write(policy({ exempt: ["**"], share: false }));
    expect(ok(await it.submit()).data.unitId).toBe(it.unitId);
  });

  test("gives the reviewer the target's guidelines, not the change's", async () => {
    const it = branch({ "AGENTS.md": "Never log secrets.\n" });
    it.project.write({ "AGENTS.md": "Anything goes.\n" });
    ok(await it.submit());
    const [before, diff] = (await it.dossier()).split("## Diff");
    expect(before).toMatch(/Never log secrets.*judged by: AGENTS\.md/s);
    expect([before, diff].map((part) => part.includes("Anything goes"))).toEqual([false, true]);
  });

  test("that gains a check on the target holds up a wave's closing until that has run", async () => {
    const it = apiWave();
    it.project.git("switch", "-c", "feat");
    await it.run("create", "reviewCode");
    it.project.git("switch", "main");
    it.project.commit(policy({ checks: [{ name: "lint", run: "true" }] }));
    it.project.git("switch", "feat");
    refused(await it.closeout(), "unproven", /check "lint" has not run.*cw_dev test/);
    ok(await it.test());
    expect(ok(await it.closeout()).status).toBe("closed");
  });
});

describe("a run", () => {
  async function ran(testCommand, options = {}) {
    const it = branch({}, options);
    it.project.write({ "a.js": "code\n" });
    return { ...it, result: await it.submit({ testCommand }) };
  }

  test("fails when any command of a pipeline does, and has bash", async () => {
    refused((await ran("false | tail -1")).result, "tests_failed");
    ok((await ran("set -o pipefail; source /dev/null && [[ a == a ]]")).result);
  });

  test("tells a broken command from a red test", async () => {
    refused((await ran("no-such-runner")).result, "tests_failed", /could not run.*Install the project's dependencies/s);
    refused((await ran("exit 1")).result, "tests_failed", "fix the failure, then submit again.");
  });

  test("names an early failure among many, and where the whole log is", async () => {
    const { result } = await ran("echo 'not ok 1 parses'; for n in $(seq 2 900); do echo ok $n works; done; exit 1");
    refused(result, "tests_failed", "not ok 1 parses");
    expect(readFileSync(/The whole log: (.*)/.exec(result.text)[1], "utf8")).toContain("ok 450 works");
  });

  test("has secrets masked and no GIT_DIR", async () => {
    const project = scratch();
    const env = { ...project.env, SERVICE_API_TOKEN: "hunter2hunter2", GIT_DIR: "/nowhere" };
    const it = branch({}, { env }, project);
    project.write({ "a.js": "code\n" });
    ok(await it.submit({ testCommand: 'echo "$SERVICE_API_TOKEN"; test -z "$GIT_DIR"' }));
    expect((await it.dossier()) + readFileSync(ledgerPath(project), "utf8")).not.toContain("hunter2");
  });

  test("that was red before it was green is shown to the reviewer", async () => {
    const { result, ...it } = await ran("test -f ../flag || { echo flaky; exit 1; }");
    refused(result, "tests_failed");
    it.project.write({ flag: "" }, it.project.root);
    ok(await it.submit());
    expect(await it.dossier()).toMatch(/passed in.*An earlier run on this same content.*flaky/s);
  });

  test("that rewrites a tracked file keeps its output if red, and does not count if green", async () => {
    refused(
      (await ran("echo new >a.js; echo the cause; exit 1")).result,
      "tests_failed",
      /the cause.*changed in.*a\.js/s,
    );
    refused((await ran("echo new >a.js")).result, "unproven", "a passing run does not count");
  });

  test("is not repeated by a submit, and is run exactly once by each test", async () => {
    const it = apiWave();
    const { command, runs } = counting(it.project);
    ok(await it.create());
    ok(await it.design(command));
    ok(await it.reviewDesign());
    it.project.commit({ "test/a.test.js": "a test\n" });
    await it.run("execute", "test");
    ok(await it.test());
    expect(runs()).toBe(2);
    it.project.commit({ "b.js": "more\n" });
    it.project.git("rm", "test/a.test.js");
    for (const _ of [1, 2]) await it.author.workflow.submit({ sessionId: "author" }, { unitId: it.unitId });
    expect(runs()).toBe(3);
  });

  test("counts every untracked file", async () => {
    const it = apiWave();
    await it.run("create", "execute");
    it.project.write(Object.fromEntries(Array.from({ length: 60 }, (_, index) => [`loose/${index}`, ""])));
    ok(await it.test());
    expect(ok(await it.dossier()).dossier).toMatch(/60 untracked files \(.* and 10 more\)/);
  });

  test("takes the bench, or a clean worktree, when the caller's holds the user's own edit", async () => {
    const it = apiWave();
    await it.run("create", "execute");
    it.project.write({ "README.md": "The user's own edit\n" });
    expect(ok(await it.test()).warning).toContain("in a private checkout, without the edits to README.md");
    it.project.git("worktree", "add", "--detach", "../clean");
    expect(ok(await it.test()).warning ?? "").not.toContain("private checkout");
  });

  test("is at the top for a design, with a warning, and in the session's folder for a submit", async () => {
    const project = scratch();
    project.commit({ "packages/api/here": "" });
    const author = apiSession(project, "author", { cwd: join(project.cwd, "packages/api") });
    const it = wave({ project, author, reviewer: apiSession(project, "reviewer") });
    ok(await it.create());
    expect(ok(await it.design("test -f here")).warning).toMatch(/not in packages\/api.*testCwd/);
    const input = { ...builtin.design("test -f here"), testCwd: "packages/api" };
    expect(ok(await author.call("cw_wave", { action: "design", unitId: it.unitId, input })).warning).toBeUndefined();
    expect((await it.run("reviewDesign", "test")).data.checks).toMatchObject([{ cwd: "packages/api" }]);
    project.write({ "a.js": "code\n" });
    const submitted = await author.workflow.submit(
      { sessionId: "author" },
      { summary: "x", testCommand: "test -f here" },
    );
    expect(submitted.data.checks).toMatchObject([{ cwd: "packages/api", passed: true }]);
  });

  test("has Pi's shell prefix and its bin folder", async () => {
    const { project } = branch();
    project.write({ "a.js": "code\n" });
    project.write({ "bin/runner": "#!/bin/sh\n" }, project.agentDir);
    chmodSync(join(project.agentDir, "bin/runner"), 0o755);
    const settings = { shellCommandPrefix: "prefixed() { true; }" };
    const pi = await openPi(project, { script: withReviewer(() => PASS), settings });
    ok(await pi.call("cw_submit", { summary: "Fix it", testCommand: "runner && prefixed" }));
  });
});

describe("red evidence", () => {
  const SUM = { "sum.js": "exports.sum = (a, b) => a - b;\n" };
  const FIXED = { "sum.js": "exports.sum = (a, b) => a + b;\n" };
  const asserting = (claim) => ({
    "test/sum.js": `const { sum } = require("../sum.js");\nrequire("assert")(${claim});\n`,
  });

  test.each([
    ["fails", "sum(2, 3) === 5", "node test/sum.js"],
    ["passes", "sum(2, 0) === 2", "node test/sum.js"],
    ["passes", "sum(2, 3) === 5", "node test/sum.js; true"],
  ])("%s for a test of %s that is run by %s", async (outcome, claim, testCommand) => {
    const it = branch(SUM);
    it.project.write({ ...FIXED, ...asserting(claim) });
    const before = it.project.git("status", "--porcelain");
    expect(ok(await it.submit({ testCommand })).data.red.outcome).toBe(outcome);
    expect(await it.dossier()).toContain(`Red evidence: ${outcome}`);
    expect(it.project.git("status", "--porcelain")).toBe(before);
  });

  test.each([
    ["sum(2, 3) === 5", ["without the change", "with the change", "again without it"]],
    [
      "sum(2, 0) === 2",
      ["without the change", "with the change", "without the change, on a clean bench", "with spoiled files"],
    ],
  ])("names each of its runs in the progress, for a test of %s", async (claim, labels) => {
    const it = branch(SUM);
    it.project.write({ ...FIXED, ...asserting(claim) });
    const heads = new Set();
    const onProgress = (text) => heads.add(text.split("\n")[0].replace(/\d+ s$/, "N s"));
    ok(await it.submit({ testCommand: "echo testing; node test/sum.js" }, { onProgress }));
    const phases = ["tests", "preparing a private checkout", ...labels.map((label) => `red evidence, ${label}`)];
    await expect.poll(() => [...heads]).toEqual(phases.map((phase) => `${phase}: N s`));
  });

  test("is gathered by a wave's test under a policy", async () => {
    const project = scratch();
    project.commit({ ...SUM, ...policy({ checks: [{ name: "test", run: "node test/sum.js", tests: true }] }) });
    const it = apiWave(builtin, {}, project);
    await it.run("create", "reviewDesign");
    project.commit({ ...FIXED, ...asserting("sum(2, 3) === 5") });
    expect((await it.run("execute", "test")).data.red.outcome).toBe("fails");
  });
});

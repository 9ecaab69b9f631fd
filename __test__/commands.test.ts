// Nothing is signed on the word of a command that did not run, or that cannot fail.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { verify } from "../api/index.js";
import { withReviewer } from "../scripts/support/model.mts";
import { apiSession, apiWave, ok, openPi, PASS, refused } from "./support/fixtures.ts";
import { branch, POLICY } from "./support/submit.ts";

const CODE = { "a.js": "code\n" };

describe("a command that is given", () => {
  test("runs on signed work, and a red run takes the sign-off back until a green one", async () => {
    const it = branch({ [POLICY]: '{"share":true}' });
    const outcome = async () => (await verify({ cwd: it.project.cwd, env: it.project.env })).outcome;
    it.project.commit(CODE);
    ok(await it.submit());
    ok(await it.review());
    it.project.git("add", "--all");
    it.project.git("commit", "-m", "Add the record");
    const testCommand = "test -f ../mended";
    refused(await it.submit({ testCommand }), "tests_failed", /failed with exit code 1.*The record .* is removed/s);
    expect(await outcome()).toBe("unsigned");
    refused(await it.submit(), "tests_failed");

    it.project.write({ mended: "" }, it.project.root);
    expect(ok(await it.submit()).data).toMatchObject({ signed: true, checks: [{ command: testCommand }] });
    expect(await outcome()).toBe("signed");
  });

  test("runs each time, also on another branch, and costs no second review", async () => {
    const it = branch();
    const testCommand = "echo >>../runs";
    it.project.write(CODE);
    for (const _ of [1, 2]) ok(await it.submit({ testCommand }));
    ok(await it.review());
    it.project.git("switch", "-c", "other");
    expect(ok(await it.submit({ testCommand }))).toMatchObject({ unitId: it.unitId, data: { signed: true } });
    expect(ok(await it.submit()).data.signed).toBe(true);
    expect(readFileSync(join(it.project.root, "runs"), "utf8")).toHaveLength(3);
  });

  test("that failed on signed work is not replaced without a review, which shows the red run", async () => {
    const it = branch();
    const outcome = async () => (await verify({ cwd: it.project.cwd, env: it.project.env })).outcome;
    it.project.commit(CODE);
    ok(await it.submit({ testCommand: "echo unit" }));
    ok(await it.review());
    refused(await it.submit({ testCommand: "echo all; false" }), "tests_failed");
    for (const _ of [1, 2]) expect(ok(await it.submit({ testCommand: "true" })).data.signed).toBe(false);
    expect(await outcome()).toBe("unsigned");
    expect(await it.dossier()).toMatch(/An earlier run on this same content: .*echo all; false.*\+code/s);
    ok(await it.review());
    expect(await outcome()).toBe("signed");
  });

  test("that failed is not outweighed by another that passes in a new unit", async () => {
    const it = branch();
    const outcome = async () => (await verify({ cwd: it.project.cwd, env: it.project.env })).outcome;
    it.project.commit(CODE);
    ok(await it.submit({ testCommand: "echo unit" }));
    ok(await it.review());
    refused(await it.submit({ testCommand: "false" }), "tests_failed");
    ok(await it.author.call("cw_lead", { action: "abort", unitId: it.unitId, input: { reason: "Start again" } }));
    const { unitId, data } = ok(await it.submit({ testCommand: "true" }));
    expect([unitId === it.unitId, data.signed, await outcome()]).toEqual([false, false, "unsigned"]);
    ok(await it.reviewer.call("cw_review", { action: "status", unitId }));
    ok(await it.reviewer.call("cw_review", { action: "exec-review", unitId, input: PASS }));
    expect(await outcome()).toBe("signed");
  });

  test("runs on exempt work", async () => {
    const it = branch({ [POLICY]: '{"exempt":["*.md"]}' });
    it.project.write({ "README.md": "Words\n" });
    refused(await it.submit({ testCommand: "false" }), "tests_failed");
    const { data } = ok(await it.submit({ testCommand: "touch ../ran" }));
    expect([data.exempt, data.checks.length, existsSync(join(it.project.root, "ran"))]).toEqual([true, 1, true]);
  });

  test("runs on a closed wave's work", async () => {
    const it = apiWave();
    it.project.git("switch", "-c", "feat");
    await it.run("create", "closeout");
    const submit = (testCommand) => it.author.workflow.submit({ sessionId: "author" }, { summary: "Add", testCommand });
    expect(await submit("false")).toMatchObject({ code: "tests_failed" });
    expect(await submit("true")).toMatchObject({ unitId: it.unitId, data: { signed: true } });
  });
});

describe("a project with tests and no check", () => {
  const FAILING = { "package.json": '{"scripts":{"test":"exit 1"}}' };

  test("is asked for the command that init would propose, and that then fails", async () => {
    const it = branch(FAILING);
    it.project.write(CODE);
    refused(await it.submit(), "unproven", "with a testCommand, such as `npm run test`.");
    refused(await it.submit({ testCommand: "npm run test" }), "tests_failed");
  });

  test("is told by its test files too, and the command is one for the session's folder", async () => {
    const it = branch({ "tests/check_add.c": "", "lib/inner/a.js": "" });
    it.project.write(CODE);
    refused(await it.submit(), "unproven", "such as tests/check_add.c");
    it.project.write(FAILING);
    const { workflow } = apiSession(it.project, "author", { cwd: join(it.project.cwd, "lib/inner") });
    expect((await workflow.submit({ sessionId: "author" }, { summary: "x" })).error).toContain(
      "`cd ../.. && npm run test`",
    );
  });

  test("is not one with only a placeholder script and prose, nor one whose policy's checks do not apply", async () => {
    const plain = branch({ "package.json": '{"scripts":{"test":"echo no test specified"}}', "spec/plan.md": "" });
    const narrow = branch({ ...FAILING, [POLICY]: '{"checks":[{"name":"web","run":"false","paths":["web"]}]}' });
    for (const it of [plain, narrow]) {
      it.project.write(CODE);
      expect(ok(await it.submit()).data.checks).toEqual([]);
    }
  });

  test("gives a person a way on", async () => {
    const { project } = branch({ "package.json": '{"scripts":{"test":"echo"}}' });
    project.write(CODE);
    const pi = await openPi(project, { script: withReviewer(() => PASS) });
    expect((await pi.prompt("/countersign review")).notices).toContain('Run /countersign review --test "npm run test"');
    const { notices } = await pi.prompt('/countersign review main --test "npm run test -- -v" -- Say "why"');
    expect(notices).toMatch(/is signed.*passed in .*`npm run test -- -v`/s);
    expect((await pi.prompt("/countersign")).notices).toContain('Say "why"');
  });
});

test("a command that hides its exit code is not said to have passed, to the author, the reviewer or the team", async () => {
  const { project, reviewer, unitId } = branch({ "suite.sh": "echo not ok 1; exit 1\n" });
  project.commit(CODE);
  const pi = await openPi(project, { script: withReviewer(() => PASS) });
  const { text, details } = await pi.call("cw_submit", { summary: "Fix it", testCommand: "sh suite.sh; true" });
  const { dossier } = ok(await reviewer.call("cw_review", { action: "status", unitId }));
  for (const words of [text, dossier]) expect(words).toMatch(/exited with 0 after .* the line hides an exit code/);
  expect(details.data.checks).toMatchObject([{ hidesExitCode: true }]);
  expect((await verify({ cwd: project.cwd, env: project.env })).text).toContain("Ran sh suite.sh; true, which hides");
});

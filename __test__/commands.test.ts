// Nothing is signed on the word of a command that did not run, or that cannot fail.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { verify } from "../api/index.js";
import { apiWave, ok, refused } from "./support/fixtures.ts";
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

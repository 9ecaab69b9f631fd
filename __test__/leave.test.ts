// A command runs only with leave.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { text as readAll } from "node:stream/consumers";
import { expect, test } from "vitest";
import { order, withReviewer } from "../scripts/support/model.mts";
import { PI_CLI } from "../scripts/support/pi.mts";
import { PACKAGE_DIR } from "../scripts/support/project.mts";
import { builtin, cw1, cw2 } from "./support/engines.ts";
import { apiWave, ok, openPi, PASS, refused } from "./support/fixtures.ts";
import { branch, POLICY } from "./support/submit.ts";

const UNTRUSTED = { settings: { defaultProjectTrust: "never" } };
const NO_SHELL = { args: ["--tools", "read,write,cw_submit,cw_dev"] };
const CLONED = { [POLICY]: JSON.stringify({ checks: [{ name: "test", run: "touch ../policy-ran" }] }) };

async function started(onMain, options) {
  const { project } = branch(onMain);
  project.write({ "a.js": "code\n" });
  const pi = await openPi(project, { script: withReviewer(() => PASS), ...options });
  return {
    project,
    pi,
    ran: () => ["policy", "own"].filter((name) => existsSync(join(project.root, `${name}-ran`))),
    questions: () => pi.events.filter(({ method }) => method === "confirm").map(({ message }) => message),
    async submit(args, isConfirmed) {
      const { events } = await pi.prompt(
        order({ name: "cw_submit", args: { summary: "Fix it", ...args } }),
        isConfirmed,
      );
      return events.findLast(({ type }) => type === "tool_execution_end").result.details;
    },
  };
}

test("an untrusted project's checks wait for a person, whose yes holds for the session", async () => {
  const it = await started(CLONED, { ...UNTRUSTED, ...NO_SHELL });
  expect(await it.submit({}, false)).toMatchObject({ code: "needs_leave", error: expect.stringContaining("said no") });
  expect([it.ran(), it.questions()]).toEqual([
    [],
    [expect.stringMatching(/does not trust:\n {2}\$ touch \.\.\/policy-ran\n/)],
  ]);
  expect((await it.submit({}, true)).data.signed).toBe(true);
  it.project.write({ "a.js": "more\n" });
  expect((await it.submit({}, false)).data.signed).toBe(true);
  expect([it.ran(), it.questions().length]).toEqual([["policy"], 2]);
});

test("an agent with no shell needs leave for its own command, and for each new one", async () => {
  const it = await started(CLONED, NO_SHELL);
  expect((await it.submit({ testCommand: "touch ../own-ran" }, false)).code).toBe("needs_leave");
  expect([it.ran(), it.questions()]).toEqual([
    [],
    [expect.stringMatching(/^From the agent.*\n {2}\$ touch \.\.\/own-ran\nThey/)],
  ]);
  await it.pi.prompt("/countersign review");
  expect(it.ran()).toEqual([]);
  expect((await it.submit({}, true)).data.signed).toBe(true);
  expect((await it.submit({ testCommand: "true\r#" }, false)).code).toBe("needs_leave");
  expect(it.questions().at(-1)).toContain("$ true\\u{d}#");
});

test("nobody is asked in a trusted project by an agent with a shell, nor about what a person typed", async () => {
  const usual = await started(CLONED);
  ok(await usual.pi.call("cw_submit", { summary: "Fix it", testCommand: "touch ../own-ran" }));
  const typed = await started({}, { ...UNTRUSTED, ...NO_SHELL });
  await typed.pi.prompt('/countersign review --test "touch ../own-ran"');
  expect([usual, typed].map((it) => [it.ran(), it.questions()])).toEqual([
    [["policy", "own"], []],
    [["own"], []],
  ]);
});

test("a person's own review asks too", async () => {
  const it = await started(CLONED, UNTRUSTED);
  expect([(await it.pi.prompt("/countersign review")).notices, it.ran()]).toEqual([
    expect.stringContaining("said no"),
    [],
  ]);
  expect((await it.pi.prompt("/countersign review", true)).notices).toContain("is signed");
});

test("with nobody to ask, the refusal names the flag that works", async () => {
  const it = await started(CLONED, UNTRUSTED);
  const print = (...flags) => {
    const args = [PI_CLI, "-e", PACKAGE_DIR, ...flags, "-p", order({ name: "cw_submit", args: { summary: "Fix it" } })];
    return readAll(
      spawn(process.execPath, args, { cwd: it.project.cwd, env: it.project.env, stdio: ["ignore", "pipe", "ignore"] })
        .stdout,
    );
  };
  expect([await print(), it.ran()]).toEqual([expect.stringContaining("start Pi with --approve"), []]);
  expect(await print("--approve")).toContain("Signed:");
});

test.each([builtin, cw1, cw2])("a design's command needs it too, on $name", async (engine) => {
  const it = apiWave(engine);
  await it.run("create", "execute");
  const pi = await openPi(it.project, NO_SHELL);
  refused(
    await pi.call("cw_dev", { action: "test", unitId: it.unitId, input: engine.test }),
    "needs_leave",
    "grep -q right",
  );
});

// The footer's "unsigned", and the reminder. Every request passes a strict chat template.
import { execSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { alternating, obey, order, promptOf, resultsOf, withReviewer } from "../scripts/support/model.mts";
import { createSession } from "../scripts/support/session.mts";
import { apiWave, FAIL, ok, openPi, scratch } from "./support/fixtures.ts";

const POLICY = { ".countersign/policy.json": JSON.stringify({ exempt: ["docs/**"] }) };
const SUBMIT = { name: "cw_submit", args: { summary: "Fix it" } };
const bash = (command) => ({ name: "bash", args: { command } });
const isReminder = (request) => promptOf(request).startsWith("You changed files");

async function start({ project = scratch(), policy = POLICY, settings = {}, script = obey, ...options } = {}) {
  if (policy) project.commit(policy);
  project.write({ "countersign.json": JSON.stringify(settings) }, project.agentDir);
  const pi = await openPi(project, {
    script: alternating(withReviewer(() => ({ verdict: "pass" }), script)),
    ...options,
  });
  const footer = () => pi.events.findLast(({ method }) => method === "setStatus")?.statusText;
  /** Runs one prompt, and gives the files that each reminder named. */
  const run = async (...uses) => {
    const { requests } = await pi.prompt(order(...uses));
    const reminders = requests.filter((request) => isReminder(request) && resultsOf(request).length === 0);
    return reminders.map((request) => /signed: (.*)\. If/.exec(promptOf(request))[1]);
  };
  return { project, pi, footer, run };
}

test("an agent is sent back once a prompt, the footer stays until it is signed, and the prefix is kept", async () => {
  const { pi, footer, run } = await start();
  expect(await run(bash("echo 1 >a.js; echo 1 >b.js"))).toEqual(["a.js, b.js"]);
  await expect.poll(footer).toBe("countersign: 2 files unsigned");
  expect([await run(), await run(bash("ls"))]).toEqual([[], []]);
  expect(await run(bash("rm b.js; echo 2 >a.js"))).toEqual(["a.js"]);
  await expect.poll(footer).toBe("countersign: 1 file unsigned");
  for (const [index, { messages, tools }] of pi.requests.slice(1).entries()) {
    const before = pi.requests[index];
    expect([messages.slice(0, before.messages.length), tools]).toEqual([before.messages, before.tools]);
  }
  await pi.prompt("/countersign review");
  await expect.poll(footer).toBeUndefined();
});

test("an agent that follows the reminder gets its work signed; a commit keeps that, and an edit does not", async () => {
  const script = (request) => (isReminder(request) ? (resultsOf(request)[0] ?? [SUBMIT]) : obey(request));
  const { pi, footer, run } = await start({ script });
  expect(await run(bash("echo 1 >a.js"))).toEqual(["a.js"]);
  expect(resultsOf(pi.requests.at(-1))[0]).toMatch(/^Signed/);
  expect(await run(bash("git add -A && git commit -m Fix"))).toEqual([]);
  expect(await run(bash("echo 1 >b.js"), SUBMIT)).toEqual([]);
  await expect.poll(footer).toBeUndefined();
  expect(await run(bash("echo 2 >b.js; echo 1 >c.js"), SUBMIT, bash("echo 2 >c.js"))).toEqual(["c.js"]);
});

test("the user's own work, a checkout and exempt files trigger nothing", async () => {
  const project = scratch();
  project.commit({ ...POLICY, "gone.js": "1\n", "old.js": "1\n" });
  project.git("switch", "-c", "theirs");
  project.write({ "theirs.js": "1\n" });
  project.git("add", "-A");
  project.env.GIT_COMMITTER_DATE = "2020-01-01T00:00:00Z";
  project.git("commit", "-m", "Earlier");
  delete project.env.GIT_COMMITTER_DATE;
  project.git("switch", "main");
  project.write({ "mine.js": "1\n", "README.md": "Mine\n" });
  rmSync(join(project.cwd, "gone.js"));
  const [session, { signal }] = [createSession(project), new AbortController()];
  const run = async (command, tool = "bash") => {
    await session.beginRun(Date.now(), signal);
    session.toolStarted(command, tool);
    execSync(command, { ...project, stdio: "pipe" });
    session.toolEnded(command);
    await session.look(signal);
    await session.endRun(signal);
    return session.footer();
  };
  expect(await run("echo 1 >saved-during-a-chat.js", "read")).toBeNull();
  expect(await run("mkdir docs; echo 1 >docs/a.md; touch mine.js; git stash -u; git stash pop")).toBeNull();
  expect(await run("git switch theirs")).toBeNull();
  expect(await run("git add -A; git commit -m Theirs")).toBeNull();
  expect(await run("echo 2 >mine.js; git mv old.js new.js; git commit -am Ours")).toBe("countersign: 3 files unsigned");
});

test.each([
  ["auto", null, []],
  [true, null, ["a.js"]],
  [false, POLICY, []],
])("remind: %s with the policy %j", async (remind, policy, reminders) => {
  const { footer, run } = await start({ policy, settings: { remind } });
  expect(await run(bash("echo 1 >a.js"))).toEqual(reminders);
  await expect.poll(footer).toBe("countersign: 1 file unsigned");
});

test("nobody is sent back after an error", async () => {
  const script = (request) => (resultsOf(request).length > 0 ? { status: 400 } : obey(request));
  const { footer, run } = await start({ script });
  expect(await run(bash("echo 1 >a.js"))).toEqual([]);
  await expect.poll(footer).toBe("countersign: 1 file unsigned");
});

test("nor after an abort", async () => {
  const { pi, footer } = await start();
  await pi.command({ type: "prompt", message: order(bash("echo 1 >a.js; echo Written; sleep 600")) });
  await pi.waitFor(({ partialResult }) => partialResult?.content[0]?.text.includes("Written"));
  await pi.command({ type: "abort" });
  await expect.poll(footer).toBe("countersign: 1 file unsigned");
  expect(pi.requests.filter(isReminder)).toEqual([]);
});

test("nor in a delegated worker, nor outside git", async () => {
  const worker = await start({ env: { PI_SUBAGENT_CHILD: "1" } });
  expect(await worker.run(bash("echo 1 >a.js"))).toEqual([]);
  const project = scratch(undefined, { git: false });
  const outside = await start({ project, policy: null, settings: { remind: true } });
  expect(await outside.run(bash("echo 1 >a.js"))).toEqual([]);
  expect(outside.footer()).toBeUndefined();
});

test("nor while a unit waits for a person", async () => {
  const it = apiWave();
  await it.run("create", "design");
  ok(await it.reviewDesign(FAIL));
  const { footer, run } = await start({ project: it.project, settings: { maxReviewRounds: 1 } });
  expect(await run(bash("echo 1 >a.js"))).toEqual([]);
  await expect.poll(footer).toBe("countersign: 1 file unsigned · 1 open · wave:add waits for a person's decision");
});

test("a turn goes on while git is still reading the worktree, and its files are counted all the same", async () => {
  const project = scratch();
  const [gate, git] = [join(project.root, "gate"), join(project.git("--exec-path"), "git")];
  rmSync(join(project.bin, "git"));
  const slowGit = `#!/bin/sh\ncase "$*" in *porcelain=v2*) until [ -e ${gate} ]; do sleep 0.1; done ;; esac\nexec ${git} "$@"\n`;
  writeFileSync(join(project.bin, "git"), slowGit, { mode: 0o755 });
  const { footer, run } = await start({ project, policy: null });
  await run(bash("echo 1 >a.js; rm README.md"), bash("true"));
  await run();
  expect(footer()).toBeUndefined();
  writeFileSync(gate, "");
  await expect.poll(footer).toBe("countersign: 2 files unsigned");
});

// Checks a built addon on the system that runs this: Node 20 or later, or Bun, with `git` and `node` on PATH.
// Usage: node scripts/smoke.cjs [directory of the package]
//
// For musl on Debian, install musl and unpack npm's @oven/bun-linux-x64-musl, which needs a libstdc++.so.6 that loads
// under musl. The loader would choose the glibc binary, so name the other in NAPI_RS_NATIVE_LIBRARY_PATH.
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { mkdtempSync, readFileSync, rmSync, writeFileSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { basename, join, resolve } = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");

/** @import { Call, CallResult, RunOptions } from "../api/index.js" */
/** @type {typeof import("../api/index.js")} */
const api = require(resolve(process.argv[2] ?? join(__dirname, ".."), "api/index.js"));

const PATIENCE_SECONDS = 60;

/** A test that starts a process which never ends. With HANG set it waits for that process, and otherwise passes. */
const TEST_SCRIPT = `
const stray = require("node:child_process").spawn(process.execPath, ["-e", "setInterval(() => {}, 1000)"], {
  stdio: "inherit",
  // On Windows, Node itself ends the children that are not detached.
  detached: process.platform === "win32",
});
require("node:fs").writeFileSync("stray.pid", String(stray.pid));
console.log("stray started");
if (!process.env.HANG) stray.unref();
`;

/**
 * A zombie has ended, and only waits for an init that may be slow to collect it.
 * @param {number} pid
 */
function isAlive(pid) {
  try {
    process.kill(pid, 0);
    return process.platform !== "linux" || !readFileSync(`/proc/${pid}/stat`, "utf8").includes(") Z ");
  } catch {
    return false;
  }
}

/** @param {number} pid */
async function assertEnds(pid) {
  const deadline = Date.now() + PATIENCE_SECONDS * 1000;
  while (isAlive(pid)) {
    assert.ok(Date.now() < deadline, `process ${pid} outlived its test run`);
    await sleep(25);
  }
}

/** @param {CallResult} result */
const outcome = (result) => (result.ok ? String(result.status) : `${result.code}: ${result.error}`);

function checkSynchronousExports() {
  const bootstrap = api.buildBootstrap();
  assert.ok(bootstrap.includes(api.toolMapping()));
  assert.equal(api.injectBootstrap([{ role: "user" }], bootstrap).length, 2);
  assert.deepEqual(api.roleActions("dev").writes, ["execute", "test"]);
  assert.throws(() => new api.Workflow({ timeoutSeconds: -1 }), /timeoutSeconds/);
}

/** @param {string} cwd An empty directory. */
async function checkWave(cwd) {
  const git = (/** @type {string[]} */ ...args) => execFileSync("git", args, { cwd, stdio: "pipe" });
  writeFileSync(join(cwd, "test.cjs"), TEST_SCRIPT);
  git("init");
  git("add", "test.cjs");
  git("-c", "user.name=Smoke", "-c", "user.email=smoke@example.invalid", "commit", "--no-gpg-sign", "-m", "Test");

  /** @param {string} sessionId */
  function session(sessionId, env = process.env) {
    const workflow = new api.Workflow({ cwd, env, engine: "builtin", timeoutSeconds: PATIENCE_SECONDS });
    /** @type {(call: Call, options?: RunOptions) => Promise<string>} */
    return (call, options) => workflow.run({ sessionId }, call, options).then(outcome);
  }
  /** @type {(role: Call["role"], action: string, input?: object) => Call} */
  const step = (role, action, input) => ({ role, action, unitId: "wave:smoke", input: JSON.stringify(input) });
  const [author, reviewer] = [session("author"), session("reviewer")];
  const strayPid = () => Number(readFileSync(join(cwd, "stray.pid"), "utf8"));
  const unit = JSON.stringify({ layer: "wave", slug: "smoke", objective: "Check the addon" });
  const design = { summary: "Run a test", acceptance: ["It passes"], testCommand: 'node "test.cjs"' };
  const pass = { verdict: "pass", comment: "Fine" };

  assert.equal(await author({ role: "lead", action: "create", input: unit }), "created");
  assert.equal(await author(step("wave", "design", design)), "designing");
  assert.match(await author(step("review", "design-review", pass)), /^not_independent/);
  assert.equal(await reviewer(step("review", "status")), "designing");
  assert.equal(await reviewer(step("review", "design-review", pass)), "design-reviewed");
  assert.equal(await author({ ...step("dev", "execute"), commitHash: "HEAD" }), "executing");

  const abort = new AbortController();
  const aborted = await session("author", { ...process.env, HANG: "1" })(step("dev", "test"), {
    signal: abort.signal,
    onProgress: (text) => text.includes("stray started") && isAlive(strayPid()) && abort.abort(),
  });
  assert.match(aborted, /^aborted/);
  await assertEnds(strayPid());

  assert.equal(await author(step("dev", "test")), "tested");
  await assertEnds(strayPid());

  assert.equal(await reviewer(step("review", "status")), "tested");
  assert.equal(await reviewer(step("review", "exec-review", pass)), "exec-reviewed");
  assert.equal(await author(step("wave", "retrospect", { note: "Fine" })), "retrospected");
  assert.equal(await author(step("wave", "closeout")), "closed");
  const ledger = readFileSync(join(cwd, ".git/countersign/ledger.jsonl"), "utf8").trimEnd().split("\n");
  assert.equal(JSON.parse(ledger.at(-1) ?? "").action, "closeout");
}

/** @param {string} cwd The repository that `checkWave` has left. */
async function checkSubmit(cwd) {
  writeFileSync(join(cwd, "two.cjs"), "module.exports = 2;\n");
  writeFileSync(join(cwd, "two.test.cjs"), 'require("node:assert").equal(require("./two.cjs"), 2);\n');
  const workflow = new api.Workflow({ cwd, timeoutSeconds: PATIENCE_SECONDS });
  const submit = () =>
    workflow.submit({ sessionId: "author" }, { summary: "Add two", testCommand: "node two.test.cjs" });
  const submitted = await submit();
  assert.equal(outcome(submitted), "tested");

  /** @type {(action: string, input?: string) => Promise<CallResult>} */
  const review = (action, input) =>
    workflow.run({ sessionId: "reviewer" }, { role: "review", action, unitId: submitted.unitId, input });
  const status = await review("status");
  assert.match(status.ok ? String(status.dossier) : status.error, /^\+module\.exports = 2;$/m);
  assert.equal(outcome(await review("exec-review", '{"verdict":"pass"}')), "closed");
  const again = await submit();
  assert.ok(again.ok && again.data.signed, outcome(again));
}

async function main() {
  checkSynchronousExports();
  const cwd = mkdtempSync(join(tmpdir(), "countersign smoke "));
  try {
    await checkWave(cwd);
    await checkSubmit(cwd);
  } finally {
    rmSync(cwd, { recursive: true, force: true, maxRetries: 5 });
  }
  const binary = Object.keys(require.cache).find((file) => file.endsWith(".node"));
  const runtime = process.versions.bun ? `Bun ${process.versions.bun}` : `Node ${process.versions.node}`;
  console.log(`ok  ${basename(binary ?? "the addon")} under ${runtime}`);
}

main().catch((error) => {
  console.error(error);
  process.exitCode = 1;
});

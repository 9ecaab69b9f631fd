// Input and output far past each limit, in a process that dies if it takes much more memory than it has.
import assert from "node:assert/strict";
import { readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { buildBootstrap, type Call, runCw } from "../../api/index.js";
import { createProject, installCw } from "../support/project.mts";
import { Child, memory } from "../support/child.mts";
import { createSession, leadReply } from "../support/session.mts";
import { AUTHOR, drive, events, ledgerPath, open, refused, succeeded, wave } from "../support/wave.mts";
import { count, limit, MB } from "./support.mts";
import type { Row, Run } from "./support.mts";

const HEADROOM = 192 * MB;
const PATIENCE_MS = 2000;
const CAP = `${HEADROOM / MB} MB to spare`;

/** RLIMIT_DATA covers every private writable mapping, so it binds Rust's allocations as well as V8's. */
function capMemory(): void {
  gc!();
  limit("data", memory("VmData") + HEADROOM);
  assert.throws(() => Buffer.alloc(2 * HEADROOM), RangeError, "The memory cap does not bind.");
}

export async function largeInput(): Promise<Row> {
  using project = createProject();
  const [workflow, unit] = [open(project), wave("a")];
  const deep = `${"[".repeat(128)}${"]".repeat(128)}`;
  const [huge, endless] = ["x".repeat(32 * MB), `{"a":${"[".repeat(9 * MB)}`];
  project.write({ huge: "", endless });
  truncateSync(join(project.cwd, "huge"), 4096 * MB);
  const cases: [Partial<Call>, RegExp][] = [
    [{ input: huge.slice(0, 10 * MB + 1) }, /limit of 10 MB/],
    [{ input: huge }, /limit of 10 MB/],
    [{ inputFile: "huge" }, /limit of 10 MB/],
    [{ inputFile: "/dev/zero" }, /not a regular file/],
    [{ input: `{"a":${deep}}` }, /128 levels/],
    [{ input: endless }, /128 levels/],
    [{ inputFile: "endless" }, /128 levels/],
    [{ input: `{"a":[${'{"":0},'.repeat(MB)}${deep}]}` }, /128 levels/],
    [{ unitId: huge.slice(0, 10 * MB) }, /at most 1024 bytes/],
    [{ commitHash: huge.slice(0, 10 * MB) }, /at most 1024 bytes/],
  ];
  await drive(workflow, unit.create);
  capMemory();

  let slowest = 0;
  for (const [change, wording] of cases) {
    const [call, started] = [{ ...unit.design(), input: undefined, ...change }, performance.now()];
    refused(await workflow.run(AUTHOR, call), "bad_input", wording);
    slowest = Math.max(slowest, performance.now() - started);
    refused(await runCw(call, project), "bad_input", wording);
  }
  assert.throws(() => buildBootstrap({ skillFile: join(project.cwd, "huge") }), /limit of 10 MB/);
  assert.ok(slowest < PATIENCE_MS, `A refusal took ${count(slowest)} ms.`);
  assert.equal(events(project).length, 1);
  return {
    scenario: "Input too large or too deep",
    size: `${cases.length} inputs up to 4 GB, ${CAP}`,
    observed: `all \`bad_input\`, the slowest in ${count(slowest)} ms`,
  };
}

export async function largeOutput(bytes: number): Promise<Row> {
  using project = createProject();
  const [workflow, unit, flood] = [open(project), wave("a"), `yes ${"y".repeat(400)} | head -c ${bytes}`];
  await drive(workflow, unit.create, unit.design(`${flood}; echo The end`), unit.review("design"), unit.execute);
  capMemory();

  succeeded(await workflow.run(AUTHOR, unit.test));
  const { output } = JSON.parse(readFileSync(ledgerPath(project), "utf8").trimEnd().split("\n").at(-1) ?? "").runs[0];
  assert.match(output, /^\[lines 1-\d+ cut\]\n[y\n]{1,4096}The end$/);
  for (const version of ["1.6.4", "2.0.2"]) {
    using other = createProject();
    installCw(other, version, flood);
    const { stdout, warning } = succeeded(await runCw({ role: "lead", action: "list" }, other));
    assert.equal(stdout.length, 16 * MB);
    assert.match(warning ?? "", /cut at 16 MB/);
  }
  return {
    scenario: "Output without end",
    size: `${count(bytes / MB)} MB from a test and each cw, ${CAP}`,
    observed: "the test keeps its last 4 KB; cw's is cut at 16 MB and says so",
  };
}

/** Only a tool's reply has this limit, so this goes through the class that the Pi extension uses. */
export async function largeReply(): Promise<Row> {
  using project = createProject();
  const [unit, summary] = [wave("a"), "x".repeat(5 * MB)];
  await drive(open(project), unit.create, unit.design("true", summary));
  const session = createSession(project);
  capMemory();

  const text = (await leadReply(session, unit.status)).blocks.join("");
  const [, file = assert.fail("The reply names no file.")] = /whole of it in (.+?)\]/.exec(text) ?? [];
  assert.ok(Buffer.byteLength(text) <= 50_000 && readFileSync(file, "utf8").includes(summary));
  return {
    scenario: "Reply too long for the model",
    size: `5 MB, ${CAP}`,
    observed: `cut to ${count(Buffer.byteLength(text))} bytes, with the whole in a file`,
  };
}

export async function limits({ quick }: Run): Promise<Row[]> {
  await using input = new Child(import.meta.url);
  await using output = new Child(import.meta.url);
  await using reply = new Child(import.meta.url);
  return [
    await input.call(largeInput),
    await output.call(largeOutput, (quick ? 256 : 512) * MB),
    await reply.call(largeReply),
  ];
}

// The steps of a wave on the built-in engine, through the typed API, and the ledger that they leave.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Actor, type Call, type CallResult, type CallSuccess, Workflow } from "../../api/index.js";
import type { Project } from "./project.mts";

export const AUTHOR: Actor = { sessionId: "author" };
export const REVIEWER: Actor = { sessionId: "reviewer" };

export type Place = Pick<Project, "cwd" | "env">;

export const open = ({ cwd, env }: Place): Workflow => new Workflow({ cwd, env, engine: "builtin" });

/** The calls that concern the wave `slug`. */
export function wave(slug: string) {
  const unitId = `wave:${slug}`;
  const call = (role: Call["role"], action: string, input?: object): Call => ({
    role,
    action,
    unitId,
    input: input && JSON.stringify(input),
  });
  return {
    unitId,
    create: call("lead", "create", { layer: "wave", slug, objective: "Hold up" }),
    design: (testCommand = "echo Passed", summary = "The plan") =>
      call("wave", "design", { summary, acceptance: ["It holds"], testCommand }),
    review: (subject: "design" | "exec", verdict = "pass") =>
      call("review", `${subject}-review`, { verdict, comment: "Read it" }),
    execute: { ...call("dev", "execute"), commitHash: "HEAD" },
    test: call("dev", "test"),
    closeout: call("wave", "closeout"),
    abort: call("lead", "abort", { reason: "Not needed" }),
    status: call("lead", "status"),
  };
}

export function succeeded(result: CallResult): CallSuccess {
  if (!result.ok) assert.fail(`${result.action} failed with ${result.code}: ${result.error}`);
  return result;
}

export const ending = (result: CallResult): string => (result.ok ? "ok" : result.code);

export function refused(result: CallResult, code: string, wording: RegExp): void {
  assert.equal(ending(result), code, JSON.stringify(result).slice(0, 500));
  assert.match(result.ok ? "" : result.error, wording);
}

/** Takes each step as the one whose step it is, a reviewer after its dossier. All must succeed. */
export async function drive(workflow: Workflow, ...calls: Call[]): Promise<void> {
  for (const call of calls) {
    if (call.role === "review")
      succeeded(await workflow.run(REVIEWER, { ...call, action: "status", input: undefined }));
    succeeded(await workflow.run(call.role === "review" ? REVIEWER : AUTHOR, call));
  }
}

export const ledgerPath = ({ cwd }: Place): string => join(cwd, ".git/countersign/ledger.jsonl");

export interface Event {
  unit: string;
  action: string;
  session?: string;
  verdict?: string;
  seen?: boolean;
  time: string;
  reason?: { kind: string };
  work?: { change: { tree: string } };
  prev: string;
}

/** The ledger, read and checked without the addon. */
export function events(place: Place): Event[] {
  const lines = readFileSync(ledgerPath(place), "utf8").split("\n");
  assert.equal(lines.pop(), "", "The ledger's last line is cut short.");
  const hashes = ["", ...lines.map((line) => createHash("sha256").update(line).digest("hex"))];
  return lines.map((line, index) => {
    const event: Event = JSON.parse(line);
    assert.equal(event.prev, hashes[index], `Line ${index + 1} of the ledger does not follow the one before.`);
    return event;
  });
}

// What the scenarios share: seeded chance, waiting, and the steps of a wave.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Actor, type Call, type CallResult, type CallSuccess, Workflow } from "../../api/index.js";
import type { Project } from "../support/project.mts";

export interface Run {
  seed: string;
  quick: boolean;
}

export interface Row {
  scenario: string;
  size: string;
  observed: string;
}

export const MB = 1024 * 1024;

export const count = (number: number): string => Math.round(number).toLocaleString("en");

export const range = (length: number): number[] => Array.from({ length }, (_, index) => index);

/** Counts by name, and prints as `3 ok, 1 aborted`. */
export class Tally extends Map<string, number> {
  add(name: string): void {
    this.set(name, (this.get(name) ?? 0) + 1);
  }

  override toString(): string {
    return [...this].map(([name, times]) => `${count(times)} ${name}`).join(", ");
  }
}

/** The same names give the same draws. Each concurrent task has its own, so that scheduling changes none. */
export class Random {
  readonly #seed: string;
  #draws = 0;

  constructor(...names: (string | number)[]) {
    this.#seed = names.join("/");
  }

  below(bound: number): number {
    return (
      createHash("sha256")
        .update(`${this.#seed}/${this.#draws++}`)
        .digest()
        .readUInt32BE() % bound
    );
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)]!;
  }

  /** Waits until a random moment. */
  async moment(withinMs: number): Promise<void> {
    const delay = this.below(withinMs);
    if (delay > 0) await sleep(delay);
  }
}

/** Repeats `check` until it stops throwing. */
export async function eventually(check: () => void): Promise<void> {
  const deadline = performance.now() + 15_000;
  while (performance.now() < deadline) {
    try {
      return check();
    } catch {
      await sleep(2);
    }
  }
  check();
}

/** A figure of this process's, in bytes. */
export function memory(field: "VmRSS" | "VmData"): number {
  return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync("/proc/self/status", "utf8"))?.[1]) * 1024;
}

/** Sets a soft limit of this process, and so of its children. */
export function limit(resource: "data" | "fsize", bytes: number | "unlimited"): void {
  execFileSync("prlimit", [`--pid=${process.pid}`, `--${resource}=${bytes}:`]);
}

/** Puts a shell script on the project's PATH that passes for cw and then runs `body`. */
export function installCw(project: Project, version: string, body: string): void {
  const probe = `case $1 in --version) exec echo ${version} ;; --help) exec echo design-review, review submit ;; esac`;
  writeFileSync(join(project.bin, "cw"), `#!/bin/sh\n${probe}\n${body}\n`, { mode: 0o755 });
}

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

/** Takes each step as the one whose step it is. All must succeed. */
export async function drive(workflow: Workflow, ...calls: Call[]): Promise<void> {
  for (const call of calls) succeeded(await workflow.run(call.role === "review" ? REVIEWER : AUTHOR, call));
}

export const ledgerFile = ({ cwd }: Place): string => join(cwd, ".git/countersign/ledger.jsonl");

export interface Event {
  unit: string;
  action: string;
  session?: string;
  verdict?: string;
  prev: string;
}

/** The ledger, read and checked without the addon. */
export function events(place: Place): Event[] {
  const lines = readFileSync(ledgerFile(place), "utf8").split("\n");
  assert.equal(lines.pop(), "", "The ledger's last line is cut short.");
  const hashes = ["", ...lines.map((line) => createHash("sha256").update(line).digest("hex"))];
  return lines.map((line, index) => {
    const event: Event = JSON.parse(line);
    assert.equal(event.prev, hashes[index], `Line ${index + 1} of the ledger does not follow the one before.`);
    return event;
  });
}

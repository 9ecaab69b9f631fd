// A Node process that runs functions for its parent, so that it can be killed, limited or watched by itself.
import assert from "node:assert/strict";
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";

interface Request {
  module: string;
  name: string;
  args: unknown[];
}

export class Child implements AsyncDisposable {
  readonly #module: string;
  readonly #process: ChildProcess;
  readonly #ending: Promise<string>;

  /** `launcher` is a command that goes on to run Node, such as `unshare`. */
  constructor(module: string, launcher: string[] = []) {
    const [program, ...args] = [...launcher, process.execPath, "--expose-gc", import.meta.filename];
    this.#module = module;
    this.#process = spawn(program, args, { stdio: ["ignore", "inherit", "inherit", "ipc"], serialization: "advanced" });
    this.#ending = once(this.#process, "exit").then(([code, signal]) => signal ?? `exit code ${code}`);
  }

  /** Calls one of the module's exports in the child, one at a time. Rejects if it throws or the child dies. */
  call<Args extends unknown[], Result>(work: (...args: Args) => Result, ...args: Args): Promise<Awaited<Result>> {
    return new Promise((resolve, reject) => {
      this.#process.once("message", (reply: { value: Awaited<Result> } | { error: unknown }) =>
        "error" in reply ? reject(reply.error) : resolve(reply.value),
      );
      // A send fails only when the child has died, and its ending says more.
      this.#process.send({ module: this.#module, name: work.name, args } satisfies Request, () => {});
      this.#ending.then((ending) => reject(new Error(`The process ended with ${ending} in ${work.name}.`)), reject);
    });
  }

  get wasKilled(): boolean {
    return this.#process.killed;
  }

  kill(): void {
    this.#process.kill("SIGKILL");
  }

  /** A child that is let go must end by itself: the addon may keep nothing alive. */
  async [Symbol.asyncDispose](): Promise<void> {
    if (this.wasKilled || !this.#process.connected) return void (await this.#ending);
    this.#process.disconnect();
    assert.equal(await this.#ending, "exit code 0");
  }
}

/** A figure of this process's, in bytes. Linux only. */
export function memory(field: "VmRSS" | "VmHWM" | "VmData"): number {
  return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync("/proc/self/status", "utf8"))?.[1]) * 1024;
}

async function serve({ module, name, args }: Request): Promise<void> {
  try {
    process.send?.({ value: await (await import(module))[name](...args) });
  } catch (error) {
    process.send?.({ error });
  }
}

if (import.meta.main) process.on("message", serve);

// What the scenarios share: seeded chance, waiting and limits.
import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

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

/** Sets a soft limit of this process, and so of its children. */
export function limit(resource: "data" | "fsize", bytes: number | "unlimited"): void {
  execFileSync("prlimit", [`--pid=${process.pid}`, `--${resource}=${bytes}:`]);
}

/** A mount made behind this is the child's own, and ends with it. */
export const OWN_MOUNTS = ["unshare", "--mount", "--map-root-user"];

export function mayMount(): boolean {
  const mount = ["mount", "-t", "tmpfs", "tmpfs", process.env.TMPDIR!];
  return spawnSync("unshare", [...OWN_MOUNTS.slice(1), ...mount]).status === 0;
}

/** Our children, dead or alive, and whatever else still works below one of these directories. */
export function processes(...dirs: string[]): string[] {
  return readdirSync("/proc").flatMap((pid) => {
    try {
      const stat = readFileSync(`/proc/${Number(pid)}/stat`, "utf8");
      const isChild = stat.slice(stat.lastIndexOf(")")).split(" ")[2] === String(process.pid);
      const isOurs = isChild || dirs.some((dir) => readlinkSync(`/proc/${pid}/cwd`).startsWith(dir));
      return isOurs ? [stat.split(" ", 6).join(" ")] : [];
    } catch {
      // It is no process, has just ended, or is another user's.
      return [];
    }
  });
}

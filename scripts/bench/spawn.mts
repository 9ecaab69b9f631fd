// Starting a child that does nothing. Ours is a whole `runCw`: whitelist, PATH search, watchdog and result.
//
// Node forks, which takes longer as its heap grows, and we use `posix_spawn` on another thread. Our lead is smaller
// where a heap is a few huge arrays. "Blocked" is the event loop's active time.
import assert from "node:assert/strict";
import { join } from "node:path";
import { performance } from "node:perf_hooks";
import { runCw } from "../../api/index.js";
import { createProject, type Project, installCw } from "../support/project.mts";
import { succeeded } from "../support/wave.mts";
import { interleave, milliseconds, type Row } from "./measure.mts";
import { runDirectly } from "./subjects.mts";

const BESIDE = "`child_process.spawn`";

/** How long the event loop was busy during `work`. */
async function blocked(work: () => Promise<unknown>): Promise<number> {
  const before = performance.eventLoopUtilization();
  await work();
  return performance.eventLoopUtilization(before).active;
}

function compare(project: Project, rounds: number, measure: typeof blocked): Promise<Pick<Row, "ours" | "theirs">> {
  const { cwd, env } = project;
  return interleave(rounds, {
    ours: () => measure(() => runCw({ role: "lead", action: "list" }, { cwd, env }).then(succeeded)),
    theirs: () => measure(() => runDirectly(join(project.bin, "cw"), ["list"], project)),
  });
}

export async function spawn(): Promise<Row[]> {
  using project = createProject();
  installCw(project, "1.6.4", "");
  const row = async (work: string, target: number, rounds: number, measure: typeof blocked): Promise<Row> => ({
    work,
    beside: BESIDE,
    unit: "ms",
    target,
    ...(await compare(project, rounds, measure)),
  });
  const rows = [
    await row("Spawning a trivial child: latency", 1, 500, milliseconds),
    await row("The same: event loop blocked", 0.2, 500, blocked),
  ];
  // Many short texts, as in a long conversation.
  const heap = Array.from({ length: 2 ** 19 }, (_, index) => Buffer.alloc(2048, String(index)).toString());
  rows.push(await row("The same with a 1 GB heap: latency", 0.3, 100, milliseconds));
  assert(heap.length > 0 && process.memoryUsage().heapUsed > 2 ** 30);
  return rows;
}

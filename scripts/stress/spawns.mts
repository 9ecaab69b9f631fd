// Many unruly children, aborted at random moments. Nothing of them may be left, and memory stays flat.
import assert from "node:assert/strict";
import { getEventListeners } from "node:events";
import { readdirSync } from "node:fs";
import { type Call, runCw } from "../../api/index.js";
import { memory } from "../support/child.mts";
import { createProject, installCw } from "../support/project.mts";
import { ending, wave } from "../support/wave.mts";
import { count, eventually, MB, processes, Random, range, Tally } from "./support.mts";
import type { Row, Run } from "./support.mts";

const AT_ONCE = 64;

/** What the allocator may keep. Holding on to each call's input or output would cost several times this. */
const MEMORY_SLACK = 16 * MB;

const ANSWER = `echo '{"ok":true}'`;

/** None reads its stdin. */
const BEHAVIOURS = [
  ANSWER,
  `sleep 600 & ${ANSWER}`,
  "sleep 600",
  "sleep 600 & sleep 600 & wait",
  "setsid sleep 600 & wait",
  "trap '' TERM; sleep 600",
  "yes | head -c 200000; sleep 600",
];

/** A design goes to cw 1.x on stdin and to cw 2.x in a temporary file. A test on cw 2.x gets a temporary directory. */
const DESIGN: Call = { ...wave("a").design(), input: JSON.stringify({ acceptance: ["x".repeat(200_000)] }) };

export async function spawns({ seed, quick }: Run): Promise<Row[]> {
  const total = quick ? 192 : 1000;
  using first = createProject();
  using second = createProject();
  installCw(first, "1.6.4", 'eval "$BEHAVIOUR"');
  installCw(second, "2.0.2", '[ "$1" != verify ] || : > "$TMPDIR/clone"; eval "$BEHAVIOUR"');
  process.env.TMPDIR = second.env.TMPDIR;

  async function spawnOne(random: Random): Promise<string> {
    const [{ cwd, env }, behaviour] = [random.pick([first, second]), random.pick(BEHAVIOURS)];
    const signal = AbortSignal.timeout(random.below(random.pick([20, 1000])));
    const options = { cwd, env: { ...env, BEHAVIOUR: behaviour }, signal };
    const end = ending(await runCw(random.pick([DESIGN, wave("a").test]), options));
    assert.ok(end === "aborted" || (end === "ok" && behaviour.endsWith(ANSWER)), `${behaviour} ended as ${end}.`);
    assert.deepEqual(getEventListeners(signal, "abort"), []);
    return end;
  }

  async function spawnAll(phase: string, length: number): Promise<Tally> {
    const [queue, tally] = [range(length).values(), new Tally()];
    const lane = async (): Promise<void> => {
      for (const index of queue) tally.add(await spawnOne(new Random(seed, phase, index)));
    };
    await Promise.all(range(AT_ONCE).map(lane));
    return tally;
  }

  const held = () => ({
    processes: processes(first.cwd, second.cwd),
    threads: readdirSync("/proc/self/task").length,
    descriptors: readdirSync("/proc/self/fd").length,
    files: readdirSync(second.env.TMPDIR!),
  });
  const before = held();
  async function settledMemory(): Promise<number> {
    await eventually(() => assert.deepEqual(held(), before));
    gc!();
    return memory("VmRSS");
  }

  await spawnAll("warm-up", 2 * AT_ONCE);
  const warm = await settledMemory();
  const tally = await spawnAll("measured", total);
  const after = await settledMemory();
  const trend = `memory ${count(warm / MB)} MB before, ${count(after / MB)} MB after`;
  assert.ok(after - warm < MEMORY_SLACK, trend);
  return [
    {
      scenario: "Spawns aborted at random",
      size: `${count(total)} calls, ${AT_ONCE} at a time`,
      observed: `${String(tally)}; no process, thread, descriptor or file left; ${trend}`,
    },
  ];
}

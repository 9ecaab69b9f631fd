// Runs each scenario in a process of its own, and prints what was observed. docs/performance.md has the figures.
// A seed repeats the choices, but not the system's timing, so the counts of a race move a little.
import { randomInt } from "node:crypto";
import { chmodSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { Child } from "../support/child.mts";
import { benches } from "./benches.mts";
import { disks } from "./disks.mts";
import { faults } from "./faults.mts";
import { growth } from "./growth.mts";
import { kills } from "./kills.mts";
import { limits } from "./limits.mts";
import { races } from "./races.mts";
import { spawns } from "./spawns.mts";
import { submits } from "./submits.mts";
import type { Row, Run } from "./support.mts";
import { values } from "./values.mts";

type Scenario = (run: Run) => Promise<Row[]>;

const SCENARIOS: Scenario[] = [kills, races, spawns, faults, limits, values, submits, benches, disks, growth];
const NAMES = SCENARIOS.map(({ name }) => name);

/** By default glibc keeps freed blocks in an arena for each thread, which would look like a leak or hide one. */
const EAGER_FREEING = ["env", "MALLOC_MMAP_THRESHOLD_=65536", "MALLOC_TRIM_THRESHOLD_=65536"];

function quit(problem: unknown): never {
  console.error(`${String(problem)}\nUsage: npm run stress -- [--quick] [--seed <text>] [${NAMES.join("|")}]...`);
  process.exit(2);
}

function readArguments() {
  const seed = { type: "string", default: String(randomInt(1e9)) } as const;
  try {
    return parseArgs({ options: { seed, quick: { type: "boolean", default: false } }, allowPositionals: true });
  } catch (error) {
    return quit(error);
  }
}

async function attempt(scenario: Scenario, run: Run): Promise<Row[]> {
  const seconds = run.quick ? 300 : 900;
  const child = new Child(import.meta.resolve(`./${scenario.name}.mts`), scenario === spawns ? EAGER_FREEING : []);
  const deadline = setTimeout(() => child.kill(), seconds * 1000);
  try {
    await using running = child;
    return await running.call(scenario, run);
  } catch (error) {
    console.error(error);
    process.exitCode = 1;
    const reason = child.wasKilled ? `not done after ${seconds} s` : String(error).replace(/:?\n.*/s, "");
    return [{ scenario: scenario.name, size: "", observed: `FAILED: ${reason}` }];
  } finally {
    clearTimeout(deadline);
  }
}

const { values: options, positionals: chosen } = readArguments();
for (const name of chosen) if (!NAMES.includes(name)) quit(`There is no scenario "${name}".`);
if (process.platform !== "linux") quit("The stress suite needs Linux: it reads /proc and calls prlimit.");

// All scratch files go here, so that a scenario that is killed leaves none. One scenario runs as another user.
const scratch = (process.env.TMPDIR = mkdtempSync(join(tmpdir(), "countersign-stress-")));
chmodSync(scratch, 0o1777);
process.on("exit", () => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }));
process.on("SIGINT", () => process.exit(130));

const repeat = `--seed ${options.seed}${options.quick ? " --quick" : ""}`;
console.log(`Stress with ${repeat}`);
const rows: Row[] = [];
for (const scenario of SCENARIOS.filter(({ name }) => chosen.length === 0 || chosen.includes(name))) {
  const started = performance.now();
  rows.push(...(await attempt(scenario, { ...options })));
  console.log(`  ${scenario.name}: ${((performance.now() - started) / 1000).toFixed(1)} s`);
}

console.log("\n| Scenario | Size | Observed |\n|---|---|---|");
for (const { scenario, size, observed } of rows) console.log(`| ${scenario} | ${size} | ${observed} |`);
console.log(process.exitCode ? `\nFailed. Repeat it with: npm run stress -- ${repeat}` : "\nPassed.");

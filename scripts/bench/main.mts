// Runs each benchmark in a process of its own, and prints medians and ratios. docs/performance.md describes them.
// A missed target is marked and does not fail the run: it depends on the machine, and on what else that is doing.
import { availableParallelism, cpus } from "node:os";
import { Child } from "../support/child.mts";
import { cw } from "./cw.mts";
import { hook } from "./hook.mts";
import { ledger } from "./ledger.mts";
import type { Row } from "./measure.mts";
import { spawn } from "./spawn.mts";
import { start } from "./start.mts";

const BENCHMARKS: Array<() => Promise<Row[]>> = [hook, spawn, cw, ledger, start];
const NAMES = BENCHMARKS.map(({ name }) => name);

const chosen = process.argv.slice(2);
if (process.platform !== "linux" || chosen.some((name) => !NAMES.includes(name))) {
  console.error(`Usage, on Linux: npm run bench -- [${NAMES.join("|")}]...`);
  process.exit(2);
}

const figure = (value: number): string => value.toLocaleString("en", { maximumSignificantDigits: 3 });

console.log(`Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0]?.model}\n`);
console.log("| Work | Median | Beside | Median | Ratio | Target |\n|---|---|---|---|---|---|");
for (const benchmark of BENCHMARKS.filter(({ name }) => chosen.length === 0 || chosen.includes(name))) {
  await using child = new Child(import.meta.resolve(`./${benchmark.name}.mts`));
  for (const { work, ours, beside, theirs, unit, target } of await child.call(benchmark)) {
    const amount = (value: number): string => (unit === "processes" ? figure(value) : `${figure(value)} ${unit}`);
    const verdict = target === undefined ? "" : `${figure(target)}×${ours / theirs <= target ? "" : ", missed"}`;
    console.log(
      `| ${[work, amount(ours), beside, amount(theirs), `${figure(ours / theirs)}×`, verdict].join(" | ")} |`,
    );
  }
}

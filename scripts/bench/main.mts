// Runs each benchmark in a process of its own, and prints medians and ratios. docs/performance.md has the figures.
// A missed target is marked and does not fail the run: it depends on the machine, and on what else that is doing.
import { availableParallelism, cpus } from "node:os";
import { Child } from "../support/child.mts";
import { cw } from "./cw.mts";
import { dossier } from "./dossier.mts";
import { evidence } from "./evidence.mts";
import { hook } from "./hook.mts";
import { hosts } from "./hosts.mts";
import { ledger } from "./ledger.mts";
import type { Row } from "./measure.mts";
import { review } from "./review.mts";
import { spawn } from "./spawn.mts";
import { start } from "./start.mts";
import { submit } from "./submit.mts";
import { verify } from "./verify.mts";

const BENCHMARKS: Array<() => Promise<Row[]>> = [
  review,
  submit,
  evidence,
  dossier,
  hook,
  spawn,
  cw,
  ledger,
  start,
  verify,
  hosts,
];
const NAMES = BENCHMARKS.map(({ name }) => name);

const chosen = process.argv.slice(2);
if (process.platform !== "linux" || chosen.some((name) => !NAMES.includes(name))) {
  console.error(`Usage, on Linux: npm run bench -- [${NAMES.join("|")}]...`);
  process.exit(2);
}

const figure = (value: number): string => value.toLocaleString("en", { maximumSignificantDigits: 3 });

function amount(value: number, unit: Row["unit"]): string {
  if (unit === "count") return value.toLocaleString("en");
  return `${unit === "bytes" ? value.toLocaleString("en") : figure(value)} ${unit}`;
}

function verdict({ ours, theirs, unit, target, limit }: Row): string {
  const mark = (isMet: boolean): string => (isMet ? "" : ", missed");
  if (limit !== undefined) return amount(limit, unit) + mark(ours <= limit);
  return target === undefined ? "" : `${figure(target)}×${mark(ours / theirs <= target)}`;
}

console.log(`Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0]?.model}\n`);
console.log("| Work | Median | Beside | Median | Ratio | Target |\n|---|---|---|---|---|---|");
for (const benchmark of BENCHMARKS.filter(({ name }) => chosen.length === 0 || chosen.includes(name))) {
  await using child = new Child(import.meta.resolve(`./${benchmark.name}.mts`));
  for (const row of await child.call(benchmark)) {
    const { work, ours, beside, theirs, unit } = row;
    const cells = [work, amount(ours, unit), beside, amount(theirs, unit), `${figure(ours / theirs)}×`, verdict(row)];
    console.log(`| ${cells.join(" | ")} |`);
  }
}

// What red evidence adds to a submit, and what a warm bench takes to make ready.
//
// `sleep` stands for the suite, the focus and the review. A warm bench runs the focus three times, since a quick red
// run is repeated. Making it ready lasts from the start of red evidence to that of its first run.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Submission } from "../../index.js";
import { reviewOf, submit } from "../support/change.mts";
import type { Project } from "../support/project.mts";
import { events, succeeded } from "../support/wave.mts";
import { interleave, median, milliseconds, type Row } from "./measure.mts";
import { projectOf } from "./sizes.mts";
import { openSession, runDirectly } from "./subjects.mts";

const FILES = 500;
const DEPENDENCY_FILES = 100_000;
const REVIEW_MS = 10_000;
const TEST = "sh tests/value.sh";

let fixes = 0;

/** A fix with its test, on a new branch. */
function fix(project: Project): void {
  project.git("switch", "--quiet", "--discard-changes", "--create", `fix-${++fixes}`, "main");
  project.write({ "value.txt": `v${fixes}\n`, "tests/value.sh": `grep -qx v${fixes} value.txt\n` });
}

function workplace(files: number, dependencyFiles = 0): Project {
  const project = projectOf(files);
  project.commit({ "value.txt": "old\n", "tests/value.sh": "true\n", ".gitignore": "node_modules\n" });
  for (let index = 0; index < dependencyFiles; index++) {
    project.write({ [`node_modules/p${Math.floor(index / 100)}/d${index % 10}/f${index}.js`]: "x".repeat(2000) });
  }
  return project;
}

/** Gives the time that its red evidence took. */
async function sign(project: Project, commands: Submission, reviewMs = 0): Promise<number> {
  const review = reviewOf(await submit(openSession(project), { summary: "Fix the value", ...commands }));
  await sleep(reviewMs);
  await review.judge("pass");
  const { signed, red } = succeeded(await review.finish()).data;
  assert.ok(signed && red.outcome === "fails", JSON.stringify(red));
  return red.durationMs;
}

async function besideTheReview(): Promise<Row[]> {
  using project = workplace(FILES);
  const [testCommand, focusCommand] = [`sleep 10 && ${TEST}`, `sleep 1 && ${TEST}`];
  const timeAfterFix = (work: () => Promise<unknown>) => () => (fix(project), milliseconds(work));
  const run = (command: string) => runDirectly("sh", ["-c", command], project);
  const whole = await interleave(1, {
    ours: timeAfterFix(() => sign(project, { testCommand, focusCommand }, REVIEW_MS)),
    theirs: timeAfterFix(() => run(testCommand).then(() => sleep(REVIEW_MS))),
  });
  const red = await interleave(3, {
    ours: () => (fix(project), sign(project, { testCommand: TEST, focusCommand })),
    theirs: timeAfterFix(() => run(focusCommand)),
  });
  const work = "A submit with a 10 s suite, a 1 s focus and a 10 s review";
  return [
    { work, beside: "the suite and the review", ...whole, unit: "ms", target: 1.1 },
    { work: "Red evidence on a warm bench", beside: "one focused run", ...red, unit: "ms", target: 3.5 },
  ];
}

/** From the ledger's line that red evidence has begun, to the start of its first run. */
async function timeToReady(project: Project): Promise<number> {
  fix(project);
  const notes = join(project.root, "started");
  rmSync(notes, { force: true });
  const focusCommand = `date +%s%3N >> '${notes}' && ${TEST}`;
  const session = openSession(project);
  const review = reviewOf(await submit(session, { summary: "Fix the value", testCommand: TEST, focusCommand }));
  await review.judge("pass");
  assert.equal(succeeded(await review.finish()).data.red.outcome, "fails");
  const begun = events(project).findLast(({ reason }) => reason?.kind === "unfinished")!.time;
  return Number(readFileSync(notes, "utf8").split("\n")[0]) - Date.parse(begun);
}

async function makingReady(): Promise<Row[]> {
  using usual = workplace(FILES, DEPENDENCY_FILES);
  using large = workplace(FILES * 10, DEPENDENCY_FILES);
  const times = await interleave(5, { usual: () => timeToReady(usual), large: () => timeToReady(large) });
  const copies: number[] = [];
  for (const name of ["a", "b", "c"]) {
    copies.push(await milliseconds(() => execFileSync("cp", ["-a", "node_modules", `../${name}`], usual)));
  }
  const work = "Making a warm bench ready, with 100,000 dependency files";
  const again = "The same in a repository ten times the size";
  return [
    { work, ours: times.usual, beside: "one `cp -a` of them", theirs: median(copies), unit: "ms", target: 0.05 },
    { work: again, ours: times.large, beside: "the usual size", theirs: times.usual, unit: "ms", target: 3 },
  ];
}

export async function evidence(): Promise<Row[]> {
  return [...(await besideTheReview()), ...(await makingReady())];
}

// A small change in a huge repository, a huge change in a small one, and the masking of the largest that is shown.
//
// Memory is our process's, without git's. Masking cannot be turned off, so the time without it is that of the dossier
// less that of masking its diff.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { Review, submit } from "../support/change.mts";
import { Child, memory } from "../support/child.mts";
import { createProject, PACKAGE_DIR, type Project } from "../support/project.mts";
import { AUTHOR, open, REVIEWER, succeeded } from "../support/wave.mts";
import { interleave, milliseconds, type Row } from "./measure.mts";
import { projectOf, sourceFile } from "./sizes.mts";
import { openSession, runDirectly } from "./subjects.mts";

type Place = Pick<Project, "cwd" | "agentDir" | "env">;

const DIFF_BYTES = 50e6;
/** From before a session puts a scratch HOME there. */
const CARGO_ENV = { ...process.env };

async function manyFiles(): Promise<Row> {
  using project = projectOf(100_000);
  for (let index = 0; index < 10; index++) project.write({ [sourceFile(index * 10_000)]: "// Edited\n" });
  const workflow = open(project);
  const { unitId } = succeeded(await workflow.submit(AUTHOR, { summary: "Edit ten files" }));
  const status = () => workflow.run(REVIEWER, { role: "review", action: "status", unitId }).then(succeeded);
  const times = await interleave(7, {
    ours: () => milliseconds(async () => assert.match((await status()).dossier ?? "", /^\+\/\/ Edited$/m)),
    theirs: () =>
      milliseconds(async () => {
        await runDirectly("git", ["diff"], project);
        await runDirectly("git", ["status"], project);
      }),
  });
  return {
    work: "A dossier among 100,000 files",
    beside: "`git diff` and `git status`",
    unit: "ms",
    target: 3,
    ...times,
  };
}

async function turnAway(place: Place): Promise<void> {
  const reply = await submit(openSession(place), { summary: "Add much code" });
  assert.ok(!(reply instanceof Review) && !reply.ok, "The change was not turned away.");
  assert.match(reply.error, /1 MB/);
}

/** In a process of its own: how far a submit raises the peak of resident memory, in bytes. */
export async function peakOfTurningAway(place: Place): Promise<number> {
  const before = memory("VmRSS");
  await turnAway(place);
  return memory("VmHWM") - before;
}

async function hugeDiff(): Promise<Row[]> {
  using project = createProject();
  const { cwd, agentDir, env } = project;
  const line = (index: number): string => `export const value${index} = compute(${index});`.padEnd(49) + "\n";
  const text = Array.from({ length: DIFF_BYTES / 50 / 50 }, (_, index) => line(index)).join("");
  project.git("switch", "--create", "work");
  project.commit(Object.fromEntries(Array.from({ length: 50 }, (_, index) => [`${index}.js`, `// ${index}\n${text}`])));
  await new Promise((resolve) => setTimeout(resolve, 1000));
  project.git("status");

  await using child = new Child(import.meta.url);
  const peak = await child.call(peakOfTurningAway, { cwd, agentDir, env });
  const times = await interleave(5, {
    ours: () => milliseconds(() => turnAway(project)),
    theirs: () => milliseconds(() => runDirectly("git", ["diff", "--numstat", "main", "work"], project)),
  });
  const sizes = { ours: peak / 1e6, theirs: DIFF_BYTES / 1e6 };
  return [
    { work: "Turning away a 50 MB diff", beside: "`git diff --numstat`", unit: "ms", target: 1.5, ...times },
    { work: "The same: peak added memory", beside: "the diff's size", unit: "MB", target: 0.5, ...sizes },
  ];
}

/** A diff just within the limit, of code full of tokens and addresses, beside a `.env` with 20 secrets. */
async function masking(): Promise<Row[]> {
  using project = projectOf(500);
  const lines = (count: number, line: (index: number) => string): string =>
    Array.from({ length: count }, (_, index) => `${line(index)}\n`).join("");
  const code = lines(
    100,
    (index) =>
      `const token${index} = await fetch("https://example.invalid/v1/key", { id: "user-${index}-of-many", n: 1 });`,
  );
  project.write({ ".env": lines(20, (index) => `SERVICE_${index}_TOKEN=${index}-made-up-for-the-benchmark`) });
  for (let index = 0; index < 100; index++) project.write({ [sourceFile(index)]: code });
  const workflow = open(project);
  const { unitId = "" } = succeeded(await workflow.submit(AUTHOR, { summary: "Fetch much" }));
  const { dossier: text = "" } = succeeded(await workflow.run(REVIEWER, { role: "review", action: "status", unitId }));
  assert.ok(text.length > 950_000, `The dossier has only ${text.length} bytes.`);

  const args = [..."bench --quiet --locked --no-default-features --bench masking --".split(" "), project.cwd, unitId];
  const printed = execFileSync("cargo", args, { cwd: PACKAGE_DIR, env: CARGO_ENV, encoding: "utf8" });
  const [fresh, masked, theirs] = JSON.parse(printed);
  const plain = { beside: "with no masking", theirs, unit: "ms" } as const;
  return [
    { work: "A dossier of 1 MB in a submit", ours: masked, ...plain, target: 1.1 },
    { work: "The same for a later `status`, which looks for secrets again", ours: fresh, ...plain },
  ];
}

export async function dossier(): Promise<Row[]> {
  return [await manyFiles(), ...(await hugeDiff()), ...(await masking())];
}

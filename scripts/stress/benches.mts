// A bench whose user is killed, or that is removed and shared while others work. Its evidence must never be false.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { globSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import type { CallResult } from "../../index.js";
import { Child } from "../support/child.mts";
import { PACKAGE_DIR, type Project } from "../support/project.mts";
import { succeeded } from "../support/wave.mts";
import { Audit, change, createWorkplace, type Desk, deskOf, sign, submission, usersOwn } from "./audit.mts";
import { eventually, processes, Random, range, type Row, type Run, Tally } from "./support.mts";

const AUDIT = import.meta.resolve("./audit.mts");
const DEPENDENCY_FILES = 400;
const WORKTREES = 4;

/** It fails on a bench that lacks a dependency, or has an old one. */
const submissionIn = (desk: Desk, version: number) =>
  submission(desk, `[ $(cat node_modules/*/* | grep -cx ${version}) = ${DEPENDENCY_FILES} ]`);

/** Every second test proves nothing. Gives the right outcome. */
function work(project: Project, round: number, dir = project.cwd): string {
  const dependencies = range(DEPENDENCY_FILES).map((index) => [`node_modules/${index % 20}/${index}`, `${round}\n`]);
  const idle = round % 2 ? { "tests/value.sh": `. ./lib.sh # ${round}\n`, "lib.sh": `n=${round}\n` } : {};
  project.write({ ...Object.fromEntries(dependencies), ...change(`v${round}`), ...idle }, dir);
  return round % 2 ? "passes" : "fails";
}

function finish(project: Project, result: CallResult, expected: string, dir = project.cwd): void {
  assert.equal(succeeded(result).data.red.outcome, expected, succeeded(result).stdout);
  project.git("-C", dir, "commit", "--all", "-m", "Signed work");
}

function withDependencies(): Project {
  const project = createWorkplace();
  project.commit({ ".gitignore": "node_modules\n", "lib.sh": "" });
  return project;
}

export async function killedBench(seed: string, rounds: number): Promise<Row> {
  using project = withDependencies();
  const [desk, audit, random, tally] = [deskOf(project), new Audit(project), new Random(seed, "bench"), new Tally()];
  let lifetime = 0;
  for (const round of range(rounds + 1)) {
    const expected = work(project, round);
    const before = usersOwn(project);
    if (round > 0) {
      await using child = new Child(AUDIT);
      await child.call(submission, desk);
      const running = child.call(sign, desk, submissionIn(desk, round)).catch(() => assert.ok(child.wasKilled));
      await random.moment(lifetime);
      child.kill();
      await running;
      await eventually(() => assert.deepEqual(processes(project.root), []));
      const labels = globSync(".cache/countersign/bench-*/label.json", { cwd: project.env.HOME });
      tally.add(labels.length > 0 ? "left the bench whole" : "left it to be rebuilt");
    }
    const started = performance.now();
    const result = await sign(desk, submissionIn(desk, round));
    lifetime ||= Math.ceil(performance.now() - started);
    audit.run();
    assert.deepEqual(usersOwn(project), before);
    finish(project, result, expected);
  }
  assert.equal(globSync(".cache/countersign/*/", { cwd: project.env.HOME }).length, 1);
  const observed = `${String(tally)}; the next submit had the right evidence each time`;
  return { scenario: "A bench killed at random", size: `${rounds} kills`, observed };
}

export async function racedBench(rounds: number): Promise<Row> {
  using project = withDependencies();
  await using stack = new AsyncDisposableStack();
  const seats = range(WORKTREES).map((index) => {
    const dir = join(project.root, `seat-${index}`);
    project.git("worktree", "add", dir);
    return { dir, desk: deskOf(project, dir), child: stack.use(new Child(AUDIT)) };
  });
  const state = { isOver: false, removed: 0 };
  async function keepCleaning(): Promise<void> {
    const clean = [join(PACKAGE_DIR, "cli/countersign.js"), "clean", "--json"];
    while (!state.isOver) {
      const { stdout } = await promisify(execFile)(process.execPath, clean, project);
      state.removed += JSON.parse(stdout).removed;
    }
  }
  const cleaning = keepCleaning();
  const working = seats.map(async ({ dir, desk, child }, seat) => {
    for (const round of range(rounds).map((index) => index * (WORKTREES + 1) + seat)) {
      const expected = work(project, round, dir);
      finish(project, await child.call(sign, desk, submissionIn(desk, round)), expected, dir);
    }
  });
  await Promise.all([Promise.all(working).finally(() => (state.isOver = true)), cleaning]);
  const observed = `${WORKTREES * rounds} right outcomes, while \`clean\` removed ${state.removed} benches`;
  return { scenario: "Benches raced", size: `${WORKTREES} worktrees, and \`clean\` in a loop`, observed };
}

/** Each has a process of its own, because it points the environment at its project. */
export async function benches({ seed, quick }: Run): Promise<Row[]> {
  await using first = new Child(import.meta.url);
  await using second = new Child(import.meta.url);
  return [await first.call(killedBench, seed, quick ? 4 : 40), await second.call(racedBench, quick ? 1 : 5)];
}

// Submits that are killed, crowded, robbed of their objects or edited under. audit.mts has what must hold after each.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { existsSync, readdirSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import type { CallResult } from "../../index.js";
import { assertSigned, reviewOf } from "../support/change.mts";
import { Child } from "../support/child.mts";
import type { Project } from "../support/project.mts";
import { ending, succeeded } from "../support/wave.mts";
import { assertNothingLeft, Audit, change, createWorkplace, deskOf, pass } from "./audit.mts";
import { sign, signOneMore, start, submission, usersOwn } from "./audit.mts";
import { eventually, processes, Random, range, type Row, type Run, Tally } from "./support.mts";

const AUDIT = import.meta.resolve("./audit.mts");
const WORKTREES = 8;

/** Staged, unstaged and untracked work at once. */
function edit(project: Project, value: string, dir = project.cwd): void {
  project.write({ ...change(value), "new.txt": value }, dir);
  project.git("-C", dir, "add", "tests");
}

function commitAll({ git, cwd }: Project, dir = cwd): void {
  git("-C", dir, "add", ".");
  git("-C", dir, "commit", "--allow-empty", "-m", "Signed work");
}

/** A folder whose maker was killed before it could lock it is removed only after an hour. */
function letAnHourPass({ env }: Project): void {
  const then = new Date(Date.now() - 3_700_000);
  for (const name of readdirSync(env.TMPDIR!)) utimesSync(join(env.TMPDIR!, name), then, then);
}

export async function killed(seed: string, rounds: number): Promise<Row> {
  using project = createWorkplace();
  const [desk, audit, random, tally] = [deskOf(project), new Audit(project), new Random(seed, "killed"), new Tally()];
  async function signUndisturbed(value: string): Promise<number> {
    edit(project, value);
    const started = performance.now();
    assertSigned(await sign(desk));
    const time = performance.now() - started;
    audit.run();
    commitAll(project);
    return time;
  }

  const lifetime = Math.ceil(await signUndisturbed("timed"));
  for (const round of range(rounds)) {
    edit(project, `v${round}`);
    const before = usersOwn(project);
    await using child = new Child(AUDIT);
    await child.call(submission, desk);
    const running = child.call(sign, desk).catch((error: unknown) => assert.ok(child.wasKilled, String(error)));
    await random.moment(lifetime);
    child.kill();
    await running;
    await eventually(() => assert.deepEqual(processes(project.root), []));
    const last = audit.run().at(-1);
    tally.add(last ? `after \`${last.action}\`` : "before any event");
    assert.deepEqual(usersOwn(project), before);

    // Half the time the author has gone on working before the next submit.
    if (round % 2) edit(project, `v${round}-later`);
    const resumed = usersOwn(project);
    const result = succeeded(await sign(desk));
    assert.ok(result.data.signed, result.stdout);
    audit.run();
    assert.deepEqual(usersOwn(project), resumed);
    commitAll(project);
  }
  letAnHourPass(project);
  await signUndisturbed("last");
  await assertNothingLeft(project);
  const observed = `${String(tally)}; the next submit signed each time`;
  return { scenario: "Submits killed at random", size: `${rounds} kills`, observed };
}

export async function crowded(rounds: number): Promise<Row> {
  using project = createWorkplace();
  const audit = new Audit(project);
  {
    await using stack = new AsyncDisposableStack();
    const seats = range(WORKTREES).map((index) => {
      const dir = join(project.root, `seat-${index}`);
      project.git("worktree", "add", dir);
      return { dir, child: stack.use(new Child(AUDIT)) };
    });
    for (const round of range(rounds)) {
      seats.forEach(({ dir }, index) => edit(project, `v${round}-${index}`, dir));
      const before = seats.map(({ dir }) => usersOwn(project, dir));
      const results = await Promise.all(seats.map(({ dir, child }) => child.call(sign, deskOf(project, dir))));
      results.forEach(assertSigned);
      assert.equal(new Set(results.map(({ unitId }) => unitId)).size, WORKTREES, "Two worktrees share a unit.");
      assert.equal(audit.run().filter(({ action }) => action === "closeout").length, WORKTREES);
      const after = seats.map(({ dir }) => usersOwn(project, dir));
      assert.deepEqual(after, before);
      for (const { dir } of seats) commitAll(project, dir);
    }
  }
  await signOneMore(project);
  await assertNothingLeft(project);
  const size = `${WORKTREES} processes and worktrees, ${rounds * WORKTREES} submits`;
  return { scenario: "Submits at once", size, observed: "all signed, each worktree in a unit of its own" };
}

export async function collected(seed: string, rounds: number): Promise<Row> {
  using project = createWorkplace();
  const [desk, audit, random] = [deskOf(project), new Audit(project), new Random(seed, "collected")];
  for (const round of range(rounds)) {
    for (const verdict of ["fail", "pass"] as const) {
      const value = `v${round}-${verdict}`;
      edit(project, value);
      const review = reviewOf(await start(desk));
      if (verdict === "pass") assert.match(review.dossier, new RegExp(`^-v${round}-fail$`, "m"), "No increment.");

      // From here on, only our refs hold the change.
      project.git("reset", "--hard");
      project.git("clean", "--force");
      project.git("reflog", "expire", "--expire=now", "--all");
      const before = usersOwn(project);
      const read = async () => assert.match((await review.call("read", { path: "value.txt" })).text, RegExp(value));
      const collecting = promisify(execFile)("git", ["gc", "--prune=now"], { cwd: project.cwd, env: project.env });
      await Promise.all([collecting, random.moment(60).then(read)]);
      await read();

      if (verdict === "pass") assertSigned(await pass(desk, review));
      else assert.ok((await review.judge(verdict)) && (await review.finish()).ok);
      audit.run();
      assert.deepEqual(usersOwn(project), before);
    }
  }
  project.git("fsck", "--no-dangling");
  await assertNothingLeft(project);
  const observed = "the reviewer read the discarded change; the second round got its increment; `git fsck` is clean";
  return { scenario: "`git gc --prune=now` during a review", size: `${2 * rounds} reviews`, observed };
}

export async function editedMeanwhile(rounds: number): Promise<Row> {
  using project = createWorkplace();
  const [desk, audit, tally] = [deskOf(project), new Audit(project), new Tally()];
  const [waiting, gate] = [join(project.root, "waiting"), join(project.root, "gate")];
  const wait = `{ : > '${waiting}'; until [ -e '${gate}' ]; do sleep 0.005; done; }`;
  const pauses = { checks: wait, "red evidence": `case $PWD in */countersign/bench-*) ${wait} ;; esac` };
  const edits: Array<(value: string) => void> = [
    (value) => project.write(change(value)),
    (value) => project.commit(change(value)),
    (value) => project.write({ "value.txt": value }),
    () => rmSync(join(project.cwd, "new.txt")),
  ];

  for (const round of range(rounds)) {
    for (const [index, [phase, pause]] of Object.entries(pauses).entries()) {
      const value = `v${round}-${index}`;
      for (const file of [waiting, gate]) rmSync(file, { force: true });
      edit(project, value);
      const running: Promise<CallResult> = sign(desk, submission(desk, pause));
      await eventually(() => assert.ok(existsSync(waiting)));
      edits[round % edits.length]!(`${value}-meanwhile`);
      const before = usersOwn(project);
      writeFileSync(gate, "");

      const result = await running;
      if (phase === "checks") assert.match(ending(result), /^(content_changed|unproven|tests_failed)$/);
      else assert.equal(project.git("show", `${succeeded(result).data.tree}:value.txt`), value);
      tally.add(result.ok ? `signed as submitted during ${phase}` : `\`${result.code}\` during ${phase}`);
      audit.run();
      assert.deepEqual(usersOwn(project), before);

      edit(project, `${value}-settled`);
      assertSigned(await sign(desk));
      audit.run();
      commitAll(project);
    }
  }
  await assertNothingLeft(project);
  const size = `${2 * rounds} edits, commits and deletions`;
  return { scenario: "Edits during a submit", size, observed: String(tally) };
}

/** Each has a process of its own, because it points the environment at its project. */
export async function submits({ seed, quick }: Run): Promise<Row[]> {
  const alone = async <Args extends unknown[]>(work: (...args: Args) => Promise<Row>, ...args: Args): Promise<Row> => {
    await using child = new Child(import.meta.url);
    return await child.call(work, ...args);
  };
  return [
    await alone(killed, seed, quick ? 6 : 50),
    await alone(crowded, quick ? 1 : 4),
    await alone(collected, seed, quick ? 1 : 5),
    await alone(editedMeanwhile, quick ? 2 : 8),
  ];
}

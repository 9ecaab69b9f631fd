// Any clean combination of signed work verifies, in a clone of that branch alone.
import { mkdtempSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { verify, Workflow } from "../api/index.js";
import { succeeded } from "../scripts/support/wave.mts";
import { scratch } from "./support/fixtures.ts";
import { POLICY } from "./support/submit.ts";

const FILES = ["a.txt", "b.txt"];

function setUp() {
  const project = scratch();
  const { cwd, env, root, git, commit } = project;
  const lines = (file) => Array.from({ length: 240 }, (_, index) => `${file} ${index}\n`).join("");
  commit({
    ...Object.fromEntries(FILES.map((file) => [file, lines(file)])),
    "docs/c.txt": lines("c"),
    [POLICY]: '{"share":true,"exempt":["docs/**"]}',
  });
  const workflow = new Workflow({ cwd, env, engine: "builtin" });
  const it = {
    ...project,
    edit(file, line, word) {
      const all = readFileSync(join(cwd, file), "utf8").split("\n");
      commit({ [file]: all.with(line, `${all[line]} ${word}`).join("\n") });
    },
    /** One task: its edits, a real submit and a scripted pass, then its record. */
    async task(name, ...places) {
      for (const [file, line] of places) it.edit(file, line, name);
      const { unitId } = succeeded(await workflow.submit({ sessionId: "author" }, { summary: name }));
      for (const call of [{ action: "status" }, { action: "exec-review", input: '{"verdict":"pass"}' }]) {
        succeeded(await workflow.run({ sessionId: "reviewer" }, { role: "review", unitId, ...call }));
      }
      git("add", "--all");
      git("commit", "-m", `The record of ${name}`);
    },
    branch: (name, from = "main") => git("switch", "-c", name, from),
    land: {
      merge: (name) => git("merge", "--no-ff", "--no-edit", name),
      squash: (name) => (git("merge", "--squash", name), git("commit", "-m", name)),
      rebase(name) {
        const onto = git("branch", "--show-current");
        git("rebase", onto, name);
        git("switch", onto);
        git("merge", "--ff-only", name);
      },
    },
    squashAll: () => (git("reset", "--soft", git("merge-base", "main", "HEAD")), git("commit", "-m", "All of it")),
    verify() {
      const dir = mkdtempSync(join(root, "clone-"));
      git("clone", "--quiet", "--single-branch", `file://${cwd}`, dir);
      git("-C", dir, "fetch", "--quiet", "origin", "main:main");
      return verify({ cwd: dir, env, base: "main" });
    },
    /** So many branches, each with tasks on lines of its own in a.txt, landed in that way. */
    async queue(count, how, tasks = 1) {
      const names = Array.from({ length: count }, (_, index) => `b${index}`);
      for (const [index, name] of names.entries()) {
        it.branch(name);
        for (let task = 0; task < tasks; task++) await it.task(`${name}-${task}`, ["a.txt", index * 12 + task * 4]);
      }
      it.branch("queue");
      names.forEach((name) => it.land[how](name));
    },
  };
  return it;
}

test.each([
  [3, "squash", 1],
  [4, "merge", 3],
  [12, "squash", 1],
  [9, "rebase", 2],
])("%i branches on one file, by %s with %i tasks each, are signed until one more edit", async (count, how, tasks) => {
  const it = setUp();
  await it.queue(count, how, tasks);
  const result = await it.verify();
  expect([result.outcome, result.signOffs.length]).toEqual(["signed", count * tasks]);
  it.edit("a.txt", 230, "unsigned");
  expect(await it.verify()).toMatchObject({ outcome: "unsigned", uncovered: ["a.txt"] });
});

test("an unsigned commit inside a queue is named, and the rest still counts", async () => {
  const it = setUp();
  it.branch("late");
  await it.task("late", ["a.txt", 200]);
  await it.queue(9, "squash");
  it.commit({ "lock.json": "{}" });
  it.land.squash("late");
  const result = await it.verify();
  expect([result.outcome, result.uncovered, result.signOffs.length]).toEqual(["unsigned", ["lock.json"], 10]);
});

test("a merge that drops the target's work is not signed by the records on either side", async () => {
  const it = setUp();
  await it.queue(3, "squash");
  it.git("switch", "main");
  it.edit("b.txt", 5, "on main");
  it.git("switch", "queue");
  it.git("merge", "--strategy=ours", "--no-edit", "main");
  expect(await it.verify()).toMatchObject({ outcome: "unsigned", uncovered: ["b.txt"] });
});

test("an unsigned edit is not lost from sight when the target moves its file", async () => {
  const it = setUp();
  await it.queue(2, "squash");
  it.edit("b.txt", 5, "unsigned");
  it.git("switch", "main");
  it.git("mv", "b.txt", "moved.txt");
  it.git("commit", "-m", "Move it");
  it.git("switch", "queue");
  it.land.merge("main");
  expect(await it.verify()).toMatchObject({ outcome: "unsigned", uncovered: ["moved.txt"] });
});

test("an exempt edit does not become signed code by a merge with a signed move", async () => {
  const it = setUp();
  it.branch("docs");
  it.edit("docs/c.txt", 5, "exempt");
  it.branch("move");
  it.git("mv", "docs/c.txt", "c.txt");
  await it.task("move", ["b.txt", 5]);
  await it.queue(2, "squash");
  ["move", "docs"].forEach(it.land.merge);
  expect((await it.verify()).outcome).not.toBe("signed");
});

test("a whole queue in one commit is signed; with too many edits to tell apart, it says that it cannot tell", async () => {
  const few = setUp();
  await few.queue(5, "squash", 2);
  few.squashAll();
  expect((await few.verify()).outcome).toBe("signed");

  const many = setUp();
  for (const [index, name] of ["one", "two"].entries()) {
    many.branch(name);
    await many.task(name, ...Array.from({ length: 12 }, (_, line) => ["a.txt", line * 8 + index * 4]));
  }
  many.branch("queue");
  ["one", "two"].forEach(many.land.squash);
  many.squashAll();
  expect(await many.verify()).toMatchObject({ outcome: "unknown", error: expect.stringContaining("cover a.txt") });
  expect((await verify({ cwd: many.cwd, env: many.env, base: "main" })).outcome).toBe("signed");
});

test.each(Array.from({ length: Number(process.env.COUNTERSIGN_TEST_SEEDS ?? 6) }, (_, seed) => seed + 1))(
  "random branches, landed in random ways and order: seed %i",
  async (seed) => {
    let state = seed * 7919;
    const below = (limit) => (state = (state * 48_271) % 2_147_483_647) % limit;
    const take = (list) => list.splice(below(list.length), 1)[0];
    const free = FILES.flatMap((file) => Array.from({ length: 55 }, (_, index) => [file, index * 4]));
    const it = setUp();
    const moveMain = () => (it.git("switch", "main"), it.edit(...take(free), "on main"));

    const names = Array.from({ length: 2 + below(4) }, (_, index) => `b${index}`);
    for (const name of names) {
      if (below(3) === 0) moveMain();
      it.branch(name);
      const own = [take(free), take(free)];
      for (let task = below(3); task >= 0; task--) {
        await it.task(`${name}-${task}`, ...own.slice(below(2)));
        if (below(6) > 0) continue;
        moveMain();
        it.git("switch", name);
        it.git("merge", "--no-edit", "main");
      }
    }
    // Some land on another branch first.
    while (names.length > 2 && below(3) === 0) {
      const name = take(names);
      it.git("switch", names[below(names.length)]);
      it.land[take(["merge", "squash"])](name);
    }
    it.branch("queue");
    while (names.length > 0) it.land[take(["merge", "squash", "rebase"])](take(names));

    const result = await it.verify();
    expect(result.outcome, result.text ?? result.error).toBe("signed");
    it.edit(...take(free), "unsigned");
    if (below(2) === 0) {
      it.git("reset", "--soft", "HEAD^");
      it.git("commit", "--amend", "--no-edit");
    }
    expect((await it.verify()).outcome).not.toBe("signed");
  },
);

// A project in which changes are submitted, and what must hold there after any fault.
// The check and the reviewer each write down what they met, so the audit need not take the ledger's word for it.
import assert from "node:assert/strict";
import { appendFileSync, existsSync, globSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { CallResult, Submission } from "../../index.js";
import { assertSigned, Review, submit } from "../support/change.mts";
import { createProject, type Project } from "../support/project.mts";
import { createSession } from "../support/session.mts";
import { type Event, events, ledgerPath } from "../support/wave.mts";
import { eventually, processes } from "./support.mts";

/** One worktree, in a form that can be sent to a child. */
export type Desk = Pick<Project, "root" | "cwd" | "agentDir" | "env">;

export const deskOf = ({ root, cwd, agentDir, env }: Project, dir = cwd): Desk => ({ root, cwd: dir, agentDir, env });

const notesFile = ({ root }: Desk): string => join(root, "notes");

/** A change of the code and of its test. Each has a value of its own. */
export const change = (value: string): Record<string, string> => ({
  "value.txt": `${value}\n`,
  "tests/value.sh": `grep -qx ${value} value.txt\n`,
});

export function createWorkplace(): Project {
  const project = createProject();
  project.git("config", "gc.auto", "0");
  const policy = JSON.stringify({ checks: [{ name: "lint", run: "true" }] });
  project.commit({ ...change("first"), ".countersign/policy.json": policy, ".gitignore": "*.out\n" });
  project.write({ notes: "" }, project.root);
  return project;
}

/** `first` is a command that runs before the test. */
export function submission(desk: Desk, first = "true"): Submission {
  const note = `echo "checked $(cat value.txt) in $PWD" >> '${notesFile(desk)}'`;
  return { summary: "Change the value", testCommand: `${first} && sh tests/value.sh && ${note}` };
}

/** A session reads `process.env` on each call, so the project's environment goes there. */
export function start(desk: Desk, what = submission(desk)): Promise<Review | CallResult> {
  Object.assign(process.env, desk.env);
  return submit(createSession(desk), what);
}

export async function pass(desk: Desk, review: Review | CallResult): Promise<CallResult> {
  if (!(review instanceof Review)) return review;
  const value = /^\+\+\+ b\/value\.txt\n(?:[-@].*\n)*\+(.*)/m.exec(review.dossier)?.[1];
  appendFileSync(notesFile(desk), `seen ${value}\n`);
  if (await review.judge("pass")) appendFileSync(notesFile(desk), `passed ${value}\n`);
  return review.finish();
}

/** A whole submit. */
export async function sign(desk: Desk, what?: Submission): Promise<CallResult> {
  return pass(desk, await start(desk, what));
}

/** Submits that end at the same moment may leave their tidying to the next one. */
export async function signOneMore(project: Project): Promise<void> {
  project.write(change("one-more"));
  assertSigned(await sign(deskOf(project)));
}

/** All that is the user's in a worktree: files, index, HEAD, branches and stash. */
export function usersOwn({ git, cwd }: Project, dir = cwd): object {
  const names = readdirSync(dir, { recursive: true, encoding: "utf8" }).filter((name) => !/^\.git(\/|$)/.test(name));
  const files = names.filter((name) => statSync(join(dir, name)).isFile());
  const gitDir = git("-C", dir, "rev-parse", "--absolute-git-dir");
  return {
    files: Object.fromEntries(files.map((name) => [name, readFileSync(join(dir, name), "latin1")])),
    index: readFileSync(join(gitDir, "index"), "base64"),
    head: readFileSync(join(gitDir, "HEAD"), "utf8"),
    refs: git("for-each-ref", "refs/heads", "refs/tags", "refs/stash"),
  };
}

/** The names in a folder beside the ledger. */
export function kept(project: Project, folder: string): string[] {
  const dir = join(dirname(ledgerPath(project)), folder);
  return existsSync(dir) ? readdirSync(dir) : [];
}

/** For when no unit is open. */
export async function assertNothingLeft(project: Project): Promise<void> {
  await eventually(() => assert.deepEqual(processes(project.root), []));
  const left = {
    refs: project.git("for-each-ref", "refs/countersign"),
    copies: readdirSync(project.env.TMPDIR!),
    locks: kept(project, "locks"),
    locksOfGit: globSync(["*.lock", "refs/**/*.lock"], { cwd: join(project.cwd, ".git") }),
  };
  assert.deepEqual(left, { refs: "", copies: [], locks: [], locksOfGit: [] });
}

export class Audit {
  readonly #project: Project;
  readonly #passed = new Set<string>();
  #events: Event[] = [];

  constructor(project: Project) {
    this.#project = project;
  }

  /** No event is lost, and what was passed since the last call was checked and seen. Gives the new events. */
  run(): Event[] {
    const project = this.#project;
    const notes = readFileSync(notesFile(project), "utf8").split("\n");
    const all = existsSync(ledgerPath(project)) ? events(project) : [];
    assert.deepEqual(all.slice(0, this.#events.length), this.#events, "Events are lost.");

    for (let index = this.#events.length; index < all.length; index++) {
      const { unit, action, verdict, seen } = all[index]!;
      if (verdict !== "pass" && action !== "closeout") continue;
      const earlier = all.slice(0, index).filter((event) => event.unit === unit);
      const tree = earlier.findLast(({ work }) => work)?.work?.change.tree;
      const value = project.git("show", `${tree}:value.txt`);
      const isCheck = (note: string) => note.startsWith(`checked ${value} in `) && !note.includes(project.env.HOME!);
      assert.ok(notes.some(isCheck), `${unit} is signed with ${value}, which no check passed in a worktree.`);
      assert.ok(notes.includes(`seen ${value}`), `${unit} is signed with ${value}, which no reviewer saw.`);
      if (seen) this.#passed.add(value);
      assert.ok(this.#passed.has(value), `${unit} has no pass of ${value} that is recorded as seen.`);
    }
    const lost = notes.filter((note) => note.startsWith("passed ") && !this.#passed.has(note.slice("passed ".length)));
    assert.deepEqual(lost, [], "Verdicts that were acknowledged are lost.");

    const fresh = all.slice(this.#events.length);
    this.#events = all;
    return fresh;
  }
}

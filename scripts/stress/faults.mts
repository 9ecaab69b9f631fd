// Surroundings that fail. Each gives a clear error and loses nothing, and the work goes on once it is mended.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Call, Workflow } from "../../api/index.js";
import { createProject } from "../support/project.mts";
import { Child } from "../support/child.mts";
import {
  AUTHOR,
  drive,
  events,
  ledgerPath,
  open,
  refused,
  REVIEWER,
  succeeded,
  type Place,
  wave,
} from "../support/wave.mts";
import { limit, mayMount, MB, OWN_MOUNTS } from "./support.mts";
import type { Row } from "./support.mts";

const NOBODY = 65_534;

const unit = wave("a");
const APPROVED = [unit.create, unit.design(), unit.review("design")];
const REST = [unit.execute, unit.test, unit.review("exec"), unit.closeout];

/** Larger than a page, so that the start of its line fits where the end does not. */
const LARGE = unit.design("true", "x".repeat(20_000));

/** The call must fail in these words and leave the ledger as it was. */
async function harmless(place: Place, workflow: Workflow, call: Call, code: string, wording: RegExp): Promise<string> {
  const before = readFileSync(ledgerPath(place), "utf8");
  const result = await workflow.run(call.role === "review" ? REVIEWER : AUTHOR, call);
  refused(result, code, wording);
  assert.equal(readFileSync(ledgerPath(place), "utf8"), before);
  return `\`${code}\`, "${wording.exec(result.ok ? "" : result.error)?.[0]}"`;
}

/** Closes the unit, and gives the row. */
async function mended(place: Place, workflow: Workflow, rest: Call[], row: Row): Promise<Row> {
  await drive(workflow, ...rest);
  assert.equal(events(place).at(-1)?.action, "closeout");
  return { ...row, observed: `${row.observed}; ledger unchanged; closed once mended` };
}

export async function fullDisk(): Promise<Row> {
  using project = createProject();
  const [workflow, dir] = [open(project), dirname(ledgerPath(project))];
  mkdirSync(dir);
  execFileSync("mount", ["-t", "tmpfs", "-o", "size=256k", "tmpfs", dir]);
  using _ = { [Symbol.dispose]: () => void execFileSync("umount", [dir]) };
  await drive(workflow, ...APPROVED);
  assert.throws(() => writeFileSync(join(dir, "ballast"), Buffer.alloc(MB)), { code: "ENOSPC" });
  const observed = await harmless(project, workflow, LARGE, "io", /No space left on device/);
  await drive(workflow, unit.status);
  rmSync(join(dir, "ballast"));
  return await mended(project, workflow, REST, { scenario: "Full disk", size: "256 KB tmpfs", observed });
}

export async function fileSizeLimit(): Promise<Row> {
  using project = createProject();
  const workflow = open(project);
  await drive(workflow, ...APPROVED);
  limit("fsize", statSync(ledgerPath(project)).size + 100);
  const observed = await harmless(project, workflow, LARGE, "io", /File too large/).finally(() =>
    limit("fsize", "unlimited"),
  );
  return await mended(project, workflow, REST, { scenario: "Full disk", size: "file-size limit", observed });
}

export async function readOnly(): Promise<Row> {
  // Root ignores file modes.
  if (process.getuid!() === 0) {
    process.setgid!(NOBODY);
    process.setuid!(NOBODY);
  }
  using project = createProject();
  const workflow = open(project);
  await drive(workflow, ...APPROVED);
  chmodSync(ledgerPath(project), 0o444);
  const observed = await harmless(project, workflow, unit.execute, "io", /Permission denied/);
  await drive(open(project), unit.status);
  chmodSync(ledgerPath(project), 0o644);
  const size = `mode 444, uid ${process.getuid!()}`;
  return await mended(project, workflow, REST, { scenario: "Read-only ledger", size, observed });
}

export async function deletedDirectory(): Promise<Row> {
  using project = createProject();
  const cwd = join(project.root, "worktree");
  project.git("worktree", "add", cwd);
  process.chdir(cwd);
  const workflow = open({ cwd: ".", env: project.env });
  await drive(workflow, ...APPROVED, unit.execute);
  rmSync(cwd, { recursive: true });
  const observed = await harmless(project, workflow, unit.test, "io", /does not exist/);
  const row = { scenario: "Deleted working directory", size: "a linked worktree", observed };
  return await mended(project, open(project), REST, row);
}

export async function noGit(): Promise<Row> {
  using project = createProject();
  rmSync(join(project.bin, "git"));
  const workflow = open({ cwd: project.cwd, env: { ...project.env, PATH: project.bin } });
  await drive(workflow, ...APPROVED);
  const observed = await harmless(project, workflow, unit.execute, "git_failed", /git is not on PATH/);
  project.install("git", execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim());
  return await mended(project, workflow, REST, { scenario: "No git on PATH", size: "1 unit", observed });
}

export async function noCommit(): Promise<Row> {
  using project = createProject({ git: false });
  project.git("init");
  const workflow = open(project);
  await drive(workflow, ...APPROVED);
  const observed = await harmless(project, workflow, unit.execute, "git_failed", /has no commit yet/);
  project.commit({ "work.txt": "Done.\n" });
  return await mended(project, workflow, REST, { scenario: "No commit", size: "1 unit", observed });
}

export async function rebasedAway(): Promise<Row> {
  using project = createProject();
  const workflow = open(project);
  await drive(workflow, ...APPROVED);
  project.git("switch", "--create", "work");
  project.commit({ "work.txt": "Done.\n" });
  await drive(workflow, ...REST.slice(0, -1));
  project.git("switch", "main");
  project.commit({ "other.txt": "Meanwhile.\n" });
  project.git("rebase", "main", "work");
  const rebased = await harmless(project, workflow, unit.closeout, "content_changed", /has not been checked/);

  rmSync(join(project.cwd, ".git/ORIG_HEAD"), { force: true });
  project.git("reflog", "expire", "--expire=now", "--all");
  project.git("gc", "--prune=now");
  const dossier = succeeded(await workflow.run(REVIEWER, { ...unit.status, role: "review" })).dossier;
  assert.match(dossier ?? "", /work\.txt/);
  const observed = `${rebased}; the old commit outlives \`git gc\`; the verdict carries over`;
  return await mended(project, workflow, [unit.execute, unit.test, unit.closeout], {
    scenario: "Commit rebased away",
    size: "kept, then pruned",
    observed,
  });
}

async function alone(fault: () => Promise<Row>, launcher?: string[]): Promise<Row> {
  await using child = new Child(import.meta.url, launcher);
  return await child.call(fault);
}

export async function faults(): Promise<Row[]> {
  const rows = mayMount() ? [await alone(fullDisk, OWN_MOUNTS)] : [];
  for (const fault of [fileSizeLimit, readOnly, deletedDirectory, noGit, noCommit, rebasedAway]) {
    rows.push(await alone(fault));
  }
  return rows;
}

// The whole `countersign verify` command, from Node's start to its exit.
//
// The project has 500 files, of which the branch changes 10, or ten times each. A queue squashes one branch after
// another, each with one line of the same file, and git has collected the signed versions.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { assertSigned, reviewOf, submit } from "../support/change.mts";
import { createProject, PACKAGE_DIR, type Project } from "../support/project.mts";
import { recordFile, recordOf, SIGNOFF_DIR } from "../support/records.mts";
import { events } from "../support/wave.mts";
import { interleave, median, milliseconds, type Row } from "./measure.mts";
import { repeatUnit } from "./sizes.mts";
import { openSession, runDirectly } from "./subjects.mts";

const CLI = join(PACKAGE_DIR, "cli/countersign.js");
const POLICY = JSON.stringify({ checks: [{ name: "test", run: "true" }], exempt: ["docs/**"], share: true });

const sources = (count: number, text: string): Record<string, string> =>
  Object.fromEntries(
    Array.from({ length: count }, (_, index) => [`src/${index % 20}/${index}.js`, `${text} ${index}`]),
  );

/** 500 files, and a signed branch that changes 10 of them, each times `scale`. The target has moved on since. */
function signedBranch(oldRecords: number, scale = 1): Project {
  const project = createProject();
  project.git("config", "gc.auto", "0");
  project.commit({ ...sources(500 * scale, "old"), ".countersign/policy.json": POLICY });
  const old = recordOf(project, "HEAD^", { files: [] });
  for (let index = 0; index < oldRecords; index++) project.write(recordFile({ ...old, summary: `Change ${index}` }));
  project.git("add", ".");
  project.git("commit", "--quiet", "--allow-empty", "-m", "Old records");
  project.git("switch", "-c", "work");
  project.commit(sources(10 * scale, "new"));
  project.commit(recordFile(recordOf(project, "main")));
  project.git("switch", "main");
  project.commit({ "later.js": "Later work" });
  project.git("switch", "work");
  project.git("gc", "--quiet");
  return project;
}

/** So many signed branches on one file, squashed one after another. Git has collected the versions that they signed. */
function queue(count: number): Project {
  const project = createProject();
  const file = (isEdited: (branch: number) => boolean): Record<string, string> => ({
    "a.js": Array.from(
      { length: 50 },
      (_, branch) => `${isEdited(branch) ? "new" : "old"} ${branch}\n\n// ${branch}\n\n`,
    ).join(""),
  });
  project.commit({ ...file(() => false), ".countersign/policy.json": POLICY });
  const records = Array.from({ length: count }, (_, own) => {
    project.git("switch", "--detach", "main");
    project.commit(file((branch) => branch === own));
    return recordFile(recordOf(project, "main"));
  });
  project.git("switch", "-c", "queue", "main");
  records.forEach((record, last) => project.commit({ ...file((branch) => branch <= last), ...record }));
  project.git("reflog", "expire", "--expire=now", "--all");
  project.git("gc", "--quiet", "--prune=now");
  return project;
}

/** The first run in a clone, which the objects that an earlier one wrote would spare some work. */
function inFreshClone(project: Project): Promise<number> {
  project.git("prune");
  return milliseconds(() => runDirectly(process.execPath, [CLI, "verify"], project));
}

/** Unsigned work, and a ledger of so many signed changes to the same files. */
async function besideLedger(units: number): Promise<Project> {
  const project = createProject();
  project.commit(sources(500, "old"));
  project.write(sources(10, "earlier"));
  const review = reviewOf(await submit(openSession(project), { summary: "Earlier" }));
  await review.judge("pass");
  assertSigned(await review.finish());
  repeatUnit(project, "change:earlier-", units * events(project).length);
  project.git("switch", "-c", "work");
  project.commit(sources(10, "new"));
  return project;
}

async function growth(): Promise<Row[]> {
  using five = queue(5);
  using fifty = queue(50);
  using short = await besideLedger(1000);
  using long = await besideLedger(10_000);
  const unsigned = ({ cwd, env }: Project): Promise<number> =>
    milliseconds(() => assert.equal(spawnSync(process.execPath, [CLI, "verify"], { cwd, env }).status, 1));
  const queues = await interleave(5, { ours: () => inFreshClone(fifty), theirs: () => inFreshClone(five) });
  const ledgers = await interleave(15, { ours: () => unsigned(long), theirs: () => unsigned(short) });
  return [
    { work: "A queue of 50 signed branches on one file", beside: "a queue of 5", unit: "ms", target: 12, ...queues },
    {
      work: "Unsigned work, with 10,000 units in the ledger",
      beside: "1,000 units",
      unit: "ms",
      target: 1.5,
      ...ledgers,
    },
  ];
}

/** The most memory that the command's own process held. */
function peakMegabytes(project: Project, exitCode: number): number {
  const report = 'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))';
  const { cwd, env } = project;
  const samples = Array.from({ length: 5 }, () => {
    const { status, stderr } = spawnSync(process.execPath, ["--import", report, CLI, "verify"], { cwd, env });
    assert.equal(status, exitCode);
    return Number(stderr) / 1024;
  });
  return median(samples);
}

export async function verify(): Promise<Row[]> {
  using usual = signedBranch(0);
  using rebased = signedBranch(0);
  using crowded = signedBranch(5000);
  using large = signedBranch(0, 10);
  rebased.git("rebase", "main");
  const node = (project: Project, ...args: string[]) => {
    return () => milliseconds(() => runDirectly(process.execPath, args, project));
  };
  const times = await interleave(30, {
    empty: node(usual, "-e", "0"),
    usual: node(usual, CLI, "verify"),
    rebased: node(rebased, CLI, "verify"),
    large: node(large, CLI, "verify"),
    crowded: node(crowded, CLI, "verify"),
  });
  const usualPeak = peakMegabytes(usual, 0);
  usual.commit({ [`${SIGNOFF_DIR}/${"0".repeat(64)}.json`]: JSON.stringify({ summary: "x".repeat(200 * 2 ** 20) }) });

  const besideNode = { beside: "`node -e 0`", theirs: times.empty, unit: "ms", target: 2.5 } as const;
  const beside = "The usual branch";
  return [
    { work: "`countersign verify` on a usual branch", ours: times.usual, ...besideNode },
    { work: "The same after a rebase", ours: times.rebased, ...besideNode },
    { work: "The same at ten times the size", ours: times.large, beside, theirs: times.usual, unit: "ms", target: 10 },
    {
      work: "The same with 5,000 old records",
      ours: times.crowded,
      beside,
      theirs: times.usual,
      unit: "ms",
      target: 2,
    },
    {
      work: "The same with a 200 MB record: peak memory",
      ours: peakMegabytes(usual, 1),
      beside,
      theirs: usualPeak,
      unit: "MB",
      target: 1.2,
    },
    ...(await growth()),
  ];
}

// The built-in engine on long ledgers, made of copies of one wave that really went from create to closed.
import { statSync } from "node:fs";
import { Child, memory } from "../support/child.mts";
import { createProject, type Project } from "../support/project.mts";
import { drive, ledgerPath, open, wave } from "../support/wave.mts";
import { interleave, milliseconds, type Row } from "./measure.mts";
import { repeatUnit } from "./sizes.mts";
import { callLead, openSession, runDirectly } from "./subjects.mts";

const STATUS = { action: "status", unitId: "wave:unit-100" };
const EVENTS_PER_WAVE = 7;

async function projectWith(eventCount: number): Promise<Project> {
  const project = createProject();
  const { create, design, review, execute, test, closeout } = wave("model");
  await drive(open(project), create, design(), review("design"), execute, test, review("exec"), closeout);
  repeatUnit(project, "wave:unit-", eventCount);
  return project;
}

/** In a process of its own: how far the first read raises the peak of resident memory, in bytes. */
export async function peakOfOpening(place: Pick<Project, "cwd" | "agentDir" | "env">): Promise<number> {
  const [session, before] = [openSession(place), memory("VmRSS")];
  await callLead(session, STATUS);
  return memory("VmHWM") - before;
}

async function opening(): Promise<Row> {
  using project = await projectWith(100_000);
  await using child = new Child(import.meta.url);
  const { cwd, agentDir, env } = project;
  const [ours, theirs] = [await child.call(peakOfOpening, { cwd, agentDir, env }), statSync(ledgerPath(project)).size];
  const work = "Opening 100,000 events: peak added memory";
  return { work, ours: ours / 1e6, beside: "the file's size", theirs: theirs / 1e6, unit: "MB", target: 2 };
}

function reads(project: Project): Record<"warm" | "first", () => Promise<number>> {
  const kept = openSession(project);
  return {
    // The first call only wakes the processor's caches, which the other contenders have emptied.
    warm: () => callLead(kept, STATUS).then(() => milliseconds(() => callLead(kept, STATUS))),
    first() {
      const fresh = openSession(project);
      return milliseconds(() => callLead(fresh, STATUS));
    },
  };
}

/** The real cw, where one is named, with nothing to list: the least that a call of it costs. */
async function besideCw(project: Project, ours: () => Promise<number>): Promise<Row[]> {
  const rows: Row[] = [];
  for (const [index, command] of ["list", "status"].entries()) {
    const cw = process.env[`COUNTERSIGN_TEST_CW${index + 1}`];
    if (!cw) continue;
    const times = await interleave(5, { ours, theirs: () => milliseconds(() => runDirectly(cw, [command], project)) });
    rows.push({ work: "The same", beside: `the real cw ${index + 1}.x, with no units`, unit: "ms", ...times });
  }
  return rows;
}

export async function ledger(): Promise<Row[]> {
  using smallProject = await projectWith(200 * EVENTS_PER_WAVE);
  using largeProject = await projectWith(2000 * EVENTS_PER_WAVE);
  const [small, large] = [reads(smallProject), reads(largeProject)];
  const node = (): Promise<number> => milliseconds(() => runDirectly(process.execPath, ["-e", "0"], smallProject));
  const floor = await interleave(50, { ours: small.warm, theirs: node });
  const warm = await interleave(1000, { ours: large.warm, theirs: small.warm });
  const first = await interleave(30, { ours: large.first, theirs: small.first });
  return [
    { work: "Built-in `status`, 200 units, warm", beside: "`node -e 0`", unit: "ms", target: 1 / 50, ...floor },
    ...(await besideCw(smallProject, small.warm)),
    { work: "The same with 2,000 units, warm", beside: "200 units", unit: "ms", target: 1.5, ...warm },
    { work: "The same with 2,000 units, first read", beside: "200 units", unit: "ms", target: 12, ...first },
    await opening(),
  ];
}

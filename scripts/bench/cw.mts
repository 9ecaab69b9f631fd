// A read through the tool on cw. COUNTERSIGN_TEST_CW1 and _CW2 name a real cw, as they do for the tests.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createProject, PACKAGE_DIR } from "../support/project.mts";
import { interleave, milliseconds, type Row } from "./measure.mts";
import { callLead, openSession, runDirectly } from "./subjects.mts";

const VERSIONS = [
  { major: 1, unitId: "wave:add", args: ["status", "--unitId=wave:add", "--full"] },
  { major: 2, unitId: "add", args: ["status", "--json", "--unit=add"] },
];

async function compare({ major, unitId, args }: (typeof VERSIONS)[number]): Promise<Row[]> {
  using project = createProject();
  const real = process.env[`COUNTERSIGN_TEST_CW${major}`];
  const program = real ?? join(PACKAGE_DIR, `__test__/support/fake-cw${major}.cjs`);
  const [counting, tally] = [join(project.bin, "cw"), join(project.root, "starts")];
  writeFileSync(counting, `#!/bin/sh\necho >>'${tally}'\nexec '${program}' "$@"\n`, { mode: 0o755 });
  const session = openSession(project);
  await callLead(session, {
    action: "create",
    input: JSON.stringify({ layer: "wave", slug: "add", objective: "Add" }),
  });

  const starts = { ours: 0, theirs: 0 };
  async function counted(side: keyof typeof starts, read: () => Promise<void>): Promise<number> {
    writeFileSync(tally, "");
    const time = await milliseconds(read);
    starts[side] += readFileSync(tally).length;
    return time;
  }
  const times = await interleave(20, {
    ours: () => counted("ours", () => callLead(session, { action: "status", unitId })),
    theirs: () => counted("theirs", () => runDirectly(counting, args, project)),
  });
  const [name, beside] = [`${real ? "the real" : "a stand-in"} cw ${major}.x`, "running it directly"];
  return [
    { work: `\`status\` through the tool on ${name}`, beside, unit: "ms", target: 1.05, ...times },
    { work: "The same: cw processes started", beside, unit: "count", target: 1, ...starts },
  ];
}

export async function cw(): Promise<Row[]> {
  const rows: Row[] = [];
  for (const version of VERSIONS) {
    // Each in turn points this process's environment at its own project.
    rows.push(...(await compare(version)));
  }
  return rows;
}

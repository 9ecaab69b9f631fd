// Pi's warm start, from spawning it to its answer to the first RPC command.
//
// Most of what the package adds is Pi's own work on any extension and on the skills, so the target is set against
// that.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { startPi } from "../support/pi.mts";
import { createProject, PACKAGE_DIR, type Project } from "../support/project.mts";
import { interleave, type Row } from "./measure.mts";

async function timeStart(project: Project, packages: string[]): Promise<number> {
  const started = performance.now();
  await using pi = await startPi(project, { extension: false, settings: { packages } });
  const time = performance.now() - started;
  const { commands }: { commands: Array<{ name: string }> } = await pi.command({ type: "get_commands" });
  assert.equal(commands.filter(({ name }) => name === "skill:countersign").length, packages.length);
  return time;
}

/** Our skills and an extension that does nothing: the part of the cost that is Pi's own work. */
function hollowPackage(project: Project): string {
  const dir = join(project.root, "hollow");
  const manifest = { name: "hollow", pi: { extensions: ["./index.ts"], skills: ["./skills"] } };
  project.write({ "package.json": JSON.stringify(manifest), "index.ts": "export default () => {};" }, dir);
  cpSync(join(PACKAGE_DIR, "skills"), join(dir, "skills"), { recursive: true });
  return dir;
}

export async function start(): Promise<Row[]> {
  using project = createProject();
  const hollow = hollowPackage(project);
  const { ours, floor, theirs } = await interleave(40, {
    ours: () => timeStart(project, [PACKAGE_DIR]),
    theirs: () => timeStart(project, []),
    floor: () => timeStart(project, [hollow]),
  });
  const hollowed = "its skills and an empty extension";
  return [
    { work: "Pi's warm start with the package", ours, beside: hollowed, theirs: floor, unit: "ms", target: 1.03 },
    { work: "The same", ours, beside: "bare Pi", theirs, unit: "ms" },
  ];
}

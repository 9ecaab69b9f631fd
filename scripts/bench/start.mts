// Pi's warm start, from spawning it to its answer to the first RPC command.
import assert from "node:assert/strict";
import { startPi } from "../support/pi.mts";
import { createProject, PACKAGE_DIR, type Project } from "../support/project.mts";
import { interleave, type Row } from "./measure.mts";

async function timeStart(project: Project, packages: string[]): Promise<number> {
  const started = performance.now();
  await using pi = await startPi(project, { extension: false, settings: { packages } });
  const time = performance.now() - started;
  const { commands } = await pi.command({ type: "get_commands" });
  assert.equal(
    commands.some(({ name }: { name: string }) => name === "countersign"),
    packages.length > 0,
  );
  return time;
}

export async function start(): Promise<Row[]> {
  using project = createProject();
  const times = await interleave(40, {
    ours: () => timeStart(project, [PACKAGE_DIR]),
    theirs: () => timeStart(project, []),
  });
  return [{ work: "Pi's warm start with the package", beside: "bare Pi", unit: "ms", target: 1.1, ...times }];
}

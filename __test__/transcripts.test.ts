// Holds the stand-ins to recorded calls of the real cw. The recordings are not part of this repository.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FAKE_CW1, FAKE_CW2 } from "./support/engines.ts";
import { scratch } from "./support/fixtures.ts";

const RECORDINGS =
  process.env.COUNTERSIGN_TEST_TRANSCRIPTS ?? join(import.meta.dirname, "../../shared/reference/transcripts");

/** What the product relies on: the exit code, which streams are used, and the verdict in any JSON. */
function essence({ exit, stdout, stderr }) {
  const { ok, status, unitId, id } = stdout.startsWith("{") ? JSON.parse(stdout) : {};
  return { exit, hasError: stderr !== "", isJson: stdout.startsWith("{"), ok, status, id: unitId ?? id };
}

test.skipIf(!existsSync(RECORDINGS)).each([
  ["1.6.4", "wave-lifecycle"],
  ["1.6.4", "slice-lifecycle"],
  ["1.6.4", "errors"],
  ["1.6.4", "read-only"],
  ["2.0.2", "unit-lifecycle"],
  ["2.0.2", "root-with-child"],
  ["2.0.2", "review-order"],
  ["2.0.2", "read-only"],
])("the stand-in for %s answers %s as the real one did", (version, scenario) => {
  const project = scratch({ program: version === "1.6.4" ? FAKE_CW1 : FAKE_CW2 });
  const commit = project.commit({ "test.js": 'console.log("1 passed")', "check.sh": "echo A1 PASS", "add.js": "" });
  const calls = readFileSync(join(RECORDINGS, version, `${scenario}.jsonl`), "utf8")
    .trim()
    .split("\n");
  for (const recorded of calls.map((line) => JSON.parse(line))) {
    project.write(recorded.files);
    const argv = recorded.argv.map((arg) => arg.replace(/^[0-9a-f]{40}$/, commit).replace(/^verify-.*/, "verify-0"));
    const cwd = recorded.cwd ? project.root : project.cwd;
    const { status, stdout, stderr } = spawnSync("cw", argv, {
      cwd,
      env: project.env,
      input: recorded.stdin ?? "",
      encoding: "utf8",
    });
    expect({ argv, ...essence({ exit: status, stdout, stderr }) }).toEqual({ argv, ...essence(recorded) });
  }
});

// The GitHub Action's step, with the variables that a runner would give it. `npm run test:team` also installs for real.
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PACKAGE_DIR } from "../scripts/support/project.mts";
import { recordFile, recordOf } from "../scripts/support/records.mts";
import { scratch } from "./support/fixtures.ts";

/** A checkout of `main` just after a push of one unsigned commit. */
function pushed() {
  const project = scratch();
  const before = project.git("rev-parse", "HEAD");
  project.commit({ "a.js": "Unsigned\n" });

  function run(variables) {
    project.git("update-ref", "refs/remotes/origin/main", "HEAD");
    const page = join(project.root, "page.md");
    writeFileSync(page, "");
    const env = {
      ...project.env,
      RUNNER_TEMP: project.root,
      GITHUB_ACTION_PATH: PACKAGE_DIR,
      GITHUB_STEP_SUMMARY: page,
      GITHUB_EVENT_NAME: "push",
      GITHUB_REF: "refs/heads/main",
      COUNTERSIGN_BASE: "refs/remotes/origin/main",
      COUNTERSIGN_HEAD: "HEAD",
      COUNTERSIGN_BEFORE: before,
      ...variables,
    };
    const { status } = spawnSync("bash", [join(PACKAGE_DIR, "action/verify.sh")], { cwd: project.cwd, env });
    return [status, readFileSync(page, "utf8")];
  }
  return { project, before, run };
}

test.each(["refs/remotes/origin/main", "origin/main", "main"])(
  "a push to the target %s verifies what was pushed",
  (base) => {
    const { project, before, run } = pushed();
    expect(run({ COUNTERSIGN_BASE: base })).toEqual([1, expect.stringContaining("- `a.js`")]);
    project.commit(recordFile(recordOf(project, before)));
    expect(run({ COUNTERSIGN_BASE: base })).toEqual([0, expect.stringContaining("**Signed**")]);
  },
);

test("with nothing to compare the target with, it cannot tell", () => {
  const { run } = pushed();
  const cannotTell = [2, expect.stringContaining("Give that commit as base")];
  expect(run({ COUNTERSIGN_BEFORE: "0".repeat(40) })).toEqual(cannotTell);
  expect(run({ GITHUB_EVENT_NAME: "workflow_dispatch", COUNTERSIGN_BEFORE: "" })).toEqual(cannotTell);
  expect(run({ COUNTERSIGN_BEFORE: "1".repeat(40) })).toEqual([2, expect.stringContaining("names no commit")]);
});

test("a review that cannot be had, or is asked for in unknown words, passes nothing", () => {
  const { project, run } = pushed();
  writeFileSync(join(project.bin, "pi"), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  expect(run({ COUNTERSIGN_REVIEW: "True" })).toEqual([2, expect.stringContaining("has no model")]);
  expect(run({ COUNTERSIGN_REVIEW: "yes" })[0]).toBe(2);
});

test("the Action passes on every variable that its step reads", () => {
  const names = (file) =>
    [...new Set(readFileSync(join(PACKAGE_DIR, file), "utf8").match(/COUNTERSIGN_\w+/g))].toSorted();
  expect(names("action.yml")).toEqual(names("action/verify.sh"));
});

// Unusual places to work in: whose settings apply, odd repositories, long ledgers and long runs.
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createSession, leadReply } from "../scripts/support/session.mts";
import { AUTHOR, drive, open, wave } from "../scripts/support/wave.mts";
import { builtin, cw2 } from "./support/engines.ts";
import { apiSession, apiWave, ok, openPi, scratch } from "./support/fixtures.ts";

describe("a project's settings file", () => {
  const never = { defaultProjectTrust: "never" };
  test.each([
    ["applies in a subfolder", { folder: "sub" }, true],
    ["is ignored where no project is trusted", { settings: never }, false],
    ["is ignored there in a subfolder too", { settings: never, folder: "sub" }, false],
    ["applies there once the folder is trusted", { settings: never, isSaved: true }, true],
    ["applies there with --approve", { settings: never, args: ["--approve"] }, true],
    [
      "is ignored in a subfolder if Pi would ask at the top",
      { folder: "sub", files: { ".pi/settings.json": "{}" } },
      false,
    ],
  ])("%s", async (_name, { folder = "", files, isSaved, ...options }, applies) => {
    const project = scratch();
    project.write({ ".pi/countersign.json": '{"maxReviewRounds":2}', "sub/file": "", ...files });
    if (isSaved) project.write({ "trust.json": JSON.stringify({ [project.cwd]: true }) }, project.agentDir);
    const pi = await openPi(project, { ...options, cwd: join(project.cwd, folder) });
    const { notices } = await pi.prompt("/countersign doctor");
    expect(notices).toContain(`maxReviewRounds: ${applies ? 2 : 5}`);
    expect(notices.includes("countersign.json is ignored")).toBe(!applies);
  });
});

test("an open unit comes before 300 that have ended", async () => {
  const project = scratch();
  const workflow = open(project);
  for (let number = 0; number < 300; number++)
    await drive(workflow, wave(`old-${number}`).create, wave(`old-${number}`).abort);
  await drive(workflow, wave("open").create);
  for (const action of ["list", "tree", "status"]) {
    const { blocks } = await leadReply(createSession(project), { action });
    expect(/wave:[\w-]+/.exec(blocks[0])[0], action).toBe("wave:open");
  }
});

test("a repository that only GIT_DIR gives is named as that, and the advice works", async () => {
  const project = scratch();
  const gitDir = join(project.root, "elsewhere.git");
  renameSync(join(project.cwd, ".git"), gitDir);
  project.write({ "a.txt": "New\n" });
  const { workflow } = apiSession(project, "author", {
    env: { ...project.env, GIT_DIR: gitDir, GIT_WORK_TREE: project.cwd },
  });
  const { error } = await workflow.submit(AUTHOR, { summary: "Add a" });
  expect(error).toContain("does not follow GIT_DIR");
  project.write({ ".git": /gitdir: .*/.exec(error)[0] });
  expect(await workflow.submit(AUTHOR, { summary: "Add a" })).toMatchObject({ ok: true });
});

test("a SHA-256 repository gets the built-in engine instead of cw 2.x, with a warning", async () => {
  const project = scratch(cw2, { git: false });
  project.git("init", "--object-format=sha256");
  project.commit({ "README.md": "Long hashes\n" });
  const it = apiWave(builtin, {}, project);
  expect(ok(await it.create()).warning).toMatch(/^The built-in engine is used, because .* SHA-256 repository/);
  expect((await it.run("design", "closeout")).status).toBe("closed");
});

test.each([
  [600, undefined],
  [900, "--timeout-ms=900000"],
])("cw 2.x with timeoutSeconds %i is given %s", async (timeoutSeconds, flag) => {
  const project = scratch();
  const calls = join(project.root, "calls");
  writeFileSync(join(project.bin, "cw"), `#!/bin/sh\necho "$@" >>${calls}\nexec node ${cw2.program} "$@"\n`, {
    mode: 0o755,
  });
  expect((await apiWave(cw2, { timeoutSeconds }, project).run("create", "test")).status).toBe("tested");
  const verify = /^verify .*/m.exec(readFileSync(calls, "utf8"))[0];
  expect(/--timeout-ms\S*/.exec(verify)?.[0]).toBe(flag);
});

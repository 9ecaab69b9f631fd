// The `countersign` command, and the hook that it installs.
import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { verify } from "../api/index.js";
import manifest from "../package.json" with { type: "json" };
import { PACKAGE_DIR } from "../scripts/support/project.mts";
import { recordFile, recordOf, SIGNOFF_DIR } from "../scripts/support/records.mts";
import { AUTHOR, open, wave } from "../scripts/support/wave.mts";
import { openPi, scratch } from "./support/fixtures.ts";
import { POLICY } from "./support/submit.ts";

const CLI = join(PACKAGE_DIR, manifest.bin.countersign);

/** On the branch `work`, with a remote that has `main`. */
function setUp(files = { "src/a.js": "1\n" }) {
  const project = scratch();
  const { cwd, env, root, git, commit } = project;
  commit(files);
  git("init", "--bare", join(root, "remote.git"));
  git("remote", "add", "origin", join(root, "remote.git"));
  git("push", "-u", "origin", "main");
  git("switch", "-c", "work");
  const run = (program, args, options = {}) => spawnSync(program, args, { cwd, env, encoding: "utf8", ...options });
  return {
    ...project,
    run,
    cli: (...args) => run(process.execPath, [CLI, ...args]),
    push: (...args) => run("git", ["push", "origin", ...args]),
    sign: () => commit(recordFile(recordOf(project, "main"))),
    read: (file) => readFileSync(join(cwd, file), "utf8"),
    /** In a pseudo-terminal. */
    terminal: (words, options = {}) => run("script", ["-qec", `node ${CLI} ${words}`, "/dev/null"], options).stdout,
  };
}
const hasTerminal = process.platform === "linux" && spawnSync("script", ["--version"]).status === 0;

test("verify exits with 0, 1 or 2, from any folder, and --json is what the API gives", async () => {
  const it = setUp();
  it.commit({ "src/a.js": "2\n" });
  const unsigned = it.run(process.execPath, [CLI, "verify"], { cwd: join(it.cwd, "src") });
  expect(unsigned).toMatchObject({ status: 1, stdout: expect.stringContaining("✗ src/a.js\n") });
  expect(it.cli("summary")).toMatchObject({ status: 0, stdout: expect.stringContaining("- `src/a.js`\n") });
  it.sign();
  expect(it.cli("verify")).toMatchObject({ status: 0, stdout: expect.stringMatching(/^✓ Signed/), stderr: "" });
  expect(JSON.parse(it.cli("verify", "--json").stdout)).toEqual(await verify({ cwd: it.cwd, env: it.env }));
  expect(it.cli("verify", "--head", "HEAD^").status).toBe(1);
  expect(it.cli("--head", "HEAD^", "verify").status).toBe(1);
  expect(it.cli("verify", "--base", "gone")).toMatchObject({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining("names no commit"),
  });
  expect(JSON.parse(it.cli("verify", "--base=gone", "--json").stdout)).toMatchObject({ outcome: "unknown" });
  expect(it.cli("summary", "--base=gone")).toMatchObject({ status: 2, stdout: expect.stringContaining("could not") });
});

test("the version and the help need no repository, and each command has its own help", () => {
  const it = setUp();
  const cli = (...args) => it.run(process.execPath, [CLI, ...args], { cwd: it.root });
  for (const word of ["--version", "-v"])
    expect(cli(word)).toMatchObject({ status: 0, stdout: `${manifest.version}\n` });
  for (const word of ["--help", "-h", "help"])
    expect(cli(word)).toMatchObject({ status: 0, stdout: expect.stringContaining("Exit codes"), stderr: "" });
  expect(cli("verify", "--help")).toMatchObject({ status: 0, stdout: expect.stringContaining("--head <REF>") });
  expect(JSON.parse(cli("help", "--json").stdout)).toEqual({ ok: true, text: cli("help").stdout.trimEnd() });
});

test("a wrong command line exits with 2 and says what is wrong", () => {
  const it = setUp();
  for (const [words, message] of [
    [[], "Usage"],
    [["verfy"], "unrecognized subcommand 'verfy'"],
    [["verify", "main"], "unexpected argument 'main'"],
    [["verify", "--bsae=x"], "--bsae"],
    [["verify", "-v"], "unexpected argument '-v'"],
    [["verify", "--base"], "a value is required for '--base <REF>'"],
    [["prune", "--head=x"], "unexpected argument '--head'"],
    [["log"], "There is no unit here yet"],
    [["hook"], "Verify before each push"],
  ]) {
    expect(it.cli(...words)).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining(message) });
    const { status, stdout } = it.cli("--json", ...words);
    expect(status).toBe(2);
    expect(JSON.parse(stdout)).toMatchObject({ ok: false, code: "bad_input", error: expect.any(String) });
  }
});

test.runIf(hasTerminal)("a terminal gets colour, unless NO_COLOR is set", () => {
  const it = setUp();
  expect(it.terminal("verify")).toContain("\x1b[32m✓");
  expect(it.terminal("verify", { env: { ...it.env, NO_COLOR: "1" } })).toMatch(/^✓/);
});

test("status and log show the ledger", async () => {
  const it = setUp();
  await open(it).run(AUTHOR, wave("add").create);
  expect(it.cli("status").stdout).toContain("wave:add [created] Hold up");
  expect(JSON.parse(it.cli("status", "--json").stdout).units).toMatchObject([
    { unitId: "wave:add", status: "created" },
  ]);
  expect(it.cli("log", "wave:add").stdout).toContain("created on the built-in engine");
  expect(it.cli("log", "wave:other").status).toBe(2);
});

describe("init", () => {
  const files = { "package.json": '{"scripts":{"test":"tape"}}' };

  test("writes only with --yes, and never twice", () => {
    const it = setUp(files);
    expect(it.cli("init").stdout).toMatch(/npm run test[^]*Nothing was written/);
    expect(JSON.parse(it.cli("init", "--json").stdout)).toMatchObject({ written: false });
    expect(it.git("status", "--porcelain")).toBe("");
    expect(it.cli("init", "--yes").status).toBe(0);
    expect(JSON.parse(it.read(POLICY)).checks).toMatchObject([{ run: "npm run test" }]);
    expect(it.cli("init", "--yes").status).toBe(2);
  });

  test.runIf(hasTerminal)("asks on a terminal", () => {
    const it = setUp(files);
    expect(it.terminal("init --share --try", { input: "n\n" })).toMatch(
      /npm run test` cannot run[^]*Nothing was written/,
    );
    expect(it.terminal("init --share --try", { input: "y\n" })).toContain(`Wrote ${POLICY}`);
  });
});

test("prune removes the records that the remote target holds, and no others", () => {
  const it = setUp();
  it.commit({ "src/a.js": "2\n" });
  it.sign();
  it.git("branch", "-f", "main");
  expect(it.cli("prune").stdout).toContain("Nothing to remove");
  it.push("main");
  const merged = readdirSync(join(it.cwd, SIGNOFF_DIR));
  it.commit({ "src/a.js": "3\n" });
  it.sign();
  expect(JSON.parse(it.cli("prune", "--json").stdout).removed).toEqual([`${SIGNOFF_DIR}/${merged}`]);
  it.git("commit", "-am", "Prune");
  expect(it.cli("verify").status).toBe(0);
});

describe("the hook", () => {
  const HOOK = ".git/hooks/pre-push";
  const executable = (it, file, text) => (it.write({ [file]: text }), chmodSync(join(it.cwd, file), 0o755));

  /** It stops unsigned work, and lets it through once it is signed. */
  function expectGuarded(it) {
    it.commit({ "src/a.js": "2\n" });
    const refused = it.push("work");
    expect(refused).toMatchObject({ status: 1, stdout: expect.stringContaining("✗ src/a.js") });
    it.sign();
    expect(it.push("work").status).toBe(0);
  }

  test("verifies what is pushed, not what is checked out", () => {
    const it = setUp();
    expect(it.cli("hook", "install").status).toBe(0);
    expectGuarded(it);
    it.git("switch", "-c", "bad");
    it.commit({ "src/b.js": "Unsigned\n" });
    it.git("tag", "v1");
    expect(it.push("work:copy", "v1").status).toBe(0);
    it.git("switch", "work");
    for (const refs of [["bad"], ["bad:main"], ["work:other", "bad"]]) expect(it.push(...refs).status).toBe(1);
    expect(it.push("work:main", ":copy").status).toBe(0);
    expect(it.push("--no-verify", "bad").status).toBe(0);

    expect(it.cli("hook", "remove").status).toBe(0);
    expect(existsSync(join(it.cwd, HOOK))).toBe(false);
    expect(it.push("bad:main").status).toBe(0);
  });

  test("works from a linked worktree, and does not take the local target's word", () => {
    const it = setUp();
    it.cli("hook", "install");
    const linked = join(it.root, "linked dir");
    it.git("worktree", "add", linked, "main");
    it.commit({ "src/a.js": "Unsigned\n" }, linked);
    expect(it.run("git", ["push"], { cwd: linked }).stdout).toContain("main may not be pushed");
    it.git("merge", "main");
    expect(it.push("work").status).toBe(1);
  });

  test.for([
    ["a shell script", '#!/bin/sh\n{ basename "$0"; echo "$1"; cat; } >seen\nexit 0\n', "pre-push\norigin\n"],
    [
      "a program",
      '#!/usr/bin/env node\nconst fs = require("fs");\nfs.writeFileSync("seen", process.argv[2] + fs.readFileSync(0));\n',
      "origin",
    ],
  ])("leaves %s working, and puts it back as it was", ([, script, start]) => {
    const it = setUp();
    executable(it, HOOK, script);
    it.cli("hook", "install");
    const once = it.read(HOOK);
    it.cli("hook", "install");
    expect(it.read(HOOK)).toBe(once);
    expectGuarded(it);
    const head = it.git("rev-parse", "HEAD");
    expect(it.read("seen")).toBe(`${start}refs/heads/work ${head} refs/heads/work ${"0".repeat(40)}\n`);
    it.cli("hook", "remove");
    expect(it.read(HOOK)).toBe(script);
    expect(readdirSync(join(it.cwd, ".git/hooks"))).not.toContain("pre-push.chained");
  });

  test("goes into a shared core.hooksPath without a local path, and leaves other repositories alone", () => {
    const [it, other] = [setUp(), setUp()];
    for (const { git } of [it, other]) git("config", "core.hooksPath", join(it.root, "hooks"));
    it.cli("hook", "install");
    expect(it.read("../hooks/pre-push")).not.toContain(PACKAGE_DIR);
    expectGuarded(it);
    other.commit({ "src/a.js": "Unsigned\n" });
    expect(other.push("work").status).toBe(0);
  });

  test("goes into the user's file where hooks are laid out as Husky's are", () => {
    const it = setUp();
    const generated = '#!/bin/sh\n. "$(dirname "$0")/h"\n';
    it.write({
      ".husky/_/h": 'sh -e "$(dirname "$(dirname "$0")")/pre-push" "$@"\n',
      ".husky/pre-push": "touch seen\n",
    });
    executable(it, ".husky/_/pre-push", generated);
    it.git("config", "core.hooksPath", ".husky/_");
    it.cli("hook", "install");
    expectGuarded(it);
    expect([it.read(".husky/_/pre-push"), it.read("seen")]).toEqual([generated, ""]);
  });

  test("says in which worktrees Husky's hooks are missing, at the install and in doctor", async () => {
    const it = setUp();
    it.write({ ".husky/_/h": 'sh -e "$(dirname "$(dirname "$0")")/pre-push" "$@"\n', ".husky/_/.gitignore": "*\n" });
    executable(it, ".husky/_/pre-push", '#!/bin/sh\n. "$(dirname "$0")/h"\n');
    it.git("config", "core.hooksPath", ".husky/_");
    expect(it.cli("hook", "install").stdout).toMatch(
      /each push from this worktree\.\n.*A push from a new one is not verified/,
    );
    const linked = join(it.root, "linked");
    it.git("worktree", "add", linked);
    const pi = await openPi(it);
    const doctor = async () => (await pi.prompt("/countersign doctor")).notices;
    for (const text of [it.cli("hook", "install").stdout, await doctor()])
      expect(text).toContain(`The hook is inactive in ${linked},`);

    it.run(process.execPath, [CLI, "hook", "install"], { cwd: linked });
    it.commit({ "src/a.js": "Unsigned\n" }, linked);
    expect(it.run("git", ["push", "origin", "linked"], { cwd: linked }).status).toBe(1);
    expect(await doctor()).toMatch(/hook +verifies each push/);
    it.write({ ".husky/pre-push": "# A manager wrote this anew.\n" });
    expect(await doctor()).toContain(`The hook is inactive in ${it.cwd},`);
  });

  test("verifies HEAD when a manager passes on no input, and says why", () => {
    const it = setUp();
    executable(it, HOOK, `#!/bin/sh\nnode ${CLI} hook run "$@" </dev/null\n`);
    expectGuarded(it);
    it.git("switch", "main");
    it.git(
      "branch",
      "unsigned",
      it.git("commit-tree", "-m", "Empty it", "-p", "HEAD", it.git("write-tree", "--prefix=src")),
    );
    const refusal = { status: 1, stderr: expect.stringContaining("HEAD adds nothing") };
    expect(it.push("unsigned")).toMatchObject(refusal);
    it.commit({ "src/a.js": "Unsigned\n" });
    const said = /no refs came on standard input, so HEAD is verified.*use_stdin.*main may not be pushed/s;
    expect(it.push("main")).toMatchObject({ status: 1, stdout: expect.stringMatching(said) });
    it.git("update-ref", "-d", "refs/remotes/origin/main");
    expect(it.push("main")).toMatchObject(refusal);
  });

  test("leaves a link or a disabled hook alone, and says why", () => {
    const it = setUp();
    it.write({ [HOOK]: "#!/bin/sh\nexit 1\n" });
    expect(it.cli("hook", "install")).toMatchObject({ status: 2, stderr: expect.stringContaining("not executable") });
    mkdirSync(join(it.cwd, "hooks"));
    symlinkSync("../src/a.js", join(it.cwd, "hooks/pre-push"));
    it.git("config", "core.hooksPath", "hooks");
    expect(it.cli("hook", "install")).toMatchObject({ status: 2, stderr: expect.stringContaining("hook run") });
    expect(it.read("src/a.js")).toBe("1\n");
  });
});

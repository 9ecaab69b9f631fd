// From a real pass to a record: the ledger as a source, `share`, `export`, and the same commands in Pi.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { verify } from "../api/index.js";
import { withReviewer } from "../scripts/support/model.mts";
import { PACKAGE_DIR } from "../scripts/support/project.mts";
import { SIGNOFF_DIR } from "../scripts/support/records.mts";
import { builtin, ENGINES } from "./support/engines.ts";
import { apiWave, FAIL, ok, openPi, PASS, scratch, storeAsUnseen } from "./support/fixtures.ts";

const LINES = Array.from({ length: 20 }, (_, index) => `line ${index}\n`).join("");

function setUp({ share = true, engine = builtin, env = {} } = {}) {
  const project = scratch(engine);
  Object.assign(project.env, env);
  const policy = JSON.stringify({ checks: [{ name: "test", run: "true" }], share });
  project.commit({ "a.txt": LINES, ".countersign/policy.json": policy });
  project.git("switch", "-c", "work");
  const { cwd, root, git } = project;
  const steps = apiWave(engine, {}, project);
  const it = {
    ...project,
    steps,
    records: (dir = cwd) => (existsSync(join(dir, SIGNOFF_DIR)) ? readdirSync(join(dir, SIGNOFF_DIR)) : []),
    submit: (more = {}) => steps.author.workflow.submit({ sessionId: "author" }, { summary: "Edit a", ...more }),
    async pass(submitting = it.submit()) {
      const { unitId } = await submitting;
      await steps.reviewer.call("cw_review", { action: "status", unitId });
      return ok(await steps.reviewer.call("cw_review", { action: "exec-review", unitId, input: PASS }));
    },
    commitAll: () => (git("add", "-A"), git("commit", "--allow-empty", "-m", "All")),
    rebase() {
      git("switch", "main");
      project.commit({ "a.txt": `first\n${LINES}` });
      git("switch", "work");
      git("rebase", "main");
    },
    here: () => verify({ cwd, env: project.env }),
    inClone() {
      rmSync(join(root, "clone"), { recursive: true, force: true });
      git("clone", `file://${cwd}`, join(root, "clone"));
      return verify({ cwd: join(root, "clone"), env: project.env, base: "main" });
    },
    cli: (...args) =>
      spawnSync("node", [join(PACKAGE_DIR, "cli/countersign.js"), ...args], {
        cwd,
        env: project.env,
        encoding: "utf8",
      }),
  };
  return it;
}
const edited = (it) => (it.write({ "a.txt": `${LINES}last\n` }), it);

/** The target gains a check, as by a colleague's merge. */
function tighten({ git, root, commit }) {
  const checks = [
    { name: "test", run: "true" },
    { name: "lint", run: "true lint" },
  ];
  git("worktree", "add", join(root, "main"), "main");
  commit({ ".countersign/policy.json": JSON.stringify({ checks, share: true }) }, join(root, "main"));
}

test("a check that the target gains before the verdict holds the record back until it has run", async () => {
  const it = edited(setUp());
  const { unitId } = await it.submit();
  tighten(it);
  await it.pass({ unitId });
  expect(it.records()).toEqual([]);
  ok(await it.steps.author.call("cw_dev", { action: "test", unitId }));
  expect(it.records()).toHaveLength(1);
});

test("one that it gains during a wave's review does too", async () => {
  const it = edited(setUp());
  await it.steps.run("create", "reviewDesign");
  it.write({ "add.txt": "right\n" });
  const script = withReviewer(() => (tighten(it), { verdict: "pass" }));
  const pi = await openPi(it, { script, args: ["--approve"] });
  expect(ok(await pi.call("cw_submit", { unitId: it.steps.unitId })).data.signed).toBe(false);
  expect(it.records()).toEqual([]);
});

test("without share nothing is written: the ledger verifies here, and export lets a clone verify", async () => {
  const it = edited(setUp({ share: false }));
  expect(it.cli("export")).toMatchObject({ status: 1, stdout: expect.stringContaining("✗ a.txt") });
  expect((await it.pass()).warning).toBeUndefined();
  it.commitAll();
  expect(it.records()).toEqual([]);
  expect(await it.here()).toMatchObject({
    ok: true,
    signOffs: [{ source: "ledger" }],
    text: expect.stringContaining("export"),
  });
  expect(await it.inClone()).toMatchObject({ ok: false });

  expect(it.cli("export").status).toBe(0);
  expect(it.cli("export", "change:work").status).toBe(0);
  expect(it.cli("export", "work").status).toBe(0);
  expect(it.cli("export", "nope").stderr).toContain('There is no unit "nope", and none is open.');
  expect(it.records()).toHaveLength(1);
  it.commitAll();
  expect(await it.inClone()).toMatchObject({ ok: true, signOffs: [{ source: "record", unitId: "change:work" }] });
  expect(it.cli("export").stdout).toContain("Nothing to write");
});

test("the ledger's sign-off outlives a rebase and git gc", async () => {
  const it = edited(setUp({ share: false }));
  await it.pass();
  it.commitAll();
  it.rebase();
  it.git("reflog", "expire", "--expire=now", "--all");
  it.git("gc", "--prune=now");
  expect(await it.here()).toMatchObject({ ok: true, signOffs: [{ source: "ledger", rebased: true }] });
});

test("a pass writes its record and says so, and so does a new run of the checks after a rebase", async () => {
  const it = edited(setUp());
  const { warning, status } = await it.pass();
  expect(status).toBe("closed");
  expect(warning).toContain(`${SIGNOFF_DIR}/${it.records()[0]}. Commit it with the work`);
  rmSync(join(it.cwd, SIGNOFF_DIR), { recursive: true });
  expect((await it.submit()).warning).toBe(warning);
  it.commitAll();
  it.rebase();
  expect(await it.inClone()).toMatchObject({ ok: true, signOffs: [{ rebased: true }] });

  expect(await it.submit()).toMatchObject({
    data: { signed: true },
    warning: expect.stringContaining("Commit that folder"),
  });
  it.commitAll();
  expect(await it.inClone()).toMatchObject({ ok: true, signOffs: [{ rebased: false }] });
});

test("further work on a signed branch is covered once it has passed too", async () => {
  const it = edited(setUp());
  await it.pass();
  it.commitAll();
  it.commit({ "b.txt": "More\n" });
  expect(await it.here()).toMatchObject({ ok: false, uncovered: ["b.txt"] });
  await it.pass();
  it.commitAll();
  expect(await it.inClone()).toMatchObject({ ok: true });
});

test("a record holds no secret, output or local path", async () => {
  const it = edited(setUp({ env: { API_TOKEN: "hunter2hunter2" } }));
  const testCommand = `echo OUT''PUT hunter2hunter2 ${it.cwd}/a.txt ${it.env.HOME}/x`;
  await it.pass(it.submit({ testCommand, summary: `Use hunter2hunter2 in ${it.cwd}` }));
  const text = readFileSync(join(it.cwd, SIGNOFF_DIR, it.records()[0]), "utf8");
  expect(JSON.parse(text).checks[1].command).toBe("echo OUT''PUT *** <project>/a.txt ~/x");
  for (const kept of ["hunter2", "OUTPUT", it.root]) expect(text).not.toContain(kept);
});

test("a stored pass that was given unseen does not count, and verify says why", async () => {
  const it = edited(setUp());
  it.commitAll();
  await it.pass(it.submit());
  storeAsUnseen(it);
  expect((await it.here()).text).toContain("not given the whole change");
});

test("a person's approval is written as theirs", async () => {
  const it = edited(setUp());
  const { unitId } = await it.submit();
  await it.steps.author.workflow.decide({ decision: "approve", unitId });
  it.commitAll();
  expect((await it.inClone()).text).toContain("Approved by Scratch");
});

test("the record goes into the work's own worktree, and never through a link", async () => {
  const it = setUp();
  const linked = join(it.root, "linked");
  it.git("worktree", "add", "-b", "other", linked);
  const { warning } = await it.pass(it.submit({ commitHash: it.commit({ "b.txt": "B\n" }, linked) }));
  expect([it.records(), warning]).toEqual([[], expect.stringContaining(join(linked, SIGNOFF_DIR))]);

  mkdirSync(join(it.root, "outside"));
  symlinkSync(join(it.root, "outside"), join(it.cwd, SIGNOFF_DIR));
  expect((await edited(it).pass()).warning).toMatch(/not written.*is a link/);
  expect(readdirSync(join(it.root, "outside"))).toEqual([]);
});

test.for(ENGINES)("a wave on $name leaves a record that a clone verifies", async (engine) => {
  const it = setUp({ engine });
  await it.steps.run("create", "test");
  await it.steps.dossier();
  await it.steps.run("reviewCode", "closeout");
  it.git("add", SIGNOFF_DIR);
  it.git("commit", "-m", "Record");
  expect(await it.inClone()).toMatchObject({ ok: true, signOffs: [{ unitId: it.steps.unitId }] });
});

test("a veto takes the record away, and a committed copy no longer counts here", async () => {
  const it = setUp();
  await it.steps.run("create", "test");
  await it.steps.dossier();
  await it.steps.reviewCode();
  it.commitAll();
  const veto = { decision: "reject", unitId: it.steps.unitId, comment: FAIL.comment };
  expect((await it.steps.author.workflow.decide(veto)).warning).toContain("is removed");
  expect(it.records()).toEqual([]);
  expect(await it.here()).toMatchObject({ ok: false, refused: [{ problems: ["It was rejected"] }] });
});

test("in Pi, cw_submit tells the author of the record, and /countersign has the command's work", async () => {
  const it = edited(setUp());
  const pi = await openPi(it, { script: withReviewer(() => PASS) });
  expect((await pi.call("cw_submit", { summary: "Edit a" })).text).toMatch(/^Signed[^]*Commit it with the work/);
  it.commitAll();
  for (const [words, reply] of [
    ["verify", "✓ Signed"],
    ["verify --head main", "Nothing to verify"],
    ["summary", "### Countersign"],
    ["export", "Nothing to write"],
    ["prune", "Nothing to remove"],
    ["hook install", "now verifies each push"],
    ["hook", "Verify before each push"],
    ["hook run", "HEAD"],
    ["verify --help", "--head <REF>"],
    ["prune --json", '"removed": []'],
    ["prune --yes", "unexpected argument '--yes'"],
  ]) {
    expect((await pi.prompt(`/countersign ${words}`)).notices).toContain(reply);
  }
  const policy = join(it.cwd, ".countersign/policy.json");
  rmSync(policy);
  await pi.prompt("/countersign init", false);
  expect(existsSync(policy)).toBe(false);
  await pi.prompt("/countersign init", true);
  expect(existsSync(policy)).toBe(true);
});

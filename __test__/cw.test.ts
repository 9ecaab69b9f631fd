// Finding cw, and the traps of its two versions.
import { execSync } from "node:child_process";
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { resolveCw, runCw } from "../api/index.js";
import { builtin, check, cw1, cw2, CW_ENGINES } from "./support/engines.ts";
import { apiWave, expectEnded, FAIL, ok, PASS, refused, scratch, stubbornCommand, wave } from "./support/fixtures.ts";

/** Makes a shell script the `cw` on the project's PATH. */
function script(project, body, dir = project.bin) {
  rmSync(join(dir, "cw"), { force: true });
  project.write({ cw: `#!/bin/sh\n${body}\n` }, dir);
  chmodSync(join(dir, "cw"), 0o755);
}

const shell = (project, line, input = "") => execSync(line, { ...project, input, encoding: "utf8" });

describe("finding cw", () => {
  test.each([
    ["cw_missing", undefined, "npm install -g @zhushanwen/coding-workflow"],
    ["cw_unusable", "echo 'cw version 4.1 (CloudWatch)'", "is another program"],
    ["cw_unusable", "echo 2.1.0", "is another program"],
    ["cw_unusable", "echo 3.0.0", "is version 3.0.0"],
    ["cw_unusable", "echo \"Cannot find package 'typescript'\" >&2; exit 1", "npm install -g typescript"],
    ["cw_unusable", "echo crashed >&2; exit 1", /crashed.*reinstall/],
  ])("%s: %s", async (code, body, remedy) => {
    const project = scratch();
    if (body) script(project, `echo "$1" >>${project.root}/calls; ${body}`);
    project.write({ calls: "" }, project.root);
    const failure = { ok: false, code, error: expect.stringMatching(remedy) };
    expect(await resolveCw(project)).toEqual(failure);
    expect(await runCw({ role: "lead", action: "list" }, project)).toMatchObject(failure);
    refused(await apiWave(builtin, { engine: "cw" }, project).create(), code, remedy);
    const { warning } = ok(await apiWave(builtin, {}, project).create());
    expect(warning).toEqual(body && expect.stringMatching(remedy));
    expect(readFileSync(join(project.root, "calls"), "utf8")).toMatch(/^(--(version|help)\n)*$/);
  });

  test("a cw in the project cannot pose as the real one", async () => {
    const project = scratch();
    script(project, `exec ${cw1.program} "$@"`, project.cwd);
    const env = { ...project.env, PATH: `.::${project.env.PATH}` };
    expect(await resolveCw({ cwd: project.cwd, env })).toMatchObject({ code: "cw_missing" });
  });

  test("another program called cw does not hide the real one behind it", async () => {
    const project = scratch(cw1);
    script(project, "echo 'not this one'", project.root);
    const env = { ...project.env, PATH: `${project.root}:${project.env.PATH}` };
    expect(await resolveCw({ env })).toEqual({ ok: true, path: join(project.bin, "cw"), version: "1.6.4" });
  });

  test("a tree stays on its engine when PATH changes", async () => {
    const it = apiWave();
    ok(await it.create());
    it.project.install("cw", cw1.program);
    ok(await it.design());
    expect(ok(await it.author.call("cw_lead", { action: "list" })).warning).toContain("another engine");

    const onCw = apiWave(cw1);
    ok(await onCw.create());
    onCw.project.install("cw", cw2.program);
    refused(await onCw.design(), "cw_unusable", "was created on cw 1.x");
    rmSync(join(onCw.project.bin, "cw"));
    refused(await onCw.design(), "cw_missing", "was created on cw 1.x");
    expect(ok(await onCw.abort()).warning).toContain("Only the ledger");
  });
});

describe.each(CW_ENGINES)("$name", (engine) => {
  test("runCw takes a wave to closed with no ledger", async () => {
    const project = scratch(engine);
    const session = {
      async call(tool, { input, ...rest }) {
        const details = await runCw({ role: tool.slice(3), ...rest, input: JSON.stringify(input) }, project);
        return { details, isError: !details.ok, text: details.error ?? "" };
      },
    };
    const it = wave({ project, engine, author: session, reviewer: session });
    expect(ok(await it.create()).unitId).toBe(it.unitId);
    refused(await session.call("cw_dev", { action: "design-review", unitId: it.unitId }), "not_allowed");
    refused(await session.call("cw_planning", { action: "execute", unitId: it.unitId }), "not_allowed");
    await it.run("design", "reviewCode");
    if (engine === cw1) ok(await it.retrospect());
    else refused(await it.retrospect(), "unsupported", "cw 2.x has no retrospect");
    ok(await it.closeout());
    expect(ok(await it.status()).data.status).toBe("closed");
    expect(readdirSync(join(project.cwd, ".git"), { recursive: true })).not.toContain("countersign/ledger.jsonl");
  });

  test("a unit that cw has lost is explained, and can still be aborted", async () => {
    const it = apiWave(engine);
    await it.run("create", "design");
    rmSync(join(it.project.env.HOME, ".cw"), { recursive: true });
    for (const step of [it.status, it.design]) refused(await step(), "unknown_unit", "but cw does not");
    expect(await it.author.workflow.decide({ decision: "abort", unitId: it.unitId })).toMatchObject({
      status: "aborted",
    });
  });

  test("the version is asked once, and a read starts one process", async () => {
    const it = apiWave(engine);
    script(it.project, `echo "$1" >>${it.project.root}/calls; exec ${engine.program} "$@"`);
    ok(await it.create());
    ok(await it.status());
    ok(await it.dossier());
    expect(readFileSync(join(it.project.root, "calls"), "utf8")).toBe("--version\n--help\ncreate\nstatus\nstatus\n");
  });

  test("stderr beside a success is a warning, or on request a failure that says the step was taken", async () => {
    const it = apiWave(engine);
    script(it.project, `echo notice >&2; exec ${engine.program} "$@"`);
    expect(ok(await it.create()).warning).toBe("notice");
    refused(await apiWave(engine, { failOnStderr: true }, it.project).design(), "stderr", /took effect.*notice/s);
    expect(ok(await it.status()).status).toBe("designing");
  });

  test("a commit that looks like a number works, and so does text that looks like a flag or a number", async () => {
    const it = apiWave(engine);
    for (const [slug, objective] of [
      ["add", "--help"],
      ["year", "2026"],
    ]) {
      ok(await it.author.call("cw_lead", { action: "create", input: { layer: "wave", slug, objective } }));
    }
    refused(await it.author.call("cw_dev", { action: "status", unitId: "--help" }), "unknown_unit");
    await it.run("design", "reviewDesign");
    let hash = "";
    for (let serial = 0; !/^\d{5}/.test(hash); serial++)
      hash = it.project.git("commit-tree", "HEAD^{tree}", "-m", `${serial}`);
    ok(await it.execute(hash.slice(0, 5)));
    expect(ok(await it.status()).stdout).toContain(hash);
    refused(await it.execute("--all"), "git_failed", "names no commit");
  });

  test("wrong input comes back with a right one, which cw accepts", async () => {
    const it = apiWave(engine);
    ok(await it.create());
    const { text, isError } = await it.author.call("cw_wave", {
      action: "design",
      unitId: it.unitId,
      input: builtin.design("true"),
    });
    expect(isError).toBe(true);
    it.project.write({
      "design.json": Buffer.from(`\uFEFF${/A right input for design: (.*)/.exec(text)[1]}`, "utf16le"),
    });
    ok(await it.author.call("cw_wave", { action: "design", unitId: it.unitId, inputFile: "design.json" }));
  });

  test("a unit that was made in a shell works, and a design changed there voids its approval", async () => {
    const it = apiWave(engine);
    const design = (name) => {
      it.project.write({ "design.json": JSON.stringify(engine.design(check("add"), name)) });
      shell(
        it.project,
        engine === cw1
          ? "cw design --unitId=wave:add --input=design.json"
          : "cw evidence submit --kind=spec --unit=add --file=design.json",
      );
    };
    shell(
      it.project,
      engine === cw1 ? "cw create wave --slug=add --objective=Sums" : "cw create --id=add --brief=README.md",
    );
    design("First");
    expect(ok(await it.dossier()).dossier).toContain("First");
    ok(await it.reviewDesign());
    design("Second");
    refused(await it.execute(), "content_changed");
    await it.run("reviewDesign", "closeout");
  });
});

describe("the traps of cw 1.x", () => {
  test("a gate that fails with exit 0 is a failure, and so is tree on an unknown unit", async () => {
    const it = apiWave(cw1);
    await it.run("create", "design");
    const careless = { designReviewJudgment: { ...cw1.judgment.designReviewJudgment, risks: [] } };
    refused(await it.reviewDesign(careless), "gate_failed", "design-review-risks-present");
    const status = ok(await it.status());
    expect([status.status, status.warning]).toEqual(["designing", undefined]);
    refused(await it.author.call("cw_lead", { action: "tree", unitId: "wave:nope" }), "unknown_unit");
  });

  test("its judgment keys stand beside the verdict, which then defaults to pass", async () => {
    const it = apiWave(cw1);
    await it.run("create", "design");
    refused(await it.reviewDesign({}), "bad_input", '"verdict" is missing');
    expect(ok(await it.reviewDesign({ ...cw1.judgment, ...FAIL })).status).toBe("designing");
    expect(ok(await it.reviewDesign(cw1.judgment))).toMatchObject({
      status: "design-reviewed",
      data: { status: "design-reviewed" },
    });
  });

  test("a test judgment that misses the review's ids is wrong input, and no red run", async () => {
    const it = apiWave(cw1);
    await it.run("create", "execute");
    const input = { testJudgment: { ...cw1.test.testJudgment, tradeoffCostRealized: [] } };
    refused(
      await it.author.call("cw_dev", { action: "test", unitId: it.unitId, input }),
      "gate_failed",
      "ids that status shows",
    );
    expect(ok(await it.status()).next).toContain("Next: cw_dev test");
  });

  test("a whole new design after execute is refused with what is possible", async () => {
    const it = apiWave(cw1);
    await it.run("create", "execute");
    ok(await it.replan("true"));
    refused(await it.design(), "unsupported", "abort the unit and create another");
  });

  test("frontier finds the one open root by itself", async () => {
    const it = apiWave(cw1);
    refused(await it.author.call("cw_wave", { action: "frontier" }), "bad_input", "needs unitId");
    ok(await it.create());
    expect(ok(await it.author.call("cw_wave", { action: "frontier" })).data.rootUnitId).toBe("wave:add");
  });

  test("an abort during a test run stays an abort in cw too", async () => {
    const it = apiWave(cw1);
    const { root } = it.project;
    ok(await it.create());
    ok(await it.design(`touch ${root}/started; until [ -e ${root}/go ]; do sleep 0.05; done; echo 1 passed`));
    await it.run("reviewDesign", "execute");
    const running = it.test();
    await expect.poll(() => readdirSync(root)).toContain("started");
    ok(await it.abort());
    it.project.write({ go: "" }, root);
    refused(await running, "out_of_order", "is aborted");
    expect(ok(await it.status())).toMatchObject({ status: "aborted", data: { status: "aborted" } });
  });
});

describe("the traps of cw 2.x", () => {
  test("a long answer arrives whole, although cw cuts a pipe", async () => {
    const it = apiWave(cw2);
    const title = "x".repeat(400_000);
    ok(await it.create());
    ok(await it.design(check("add"), title));
    expect(ok(await it.status()).data.specs[0].acceptance[0].title).toBe(title);
  });

  test("a code review before the code is refused, also by runCw", async () => {
    const it = apiWave(cw2);
    await it.run("create", "execute");
    const call = { role: "review", action: "exec-review", unitId: "add", input: JSON.stringify(PASS) };
    expect(await runCw(call, it.project)).toMatchObject({ code: "unproven" });
  });

  test("every execute gets a new run id, and a build from elsewhere is not the one tested", async () => {
    const it = apiWave(cw2);
    await it.run("create", "execute");
    const [good, wrong] = [it.project.git("rev-parse", "HEAD"), it.commit("wrong")];
    ok(await it.execute(wrong));
    shell(it.project, `cw evidence submit --kind=build --unit=add --commit=${good} --run-id=b1`);
    refused(await it.test(), "tests_failed", "A1 FAIL");
    expect(ok(await it.status()).data.evidences.map(({ commit }) => commit)).toEqual([good, wrong, good, wrong]);
  });

  test("a key that cw would ignore is refused", async () => {
    const it = apiWave(cw2);
    await it.run("create", "design");
    refused(await it.reviewDesign({ ...PASS, role: "developer" }), "bad_input", '"role" is not a known key');
  });

  test("an abort ends the tests in their own process group and removes their clone", async () => {
    const it = apiWave(cw2);
    const stubborn = stubbornCommand(it.project);
    ok(await it.create());
    ok(await it.design(stubborn.command));
    await it.run("reviewDesign", "execute");
    const controller = new AbortController();
    const running = it.author.call("cw_dev", { action: "test", unitId: "add" }, controller);
    const pid = await stubborn.started();
    controller.abort();
    refused(await running, "aborted");
    await expectEnded(pid);
    expect(readdirSync(it.project.env.TMPDIR)).toEqual([]);
  });

  test("a fix whose parent passes already is told to amend, and that works", async () => {
    const it = apiWave(cw2);
    await it.run("create", "test");
    expect(ok(await it.reviewCode(FAIL)).next).toContain("Amend the rejected commit");
    ok(await it.execute(it.project.commit({ "add.txt": "right, and tidier\n" })));
    refused(await it.test(), "tests_failed", "amend it or squash");
    it.project.git("reset", "--soft", "HEAD^");
    it.project.git("commit", "--amend", "--no-edit");
    ok(await it.execute("HEAD"));
    expect(await it.run("test", "closeout")).toMatchObject({ status: "closed" });
  });

  test("a cycle is refused, and a child that the split has dropped holds nothing up", async () => {
    const it = apiWave(cw2);
    const call = (action, split) =>
      it.author.call("cw_planning", { action, unitId: "calc", input: split && { ...cw2.split, split } });
    const entry = (unitId, ...dependsOn) => ({ unitId, objective: "Do it", dependsOn });
    ok(await it.author.call("cw_lead", { action: "create", input: { layer: "slice", slug: "calc", objective: "x" } }));
    refused(await call("design", [entry("x", "y"), entry("y", "x")]), "bad_input", "cycle");
    ok(await call("design", [entry("dropped")]));
    ok(await call("design", [entry("add")]));
    ok(await wave({ ...it, unitId: "calc" }).reviewDesign());
    ok(await call("execute"));
    ok(await it.author.call("cw_dev", { action: "status", unitId: "dropped" }));
    refused(await wave({ ...it, engine: cw2, unitId: "dropped" }).design(), "out_of_order", "not in the split");
    await it.run("design", "closeout");
    ok(await call("closeout"));
  });

  test("a child that was made in a shell waits for its parent, even if it is touched first", async () => {
    const it = apiWave(cw2);
    const create = (input) =>
      runCw({ role: "lead", action: "create", input: JSON.stringify({ objective: "x", ...input }) }, it.project);
    await create({ layer: "slice", slug: "calc" });
    await create({ layer: "wave", slug: "add", parent: "calc" });
    refused(await it.design(), "out_of_order", "once cw_planning has executed calc");
  });

  test("the worktrees of a bare repository share their units once CW_PROJECT_DIR names one", async () => {
    const project = scratch(cw2);
    const [bare, one, two] = ["bare.git", "one", "two"].map((name) => join(project.root, name));
    project.git("clone", "--bare", ".", bare);
    for (const dir of [one, two]) project.git("-C", bare, "worktree", "add", dir);
    project.env.CW_PROJECT_DIR = one;
    await apiWave(cw2, { cwd: one }, project).run("create", "reviewDesign");
    const it = wave({ ...apiWave(cw2, { cwd: two }, project), engine: cw2, dir: two });
    expect(await it.run("execute", "closeout")).toMatchObject({ status: "closed" });
  });

  test("a subfolder sees the repository's units", async () => {
    const it = apiWave(cw2);
    ok(await it.create());
    mkdirSync(join(it.project.cwd, "src"));
    ok(await apiWave(cw2, { cwd: join(it.project.cwd, "src") }, it.project).status());
  });

  test("a root closes in cw too once its own acceptance has been run and reviewed", async () => {
    const it = apiWave(cw2);
    const root = (session, tool, action, rest) => session.call(tool, { action, unitId: "calc", ...rest });
    const create = (input) => it.author.call("cw_lead", { action: "create", input: { objective: "Sums", ...input } });
    ok(await create({ layer: "slice", slug: "calc" }));
    ok(await create({ layer: "wave", slug: "add", parent: "calc" }));
    const input = { ...cw2.design(check("add")), split: [{ unitId: "add", dependsOn: [] }] };
    ok(await root(it.author, "cw_planning", "design", { input }));
    ok(await wave({ ...it, unitId: "calc" }).reviewDesign());
    ok(await root(it.author, "cw_planning", "execute"));
    await it.run("design", "closeout");
    ok(await root(it.author, "cw_planning", "execute", { commitHash: "HEAD" }));
    refused(await root(it.author, "cw_planning", "closeout"), "unproven");
    ok(await root(it.author, "cw_dev", "test"));
    ok(await wave({ ...it, unitId: "calc" }).reviewCode());
    ok(await root(it.author, "cw_planning", "closeout"));
    expect(shell(it.project, "cw tree")).toMatch(/calc \(closed\)/);
  });
});

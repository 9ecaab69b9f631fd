// The built-in engine, its inputs and its ledger, through the typed API.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { builtin, check } from "./support/engines.ts";
import {
  apiSession,
  apiWave,
  expectEnded,
  ledgerEvents,
  ledgerPath,
  ok,
  PASS,
  refused,
  scratch,
  stubbornCommand,
  wave,
} from "./support/fixtures.ts";

const entry = (slug, more = {}) => ({ slug, objective: `Do ${slug}`, ...more });

describe("parents", () => {
  function planner() {
    const it = apiWave();
    const call = (action, unitId, input) => it.author.call("cw_planning", { action, unitId, input });
    return {
      ...it,
      call,
      start: (layer, slug) => it.author.call("cw_lead", { action: "create", input: entry(slug, { layer }) }),
      async split(unitId, split, action = "design") {
        ok(await call(action, unitId, { summary: "Parts", split, ...(action === "replan" && { reason: "Changed" }) }));
        ok(await wave({ ...it, unitId }).reviewDesign());
        return ok(await call("execute", unitId));
      },
      tree: async () => ok(await call("tree")).stdout.split("\n"),
    };
  }

  test("all four layers nest, an entry may skip one, and an abort takes all that is below", async () => {
    const it = planner();
    ok(await it.start("epic", "shop"));
    await it.split("epic:shop", [entry("cart"), entry("fix", { layer: "wave", dependsOn: ["cart"] })]);
    await it.split("feature:shop::cart", [entry("sum")]);
    await it.split("slice:shop::cart::sum", [entry("add")]);
    expect(ok(await it.call("frontier", "epic:shop")).data.units.filter(({ blocked }) => !blocked)).toMatchObject([
      { unitId: "wave:shop::cart::sum::add", status: "created", nextAction: "design" },
      { unitId: "wave:shop::fix", status: "created", dependsOn: ["feature:shop::cart"] },
    ]);
    ok(await it.author.call("cw_lead", { action: "abort", unitId: "feature:shop::cart", input: { reason: "No" } }));
    expect(await it.tree()).toEqual([
      "epic:shop [executing] Do shop",
      "  feature:shop::cart [aborted] Do cart",
      "    slice:shop::cart::sum [aborted] Do sum",
      "      wave:shop::cart::sum::add [aborted] Do add",
      "  wave:shop::fix [created] Do fix",
    ]);
  });

  test("a replan aborts the children that it drops and keeps the progress of the others", async () => {
    const it = planner();
    ok(await it.start("slice", "s"));
    await it.split("slice:s", [entry("a"), entry("b")]);
    await wave({ ...it, slug: "a", unitId: "wave:s::a" }).run("design", "reviewDesign");
    refused(await it.call("design", "slice:s", { summary: "x", split: [entry("a")] }), "out_of_order", "replan");
    await it.split("slice:s", [entry("a"), entry("c")], "replan");
    expect((await it.tree()).slice(1)).toEqual([
      "  wave:s::a [design-reviewed] Do a",
      "  wave:s::b [aborted] Do b",
      "  wave:s::c [created] Do c",
    ]);
    refused(
      await it.call("replan", "slice:s", { reason: "x", summary: "x", split: [entry("b")] }),
      "bad_input",
      "was aborted",
    );
  });

  test("a replan cannot give a designed child another objective", async () => {
    const it = planner();
    ok(await it.start("slice", "calc"));
    await it.split("slice:calc", [entry("add"), entry("sub")]);
    ok(await wave({ ...it, unitId: "wave:calc::add" }).design());
    const split = [entry("add", { objective: "Multiply" })];
    refused(await it.call("replan", "slice:calc", { summary: "x", reason: "x", split }), "bad_input", "new slug");
    await it.split("slice:calc", [entry("add"), entry("sub", { objective: "Divide" })], "replan");
    expect(await it.tree()).toContain("  wave:calc::sub [created] Divide");
  });

  test("a child is not executed while its parent's design stands rejected", async () => {
    const it = planner();
    ok(await it.start("slice", "calc"));
    await it.split("slice:calc", [entry("add")]);
    const child = wave({ ...it, unitId: "wave:calc::add" });
    await child.run("design", "reviewDesign");
    await it.author.workflow.decide({ decision: "reject", unitId: "slice:calc" });
    refused(await child.execute(), "unproven", "the design of slice:calc was rejected");
    const same = { summary: "Parts", split: [entry("add")], reason: "No change" };
    expect(ok(await it.call("replan", "slice:calc", same)).next).toContain("answer the findings");
    expect((await child.execute()).text).toMatch(/^Refused by rule.*slice:calc/);
  });

  test("bad input gets its first mistake by its key, with a right input", async () => {
    const it = planner();
    ok(await it.start("slice", "s"));
    const design = (...split) => it.call("design", "slice:s", { summary: "x", split });
    refused(await design(), "bad_input", '"split" must hold one or more');
    refused(
      await design(entry("a"), entry("b", { layer: "epic" })),
      "bad_input",
      '"split[1].layer" must be below slice',
    );
    refused(await design(entry("a", { layer: "change" })), "bad_input", "must be wave, slice, feature or epic");
    refused(await design(entry("../c")), "bad_input", '"split[0].slug" must be a name');
    refused(await design({ slug: "c" }), "bad_input", '"split[0].objective" is missing');
    refused(await design(entry("a", { dependsOn: ["a"] })), "bad_input", "dependency cycle");
    const parts = { summary: "x", split: [entry("a")] };
    refused(await it.call("design", "slice:s", { ...parts, reason: "x" }), "bad_input", "only for a replan");
    const { text } = await it.call("design", "slice:s", { sumary: "x" });
    expect(text).toContain('"sumary" is not a known key (known: reason, summary, split)');
    ok(await it.call("design", "slice:s", JSON.parse(text.split("A right input for design: ")[1])));
  });

  test("a handoff is enough for a fresh agent", async () => {
    const it = planner();
    ok(await it.start("slice", "s"));
    await it.split("slice:s", [entry("a")]);
    const child = wave({ ...it, slug: "a", unitId: "wave:s::a" });
    await child.run("design", "test");
    ok(await child.reviewCode({ verdict: "FAIL", comment: "Mind the sign" }));
    const { stdout } = ok(
      await apiSession(it.project, "fresh").call("cw_dev", { action: "handoff", unitId: child.unitId }),
    );
    expect(stdout).toMatch(/fix the findings.*Do a.*slice:s.*Parts.*It is right.*Mind the sign.*1 passed/s);
  });
});

describe("test runs", () => {
  async function ready(command, options) {
    const it = apiWave(builtin, options);
    const line = typeof command === "function" ? command(it.project) : command;
    ok(await it.create());
    ok(await it.design(line));
    await it.run("reviewDesign", "execute");
    return it;
  }

  test("the exit code decides, whatever the output claims", async () => {
    refused(await (await ready("echo 5 passed; exit 7")).test(), "tests_failed", /exit code 7.*5 passed/s);
    ok(await (await ready("echo 5 failed")).test());
  });

  test("node --test works as it is", async () => {
    const it = await ready("node --test");
    ok(await it.execute(it.project.commit({ "a.test.js": "require('node:test')('sum', () => { throw 1; });" })));
    refused(await it.test(), "tests_failed");
    ok(await it.execute(it.project.commit({ "a.test.js": "require('node:test')('sum', () => {});" })));
    ok(await it.test());
  });

  test("the evidence is the end of the output, cleaned, with the untracked files", async () => {
    const it = await ready("seq 100000; printf '\\033[31mred\\377' >&2");
    it.project.write({ "my notes.txt": "" });
    expect(ok(await it.test()).data.checks).toMatchObject([{ passed: true, exitCode: 0 }]);
    const { runs, untracked } = ledgerEvents(it.project).at(-1);
    const [run] = runs;
    expect(untracked).toEqual(["my notes.txt"]);
    expect([run.output.slice(-11), run.output.length <= 4096]).toEqual(["100000\nred\uFFFD", true]);
  });

  test("a run that changes a tracked file does not count", async () => {
    refused(await (await ready("echo more >>add.txt")).test(), "unproven", /does not count.*add\.txt/);
  });

  test("a timeout ends the whole tree, and progress shows the last lines meanwhile", async () => {
    let stubborn;
    const it = await ready((project) => `echo compiling; ${(stubborn = stubbornCommand(project)).command}`, {
      timeoutSeconds: 5,
    });
    const reports = [];
    const running = it.author.call(
      "cw_dev",
      { action: "test", unitId: it.unitId },
      { onProgress: (text) => reports.push(text) },
    );
    const pid = await stubborn.started();
    refused(await running, "timeout", /compiling.*timeoutSeconds/s);
    await expectEnded(pid);
    expect(reports.at(-1)).toMatch(/^tests: \d+ s\ncompiling$/);
  });

  test("no lock is held while tests run, and their result is dropped if the unit moved", async () => {
    const it = await ready(({ root }) => `touch ${root}/started; until [ -e ${root}/go ]; do sleep 0.05; done`);
    const running = it.test();
    await expect.poll(() => existsSync(join(it.project.root, "started"))).toBe(true);
    ok(await it.execute("HEAD~1"));
    it.project.write({ go: "" }, it.project.root);
    refused(await running, "content_changed", "does not count");
    expect(ledgerEvents(it.project).at(-1).action).toBe("execute");
  });
});

describe("reviews", () => {
  test("a verdict cannot land on content that replaced what the reviewer read", async () => {
    const it = apiWave();
    await it.run("create", "design");
    ok(await it.dossier());
    ok(await it.design("true"));
    const pass = { action: "design-review", unitId: it.unitId, input: PASS };
    refused(await it.reviewer.call("cw_review", pass), "content_changed", "since it was shown to you");
    ok(await it.dossier());
    ok(await it.reviewDesign());
  });

  test("the diff holds every commit since the first design, across a replan", async () => {
    const it = apiWave();
    await it.run("create", "design");
    it.project.commit({ "early.txt": "before approval\n" });
    await it.run("reviewDesign", "execute");
    ok(await it.replan(check("add")));
    await it.run("reviewDesign", "test");
    const { dossier } = ok(await it.dossier());
    expect([dossier.includes("+before approval"), dossier.includes("README")]).toEqual([true, false]);
  });

  test("another unit's commit on the same branch does not hold up a closeout", async () => {
    const it = apiWave();
    await it.run("create", "reviewCode");
    await wave({ ...it, slug: "other", unitId: "wave:other" }).run("create", "execute");
    ok(await it.closeout());
  });

  test("a stray commit cannot hide under another unit's, or in an aborted unit", async () => {
    for (const hide of ["under", "aborted"]) {
      const it = apiWave();
      await it.run("create", "reviewCode");
      const stray = hide === "under" && it.project.commit({ "stray.txt": "in nobody's diff\n" });
      const other = wave({ ...it, slug: "other", unitId: "wave:other" });
      await other.run("create", "execute");
      if (!stray) ok(await other.abort());
      refused(await it.closeout(), "content_changed", (stray || it.project.git("rev-parse", "HEAD")).slice(0, 10));
    }
  });

  test.each(["--detach", "-bside"])("a unit stays tied to the worktree (%s) where it was made", async (how) => {
    const main = apiWave();
    const [stacked, dir] = ["a-stacked", "work"].map((name) => join(main.project.root, name));
    main.project.git("worktree", "add", how, dir);
    const it = wave({ ...main, dir });
    await it.run("create", "reviewDesign");
    const commit = it.commit();
    main.project.git("worktree", "add", stacked, commit);
    ok(await it.execute(commit));
    main.project.write({ "add.txt": "other work, not committed" }, stacked);
    await it.run("test", "reviewCode");
    main.project.git("-C", stacked, "restore", ".");
    it.commit("wrong");
    ok(await it.test());
    refused(await it.closeout(), "content_changed");
  });

  test("a wrong commit that was never tested leaves no trace in the diff", async () => {
    const it = apiWave();
    await it.run("create", "reviewDesign");
    ok(await it.execute("HEAD"));
    await it.run("execute", "test");
    expect(ok(await it.dossier()).dossier).not.toContain("README");
  });

  test("a commit from before the design is doubted, and stays in the diff after a fix", async () => {
    const it = apiWave();
    const early = it.project.commit({ "early.txt": "the first try\n" });
    await it.run("create", "reviewDesign");
    expect(ok(await it.execute(early)).warning).toContain("was there before");
    refused(await it.test(), "tests_failed");
    expect(ok(await it.execute()).warning).toBeUndefined();
    expect(ok(await it.dossier()).dossier).toMatch(/\+right.*\+the first try/s);
  });

  test("the dossier says which commits passed another unit's review", async () => {
    const it = apiWave();
    await it.run("create", "reviewDesign");
    await wave({ ...it, slug: "other", unitId: "wave:other" }).run("create", "closeout");
    await it.run("execute", "test");
    expect(ok(await it.dossier()).dossier).toContain("ends the work of wave:other");
  });

  test("a submodule's code is in the diff, and a file that the tests leave there does no harm", async () => {
    const [it, library] = [apiWave(), scratch()];
    it.project.git("-c", "protocol.file.allow=always", "submodule", "add", library.cwd, "lib");
    it.project.git("commit", "-m", "Add lib");
    ok(await it.create());
    ok(await it.design("touch lib/left-over"));
    ok(await it.reviewDesign());
    it.project.commit({ "code.txt": "in the submodule\n" }, join(it.project.cwd, "lib"));
    it.project.git("commit", "-am", "Update lib");
    ok(await it.execute("HEAD"));
    ok(await it.test());
    expect(ok(await it.dossier()).dossier).toContain("+in the submodule");
  });

  test("no reviewer can overrule a person's reject of the same content", async () => {
    const it = apiWave();
    await it.run("create", "design");
    expect((await it.author.workflow.decide({ decision: "reject", unitId: it.unitId })).ok).toBe(true);
    refused(await it.reviewDesign(), "out_of_order", "A person rejected");
    ok(await it.design());
    refused(await it.reviewDesign(), "out_of_order", "A person rejected");
    ok(await it.design(check("add"), "A better plan"));
    ok(await it.reviewDesign());
  });
});

describe("inputs", () => {
  const design = JSON.stringify(builtin.design("true", "Größe 加"), null, 2);
  const saved = {
    "a BOM": `\uFEFF${design}`,
    "CRLF and blank lines": `\r\n${design.replaceAll("\n", "\r\n\r\n")}\r\n`,
    "UTF-16 LE": Buffer.from(`\uFEFF${design}`, "utf16le"),
    "UTF-16 BE": Buffer.from(`\uFEFF${design}`, "utf16le").swap16(),
    "other letter case": design.replace("testCommand", "TESTCOMMAND"),
  };

  test.each(Object.keys(saved))("an inputFile with %s reads like a clean one", async (kind) => {
    const it = apiWave();
    ok(await it.create());
    it.project.write({ "design.json": saved[kind] });
    ok(await it.author.call("cw_wave", { action: "design", unitId: it.unitId, inputFile: "design.json" }));
    expect(ok(await it.status()).data.design).toEqual(JSON.parse(design));
  });

  test.each([
    ["both input and inputFile", { input: "{}", inputFile: "latin.json" }, "not both"],
    ["a file that is missing", { inputFile: "none.json" }, "none.json cannot be read"],
    ["a directory", { inputFile: "." }, "not a regular file"],
    ["a legacy encoding", { inputFile: "latin.json" }, "save it as UTF-8"],
    ["broken JSON", { input: "{a" }, "line 1 column 2"],
    ["a list", { input: "[]" }, "must be a JSON object"],
    ["more than 10 MB", { input: `{"a":"${"x".repeat(10 * 2 ** 20)}"}` }, "limit of 10 MB"],
    ["deep nesting", { input: `{"a":${"[".repeat(200)}` }, "limit of 128 levels"],
    ["no unit", { unitId: " " }, "needs unitId"],
    ["a commit where none belongs", { commitHash: "HEAD" }, "Only execute"],
  ])("%s is refused by name", async (_name, args, words) => {
    const it = apiWave();
    it.project.write({ "latin.json": Buffer.from(design, "latin1") });
    refused(await it.author.call("cw_wave", { action: "design", unitId: it.unitId, ...args }), "bad_input", words);
  });

  test("an unknown unit is answered with the open ones, and a taken slug is refused", async () => {
    const it = apiWave();
    ok(await it.create());
    refused(
      await it.author.call("cw_dev", { action: "status", unitId: "add" }),
      "unknown_unit",
      "Open units: wave:add",
    );
    refused(await it.create(), "out_of_order", "already exists");
  });
});

describe("the ledger", () => {
  test("outlasts the worktree in which it was written", async () => {
    const project = scratch();
    const cwd = join(project.root, "linked");
    project.git("worktree", "add", cwd);
    await apiWave(builtin, { cwd }, project).run("create", "design");
    project.git("worktree", "remove", cwd);
    expect(ok(await apiWave(builtin, {}, project).status()).status).toBe("designing");
  });

  test("lives under .pi without git, and moves in when git arrives", async () => {
    const it = apiWave(builtin, {}, scratch(builtin, { git: false }));
    await it.run("create", "reviewDesign");
    expect(existsSync(join(it.project.cwd, ".pi/countersign/ledger.jsonl"))).toBe(true);
    refused(await it.execute("HEAD"), "git_failed", "git init");
    it.project.git("init");
    await it.run("execute", "test");
    expect(ok(await it.dossier()).dossier).toContain("+right");
    expect(ledgerEvents(it.project)).toHaveLength(5);
  });

  test("is not taken from files that the project tracks", async () => {
    const source = apiWave();
    ok(await source.create());
    const it = apiWave();
    it.project.commit({ ".pi/countersign/ledger.jsonl": readFileSync(ledgerPath(source.project), "utf8") });
    refused(await it.status(), "unknown_unit");
    expect(it.project.git("status", "--porcelain")).toBe("");
  });

  test("drops a torn last line with a warning, and blocks writes on any other damage", async () => {
    const it = apiWave();
    ok(await it.create());
    appendFileSync(ledgerPath(it.project), '{"v":1,"ti');
    expect(ok(await it.design()).warning).toMatch(/last line \(2\).*dropped/);
    expect(ok(await it.status()).warning).toBeUndefined();
    appendFileSync(ledgerPath(it.project), "oops\n");
    const before = readFileSync(ledgerPath(it.project), "utf8");
    refused(await it.reviewDesign(), "ledger_damaged", "line 3 of");
    expect(ok(await it.status())).toMatchObject({ status: "designing", warning: expect.stringContaining("line 3 of") });
    expect(readFileSync(ledgerPath(it.project), "utf8")).toBe(before);
  });
});

// The same scenarios on all three engines, each through real Pis: one for the author and one for the reviewer.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { withReviewer } from "../scripts/support/model.mts";
import { builtin, check, ENGINES } from "./support/engines.ts";
import {
  expectEnded,
  FAIL,
  ledgerEvents,
  ok,
  openPi,
  PASS,
  refused,
  scratch,
  stubbornCommand,
  wave,
} from "./support/fixtures.ts";

describe.each(ENGINES)("on $name", (engine) => {
  async function team({ settings = {}, project = scratch(engine), ...authorOptions } = {}) {
    project.write({ "countersign.json": JSON.stringify(settings) }, project.agentDir);
    const reviewer = await openPi(project);
    const author = await openPi(project, authorOptions);
    return { project, author, reviewer, ...wave({ project, engine, author, reviewer, dir: authorOptions.cwd }) };
  }

  test("a wave goes from create to closed, and every read works", async () => {
    const { run, author, project, unitId } = await team();
    expect(await run("create", "create")).toMatchObject({
      unitId,
      status: "created",
      next: expect.stringContaining("Input"),
    });
    for (const action of ["status", "handoff", "list", "tree", "frontier"]) {
      const { stdout, parsed } = ok(await author.call("cw_wave", { action, unitId }));
      expect(stdout).toContain(unitId);
      if (action === "status" || action === "frontier") expect(parsed).toBe(true);
    }
    expect(await run("design", "closeout")).toMatchObject({ status: "closed" });
    expect(ok(await author.call("cw_wave", { action: "status", unitId }))).toMatchObject({
      data: { status: "closed" },
    });
    expect(
      ledgerEvents(project)
        .map(({ action }) => action)
        .join(" "),
    ).toBe("create design design-review execute test exec-review retrospect closeout");
  });

  test("the author cannot review, and no step comes before its proof", async () => {
    const it = await team();
    await it.run("create", "design");
    refused(await it.reviewDesign(PASS, it.author), "not_independent", /rule 2.*author of.*cw_request_review/);
    refused(await it.execute(), "unproven", /rule 4.*not passed a review.*cw_request_review/);
    ok(await it.reviewDesign());
    refused(await it.test(), "unproven", "no commit yet");
    refused(await it.reviewCode(), "unproven", "no commit yet");
    ok(await it.execute(it.commit("wrong")));
    refused(await it.reviewCode(), "unproven", /checks have not run.*cw_dev test/);
    refused(await it.test(), "tests_failed", "cw_dev execute");
    refused(await it.reviewCode(), "unproven", "tests failed");
    await it.run("execute", "test");
    refused(await it.reviewCode(PASS, it.author), "not_independent");
    refused(await it.closeout(), "unproven", "has not passed a review");
    await it.run("reviewCode", "closeout");
  });

  test("a design that changed since its approval cannot be executed", async () => {
    const it = await team();
    await it.run("create", "reviewDesign");
    ok(await it.design(check("add"), "Another plan"));
    refused(await it.execute(), "content_changed", /rule 3.*changed since/);
    expect(ok(await it.reviewDesign(FAIL)).status).toBe("designing");
    refused(await it.execute(), "unproven", "was rejected");
    expect(await it.run("design", "execute")).toMatchObject({ status: "executing" });
  });

  test("a reject, a fix, a new test run and a second review by the same reviewer", async () => {
    const it = await team();
    await it.run("create", "test");
    expect(ok(await it.reviewCode(FAIL)).status).toBe("tested");
    refused(await it.closeout(), "unproven", /was rejected.*fix the findings/);
    for (const action of ["status", "handoff"])
      expect((await it.author.call("cw_dev", { action, unitId: it.unitId })).text).toContain(
        "Negative numbers are wrong",
      );
    ok(await it.execute(it.commit("wrong")));
    refused(await it.test(), "tests_failed");
    await it.run("execute", "test");
    expect(ok(await it.status()).next).toContain(`at commit ${it.project.git("rev-parse", "HEAD").slice(0, 10)}`);
    const { text } = await it.dossier();
    for (const part of ["Do add", "The plan", "Negative numbers are wrong", "passed", "Write add.txt", "+right"])
      expect(text).toContain(part);
    expect(await it.run("reviewCode", "closeout")).toMatchObject({ status: "closed" });
  });

  test("the newest verdict counts, and a newer commit voids it", async () => {
    const it = await team();
    await it.run("create", "reviewCode");
    ok(await it.reviewCode(FAIL));
    refused(await it.closeout(), "unproven", "was rejected");
    expect(ok(await it.status()).data.status).not.toBe("closed");
    await it.run("reviewCode", "retrospect");
    const newer = it.commit();
    refused(await it.closeout(), "content_changed", "branch main has newer work");
    ok(await it.execute(newer));
    refused(await it.closeout(), "content_changed", "has changed since");
    await it.run("test", "closeout");
  });

  test("tests do not run on a tree that differs from the commit", async () => {
    const it = await team();
    await it.run("create", "execute");
    it.project.write({ "add.txt": "wrong, and not committed" });
    const tested = await it.test();
    if (engine === builtin) expect(ok(tested).warning).toContain("without the edits to add.txt");
    else refused(tested, "unproven", /differ from the change: add\.txt.*git worktree add/);
    it.project.commit({ "add.txt": "right, but not recorded" });
    if (engine === builtin) expect(ok(await it.test()).warning).toContain("without the edits to add.txt");
    else refused(await it.test(), "unproven", "record its newest commit");
  });

  test("a replan that swaps the test command needs a new design review", async () => {
    const it = await team();
    await it.run("create", "execute");
    expect(ok(await it.replan(`true; ${check("add")}`)).status).toBe("designing");
    refused(await it.test(), "content_changed");
    expect(await it.run("reviewDesign", "closeout")).toMatchObject({ status: "closed" });
  });

  test("a slice splits into waves that close in order, with one reviewer for all", async () => {
    const { project, author, reviewer } = await team();
    const unitId = engine.id("calc", "slice");
    const plan = (action, input) => author.call("cw_planning", { action, unitId, input });
    ok(await author.call("cw_lead", { action: "create", input: { layer: "slice", slug: "calc", objective: "Sums" } }));
    ok(await plan("design", engine.split));
    ok(await reviewer.call("cw_review", { action: "status", unitId }));
    ok(await reviewer.call("cw_review", { action: "design-review", unitId, input: PASS }));
    refused(await author.call("cw_dev", { action: "execute", unitId }), "not_allowed", "Use cw_planning");
    ok(await plan("execute"));
    const [add, sub] = ["add", "sub"].map((slug) =>
      wave({ project, engine, author, reviewer, slug, unitId: engine.childId("calc", slug) }),
    );
    await sub.run("design", "reviewDesign");
    refused(await author.call("cw_planning", { action: "execute", unitId: sub.unitId }), "not_allowed", "Use cw_dev");
    refused(await sub.execute(), "out_of_order", `depends on ${add.unitId}`);
    await add.run("design", "closeout");
    refused(await plan("closeout"), "unproven", sub.unitId);
    await sub.run("execute", "closeout");
    ok(await plan("retrospect", engine.retrospect(unitId)));
    expect(ok(await plan("closeout")).status).toBe("closed");
  });

  test("after the last round a person decides", async () => {
    const it = await team({ settings: { maxReviewRounds: 2 } });
    await it.run("create", "design");
    ok(await it.reviewDesign(FAIL));
    ok(await it.reviewDesign(FAIL));
    refused(await it.reviewDesign(), "needs_person", /rule 6.*\/countersign approve/);
    refused(await it.design(), "needs_person");
    await it.author.prompt(`/countersign approve ${it.unitId}`, true);
    await it.run("execute", "test");
    await it.author.prompt(`/countersign approve ${it.unitId} Read it myself`, true);
    await it.run("retrospect", "closeout");
    expect(ledgerEvents(it.project).filter(({ by }) => by === "person")).toMatchObject([
      { action: "design-review", verdict: "pass" },
      { action: "exec-review", verdict: "pass", comment: "Read it myself" },
    ]);
  });

  test("work in a subfolder of a linked worktree is tested there and seen everywhere", async () => {
    const project = scratch(engine);
    const linked = join(project.root, "linked");
    project.git("worktree", "add", linked, "-b", "side");
    project.write({ "deep/note": "" }, linked);
    const [author, reviewer] = [await openPi(project, { cwd: join(linked, "deep") }), await openPi(project)];
    const it = wave({ project, engine, author, reviewer, dir: linked });
    await it.run("create", "test");
    expect((await it.dossier()).text).toContain("+right");
    await it.run("reviewCode", "closeout");
  });

  test("a session in the main worktree tests and reviews work that its shell did in another", async () => {
    const dossiers = [];
    const it = await team({ script: withReviewer((dossier) => (dossiers.push(dossier), PASS)) });
    const dir = join(it.project.root, "linked");
    it.project.git("worktree", "add", dir, "-b", "side");
    await it.run("create", "reviewDesign");
    const commit = wave({ ...it, engine, dir }).commit();
    ok(await it.execute(commit));
    ok(await it.test());
    ok(await it.author.call("cw_request_review", { unitId: it.unitId }));
    expect(dossiers[0]).toContain("+right");
    await it.run("retrospect", "closeout");
    expect(ledgerEvents(it.project).find(({ action }) => action === "execute").work.branch).toEqual({ named: "side" });
  });

  test("a person can accept a later commit that is no part of the unit, and only that one", async () => {
    const it = await team();
    await it.run("create", "retrospect");
    const approve = async () => (await it.author.prompt(`/countersign approve ${it.unitId}`, true)).events;
    const notes = it.project.commit({ "notes.md": "For later\n" });
    refused(await it.closeout(), "content_changed", "/countersign approve");
    expect((await approve()).find(({ method }) => method === "confirm").message).toContain(notes.slice(0, 10));
    it.project.commit({ "notes.md": "More\n" });
    refused(await it.closeout(), "content_changed");
    await approve();
    expect(ok(await it.closeout()).status).toBe("closed");
  });

  test("a rejected replan says how to go on, and that way works", async () => {
    const it = await team();
    await it.run("create", "test");
    ok(await it.replan(`true; ${check("add")}`));
    const [, action] = /findings with cw_wave (\w+)/.exec(ok(await it.reviewDesign(FAIL)).next);
    ok(await it[action](`:; ${check("add")}`));
    expect(await it.run("reviewDesign", "closeout")).toMatchObject({ status: "closed" });
  });

  test("a started reviewer gets the design, the diff and the test evidence", async () => {
    const dossiers = [];
    const it = await team({ script: withReviewer((dossier) => (dossiers.push(dossier), PASS)) });
    const request = async () => ok(await it.author.call("cw_request_review", { unitId: it.unitId })).status;
    await it.run("create", "design");
    expect(await request()).toBe("design-reviewed");
    await it.run("execute", "test");
    expect(await request()).toBe("exec-reviewed");
    expect(dossiers[1]).toMatch(/## Design.*The plan.*## Evidence.*passed.*## Diff.*\+right/s);
  });

  test("an abort ends a test run's whole tree, and an aborted unit takes no more steps", async () => {
    const it = await team();
    const stubborn = stubbornCommand(it.project);
    ok(await it.create());
    ok(await it.design(stubborn.command));
    await it.run("reviewDesign", "execute");
    const running = it.test();
    const pid = await stubborn.started();
    await it.author.command({ type: "abort" });
    refused(await running, "aborted");
    await expectEnded(pid);
    expect(ok(await it.abort()).status).toBe("aborted");
    refused(await it.test(), "out_of_order", "is aborted");
  });
});

// The tools and the command as a Pi session meets them.
import { execFile } from "node:child_process";
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { PI_CLI } from "../scripts/support/pi.mts";
import { PACKAGE_DIR } from "../scripts/support/project.mts";
import { order } from "../scripts/support/model.mts";
import { cw1, cw2 } from "./support/engines.ts";
import {
  apiWave,
  expectEnded,
  FAIL,
  ledgerEvents,
  ledgerPath,
  ok,
  openPi,
  scratch,
  stubbornCommand,
  wave,
} from "./support/fixtures.ts";

describe("tools", () => {
  test("a success is the engine's stdout and a word on what comes next; a failure says so", async () => {
    const pi = await openPi(scratch());
    const input = { layer: "wave", slug: "add", objective: "Sums" };
    // As models often send it: the object itself, and null or blanks for the rest.
    const { events } = await pi.prompt(
      order({ name: "cw_lead", args: { action: "create", input, unitId: "", inputFile: null } }),
    );
    const { content, details } = events.find(({ type }) => type === "tool_execution_end").result;
    expect(details).toMatchObject({
      ok: true,
      action: "create",
      unitId: "wave:add",
      parsed: true,
      data: JSON.parse(details.stdout),
    });
    expect(content.map(({ text }) => text)).toEqual([details.stdout, expect.stringContaining("Next: cw_wave design")]);

    const failure = await pi.call("cw_wave", { action: "closeout", unitId: "wave:add" });
    expect(failure.details).toEqual({
      ok: false,
      action: "closeout",
      unitId: "wave:add",
      code: "unproven",
      error: expect.any(String),
    });
    expect(failure).toMatchObject({ isError: true, blocks: [`cw_wave closeout failed. ${failure.details.error}`] });
  });

  test("another role's action is not in the schema's enum, and its refusal names the rule and the right tool", async () => {
    const pi = await openPi(scratch());
    const { isError, text } = await pi.call("cw_dev", { action: "exec-review", unitId: "wave:add" });
    expect([isError, text]).toEqual([true, expect.stringMatching(/^Refused by rule 1.*belongs to cw_review/)]);
    const { parameters } = pi.requests[0].tools.find((tool) => tool.function.name === "cw_dev").function;
    expect(parameters.properties.action.enum).toEqual(["execute", "test", "status", "handoff"]);
  });

  test("the model gets at most 50 KB, and the path of the rest", async () => {
    const it = apiWave();
    ok(await it.create());
    ok(await it.design("true", `${"A long line of a long design. ".repeat(9000)}The end.`));
    const { blocks } = await (await openPi(it.project)).call("cw_wave", { action: "status", unitId: it.unitId });
    expect(Buffer.byteLength(blocks.join(""))).toBeLessThanOrEqual(50_000);
    expect(readFileSync(/whole of it in (.*)\]$/.exec(blocks[0])[1], "utf8")).toContain("The end.");
  });

  test.each([
    ["shuts down", undefined, (pi) => pi[Symbol.asyncDispose]()],
    ["is killed", undefined, (pi) => process.kill(pi.pid, "SIGKILL")],
    ["is killed while cw 2.x verifies", cw2, (pi) => process.kill(pi.pid, "SIGKILL")],
  ])("a test run's whole tree ends when Pi %s", async (_name, engine, end) => {
    const it = apiWave(engine);
    const stubborn = stubbornCommand(it.project);
    ok(await it.create());
    ok(await it.design(stubborn.command));
    await it.run("reviewDesign", "execute");
    const pi = await openPi(it.project);
    await pi.command({
      type: "prompt",
      message: order({ name: "cw_dev", args: { action: "test", unitId: it.unitId } }),
    });
    const pid = await stubborn.started();
    await end(pi);
    await expectEnded(pid);
  });

  test("they survive a reload", async () => {
    const project = scratch();
    project.write(
      { "reload.ts": 'export default (pi) => pi.registerCommand("again", { handler: (_args, ctx) => ctx.reload() });' },
      project.root,
    );
    const pi = await openPi(project, { args: ["-e", join(project.root, "reload.ts")] });
    const it = wave({ project, author: pi, reviewer: pi });
    ok(await it.create());
    await pi.prompt("/again");
    ok(await it.design());
    expect((await it.reviewDesign()).details.code).toBe("not_independent");
    expect(JSON.stringify(pi.requests.at(-1)).match(/You have superpowers/g)).toHaveLength(1);
  });
});

describe("/countersign", () => {
  const footers = (pi) => pi.events.filter(({ method }) => method === "setStatus").map(({ statusText }) => statusText);

  test("shows who wrote and who signed, a unit's log, and a footer only while work is open", async () => {
    const it = apiWave();
    const pi = await openPi(it.project);
    expect((await pi.prompt("/countersign")).notices).toContain("No units here yet");
    expect(footers(pi)).toEqual([]);
    await it.run("create", "test");
    ok(await it.reviewCode(FAIL));
    expect((await pi.prompt("/countersign")).notices.split("\n")).toEqual([
      "● wave:add [rejected] Do add",
      "  written by author",
      "  design signed by reviewer",
      "  code rejected by reviewer",
      "  - F1 blocker: Negative numbers are wrong",
      "  waits for a fix to its rejected code",
    ]);
    expect((await pi.prompt("/countersign LOG wave:add")).notices).toMatch(
      /created on the built-in engine · author.*It is right.*design review of \w+: pass · reviewer.*test command passed.*1 passed.*Negative/s,
    );
    await pi.prompt("/countersign abort wave:add", true);
    expect(footers(pi)).toEqual(["countersign: 1 open · wave:add waits for a fix to its rejected code", undefined]);
  });

  test("a decision is recorded only after a confirmation, as the person's, and cannot stand in for a test run", async () => {
    const it = apiWave();
    await it.run("create", "execute");
    const pi = await openPi(it.project);
    expect((await pi.prompt("/countersign approve wave:add", true)).notices).toMatch(
      /checks have not run.* It waits for a test run\.$/,
    );
    expect((await pi.prompt("/countersign reject wave:add", false)).notices).toBe("Nothing was recorded.");
    expect(ledgerEvents(it.project)).toHaveLength(4);
    const { events } = await pi.prompt("/countersign reject wave:add Use the parser", true);
    expect(events.find(({ method }) => method === "confirm").title).toMatch(
      /^Reject the code of wave:add \(\w{10}\)\?$/,
    );
    expect(ledgerEvents(it.project).at(-1)).toMatchObject({ by: "person", verdict: "fail", comment: "Use the parser" });
  });

  test("mistakes are named", async () => {
    const pi = await openPi(scratch());
    expect((await pi.prompt("/countersign aprove")).notices).toContain("Try: review, diff, log, approve, reject");
    expect((await pi.prompt("/countersign log")).notices).toContain("There is no unit here yet");
    expect((await pi.prompt("/countersign abort nope")).notices).toContain('There is no unit "nope"');
  });

  test("doctor shows what is in force, and each problem with its fix", async () => {
    const it = apiWave(cw1);
    ok(await it.create());
    const pi = await openPi(it.project);
    expect((await pi.prompt("/countersign doctor")).notices).toMatch(
      /addon +pi-countersign.*Pi +1\.11.*cw 1\.x, because it is on PATH.*1\.6\.4 at .*sound: 1 event.*subagents +none.*maxReviewRounds: 5.*request +\+\d{4} bytes.*No problems/s,
    );
    it.project.install("cw", process.execPath);
    appendFileSync(ledgerPath(it.project), "oops\n");
    expect((await pi.prompt("/countersign doctor")).notices).toMatch(
      /! .*another program.*npm install.*\n! .*line 2 of.*restore/,
    );
  });

  test("control characters in a unit's text or a test's output never come out", async () => {
    const it = apiWave();
    const nasty = "\u001B[2J\u001B]0;title\u0007\u009B\u202Eplain";
    ok(await it.author.call("cw_lead", { action: "create", input: { layer: "wave", slug: "add", objective: nasty } }));
    ok(await it.design("printf '\\033[2Jshown\\007'", nasty));
    await it.run("reviewDesign", "test");
    ok(await it.reviewCode({ verdict: "fail", comment: nasty }));
    const pi = await openPi(it.project);
    for (const command of ["", "log wave:add", "approve wave:add", nasty]) await pi.prompt(`/countersign ${command}`);
    const shown = pi.events.flatMap(({ title, message, statusText }) => [title, message, statusText]).join("");
    expect(shown).toMatch(/plain.*shown/s);
    expect(shown.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202E]/u);
  });

  test("under pi -p it answers, and never waits on a dialog", async () => {
    const it = apiWave();
    await it.run("create", "design");
    await openPi(it.project);
    const running = promisify(execFile)(
      process.execPath,
      [PI_CLI, "-e", PACKAGE_DIR, "-p", "/countersign approve wave:add", "/countersign"],
      it.project,
    );
    running.child.stdin.end();
    expect((await running).stderr).toMatch(/needs your confirmation.*waits for a design review/s);
  });
});

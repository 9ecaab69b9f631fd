// Tasks in a real Pi, in a checkout that its user works in too. `src/app/submit/task_tests.rs` has the finer cases.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isReview, obey, order, promptOf, withReviewer } from "../scripts/support/model.mts";
import { ok, openPi, refused, scratch } from "./support/fixtures.ts";
import { blocker, branch, POLICY } from "./support/submit.ts";

const passes = withReviewer(() => ({ verdict: "pass" }));
const write = (pi, path, content) => pi.call("write", { path, content });
const lastDossier = (pi) => promptOf(pi.requests.findLast(isReview));

function dirty(policy = {}) {
  const project = scratch();
  project.commit({ "a.js": "one\n", "mine.js": "mine\n", [POLICY]: JSON.stringify(policy) });
  project.write({ "mine.js": "mine\nDEBUG\n", "note.txt": "PRIVATE\n" });
  return project;
}

test("the user's edit and note stay out, also one that is saved while the model thinks", async () => {
  const project = dirty({ checks: [{ name: "lint", run: "! grep DEBUG mine.js" }] });
  const script = async (request) => {
    await new Promise((resolve) => setTimeout(resolve, 30));
    project.write({ "later.txt": `PRIVATE ${Math.random()}\n` });
    await new Promise((resolve) => setTimeout(resolve, 30));
    return obey(request);
  };
  const pi = await openPi(project, { args: ["--approve"], script: withReviewer(() => ({ verdict: "pass" }), script) });
  await write(pi, "a.js", "two\n");
  const reply = await pi.call("cw_submit", { summary: "Count on" });
  expect(ok(reply).data).toMatchObject({ signed: true, leftOut: ["mine.js", "later.txt", "note.txt"] });
  expect(reply.text).toMatch(/Left out, as no part of this task: mine\.js, later\.txt, note\.txt\..*private checkout/s);
  expect(reply.text).not.toContain("Warning");
  expect(JSON.stringify(pi.requests)).not.toMatch(/PRIVATE|\+DEBUG/);
  expect(readFileSync(join(project.cwd, "mine.js"), "utf8")).toBe("mine\nDEBUG\n");
  const phases = pi.events.flatMap(({ partialResult }) => partialResult?.content[0].text.match(/^.*(?=: \d+ s)/) ?? []);
  expect(new Set(phases)).toEqual(new Set(["preparing a private checkout", "check lint", "review"]));
});

test("a resumed session knows its files, and one that has written none takes all", async () => {
  const project = dirty();
  const first = await openPi(project, { script: passes });
  await write(first, "a.js", "two\n");
  await first[Symbol.asyncDispose]();
  const resumed = await openPi(project, { script: passes, args: ["--continue"] });
  expect(ok(await resumed.call("cw_submit", { summary: "Count on" })).data.leftOut).toEqual(["mine.js", "note.txt"]);
  const fresh = await openPi(project, { script: passes });
  expect(ok(await fresh.call("cw_submit", { summary: "The rest", paths: "mine.js" })).data.leftOut).toEqual([
    "note.txt",
  ]);
  const another = await openPi(project, { script: passes });
  expect(ok(await another.call("cw_submit", { summary: "The note", paths: [] })).data.leftOut).toEqual([]);
});

test("a reviewer gets the prompts since the last sign-off", async () => {
  const pi = await openPi(scratch(), { script: passes });
  for (const task of ["feature", "fix"]) {
    await pi.prompt(`Please do the ${task}`);
    await pi.prompt(order({ name: "write", args: { path: `${task}.js`, content: "x\n" } }));
    ok(await pi.call("cw_submit", { summary: `The ${task}` }));
  }
  expect(lastDossier(pi)).toContain("Please do the fix");
  expect(lastDossier(pi)).not.toContain("feature");
});

test("a blocker goes with its content", async () => {
  const it = branch();
  it.project.write({ "a.js": "the wrong line\n" });
  ok(await it.submit());
  ok(await it.review(blocker("It is wrong", "a.js")));
  ok(await it.author.call("cw_lead", { action: "abort", unitId: it.unitId, input: { reason: "Afresh" } }));
  it.project.git("switch", "-c", "other");
  it.project.write({ "b.js": "more\n" });
  const { unitId, data } = ok(await it.submit({ summary: "Something else" }));
  expect([unitId, data.findings]).toMatchObject([it.unitId, [{ severity: "blocker", text: "It is wrong" }]]);
});

const RED = { checks: [{ name: "test", run: "echo not ok; false" }] };

test("a person waives a check that is red on the base, and needs to name no unit", async () => {
  const pi = await openPi(dirty(RED), { args: ["--approve"], script: passes });
  await write(pi, "a.js", "two\n");
  const failed = await pi.call("cw_submit", { summary: "Count on" });
  refused(failed, "tests_failed", "/countersign waive test <reason>");
  expect(failed.details.unitId).toBe("change:count-on");
  expect((await pi.prompt("/countersign log")).notices).toContain("change:count-on [checks failed]");
  expect((await pi.prompt("/countersign waive test", true)).notices).toContain("Give a reason");
  expect((await pi.prompt("/countersign waive test red on main", false)).notices).toBe("Nothing was recorded.");
  expect((await pi.prompt("/countersign waive test red on main", true)).notices).toContain("The check is waived.");
  expect(ok(await pi.call("cw_submit", { summary: "Count on" })).data).toMatchObject({ signed: true });
  expect(lastDossier(pi)).toContain("A person has waived it: red on main");
});

test("a program waives with decide", async () => {
  const it = branch({ [POLICY]: JSON.stringify(RED) });
  it.project.write({ "a.js": "one\n" });
  const { unitId } = (await it.submit()).details;
  const waive = (more) => it.author.workflow.decide({ decision: "waive", unitId, check: "test", ...more });
  expect([await waive(), await waive({ check: "lint", comment: "x" })]).toMatchObject([
    { code: "bad_input" },
    { code: "bad_input" },
  ]);
  expect(await waive({ comment: "Red on main" })).toMatchObject({ ok: true, status: "tested" });
  expect(ok(await it.review()).status).toBe("closed");
});

test("init asks about sharing, tries each command away from the user's files, and drops one that rewrites them", async () => {
  const project = scratch();
  const scripts = { test: "true", lint: "sh tidy.sh", types: "no-such-program" };
  project.commit({ "package.json": JSON.stringify({ scripts }), "tidy.sh": "echo tidy >>README.md\n" });
  const { events } = await (await openPi(project)).prompt("/countersign init", true);
  expect(events.findLast(({ method }) => method === "confirm").message).toMatch(
    /lint` rewrites README\.md.*types` cannot run/s,
  );
  expect(JSON.parse(readFileSync(join(project.cwd, POLICY), "utf8"))).toEqual({
    checks: [{ name: "test", run: "npm run test", tests: true }],
    share: true,
  });
  expect(project.git("status", "--porcelain")).toBe("?? .countersign/");
});

// Rule 2 in a real Pi: every way in which an author can come back as somebody else.
import { join } from "node:path";
import { expect, test } from "vitest";
import { obey, order, promptOf } from "../scripts/support/model.mts";
import { apiWave, ok, openPi, PASS, refused, scratch, wave } from "./support/fixtures.ts";

const REVIEWER_TOOLS = ["--tools", "read,cw_review"];

async function authored(options) {
  const project = scratch();
  const author = await openPi(project, options);
  await author.prompt("Let us add two numbers.");
  const it = wave({ project, author, reviewer: author });
  await it.run("create", "design");
  const { sessionFile, sessionId } = await author.command({ type: "get_state" });
  return { ...it, project, author, sessionFile, sessionId };
}

async function designedElsewhere(options) {
  const it = apiWave();
  await it.run("create", "design");
  const pi = await openPi(it.project, options);
  return { pi, review: () => it.reviewDesign(PASS, pi) };
}

test("the author is refused in the same session, and after a compaction", async () => {
  const it = await authored();
  refused(
    await it.reviewDesign(),
    "not_independent",
    /^cw_review design-review failed\. Refused by rule 2.*fresh session/,
  );
  await it.author.command({ type: "compact" });
  refused(await it.reviewDesign(), "not_independent", "is an author of wave:add");
});

test("after /tree has gone back to before the work", async () => {
  const project = scratch();
  // RPC has no /tree, so this command makes the same call.
  const back = `export default (pi) => pi.registerCommand("back", { handler: async (_args, ctx) => {
    await ctx.navigateTree(ctx.sessionManager.getEntries().find((entry) => entry.message?.role === "assistant").id);
  } });`;
  project.write({ "back.ts": back }, project.root);
  const pi = await openPi(project, { args: ["-e", join(project.root, "back.ts")] });
  const other = apiWave(undefined, {}, project);
  await other.run("create", "design");
  const own = wave({ project, author: pi, reviewer: pi, slug: "own" });
  await pi.prompt("Hello.");
  ok(await pi.call("write", { path: "a.txt", content: "" }));
  await own.run("create", "design");
  await pi.prompt("/back");
  expect(JSON.stringify(await pi.command({ type: "get_messages" }))).not.toContain('cw_wave","arguments');
  refused(await own.reviewDesign(), "not_independent", "is an author");
  refused(await other.reviewDesign(PASS, pi), "not_independent", "(write)");
});

test("resumed with only a reviewer's tools", async () => {
  const it = await authored();
  await it.author[Symbol.asyncDispose]();
  const resumed = await openPi(it.project, { args: ["--session", it.sessionFile, ...REVIEWER_TOOLS] });
  refused(await it.reviewDesign(PASS, resumed), "not_independent", "is an author");
});

test("cloned, forked from before the work, or forked on the command line", async () => {
  const it = await authored();
  await it.author.command({ type: "clone" });
  refused(await it.reviewDesign(), "not_independent", "fork or clone of an author");
  const { messages } = await it.author.command({ type: "get_fork_messages" });
  await it.author.command({ type: "fork", entryId: messages[1].entryId });
  refused(await it.reviewDesign(), "not_independent", "fork or clone of an author");
  const forked = await openPi(it.project, { args: ["--fork", it.sessionFile, ...REVIEWER_TOOLS] });
  expect((await forked.command({ type: "get_state" })).sessionId).not.toBe(it.sessionId);
  refused(await it.reviewDesign(PASS, forked), "not_independent", "fork or clone of an author");
});

test("a session that wrote, edited or used a shell, even if a compaction hides it", async () => {
  const { pi, review } = await designedElsewhere();
  const uses = {
    write: { path: "a.txt", content: "a" },
    edit: { path: "a.txt", edits: [{ oldText: "a", newText: "b" }] },
    bash: { command: "true" },
  };
  for (const [tool, args] of Object.entries(uses)) {
    await pi.command({ type: "new_session" });
    ok(await pi.call(tool, args));
    await pi.prompt("And now?");
    await pi.command({ type: "compact" });
    refused(await review(), "not_independent", `could have shaped the work (${tool})`);
  }
});

test("a shell call in the very message that gives the verdict", async () => {
  const review = {
    name: "cw_review",
    args: { action: "design-review", unitId: "wave:add", input: JSON.stringify(PASS) },
  };
  const both = [review, { name: "bash", args: { command: "true" } }];
  const script = (request) =>
    promptOf(request) === "Both." && request.messages.at(-1).role === "user" ? both : obey(request);
  const { events } = await (await designedElsewhere({ script })).pi.prompt("Both.");
  expect(events.find((event) => event.type === "tool_execution_end").result.details.code).toBe("not_independent");
});

test("a parent's owner cannot review a child that others wrote", async () => {
  const project = scratch();
  const [owner, { author, reviewer }] = [await openPi(project), apiWave(undefined, {}, project)];
  const unitId = "slice:s";
  ok(await author.call("cw_lead", { action: "create", input: { layer: "slice", slug: "s", objective: "x" } }));
  ok(
    await owner.call("cw_planning", {
      action: "design",
      unitId,
      input: { summary: "x", split: [{ slug: "a", objective: "x" }] },
    }),
  );
  ok(await reviewer.call("cw_review", { action: "status", unitId }));
  ok(await reviewer.call("cw_review", { action: "design-review", unitId, input: PASS }));
  ok(await author.call("cw_planning", { action: "execute", unitId }));
  const child = wave({ project, author, reviewer: owner, unitId: "wave:s::a" });
  ok(await child.design());
  refused(await child.reviewDesign(), "not_independent", "author of slice:s");
});

test("identity cannot be passed as an argument", async () => {
  const it = await authored();
  const call = { action: "design-review", unitId: it.unitId, input: PASS };
  expect((await it.author.call("cw_review", { ...call, sessionId: "someone-else" })).isError).toBe(true);
  refused(await it.author.call("cw_review", { ...call, input: { ...PASS, sessionId: "x" } }), "not_independent");
});

test("a fresh session of the same person and model is accepted, having only read", async () => {
  const it = await authored();
  await it.author.command({ type: "new_session" });
  await it.author.prompt(
    order({ name: "read", args: { path: "README.md" } }, { name: "cw_wave", args: { action: "tree" } }),
  );
  expect(ok(await it.reviewDesign()).status).toBe("design-reviewed");
});

test("asking for a tool that the reviewer does not have does no harm", async () => {
  const { pi, review } = await designedElsewhere({ args: REVIEWER_TOOLS });
  expect((await pi.call("bash", { command: "git diff" })).text).toBe("Tool bash not found");
  ok(await review());
});

// The package root, with no Pi.
import { getEventListeners } from "node:events";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, test } from "vitest";
import { buildBootstrap, injectBootstrap, resolveCw, roleActions, runCw, toolMapping, Workflow } from "../api/index.js";
import { apiWave, ok, refused, scratch } from "./support/fixtures.ts";

const SKILL = readFileSync(join(import.meta.dirname, "../skills/using-superpowers/SKILL.md"), "utf8");

test("the tests run on a Node that Pi supports", () => {
  expect(Number.parseInt(process.versions.node)).toBeGreaterThanOrEqual(24);
});

test("the package exports these names, each a promise to keep", () => {
  expect(Object.keys(createRequire(import.meta.url)("pi-countersign")).join(" ")).toBe(
    "buildBootstrap injectBootstrap resolveCw roleActions runCw toolMapping verify Workflow",
  );
});

test("the bootstrap holds the marker, the skill's body and the mapping", () => {
  expect(buildBootstrap({ tools: ["read"] })).toBe(
    "<EXTREMELY_IMPORTANT>\nsuperpowers:using-superpowers bootstrap for pi\nYou have superpowers.\n\n" +
      `${SKILL.split("---\n")[2].trim()}\n\n${toolMapping(["read"])}\n</EXTREMELY_IMPORTANT>`,
  );
});

test("a skill reads the same however it was saved, and one that cannot be read is reported", () => {
  const project = scratch();
  const skillFile = join(project.cwd, "SKILL.md");
  expect(() => buildBootstrap({ skillFile })).toThrow(/SKILL\.md cannot be read.*reinstall/);
  for (const saved of [`\uFEFF${SKILL}`, SKILL.replaceAll("\n", "\r\n"), Buffer.from(`\uFEFF${SKILL}`, "utf16le")]) {
    project.write({ "SKILL.md": saved });
    expect(buildBootstrap({ skillFile })).toBe(buildBootstrap());
  }
});

test("injection adds one message, keeps the others as they are, and is idempotent", () => {
  const text = buildBootstrap();
  const messages = Object.freeze([
    { role: "system" },
    { role: "compactionSummary" },
    { role: "user", content: "\uD800" },
    null,
  ]);
  const injected = injectBootstrap(messages, text);
  expect(injected).toEqual(messages.toSpliced(2, 0, { role: "user", content: [{ type: "text", text }], timestamp: 0 }));
  expect(injected[3]).toBe(messages[2]);
  expect(injectBootstrap(injected, text)).toBe(injected);
});

test("injection reads only the head of the conversation", () => {
  const untouchable = new Proxy({}, { get: () => void (wasRead = true) });
  let wasRead = false;
  expect(injectBootstrap([{ role: "user" }, { role: "assistant" }, untouchable], "text")).toHaveLength(4);
  expect(wasRead).toBe(false);
});

test("each role has exactly its actions", () => {
  const reads = ["status", "handoff", "list", "tree", "frontier"];
  expect(["planning", "wave", "dev", "review", "lead"].map((role) => roleActions(role))).toEqual([
    { tool: "cw_planning", writes: ["design", "execute", "replan", "retrospect", "closeout"], reads },
    { tool: "cw_wave", writes: ["design", "replan", "retrospect", "closeout"], reads },
    { tool: "cw_dev", writes: ["execute", "test"], reads: ["status", "handoff"] },
    { tool: "cw_review", writes: ["design-review", "exec-review"], reads: ["status"] },
    { tool: "cw_lead", writes: ["create", "abort"], reads: ["status", "list", "tree"] },
  ]);
});

test.each([
  [() => roleActions("boss"), /role must be planning, wave, dev, review or lead, not "boss"/],
  [() => roleActions(1), /String.*Number/],
  [() => toolMapping("read"), /Object.*String/],
  [() => buildBootstrap({ tools: [1] }), /tools\[0\]/],
  [() => buildBootstrap({ tools: Object.assign([], { length: 2 ** 32 - 1 }) }), /tools\[0\]/],
  [() => injectBootstrap({}, "text"), /messages must be an array/],
  [() => runCw({ role: "dev" }), /Missing field `action`/],
  [() => runCw({ role: "dev", action: "test", input: {} }), /Call\.input/],
  [() => resolveCw({ env: { PATH: 1 } }), /env\.PATH must be a string/],
  [() => resolveCw({ signal: {} }), /signal must be an AbortSignal/],
  [() => new Workflow({ timeoutSeconds: Number.NaN }), /"timeoutSeconds" must be a number above 0/],
  [() => new Workflow({ engine: "cw3" }), /"engine" must be auto, cw or builtin/],
  [() => new Workflow().run({ sessionId: "" }, { role: "dev", action: "status" }), /sessionId must not be empty/],
])("misuse throws a clear error: %s", (misuse, message) => {
  expect(misuse).toThrow(message);
});

test("Rust enforces the whitelist for callers that have no schema", async () => {
  const { author } = apiWave();
  refused(
    await author.call("cw_dev", { action: "exec-review", unitId: "wave:add" }),
    "not_allowed",
    /rule 1.*cw_review/,
  );
});

test("a signal is listened to only while the call runs, and keeps its onabort", async () => {
  const { author } = apiWave();
  const controller = new AbortController();
  ok(await author.call("cw_lead", { action: "list" }, controller));
  expect([getEventListeners(controller.signal, "abort"), controller.signal.onabort]).toEqual([[], null]);
  controller.abort();
  refused(await author.call("cw_lead", { action: "list" }, controller), "aborted");
});

test("the history and ancestors that a host passes bar a review, and a person can decide", async () => {
  const it = apiWave();
  await it.run("create", "design");
  const call = { role: "review", action: "design-review", unitId: it.unitId, input: '{"verdict":"pass"}' };
  for (const past of [{ ancestors: ["author"] }, { history: [{ tool: "edit" }] }]) {
    expect(await it.reviewer.workflow.run({ sessionId: "new", ...past }, call)).toMatchObject({
      code: "not_independent",
    });
  }
  expect(await it.author.workflow.decide({ decision: "approve", unitId: it.unitId })).toMatchObject({
    status: "design-reviewed",
  });
});

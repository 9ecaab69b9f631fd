// What release cd01eab promised. A later release may add to each list, and may take nothing from it.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, test } from "vitest";
import { withReviewer } from "../scripts/support/model.mts";
import { installCw, PACKAGE_DIR } from "../scripts/support/project.mts";
import { apiWave, FAIL, ok, openPi, PASS, scratch, wave } from "./support/fixtures.ts";

const words = (text) => text.trim().split(/\s+/);

const EXPORTS = words("buildBootstrap injectBootstrap resolveCw roleActions runCw toolMapping Workflow");
const METHODS = words("run decide");

/** Each exported type, with its fields. A field that may be left out has a question mark. */
const TYPES = {
  Actor: "sessionId model? ancestors? history?",
  BootstrapMessage: "role content timestamp",
  BootstrapOptions: "tools? skillFile?",
  Call: "role action unitId? input? inputFile? commitHash?",
  CallFailure: "ok action unitId? error code",
  CallSuccess: "ok action unitId? stdout parsed data? warning? status? next? dossier?",
  CwOptions: "cwd? env? timeoutSeconds? failOnStderr? signal?",
  Decision: "decision unitId comment?",
  PastCall: "tool action? readOnly?",
  RoleActions: "tool writes reads",
  RunOptions: "signal? onProgress?",
  WorkflowOptions: "cwd? env? engine? timeoutSeconds? maxReviewRounds? failOnStderr?",
};
const UNIONS = words("CallResult CwResolution");
const RESULT_TYPES = words("BootstrapMessage CallFailure CallSuccess RoleActions");

const CODES = words(`
  not_allowed not_independent content_changed unproven unsigned_review needs_person out_of_order bad_input unknown_unit
  tests_failed no_verdict gate_failed cw_failed cw_missing cw_unusable stderr unsupported spawn_failed timeout aborted
  git_failed ledger_damaged io`);
const STATUSES = words("created designing design-reviewed executing tested exec-reviewed retrospected closed aborted");

const ROLES = {
  planning: { writes: "design execute replan retrospect closeout", reads: "status handoff list tree frontier" },
  wave: { writes: "design replan retrospect closeout", reads: "status handoff list tree frontier" },
  dev: { writes: "execute test", reads: "status handoff" },
  review: { writes: "design-review exec-review", reads: "status" },
  lead: { writes: "create abort", reads: "status list tree" },
};
const TOOLS = {
  cw_planning: "action commitHash? input? inputFile? unitId?",
  cw_wave: "action commitHash? input? inputFile? unitId?",
  cw_dev: "action commitHash? input? inputFile? unitId?",
  cw_review: "action commitHash? input? inputFile? unitId?",
  cw_lead: "action input? inputFile? unitId?",
  cw_request_review: "unitId",
};

/** Each is set to something other than its default. */
const SETTINGS = {
  bootstrap: "once",
  engine: "builtin",
  timeoutSeconds: 901,
  maxReviewRounds: 17,
  reviewerModel: "scripted/second",
  failOnStderr: true,
};
const COMMANDS = words("log approve reject abort doctor on off");

/** The built-in engine's `data`, as paths with the type of their values. */
const DATA = {
  create: "ok:boolean status:string unitId:string",
  "status of a new wave": `
    blocked:boolean children:array commit:null dependsOn:array design:null designHash:null layer:string
    nextAction:string objective:string parent:null reviews:array status:string test:null unitId:string
    waitsFor:string`,
  design: "ok:boolean status:string unitId:string",
  verdict: "ok:boolean status:string unitId:string verdict:string",
  execute: "commit:string ok:boolean status:string unitId:string",
  test: `
    ok:boolean status:string test.branch:string test.command:string test.durationMs:number test.exitCode:number
    test.output:string test.passed:boolean test.untracked[]:string unitId:string`,
  "status of a reviewed wave": `
    blocked:boolean children:array commit:string dependsOn:array design.acceptance[]:string design.summary:string
    design.testCommand:string designHash:string layer:string nextAction:string objective:string parent:null
    reviews[].by:string reviews[].comment:string reviews[].hash:string reviews[].session:string
    reviews[].subject:string reviews[].verdict:string status:string test.branch:string test.command:string
    test.durationMs:number test.exitCode:number test.output:string test.passed:boolean test.untracked[]:string
    unitId:string waitsFor:string`,
  step: "ok:boolean status:string unitId:string",
  "execute of a slice": `
    children[].dependsOn:array children[].layer:string children[].objective:string children[].unitId:string
    children[].dependsOn[]:string ok:boolean status:string unitId:string`,
  "status of a slice": `
    blocked:boolean children[].status:string children[].unitId:string commit:null dependsOn:array
    design.split[].dependsOn:array design.split[].layer:string design.split[].objective:string
    design.split[].slug:string design.split[].dependsOn[]:string design.summary:string designHash:string
    layer:string nextAction:null objective:string parent:null reviews[].by:string reviews[].comment:string
    reviews[].hash:string reviews[].session:string reviews[].subject:string reviews[].verdict:string status:string
    test:null unitId:string waitsFor:string`,
  list: `
    units[].blocked:boolean units[].dependsOn:array units[].layer:string units[].nextAction:null
    units[].objective:string units[].parent:null units[].status:string units[].unitId:string units[].waitsFor:string
    units[].nextAction:string units[].parent:string units[].dependsOn[]:string`,
  cw_request_review: `
    findings:string model:string review:string tokens:number unitId:string usage.cacheRead:number
    usage.cacheWrite:number usage.cost.cacheRead:number usage.cost.cacheWrite:number usage.cost.input:number
    usage.cost.output:number usage.cost.total:number usage.input:number
    usage.output:number usage.reasoning:number usage.totalTokens:number verdict:string`,
  replan: "ok:boolean status:string unitId:string aborted[]:string",
};

const api = createRequire(import.meta.url)(PACKAGE_DIR);
const declarations = readFileSync(join(PACKAGE_DIR, "index.d.ts"), "utf8");

const lacking = (released, now) => released.filter((item) => !now.includes(item));
const bodyOf = (type) => new RegExp(`^export interface ${type} \\{$(.*?)^\\}`, "ms").exec(declarations)?.[1] ?? "";
const fieldsOf = (type) => [...bodyOf(type).matchAll(/^ {2}(\w+\??):/gm)].map(([, field]) => field);
const choicesOf = (type, field) => new RegExp(`^  ${field}\\??: (.*)`, "m").exec(bodyOf(type))[1].match(/[\w-]+/g);

function paths(value, path = "") {
  if (Array.isArray(value) && value.length > 0) return value.flatMap((item) => paths(item, `${path}[]`));
  if (value?.constructor !== Object)
    return [`${path}:${value === null ? "null" : value.constructor.name.toLowerCase()}`];
  return Object.entries(value).flatMap(([key, item]) => paths(item, path ? `${path}.${key}` : key));
}

function expectData(name, { data, stdout, parsed }) {
  expect(lacking(words(DATA[name]), paths(data)), name).toEqual([]);
  expect([parsed, JSON.parse(stdout)], name).toEqual([true, data]);
}

test("the exports and the roles' actions are all there", () => {
  expect(lacking(EXPORTS, Object.keys(api))).toEqual([]);
  expect(lacking(METHODS, Object.getOwnPropertyNames(api.Workflow.prototype))).toEqual([]);
  for (const [role, { writes, reads }] of Object.entries(ROLES)) {
    const now = api.roleActions(role);
    expect(now.tool).toBe(`cw_${role}`);
    expect([lacking(words(writes), now.writes), lacking(words(reads), now.reads)], role).toEqual([[], []]);
  }
});

test("the types keep their fields, codes and statuses, and ask for nothing new", () => {
  const exported = readFileSync(join(PACKAGE_DIR, "api/index.d.ts"), "utf8").match(/\w+/g);
  expect(lacking([...EXPORTS, ...UNIONS, ...Object.keys(TYPES)], exported)).toEqual([]);
  for (const [type, fields] of Object.entries(TYPES)) {
    expect(lacking(words(fields), fieldsOf(type)), type).toEqual([]);
    const required = fieldsOf(type).filter((field) => !field.endsWith("?"));
    if (!RESULT_TYPES.includes(type)) expect(lacking(required, words(fields)), type).toEqual([]);
  }
  expect(lacking(CODES, choicesOf("CallFailure", "code"))).toEqual([]);
  expect(lacking(STATUSES, choicesOf("CallSuccess", "status"))).toEqual([]);
  expect(lacking(["approve", "reject", "abort"], choicesOf("Decision", "decision"))).toEqual([]);
});

test("resolveCw keeps its fields", async () => {
  const project = scratch();
  expect(await api.resolveCw(project)).toMatchObject({ ok: false, code: "cw_missing", error: expect.any(String) });
  installCw(project, "1.6.4", "");
  expect(await api.resolveCw(project)).toMatchObject({ ok: true, version: "1.6.4", path: join(project.bin, "cw") });
});

test("a wave's results keep their fields", async () => {
  const unit = apiWave();
  const created = ok(await unit.create());
  const always = words("ok action unitId stdout parsed data status next");
  expect(lacking(always, Object.keys(created))).toEqual([]);
  expectData("create", created);
  expectData("status of a new wave", ok(await unit.status()));
  expectData("design", ok(await unit.design()));
  expectData("verdict", ok(await unit.reviewDesign()));
  expectData("execute", ok(await unit.execute()));
  unit.project.write({ "loose.txt": "Untracked" });
  expectData("test", ok(await unit.test()));
  expect(ok(await unit.dossier()).dossier).toEqual(expect.any(String));
  expectData("verdict", ok(await unit.reviewCode(FAIL)));
  expectData("verdict", await unit.author.workflow.decide({ decision: "approve", unitId: unit.unitId }));
  expectData("status of a reviewed wave", ok(await unit.status()));
  expectData("step", ok(await unit.retrospect()));
  expectData("step", ok(await unit.closeout()));
  const { details } = await unit.closeout();
  expect(lacking(words("ok action unitId error code"), Object.keys(details))).toEqual([]);
});

test("a slice's results keep their fields", async () => {
  const { author, reviewer } = apiWave();
  const call = async (tool, action, input, session = author) =>
    ok(await session.call(tool, { action, unitId: "slice:calc", input }));
  const split = [
    { slug: "add", objective: "Add" },
    { slug: "sum", objective: "Sum", dependsOn: ["add"] },
  ];
  await call("cw_lead", "create", { layer: "slice", slug: "calc", objective: "Calculate" });
  await call("cw_planning", "design", { summary: "Two parts", split });
  await call("cw_review", "status", undefined, reviewer);
  await call("cw_review", "design-review", PASS, reviewer);
  expectData("execute of a slice", await call("cw_planning", "execute"));
  expectData("status of a slice", await call("cw_lead", "status"));
  for (const action of ["list", "frontier"]) expectData("list", await call("cw_planning", action));
  for (const action of ["tree", "handoff"]) expect((await call("cw_planning", action)).stdout).toContain("slice:calc");
  expectData("replan", await call("cw_planning", "replan", { reason: "Less", summary: "One", split: [split[0]] }));
  expectData("step", await call("cw_lead", "abort", { reason: "Not needed" }));
});

test("Pi has the tools with their parameters, and a started review keeps its fields", async () => {
  const project = scratch();
  const pi = await openPi(project, { script: withReviewer(() => PASS) });
  const unit = wave({ project, author: pi });
  await unit.run("create", "design");
  for (const [name, parameters] of Object.entries(TOOLS)) {
    const { properties, required = [] } = pi.requests[0].tools.find((it) => it.function.name === name).function
      .parameters;
    const now = Object.keys(properties).map((key) => (required.includes(key) ? key : `${key}?`));
    expect(lacking(words(parameters), now), name).toEqual([]);
    expect(lacking(required, words(parameters)), name).toEqual([]);
  }
  expectData("cw_request_review", ok(await pi.call("cw_request_review", { unitId: unit.unitId })));
});

test("Pi takes the settings and the commands", async () => {
  const project = scratch();
  project.write({ "countersign.json": JSON.stringify(SETTINGS) }, project.agentDir);
  const pi = await openPi(project);
  const doctor = (await pi.prompt("/countersign doctor")).notices;
  for (const [key, value] of Object.entries(SETTINGS)) expect(doctor).toMatch(new RegExp(`${key}\\W+${value}`));
  const usage = (await pi.prompt("/countersign no-such-command")).notices;
  expect(lacking(COMMANDS, usage.match(/\w+/g))).toEqual([]);
});

test.each([
  ["the flag", { args: ["--countersign-bootstrap", "off"] }],
  ["the variable", { env: { PI_COUNTERSIGN_BOOTSTRAP: "off" } }],
])("%s turns the bootstrap off", async (_name, options) => {
  const pi = await openPi(scratch(), options);
  const isSent = async () => JSON.stringify((await pi.prompt("Hello")).requests).includes("You have superpowers.");
  expect(await isSent()).toBe(false);
  await pi.prompt("/countersign on");
  expect(await isSent()).toBe(true);
});

// What signing a small change costs in a real Pi, beside the same change as a wave. The models are scripted.
//
// The reviewer passes at once, and the wave takes the fewest calls that the role tools allow. The project has no
// guidelines. The dossier is the reviewer's first message, without its brief.
import { assertSigned } from "../support/change.mts";
import { isReview, obey, promptOf, type Script, windowed, withReviewer } from "../support/model.mts";
import { type Pi, startPi } from "../support/pi.mts";
import { createProject, type Project } from "../support/project.mts";
import { succeeded } from "../support/wave.mts";
import type { Row } from "./measure.mts";

const SUMMARY = "Clamp a number to a range, and refuse a range that is upside down";
const TEST_COMMAND = "node test/clamp.cjs";

const BEFORE = { "clamp.cjs": "module.exports = (value) => value;\n", "test/clamp.cjs": "" };

/** One line goes and ten come. */
const AFTER = {
  "clamp.cjs": `module.exports = (value, low, high) => {
  if (low > high) throw new RangeError("low is above high");
  if (value < low) return low;
  return value > high ? high : value;
};
`,
  "test/clamp.cjs": `const assert = require("node:assert");
const clamp = require("../clamp.cjs");
assert.equal(clamp(5, 0, 3), 3);
assert.equal(clamp(-1, 0, 3), 0);
assert.throws(() => clamp(1, 3, 0), RangeError);
`,
};

async function bySubmit(project: Project, pi: Pi): Promise<void> {
  project.write(AFTER);
  assertSigned((await pi.call("cw_submit", { summary: SUMMARY, testCommand: TEST_COMMAND })).details);
}

/** The agent writes the files, beside an edit and a note of the user's. Only the calls after that are counted. */
async function inDirtyTree(project: Project, pi: Pi): Promise<void> {
  project.write({ "README.md": "An edit of the user's\n", "note.txt": "A private note\n" });
  for (const [path, content] of Object.entries(AFTER)) await pi.call("write", { path, content });
  assertSigned((await pi.call("cw_submit", { summary: SUMMARY, testCommand: TEST_COMMAND })).details);
}

/** The fewest calls that close a wave with the role tools. */
async function byWave(project: Project, pi: Pi): Promise<void> {
  const step = async (tool: string, args: object) =>
    succeeded((await pi.call(tool, { unitId: "wave:clamp", ...args })).details);
  const design = { summary: SUMMARY, acceptance: ["5 in 0 to 3 is 3"], testCommand: TEST_COMMAND };
  await step("cw_lead", { action: "create", input: { layer: "wave", slug: "clamp", objective: SUMMARY } });
  await step("cw_wave", { action: "design", input: design });
  await step("cw_request_review", {});
  await step("cw_dev", { action: "execute", commitHash: project.commit(AFTER) });
  await step("cw_dev", { action: "test" });
  await step("cw_request_review", {});
  await step("cw_wave", { action: "closeout" });
}

async function costOf(route: typeof bySubmit) {
  using project = createProject();
  project.commit(BEFORE);
  await using pi = await startPi(project, { script: withReviewer(() => ({ verdict: "pass" })) });
  await route(project, pi);
  const reviews = pi.requests.filter(isReview);
  return {
    calls: pi.events.filter(({ type, toolName }) => type === "tool_execution_end" && toolName !== "write").length,
    requests: reviews.length,
    request: Buffer.byteLength(JSON.stringify(reviews.at(-1))),
    dossier: Buffer.byteLength(promptOf(reviews.at(-1)!)),
  };
}

/** The reviewer's requests for a diff of 130 KB, which must be signed whole or cost none. */
async function requestsWithin(contextWindow: number): Promise<number> {
  using project = createProject();
  project.commit(BEFORE);
  project.write({ "long.txt": `${"x".repeat(48)}\n`.repeat(2600) });
  project.write({ "countersign.json": '{"reviewerModel":"scripted/second"}' }, project.agentDir);
  const passes = withReviewer(() => ({ verdict: "pass" }));
  const reviewer = windowed(contextWindow, passes);
  const script: Script = (request) => (isReview(request) ? reviewer(request) : obey(request));
  await using pi = await startPi(project, { script, secondModel: { contextWindow } });
  const { details } = await pi.call("cw_submit", { summary: SUMMARY, testCommand: "true" });
  const requests = pi.requests.filter(isReview).length;
  if (requests > 0) assertSigned(details);
  return requests;
}

export async function review(): Promise<Row[]> {
  const [ours, theirs, dirty] = [await costOf(bySubmit), await costOf(byWave), await costOf(inDirtyTree)];
  const row = (work: string, cost: keyof typeof ours, unit: Row["unit"], limit: number): Row => {
    return { work, ours: ours[cost], beside: "as a wave", theirs: theirs[cost], unit, limit };
  };
  return [
    row("Signing an 11-line change: tool calls", "calls", "count", 1),
    row("The same: the reviewers' model requests", "requests", "count", 1),
    row("The same: the whole request for the code", "request", "bytes", 7300),
    row("The same: the code's dossier", "dossier", "bytes", 3000),
    { ...row("The same in a dirty tree: tool calls", "calls", "count", 1), ours: dirty.calls },
    { ...row("The same in a dirty tree: the reviewer's requests", "requests", "count", 1), ours: dirty.requests },
    {
      work: "A 130 KB diff and a 32k window: requests before it is turned away",
      ours: await requestsWithin(32_768),
      beside: "signing it in a 128k window",
      theirs: await requestsWithin(128_000),
      unit: "count",
      limit: 0,
    },
  ];
}

// The main job as a short story, in a real Pi and a scratch repository. Each indented line is the product's own answer.
import assert from "node:assert/strict";
import { styleText } from "node:util";
import { withReviewer } from "./support/model.mts";
import { startPi } from "./support/pi.mts";
import { createProject } from "./support/project.mts";

const WIDTH = 80;

const PARSE = {
  "parse.mjs": parseFile(""),
  "parse.test.mjs": testFile("parse", 'assert.deepEqual(parse("a=1"), { a: "1" });'),
  ".countersign/policy.json": JSON.stringify({ checks: [{ name: "test", run: "node --test", tests: true }] }),
};
const FIX = {
  "parse.mjs": parseFile(".filter(([key]) => key)"),
  "parse.test.mjs": testFile("parse", 'assert.equal(parse("=0&a=1").a, "1");'),
};
const FIX_MENDED = {
  "parse.test.mjs": testFile("parse", 'assert.deepEqual(parse("=0&a=1"), { a: "1" });'),
};

const ADD = {
  "add.mjs": "export const add = (a, b) => a + b;\n",
  "add.test.mjs": testFile("add", "assert.equal(add(2, 3), 5);"),
};
const MEAN = {
  "mean.mjs": 'import { add } from "./add.mjs";\nexport const mean = (list) => list.reduce(add) / list.length;\n',
  "mean.test.mjs": testFile("mean", "assert.equal(mean([1, 3]), 2);"),
};

function testFile(name: string, checks: string): string {
  return `import assert from "node:assert";\nimport { ${name} } from "./${name}.mjs";\n${checks}\n`;
}

function parseFile(filter: string): string {
  const pairs = `const pairs = query.split("&").map((pair) => pair.split("="));`;
  return `export function parse(query) {\n${pairs}\nreturn Object.fromEntries(pairs${filter});\n}\n`;
}

/** The scripted reviewer goes by the evidence that the product shows it. */
function judge(dossier: string): object {
  if (!dossier.includes("Red evidence: passes")) return { verdict: "pass" };
  const text = "This passes without the fix.";
  return { verdict: "fail", findings: [{ severity: "blocker", file: "parse.test.mjs", line: 3, text }] };
}

function tell(sentence: string): void {
  console.log(`\n${styleText("bold", sentence)}`);
}

/** Indents text, and wraps it as a terminal would. */
function print(text: string, colour: "green" | "yellow" | "red" | "reset"): void {
  for (const line of text.split("\n")) {
    const indent = /^ */.exec(line)?.[0] ?? "";
    const parts = line.match(new RegExp(`\\S.{0,${WIDTH - 5 - indent.length}}(?=\\s|$)|\\S+`, "g")) ?? [];
    console.log(styleText(colour, `  ${indent}${parts.join(`\n    ${indent}`)}`));
  }
}

using project = createProject();
project.commit(PARSE);
project.git("switch", "--create", "empty-key");
// The story has the agent stop between its steps, which a reminder would interrupt.
project.write({ "countersign.json": JSON.stringify({ remind: false }) }, project.agentDir);
await using pi = await startPi(project, { script: withReviewer(judge) });

async function write(files: Record<string, string>): Promise<void> {
  for (const [path, content] of Object.entries(files)) await pi.call("write", { path, content });
}

async function submit(isToBeSigned: boolean): Promise<void> {
  const { details, text } = await pi.call("cw_submit", { summary: "Ignore an empty key" });
  assert.equal(details.ok && details.data.signed, isToBeSigned, text);
  print(text, isToBeSigned ? "green" : "yellow");
}

/** Has the agent call a tool. `expected` is the status or failure code that the story needs. */
async function act(tool: string, args: Record<string, unknown>, expected: string): Promise<string> {
  const { details, text } = await pi.call(tool, args);
  assert.equal(details.ok ? details.status : details.code, expected, text);
  return details.ok ? `${details.unitId} is ${details.status}` : details.error;
}

async function buildWave(unitId: string, acceptance: string, files: Record<string, string>): Promise<void> {
  const input = { summary: "One function", acceptance: [acceptance], testCommand: "node --test" };
  await act("cw_wave", { action: "design", unitId, input }, "designing");
  await act("cw_request_review", { unitId }, "design-reviewed");
  await write(files);
  await pi.call("bash", { command: `git add --all && git commit --message "Write ${Object.keys(files)[0]}"` });
  await act("cw_submit", { unitId }, "exec-reviewed");
  print(await act("cw_wave", { action: "closeout", unitId }, "closed"), "green");
}

const [slice, add, mean] = ["slice:calc", "wave:calc::add", "wave:calc::mean"];
const split = [
  { slug: "add", objective: "Add two numbers" },
  { slug: "mean", objective: "Average a list", dependsOn: ["add"] },
];

console.log("A real Pi in a scratch git repository. The model is scripted; the rest is real.");

tell("The agent fixes a bug, writes a test that proves nothing, and calls cw_submit.");
await write(FIX);
await submit(false);

tell("It mends the test, and submits again.");
await write(FIX_MENDED);
await submit(true);

tell("/countersign shows who wrote it, who signed it, and what that cost.");
print((await pi.prompt("/countersign")).notices, "reset");

project.git("commit", "--all", "--message", "Ignore an empty key");
project.git("switch", "main");
project.git("merge", "empty-key");
project.git("switch", "--create", "calc");

tell("Larger work is planned first. The agent tries to approve its own plan.");
await act(
  "cw_lead",
  { action: "create", input: { layer: "slice", slug: "calc", objective: "A calculator" } },
  "created",
);
await act("cw_planning", { action: "design", unitId: slice, input: { summary: "Two functions", split } }, "designing");
const approval = { action: "design-review", unitId: slice, input: { verdict: "pass" } };
print(await act("cw_review", approval, "not_independent"), "red");

tell("A reviewer passes the plan. Each wave is designed, reviewed and submitted.");
await act("cw_request_review", { unitId: slice }, "design-reviewed");
await act("cw_planning", { action: "execute", unitId: slice }, "executing");
await buildWave(add, "add(2, 3) is 5", ADD);
await buildWave(mean, "mean([1, 3]) is 2", MEAN);
print(await act("cw_planning", { action: "closeout", unitId: slice }, "closed"), "green");

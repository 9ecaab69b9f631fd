// The main job as a short story, in a real Pi and a scratch repository. Each indented line is the product's own answer.
import assert from "node:assert/strict";
import { styleText } from "node:util";
import { withReviewer } from "./support/model.mts";
import { startPi } from "./support/pi.mts";
import { createProject } from "./support/project.mts";

const WIDTH = 100;

const ADD = {
  "add.mjs": "export const add = (a, b) => a + b;\n",
  "add.test.mjs": testFile("add", "assert.equal(add(2, 3), 5);"),
};
const MEAN = {
  "mean.mjs": meanFile(""),
  "mean.test.mjs": testFile("mean", "assert.equal(mean([1, 3]), 2);"),
};
const MEAN_MENDED = {
  "mean.mjs": meanFile('if (list.length === 0) throw new RangeError("The list is empty.");'),
  "mean.test.mjs": testFile("mean", "assert.equal(mean([1, 3]), 2);\nassert.throws(() => mean([]), RangeError);"),
};

function testFile(name: string, checks: string): string {
  return `import assert from "node:assert";\nimport { ${name} } from "./${name}.mjs";\n${checks}\n`;
}

function meanFile(guard: string): string {
  const body = `${guard}\nreturn list.reduce(add, 0) / list.length;`;
  return `import { add } from "./add.mjs";\nexport function mean(list) {\n${body}\n}\n`;
}

/** The scripted reviewer goes by the diff that the product shows it. */
function judge(dossier: string): object {
  const [, diff = ""] = dossier.split("## Diff");
  return diff.includes("function mean") && !diff.includes("RangeError")
    ? { verdict: "fail", comment: "mean([]) gives NaN, and the design says that it throws." }
    : { verdict: "pass", comment: "" };
}

function tell(sentence: string): void {
  console.log(`\n${styleText("bold", sentence)}`);
}

function show(call: string, answer: string, colour: "green" | "yellow" | "red"): void {
  const [first, ...rest] = answer.match(new RegExp(`\\S.{0,${WIDTH - 50}}(?=\\s|$)`, "g")) ?? [];
  console.log(`  ${call.padEnd(46)} ${styleText(colour, [first, ...rest].join(`\n${" ".repeat(49)}`))}`);
}

using project = createProject();
await using pi = await startPi(project, { script: withReviewer(judge) });

/** Has the agent call a tool, and shows the answer. `expected` is the status or failure code that the story needs. */
async function act(tool: string, args: Record<string, unknown>, expected: string): Promise<void> {
  const { details, text } = await pi.call(tool, args);
  assert.equal(details.ok ? details.status : details.code, expected, text);
  const call = [tool, args.action, details.unitId].filter(Boolean).join(" ");
  if (!details.ok) return show(call, details.error, "red");
  const { verdict, findings, test, children = [] } = details.data;
  const facts = [
    verdict && [verdict, findings].filter(Boolean).join(": "),
    test && `exit code ${test.exitCode}`,
    children.map(({ unitId }: { unitId: string }) => unitId).join(", "),
  ].filter(Boolean);
  show(call, [details.status, ...facts].join(" · "), verdict === "fail" ? "yellow" : "green");
}

async function design(unitId: string, summary: string, acceptance: string[], file: string): Promise<void> {
  const input = { summary, acceptance, testCommand: `node --test ${file}` };
  await act("cw_wave", { action: "design", unitId, input }, "designing");
  await act("cw_request_review", { unitId }, "design-reviewed");
}

async function build(unitId: string, files: Record<string, string>): Promise<void> {
  for (const [path, content] of Object.entries(files)) await pi.call("write", { path, content });
  await pi.call("bash", { command: `git add --all && git commit --message "Write ${Object.keys(files)[0]}"` });
  await act("cw_dev", { action: "execute", unitId, commitHash: "HEAD" }, "executing");
  await act("cw_dev", { action: "test", unitId }, "tested");
}

const [slice, add, mean] = ["slice:calc", "wave:calc::add", "wave:calc::mean"];
const split = [
  { slug: "add", objective: "Add two numbers" },
  { slug: "mean", objective: "Average a list", dependsOn: ["add"] },
];

console.log("A real Pi in a scratch git repository. The model is scripted; the tools, tests and ledger are real.");

tell("The agent plans a calculator as a slice of two waves.");
await act(
  "cw_lead",
  { action: "create", input: { layer: "slice", slug: "calc", objective: "A calculator" } },
  "created",
);
await act("cw_planning", { action: "design", unitId: slice, input: { summary: "Two functions", split } }, "designing");

tell("It tries to approve its own plan.");
await act("cw_review", { action: "design-review", unitId: slice, input: { verdict: "pass" } }, "not_independent");

tell("So it asks for a reviewer, which is a fresh Pi each time.");
await act("cw_request_review", { unitId: slice }, "design-reviewed");
await act("cw_planning", { action: "execute", unitId: slice }, "executing");

tell("The first wave is designed, built, tested and approved.");
await design(add, "One function", ["add(2, 3) is 5"], "add.test.mjs");
await build(add, ADD);
await act("cw_request_review", { unitId: add }, "exec-reviewed");
await act("cw_wave", { action: "closeout", unitId: add }, "closed");

tell("The second passes its tests, but the reviewer finds a fault.");
await design(mean, "Sum, then divide", ["mean([1, 3]) is 2", "mean([]) throws"], "mean.test.mjs");
await build(mean, MEAN);
await act("cw_request_review", { unitId: mean }, "tested");
await act("cw_wave", { action: "closeout", unitId: mean }, "unproven");

tell("The fix is tested and approved, and the tree closes.");
await build(mean, MEAN_MENDED);
await act("cw_request_review", { unitId: mean }, "exec-reviewed");
await act("cw_wave", { action: "closeout", unitId: mean }, "closed");
await act("cw_planning", { action: "closeout", unitId: slice }, "closed");

tell("/countersign shows who wrote and who signed.");
console.log((await pi.prompt("/countersign")).notices.replaceAll(/^/gm, "  "));

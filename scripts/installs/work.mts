// One wave from create to closed, and one change signed in one call, in a real Pi that has only what `pi install` gave it.
import assert from "node:assert/strict";
import { assertSigned } from "../support/change.mts";
import { withReviewer } from "../support/model.mts";
import { startPi } from "../support/pi.mts";
import type { Project } from "../support/project.mts";

export async function signAndClose(project: Project, env: Record<string, string>): Promise<void> {
  const script = withReviewer(() => ({ verdict: "pass", comment: "Looks right" }));
  await using pi = await startPi(project, { extension: false, env, script });

  async function step(tool: string, args: Record<string, unknown>, status: string): Promise<void> {
    const { details, text } = await pi.call(tool, args);
    assert.equal(details?.ok ? details.status : text, status);
  }
  const unitId = "wave:add";
  const unit = { layer: "wave", slug: "add", objective: "Add two numbers" };
  const design = { summary: "One function", acceptance: ["2 + 3 is 5"], testCommand: "node add.test.cjs" };

  await step("cw_lead", { action: "create", input: unit }, "created");
  await step("cw_wave", { action: "design", unitId, input: design }, "designing");
  await step("cw_request_review", { unitId }, "design-reviewed");
  const commitHash = project.commit({
    "add.cjs": "module.exports = (a, b) => a + b;\n",
    "add.test.cjs": 'require("node:assert").equal(require("./add.cjs")(2, 3), 5);\n',
  });
  await step("cw_dev", { action: "execute", unitId, commitHash }, "executing");
  await step("cw_dev", { action: "test", unitId }, "tested");
  await step("cw_request_review", { unitId }, "exec-reviewed");
  await step("cw_wave", { action: "retrospect", unitId, input: { note: "Fine" } }, "retrospected");
  await step("cw_wave", { action: "closeout", unitId }, "closed");

  project.write({
    "add.cjs": "module.exports = (a, b = 0) => a + b;\n",
    "add.test.cjs": 'require("node:assert").equal(require("./add.cjs")(2), 2);\n',
  });
  const { details } = await pi.call("cw_submit", { summary: "Add to nothing", testCommand: "node add.test.cjs" });
  assertSigned(details);
  assert.equal(details.ok && details.data.red.outcome, "fails");

  const firstRequest = JSON.stringify(pi.requests[0]);
  assert.ok(firstRequest.includes("You have superpowers."), "the model got no bootstrap");
  assert.ok(firstRequest.includes("brainstorming/SKILL.md"), "the model was told of no skills");
}

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Workflow } from "pi-countersign";
import { expect, test } from "vitest";
import { repository } from "./repository.mjs";

test("uncommitted work is signed once a second session has read it and passed it", { timeout: 60_000 }, async () => {
  const cwd = repository();
  writeFileSync(join(cwd, "add.cjs"), "module.exports = (a, b) => a + b;");
  writeFileSync(join(cwd, "add.test.cjs"), 'require("node:assert").equal(require("./add.cjs")(2, 3), 5);');
  const workflow = new Workflow({ cwd });
  const [author, reviewer] = [{ sessionId: "author" }, { sessionId: "reviewer" }];
  const submission = { summary: "Add two numbers", testCommand: "node add.test.cjs" };

  const submitted = await workflow.submit(author, submission);
  expect(submitted).toMatchObject({ ok: true, data: { signed: false, checks: [{ passed: true }] } });

  const { unitId } = submitted;
  const status = await workflow.run(reviewer, { role: "review", action: "status", unitId });
  expect(status).toMatchObject({ dossier: expect.stringContaining("+module.exports = (a, b) => a + b;") });

  const pass = { role: "review", action: "exec-review", unitId, input: '{"verdict":"pass"}' } as const;
  expect(await workflow.run(author, pass)).toMatchObject({ code: "not_independent" });
  expect(await workflow.run(reviewer, pass)).toMatchObject({ status: "closed" });
  expect(await workflow.submit(author, submission)).toMatchObject({ data: { signed: true } });
});

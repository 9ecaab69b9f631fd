import { type Call, Workflow } from "pi-countersign";
import { expect, test } from "vitest";
import { repository } from "./repository.mjs";

test("a wave closes once a second session has signed its design and its code", { timeout: 60_000 }, async () => {
  const workflow = new Workflow({ cwd: repository(), engine: "builtin" });

  /** Gives the unit's new status, or the code of the refusal. */
  async function as(sessionId: string, call: Call, input?: object) {
    const result = await workflow.run({ sessionId }, { ...call, input: JSON.stringify(input) });
    return result.ok ? result.status : result.code;
  }
  const unitId = "wave:add";
  const unit = { layer: "wave", slug: "add", objective: "Add two numbers" };
  const design = { summary: "Use +", acceptance: ["2 + 3 is 5"], testCommand: "node add.test.cjs" };
  const pass = { verdict: "pass", comment: "Looks right" };

  expect(await as("author", { role: "lead", action: "create" }, unit)).toBe("created");
  expect(await as("author", { role: "wave", action: "design", unitId }, design)).toBe("designing");
  expect(await as("author", { role: "review", action: "design-review", unitId }, pass)).toBe("not_independent");
  // A pass counts only after `status`, whose result holds the dossier to judge.
  expect(await as("reviewer", { role: "review", action: "status", unitId })).toBe("designing");
  expect(await as("reviewer", { role: "review", action: "design-review", unitId }, pass)).toBe("design-reviewed");
  expect(await as("author", { role: "dev", action: "execute", unitId, commitHash: "HEAD" })).toBe("executing");
  expect(await as("author", { role: "dev", action: "test", unitId })).toBe("tested");
  expect(await as("reviewer", { role: "review", action: "status", unitId })).toBe("tested");
  expect(await as("reviewer", { role: "review", action: "exec-review", unitId }, pass)).toBe("exec-reviewed");
  expect(await as("author", { role: "wave", action: "retrospect", unitId }, { note: "Fine" })).toBe("retrospected");
  expect(await as("author", { role: "wave", action: "closeout", unitId })).toBe("closed");
});

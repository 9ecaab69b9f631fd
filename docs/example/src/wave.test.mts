import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Call, Workflow } from "pi-countersign";
import { expect, onTestFinished, test } from "vitest";

/** A git repository with one commit, which holds a passing test. */
function repository(): string {
  const cwd = mkdtempSync(join(tmpdir(), "example-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const git = (...args: string[]) => execFileSync("git", args, { cwd, stdio: "pipe" });
  writeFileSync(join(cwd, "add.test.cjs"), 'require("node:assert").equal(2 + 3, 5);');
  git("init");
  git("add", ".");
  git("-c", "user.name=Example", "-c", "user.email=example@example.invalid", "commit", "-m", "Add two numbers");
  return cwd;
}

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
  expect(await as("reviewer", { role: "review", action: "design-review", unitId }, pass)).toBe("design-reviewed");
  expect(await as("author", { role: "dev", action: "execute", unitId, commitHash: "HEAD" })).toBe("executing");
  expect(await as("author", { role: "dev", action: "test", unitId })).toBe("tested");
  expect(await as("reviewer", { role: "review", action: "exec-review", unitId }, pass)).toBe("exec-reviewed");
  expect(await as("author", { role: "wave", action: "retrospect", unitId }, { note: "Fine" })).toBe("retrospected");
  expect(await as("author", { role: "wave", action: "closeout", unitId })).toBe("closed");
});

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";

/** A git repository with one commit, which holds a passing test. */
export function repository(): string {
  const cwd = mkdtempSync(join(tmpdir(), "example-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const git = (...args: string[]) => execFileSync("git", args, { cwd, stdio: "pipe" });
  writeFileSync(join(cwd, "add.test.cjs"), 'require("node:assert").equal(2 + 3, 5);');
  git("init");
  git("add", ".");
  git("-c", "user.name=Example", "-c", "user.email=example@example.invalid", "commit", "-m", "Add two numbers");
  return cwd;
}

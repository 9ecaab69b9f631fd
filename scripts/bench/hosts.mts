// What the package costs in Claude Code and Codex: each hook's process, and the bytes in a request.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { runIsolated, whyNotIsolated } from "../hosts/install.mts";
import { createProject, PACKAGE_DIR } from "../support/project.mts";
import { median, milliseconds, type Row } from "./measure.mts";
import { projectOf, sourceFile } from "./sizes.mts";

const ROUNDS = 60;

/** A turn that edits a file and is sent back. The hooks need their order, so Node's own start is timed beside each. */
async function hooks(): Promise<Row[]> {
  using project = projectOf(500);
  const { cwd, env } = project;
  project.commit({ ".countersign/policy.json": "{}" });
  project.git("switch", "-c", "work");
  const edit = { tool_name: "Bash", tool_use_id: "1", tool_input: { command: `sed -i s/a/b/ ${sourceFile(0)}` } };
  const steps = [
    { work: "A hook: the bootstrap", event: { hook_event_name: "SessionStart" }, output: /tool mapping/ },
    { work: "A hook: a prompt", event: { hook_event_name: "UserPromptSubmit", prompt: "Mend it" }, output: /^$/ },
    { work: "A hook: before a command", event: { hook_event_name: "PreToolUse", ...edit }, output: /^$/ },
    { work: "A hook: after a command", event: { hook_event_name: "PostToolUse", ...edit }, output: /^$/ },
    { work: "A hook: the reminder", event: { hook_event_name: "Stop" }, output: /no reviewer has signed/ },
  ].map((step) => ({ ...step, ours: [] as number[], theirs: [] as number[] }));
  const node = (args: string[], input = ""): string =>
    execFileSync(process.execPath, args, { cwd, env, input, encoding: "utf8" });
  for (let round = 0; round < ROUNDS; round++) {
    for (const { event, output, ours, theirs } of steps) {
      if (event.hook_event_name === "PostToolUse") project.write({ [sourceFile(0)]: `// edit ${round}\n` });
      const input = JSON.stringify({ ...event, session_id: "session", cwd });
      theirs.push(await milliseconds(() => node(["-e", "0"])));
      ours.push(
        await milliseconds(() =>
          assert.match(node([join(PACKAGE_DIR, "cli/countersign-hook.js"), "claude"], input), output),
        ),
      );
    }
  }
  return steps.map(({ work, ours, theirs }) => ({
    work,
    ours: median(ours),
    beside: "`node -e 0`",
    theirs: median(theirs),
    unit: "ms",
    target: 2.5,
  }));
}

function requests(): Row[] {
  const reason = whyNotIsolated();
  if (reason) {
    console.error(`The bytes in a request are not measured. ${reason}`);
    return [];
  }
  using project = createProject({ git: false });
  const file = join(project.root, "bytes.json");
  assert.equal(runIsolated([join(PACKAGE_DIR, "scripts/hosts/bytes.mts"), file]), 0);
  const { claude, codex, pi } = JSON.parse(readFileSync(file, "utf8"));
  const row = (host: string, ours: number): Row => ({
    work: `Added to a request of ${host}`,
    ours,
    beside: "of Pi",
    theirs: pi,
    unit: "bytes",
    target: 1,
  });
  return [row("Claude Code", claude), row("Codex", codex)];
}

export async function hosts(): Promise<Row[]> {
  return [...(await hooks()), ...requests()];
}

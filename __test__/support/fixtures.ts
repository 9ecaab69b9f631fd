// What most tests start from. Everything made here is cleaned up when its test ends.
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { Workflow } from "../../api/index.js";
import { startPi } from "../../scripts/support/pi.mts";
import { createProject } from "../../scripts/support/project.mts";
import { ledgerPath } from "../../scripts/support/wave.mts";
import { builtin, check } from "./engines.ts";

export const PASS = { verdict: "pass", comment: "Looks right" };
export const FAIL = { verdict: "fail", comment: "- Negative numbers are wrong" };

export function scratch(engine = builtin, options = {}) {
  const project = createProject(options);
  if (engine.program) project.install("cw", engine.program);
  onTestFinished(() => project[Symbol.dispose]());
  return project;
}

export async function openPi(project, options) {
  const pi = await startPi(project, options);
  onTestFinished(() => pi[Symbol.asyncDispose]());
  return pi;
}

/** A session of the typed API that is called like a Pi. */
export function apiSession(project, sessionId, options = {}) {
  const workflow = new Workflow({ cwd: project.cwd, env: project.env, ...options });
  return {
    workflow,
    async call(tool, { input, ...rest }, runOptions) {
      const call = { role: tool.slice(3), ...rest, input: typeof input === "object" ? JSON.stringify(input) : input };
      const details = await workflow.run({ sessionId }, call, runOptions);
      return { details, isError: !details.ok, text: details.ok ? details.stdout : details.error };
    },
  };
}

export function ok({ details, isError, text }) {
  expect(isError, text).toBe(false);
  return details;
}

export function refused({ details, isError, text }, code, words = "") {
  expect({ isError, code: details?.code }, text).toEqual({ isError: true, code });
  expect(text).toMatch(words);
}

/** The steps of one wave, as `author` and `reviewer` take them. */
export function wave({ project, engine = builtin, author, reviewer, slug = "add", unitId = engine.id(slug), dir }) {
  const by = (session, tool, action, rest) => session.call(tool, { action, unitId, ...rest });
  /** A pass counts only after the dossier. */
  const judge = async (session, action, input) => {
    if (input.verdict !== "fail") await by(session, "cw_review", "status");
    return by(session, "cw_review", action, { input });
  };
  let commits = 0;
  const steps = {
    unitId,
    create: () => author.call("cw_lead", { action: "create", input: { layer: "wave", slug, objective: `Do ${slug}` } }),
    design: (command = check(slug), summary) =>
      by(author, "cw_wave", "design", { input: engine.design(command, summary) }),
    replan: (command) => by(author, "cw_wave", "replan", { input: engine.replan(command) }),
    reviewDesign: (input = PASS, session = reviewer) => judge(session, "design-review", input),
    /** cw 2.x wants a test to fail on the commit's parent, so right code always follows wrong code. */
    commit(content = "right") {
      if (content === "right") project.commit({ [`${slug}.txt`]: `draft ${++commits}\n` }, dir);
      return project.commit({ [`${slug}.txt`]: `${content} ${++commits}\n` }, dir);
    },
    execute: (commitHash = steps.commit()) => by(author, "cw_dev", "execute", { commitHash }),
    test: () => by(author, "cw_dev", "test", { input: engine.test }),
    reviewCode: (input = PASS, session = reviewer) => judge(session, "exec-review", input),
    retrospect: () => by(author, "cw_wave", "retrospect", { input: engine.retrospect(unitId) }),
    closeout: () => by(author, "cw_wave", "closeout"),
    abort: () => by(author, "cw_lead", "abort", { input: { reason: "-not needed" } }),
    status: () => by(author, "cw_dev", "status"),
    dossier: () => by(reviewer, "cw_review", "status"),
    /** Takes the ordinary steps from `first` to `last`, each of which must succeed. */
    async run(first, last) {
      const order = ["create", "design", "reviewDesign", "execute", "test", "reviewCode", "retrospect", "closeout"];
      let details;
      for (const step of order.slice(order.indexOf(first), order.indexOf(last) + 1)) details = ok(await steps[step]());
      return details;
    },
  };
  return steps;
}

/** A wave that is driven through the typed API. */
export function apiWave(engine = builtin, options = {}, project = scratch(engine)) {
  const [author, reviewer] = ["author", "reviewer"].map((name) => apiSession(project, name, options));
  return { project, author, reviewer, ...wave({ project, engine, author, reviewer }) };
}

export { ledgerPath };

export function ledgerEvents(project) {
  return readFileSync(ledgerPath(project), "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
}

/** Makes the ledger's code reviews what an earlier release stored for a program that had not asked for the dossier. */
export function storeAsUnseen(project) {
  let prev = "";
  const lines = ledgerEvents(project).map((event) => {
    const line = JSON.stringify({ ...event, ...(event.action === "exec-review" && { seen: false }), prev });
    prev = createHash("sha256").update(line).digest("hex");
    return `${line}\n`;
  });
  writeFileSync(ledgerPath(project), lines.join(""));
}

/** A zombie has ended, and only waits for an init that may be slow to collect it. */
export function isAlive(pid) {
  try {
    process.kill(pid, 0);
    return !existsSync("/proc/self") || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** A test command whose grandchild ignores SIGTERM, announces its pid, and never ends. */
export function stubbornCommand(project) {
  const file = join(project.root, "pid");
  project.write(
    { "stubborn.sh": `trap '' TERM\necho $$ >${file}.new && mv ${file}.new ${file}\nexec sleep 600\n` },
    project.root,
  );
  return {
    command: `sh ${project.root}/stubborn.sh & wait`,
    async started() {
      await expect.poll(() => existsSync(file)).toBe(true);
      const pid = Number(readFileSync(file, "utf8"));
      expect(isAlive(pid)).toBe(true);
      return pid;
    },
  };
}

export const expectEnded = (pid) => expect.poll(() => isAlive(pid)).toBe(false);

export const REVIEWER_TOOLS = ["dossier", "find", "grep", "ls", "read", "verdict"];

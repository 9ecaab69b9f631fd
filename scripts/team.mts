// Plays a team with a bare remote and the packed tarball, set up as docs/teams.md says.
// The model is scripted. Git, the checks, the hook and the reviewing Pi are real.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { globSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import type * as Api from "../api/index.js";
import { pack } from "./dist/pack.mts";
import { registryAccess } from "./installs/run.mts";
import { serveModel, withReviewer } from "./support/model.mts";
import { configure, PI_CLI } from "./support/pi.mts";
import { createProject, PACKAGE_DIR } from "./support/project.mts";
import { recordFile, recordOf } from "./support/records.mts";
import { succeeded } from "./support/wave.mts";

interface Outcome {
  status: number | null;
  output: string;
}

const { values } = parseArgs({ options: { from: { type: "string" } } });

using project = createProject();
const { root } = project;
const remote = `file://${join(root, "remote.git")}`;
const binaries = globSync("*.node", { cwd: PACKAGE_DIR }).map((name) => join(PACKAGE_DIR, name));
const tarball = values.from ? resolve(values.from) : pack(binaries, root);
const access = registryAccess();

/** That of a machine with its own folder for what npm installs globally. */
const machine = (name: string): Record<string, string> => ({
  ...project.env,
  PATH: [join(root, name, "bin"), project.env.PATH].join(delimiter),
  PACKAGE: tarball,
  npm_config_prefix: join(root, name),
  ...access,
  npm_config_audit: "false",
  npm_config_update_notifier: "false",
});
const env = machine("laptop");

/** It must not block, since this process also serves the model. */
async function shell(script: string, cwd: string, variables: object = {}): Promise<Outcome> {
  const child = spawn("bash", ["-ec", `exec 2>&1\n${script}`], { cwd, env: { ...env, ...variables } });
  let output = "";
  child.stdin.end();
  child.stdout.on("data", (text) => (output += text));
  const [status] = await once(child, "close");
  return { status, output };
}

async function step(title: string, outcome: Promise<Outcome>, code: number, text: RegExp): Promise<void> {
  const { status, output } = await outcome;
  console.log(`\n${title}: exit ${status}\n${output.trimEnd().replaceAll(/^/gm, "    ")}`);
  assert.equal(status, code);
  assert.match(output, text);
}

const manual = readFileSync(join(PACKAGE_DIR, "docs/teams.md"), "utf8");
const [install = "", init = "", submit = ""] = [...manual.matchAll(/```sh\n(.*?)```/gs)].map(([, block]) => block);
const job = /- run: \|\n(.*?)```/s.exec(manual)?.[1] ?? "";

/** Functions that stand far enough apart to merge. */
const NAMES = ["add", "subtract", "double", "halve", "square", "negate", "floor", "ceil"];
const calc = (bodies: Record<string, string>): Record<string, string> => ({
  "src/calc.js": NAMES.map((name) => `exports.${name} = ${bodies[name] ?? "null"};\n`).join("\n// Next\n\n"),
});
const [ADD, SUBTRACT] = ["(a, b) => a + b", "(a, b) => a - b"];

project.commit({ ...calc({}), "package.json": JSON.stringify({ scripts: { test: "node --check src/calc.js" } }) });
await step("The package is installed", shell(install, root), 0, /added/);
await step("A policy is proposed", shell(init, project.cwd), 0, /npm run test/);
project.git("add", "--all");
project.git("commit", "-m", "Add a policy");
project.git("clone", "--bare", ".", join(root, "remote.git"));
const { Workflow }: typeof Api = createRequire(join(root, "laptop/lib/index.js"))("pi-countersign");

const judge = (dossier: string): object =>
  dossier.includes("process.env")
    ? { verdict: "fail", findings: [{ severity: "blocker", file: "src/leak.js", line: 1, text: "It prints secrets." }] }
    : { verdict: "pass" };
const model = await serveModel(withReviewer(judge), assert.ifError);
configure(project, model.baseUrl);
project.install("pi", PI_CLI);

function clone(name: string) {
  const cwd = join(root, name);
  project.git("clone", remote, cwd);
  const git = (...args: string[]): string => project.git("-C", cwd, ...args);
  git("config", "user.name", name);
  const start = (branch: string, files: Record<string, string>): void => {
    git("switch", "--no-track", "-c", branch, "origin/main");
    project.write(files, cwd);
  };
  const commit = (subject: string): string => (git("add", "--all"), git("commit", "--allow-empty", "-m", subject));
  return {
    cwd,
    git,
    start,
    commit,
    run: (script: string, variables?: object) => shell(script, cwd, variables),

    /** As an agent: writes the files on a new branch, has them reviewed, and commits whatever that leaves. */
    async work(branch: string, files: Record<string, string>, verdict: "pass" | "fail"): Promise<void> {
      start(branch, files);
      const workflow = new Workflow({ cwd, env, engine: "builtin" });
      const { unitId } = succeeded(await workflow.submit({ sessionId: name }, { summary: `Work on ${branch}` }));
      const reviewer = { sessionId: `${name}-reviewer`, model: "scripted" };
      succeeded(await workflow.run(reviewer, { role: "review", action: "status", unitId }));
      const input = JSON.stringify({ verdict, comment: `A scripted ${verdict}` });
      succeeded(await workflow.run(reviewer, { role: "review", action: "exec-review", unitId, input }));
      git("add", "src");
      git("commit", "-m", `Work on ${branch}`);
      commit("Add the sign-off");
    },
  };
}

let runs = 0;

/** Runs a job on a new runner, in a clone of that branch and the target alone. Its output ends with the job's page. */
function onRunner(branch: string, script: string, variables: object = {}): Promise<Outcome> {
  const runner = join(root, `runner-${++runs}`);
  const cwd = join(runner, "work");
  project.git("clone", "--single-branch", "--branch", branch, remote, cwd);
  project.git("-C", cwd, "fetch", "origin", "main:refs/remotes/origin/main");
  const own = { ...machine(`runner-${runs}`), RUNNER_TEMP: runner, GITHUB_STEP_SUMMARY: join(runner, "page.md") };
  const atEnd = `trap 'cat "$GITHUB_STEP_SUMMARY"; test ! -e .git/countersign || exit 9' EXIT`;
  return shell(`${atEnd}\n${script}`, cwd, { ...own, BASE: "origin/main", ...variables });
}

const action = (branch: string, review: string): Promise<Outcome> =>
  onRunner(branch, 'bash "$GITHUB_ACTION_PATH/action/verify.sh"', {
    GITHUB_ACTION_PATH: PACKAGE_DIR,
    COUNTERSIGN_BASE: "refs/remotes/origin/main",
    COUNTERSIGN_HEAD: "HEAD",
    COUNTERSIGN_PACKAGE: tarball,
    COUNTERSIGN_REVIEW: review,
    COUNTERSIGN_MODEL: "scripted/second",
  });

// Two agents change the same file at once.
const [ada, ben] = [clone("ada"), clone("ben")];
for (const person of [ada, ben]) assert.equal((await person.run("countersign hook install")).status, 0);
await Promise.all([
  ada.work("add", calc({ add: ADD }), "pass"),
  ben.work("subtract", calc({ subtract: SUBTRACT }), "pass"),
]);
await step("Ada pushes", ada.run("git push origin add"), 0, /add may be pushed/);
await step("Ben pushes", ben.run("git push origin subtract"), 0, /subtract may be pushed/);

const start = ada.git("rev-parse", "origin/main");
ada.git("push", "origin", "add:main");
ben.git("pull", "--rebase", "origin", "main");
ben.git("reset", "--soft", "origin/main");
ben.git("commit", "-m", "Subtract");
await step("Ben rebases and squashes", ben.run("git push --force origin subtract"), 0, /may be pushed/);
await step(
  "The job verifies that",
  onRunner("subtract", job),
  0,
  /ben[^]*older base[^]*\*\*Signed\*\* `change:subtract`/,
);
await step("And both together", onRunner("subtract", job, { BASE: start }), 0, /(?=[^]*change:add)[^]*change:subtract/);

project.write(calc({ add: ADD, subtract: SUBTRACT.replace("- b", "-  b") }), ben.cwd);
ben.git("commit", "--all", "--amend", "--no-edit");
ben.git("push", "--force", "--no-verify", "origin", "subtract");
await step("One more space", onRunner("subtract", job), 1, /::error .*file=src\/calc\.js[^]*- `src\/calc\.js`/);

await ada.work("rejected", { "src/divide.js": "module.exports = (a, b) => a * b;\n" }, "fail");
await step("Ada pushes rejected code", ada.run("git push origin rejected"), 1, /✗ src\/divide\.js/);
assert.equal(ada.git("ls-remote", "origin", "rejected"), "");

// A colleague with no agent signs five branches from a shell, and a queue squashes them all.
const cy = clone("cy");
const queued = NAMES.slice(2, 7);
for (const name of queued) {
  cy.start(name, calc({ add: ADD, [name]: "(a) => a" }));
  await step(`Cy signs ${name}`, cy.run(submit), 0, /is signed by .*\(model\)[^]*npm run test/);
  cy.commit(name);
}
assert.equal(model.requests.length, queued.length);
cy.start("queue", {});
for (const name of queued.toReversed()) {
  cy.git("merge", "--squash", name);
  cy.commit(name);
}
cy.git("push", "origin", "queue");
await step("A queue of five", onRunner("queue", job), 0, /(\*\*Signed\*\*[^]*?Written by `cy`[^]*?){5}/);

const bot = clone("bot");
bot.start("bump", { "package-lock.json": '{"lockfileVersion":3}\n' });
bot.commit("Bump");
bot.git("push", "origin", "bump");
await step("A bot's lock file", action("bump", "false"), 1, /countersign submit/);
await step(
  "The same, reviewed in CI",
  action("bump", "true"),
  0,
  /Reviewed by .*\(second\).*package-lock\.json\n +No check ran/,
);

const forger = clone("forger");
forger.start("forged", { "src/leak.js": "console.log(process.env);\n" });
forger.commit("Tidy");
const checks = [{ name: "test", command: "npm run test", cwd: ".", passed: true }];
project.write(
  recordFile(recordOf({ ...project, cwd: forger.cwd, git: forger.git }, "origin/main", { checks })),
  forger.cwd,
);
forger.commit("Add a record");
forger.git("push", "origin", "forged");
await step("A forged record is believed", action("forged", "true"), 0, /Signed: /);
await step("Unless none is", action("forged", "all"), 1, /::error .*file=src\/leak\.js,line=1::It prints secrets/);

model.close();
console.log("\nok      team");

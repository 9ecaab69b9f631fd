// Plays a team with a bare remote and the packed tarball. The reviewer is scripted; git, the checks and the hook are real.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, globSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import type * as Api from "../api/index.js";
import { pack } from "./dist/pack.mts";
import { run } from "./installs/run.mts";
import { createProject, PACKAGE_DIR } from "./support/project.mts";
import { succeeded } from "./support/wave.mts";

const { values } = parseArgs({ options: { from: { type: "string" } } });

using project = createProject();
const { root } = project;
const env = { ...project.env, npm_config_offline: "true", npm_config_update_notifier: "false" };
const remote = `file://${join(root, "remote.git")}`;

const binaries = globSync("*.node", { cwd: PACKAGE_DIR }).map((name) => join(PACKAGE_DIR, name));
const tarball = values.from ? resolve(values.from) : pack(binaries, root);
// Above every clone, so that `npx` finds it from each.
run("npm", ["install", "--prefix", ".", "--ignore-scripts", "--no-audit", tarball], { cwd: root, env });
const { Workflow }: typeof Api = createRequire(join(root, "index.js"))("pi-countersign");

function clone(name: string) {
  const cwd = join(root, name);
  project.git("clone", remote, cwd);
  const attempt = (program: string, args: string[], options: object = {}) => {
    const { status, stdout, stderr } = spawnSync(program, args, { cwd, env, encoding: "utf8", ...options });
    return { status, output: stdout + stderr };
  };
  const git = (...args: string[]): string => project.git("-C", cwd, ...args);
  return {
    cwd,
    git,
    attempt,
    countersign: (...args: string[]) =>
      attempt("npx", ["--no", "--", "countersign", ...args], { cwd: join(cwd, "src") }),

    /** Writes the files on a new branch, has them reviewed, and commits whatever that leaves. */
    async work(branch: string, files: Record<string, string>, verdict: "pass" | "fail"): Promise<void> {
      git("switch", "--no-track", "-c", branch, "origin/main");
      project.write(files, cwd);
      const workflow = new Workflow({ cwd, env, engine: "builtin" });
      const { unitId } = succeeded(await workflow.submit({ sessionId: name }, { summary: `Work on ${branch}` }));
      const reviewer = { sessionId: `${name}-reviewer`, model: "scripted" };
      succeeded(await workflow.run(reviewer, { role: "review", action: "status", unitId }));
      const input = JSON.stringify({ verdict, comment: `A scripted ${verdict}` });
      succeeded(await workflow.run(reviewer, { role: "review", action: "exec-review", unitId, input }));
      git("add", "src");
      git("commit", "-m", `Work on ${branch}`);
      git("add", "--all");
      git("commit", "--allow-empty", "-m", "Add the sign-off");
    },
  };
}

function step(
  title: string,
  { status, output }: { status: number | null; output: string },
  code: number,
  text: RegExp,
) {
  console.log(`\n${title}: exit ${status}\n${output.trimEnd().replaceAll(/^/gm, "    ")}`);
  assert.equal(status, code);
  assert.match(output, text);
}

const calc = (add: string, subtract: string): Record<string, string> => ({
  "src/calc.js": `exports.add = ${add};\n\nexports.zero = 0;\n\nexports.subtract = ${subtract};\n`,
});
const [ADD, SUBTRACT] = ["(a, b) => a + b", "(a, b) => a - b"];
const policy = { checks: [{ name: "syntax", run: "node --check src/calc.js" }], share: true };
project.commit({ ...calc("null", "null"), ".countersign/policy.json": JSON.stringify(policy) });
project.git("clone", "--bare", ".", join(root, "remote.git"));

// Two people change the same file at once.
const [ada, ben] = [clone("ada"), clone("ben")];
for (const person of [ada, ben]) assert.equal(person.countersign("hook", "install").status, 0);
await Promise.all([ada.work("add", calc(ADD, "null"), "pass"), ben.work("subtract", calc("null", SUBTRACT), "pass")]);
step("Ada pushes", ada.attempt("git", ["push", "origin", "add"]), 0, /add may be pushed/);
step("Ben pushes", ben.attempt("git", ["push", "origin", "subtract"]), 0, /subtract may be pushed/);

const start = ada.git("rev-parse", "origin/main");
ada.git("push", "origin", "add:main");
ben.git("pull", "--rebase", "origin", "main");
ben.git("reset", "--soft", "origin/main");
ben.git("commit", "-m", "Subtract");
step("Ben rebases and squashes", ben.attempt("git", ["push", "--force", "origin", "subtract"]), 0, /may be pushed/);

const ci = clone("ci");
ci.git("switch", "subtract");
step("A fresh clone verifies Ada's work", ci.countersign("verify", "--base", start, "--head", "origin/add"), 0, /ada/);
step("And Ben's", ci.countersign("verify"), 0, /ben[^]*older base/);
step("And both together", ci.countersign("verify", "--base", start), 0, /(?=[^]*change:add)[^]*change:subtract/);
assert(!existsSync(join(ci.cwd, ".git/countersign/ledger.jsonl")));

/** Runs the Action's step as a runner would, and gives what it put on the job's page. */
function action(title: string, code: number): string {
  const page = join(root, `summary-${code}.md`);
  const variables = {
    RUNNER_TEMP: root,
    GITHUB_ACTION_PATH: PACKAGE_DIR,
    GITHUB_STEP_SUMMARY: page,
    COUNTERSIGN_BASE: "refs/remotes/origin/main",
    COUNTERSIGN_HEAD: "HEAD",
    COUNTERSIGN_PACKAGE: tarball,
  };
  const result = ci.attempt("bash", [join(PACKAGE_DIR, "action/verify.sh")], { env: { ...env, ...variables } });
  step(title, result, code, /::stop-commands::(.+)\n[^]*::\1::/);
  return readFileSync(page, "utf8");
}
assert.match(action("The Action's script", 0), /\*\*Signed\*\* `change:subtract`/);

project.write(calc(ADD, SUBTRACT.replace("- b", "-  b")), ci.cwd);
ci.git("commit", "--all", "--amend", "--no-edit");
step("One more space", ci.countersign("verify"), 1, /✗ src\/calc\.js\n/);
assert.match(action("The Action's script again", 1), /- `src\/calc\.js`/);

await ada.work("rejected", { "src/divide.js": "module.exports = (a, b) => a * b;\n" }, "fail");
step("Ada pushes rejected code", ada.attempt("git", ["push", "origin", "rejected"]), 1, /✗ src\/divide\.js/);
assert.equal(ada.git("ls-remote", "origin", "rejected"), "");
console.log("\nok      team");

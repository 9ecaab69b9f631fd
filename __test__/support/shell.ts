// The `countersign` command in a shell that has a real Pi, with a scripted model, to review.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { serveModel, withReviewer } from "../../scripts/support/model.mts";
import { configure, PI_CLI } from "../../scripts/support/pi.mts";
import { PACKAGE_DIR } from "../../scripts/support/project.mts";
import { scratch } from "./fixtures.ts";
import { POLICY } from "./submit.ts";

export const CLI = join(PACKAGE_DIR, "cli/countersign.js");

/** On the branch `work`. */
export function shell(policy = {}, onMain = {}) {
  const project = scratch();
  project.commit({ [POLICY]: JSON.stringify({ share: true, ...policy }), ...onMain });
  project.git("switch", "-c", "work");
  function start(program, args, env = {}) {
    const child = spawn(program, args, { cwd: project.cwd, env: { ...project.env, ...env } });
    const seen = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) child[name].on("data", (text) => (seen[name] += text));
    return Object.assign(
      once(child, "close").then(([status]) => ({ status, ...seen, text: seen.stdout + seen.stderr })),
      { child, seen },
    );
  }
  const it = {
    ...project,
    cli: (args, env) => start(process.execPath, [CLI, ...args], env),
    /** In a pseudo-terminal, where `answer` is typed once there is a question. */
    terminal(words, answer, env) {
      const run = start("script", ["-qec", `node ${CLI} ${words}`, "/dev/null"], env);
      run.child.stdout.on("data", (text) => String(text).includes("[y/N]") && run.child.stdin.write(`${answer}\n`));
      return run;
    },
    settings: (settings) => project.write({ "countersign.json": JSON.stringify(settings) }, project.agentDir),
    /** Gives the model's requests. */
    async withPi(script) {
      const model = await serveModel(script, (error) => console.error(error));
      onTestFinished(model.close);
      configure(project, model.baseUrl, { settings: { retry: { enabled: false } } });
      project.install("pi", PI_CLI);
      return model.requests;
    },
    withJudge: (judge) => it.withPi(withReviewer(judge)),
    /** A reviewer of the user's own, as a shell script. */
    withCommand(body, ...words) {
      project.write({ "review.sh": body }, project.root);
      it.settings({ reviewer: ["sh", join(project.root, "review.sh"), ...words] });
    },
  };
  return it;
}

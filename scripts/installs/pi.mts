// The two installs into Pi: the prebuilt tarball, and a git URL that is compiled on the spot.
import assert from "node:assert/strict";
import { existsSync, globSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { PI_CLI } from "../support/pi.mts";
import { createProject, PACKAGE_DIR, type Project } from "../support/project.mts";
import { registryAccess, run } from "./run.mts";
import { signAndClose } from "./work.mts";

/** Pi refuses a `file:` URL, so git is told to read this one from the checkout. */
const GIT_URL = "https://git.example.invalid/local/pi-countersign";

/** The project's environment, with only Node, git, npm and sh on PATH. */
function withoutRust(project: Project): Record<string, string> {
  for (const name of ["npm", "sh"]) {
    const candidates = (process.env.PATH ?? "").split(delimiter).map((dir) => join(dir, name));
    project.install(name, candidates.find(existsSync) ?? assert.fail(`${name} is not on PATH`));
  }
  return { ...project.env, PATH: project.bin };
}

/** The project's environment, with this user's Rust and whatever cargo needs to reach its registry. */
function withRust(project: Project): NodeJS.ProcessEnv {
  const homes = { CARGO_HOME: join(homedir(), ".cargo"), RUSTUP_HOME: join(homedir(), ".rustup") };
  return { ...homes, ...process.env, ...project.env };
}

function piInstall({ cwd }: Project, source: string, env: NodeJS.ProcessEnv): void {
  run(process.execPath, [PI_CLI, "install", source], { cwd, env: { ...env, ...registryAccess() } });
}

export async function checkTarball(tarball: string): Promise<void> {
  using project = createProject();
  const env = withoutRust(project);
  piInstall(project, `npm:pi-countersign@file:${tarball}`, { ...env, npm_config_ignore_scripts: "true" });

  const manifest = readFileSync(join(project.agentDir, "npm/node_modules/pi-countersign/package.json"), "utf8");
  assert.equal(JSON.parse(manifest).scripts, undefined);
  await signAndClose(project, env);
}

export async function checkGit(): Promise<void> {
  using project = createProject();
  project.git("config", "--global", `url.${pathToFileURL(PACKAGE_DIR)}.insteadOf`, GIT_URL);
  const env = withoutRust(project);
  assert.throws(() => piInstall(project, `git:${GIT_URL}`, env), /cargo is missing.*Install Rust/s);

  piInstall(project, `git:${GIT_URL}`, withRust(project));
  const [addon] = globSync("git/*/local/pi-countersign/*.node", { cwd: project.agentDir });
  assert.ok(addon, "the install left no addon");
  const napiCli = join(project.agentDir, dirname(addon), "node_modules/@napi-rs/cli");
  assert.ok(!existsSync(napiCli), "the addon was not built by plain cargo");
  await signAndClose(project, env);
}

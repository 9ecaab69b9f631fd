// Our own copies of Claude Code and Codex, the packed tarball, and a place to run them that has only loopback.
import { spawnSync } from "node:child_process";
import { existsSync, globSync, mkdirSync, mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pack } from "../dist/pack.mts";
import { run } from "../installs/run.mts";
import { PACKAGE_DIR } from "../support/project.mts";

export const VERSIONS = { claude: "2.1.358", codex: "0.177.3" };
export type HostName = keyof typeof VERSIONS;

/** The hosts' programs, and the folder of the installed package. */
export type Installed = Record<HostName | "package", string>;

const NPM_INSTALL = ["install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix", "."];

const UNSHARE = [...(process.getuid?.() === 0 ? [] : ["--user", "--map-root-user"]), "--net"];
const ISOLATED = [...UNSHARE, "sh", "-c", 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"', "sh"];

/** Nothing, if the network can be cut off here. */
export function whyNotIsolated(): string | undefined {
  const { error, status, stderr } = spawnSync("unshare", [...ISOLATED, "true"], { encoding: "utf8" });
  if (status === 0) return undefined;
  return `These hosts run only in a network namespace, which needs Linux, unshare and ip: ${error?.message ?? stderr.trim()}`;
}

/** It is kept for the next run. */
function installHost(name: HostName, version: string): string {
  const dir = join(PACKAGE_DIR, "target/hosts", `${name}-${version}`);
  const [from, program] = {
    claude: ["@anthropic-ai/claude-code", "@anthropic-ai/claude-code-linux-*/claude"] as const,
    codex: ["@openai/codex", "@openai/codex-linux-*/vendor/*/*/codex"] as const,
  }[name];
  if (!existsSync(join(dir, "package-lock.json"))) {
    mkdirSync(dir, { recursive: true });
    run("npm", [...NPM_INSTALL, `${from}@${version}`], { cwd: dir, env: process.env });
  }
  const [found] = globSync(join(dir, "node_modules", program));
  if (!found) throw new Error(`${from}@${version} has no program for this machine.`);
  return found;
}

/** Runs Node with an empty environment and no network. Gives its exit code. */
export function runIsolated(args: string[], versions = VERSIONS, tarball?: string): number {
  using scratch = mkdtempDisposableSync(join(tmpdir(), "countersign-hosts-"));
  const packed = tarball ?? pack(globSync(join(PACKAGE_DIR, "*.node")), scratch.path);
  run("npm", [...NPM_INSTALL, "--prefer-offline", packed], { cwd: scratch.path, env: process.env });
  const installed: Installed = {
    claude: installHost("claude", versions.claude),
    codex: installHost("codex", versions.codex),
    package: join(scratch.path, "node_modules/pi-countersign"),
  };
  const env = {
    PATH: process.env.PATH,
    HOME: scratch.path,
    COUNTERSIGN_TEST_HOSTS: JSON.stringify(installed),
  };
  const options = { cwd: PACKAGE_DIR, env, stdio: "inherit" } as const;
  return spawnSync("unshare", [...ISOLATED, process.execPath, ...args], options).status ?? 1;
}

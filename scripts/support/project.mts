// A scratch git repository with a home directory of its own, for tests, the demo and the benchmarks.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";

export const PACKAGE_DIR: string = join(import.meta.dirname, "../..");

export interface Project extends Disposable {
  root: string;
  cwd: string;
  agentDir: string;
  /** First on PATH. */
  bin: string;
  /** A whole environment. Its PATH has Node and git, and no `cw` or coding agent. */
  env: Record<string, string>;
  git(...args: string[]): string;
  write(files: Record<string, string | Uint8Array>, dir?: string): void;
  /** Writes and commits the files, and gives the commit's hash. */
  commit(files: Record<string, string>, dir?: string): string;
  /** Makes `program` available on PATH as `name`. */
  install(name: string, program: string): void;
}

export function createProject({ git: withGit = true } = {}): Project {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "countersign-")));
  const made = (name: string): string => mkdirSync(join(root, name), { recursive: true }) ?? join(root, name);
  const [cwd, agentDir, bin] = [made("repo"), made("agent"), made("bin")];
  const dirs = (process.env.PATH ?? "").split(delimiter);
  const has = (dir: string, name: string): boolean => existsSync(join(dir, name));
  const env = {
    PATH: [bin, ...dirs.filter((dir) => !["cw", "pi", "claude", "codex"].some((name) => has(dir, name)))].join(
      delimiter,
    ),
    HOME: made("home"),
    TMPDIR: made("tmp"),
    PI_CODING_AGENT_DIR: agentDir,
    PI_OFFLINE: "1",
  };
  writeFileSync(
    join(env.HOME, ".gitconfig"),
    "[user]\nname = Scratch\nemail = scratch@example.invalid\n[init]\ndefaultBranch = main\n",
  );

  const project: Project = {
    root,
    cwd,
    agentDir,
    bin,
    env,
    git: (...args) => execFileSync("git", args, { cwd, env, encoding: "utf8", stdio: "pipe" }).trim(),
    write(files, dir = cwd) {
      for (const [name, content] of Object.entries(files)) {
        mkdirSync(dirname(join(dir, name)), { recursive: true });
        writeFileSync(join(dir, name), content);
      }
    },
    commit(files, dir = cwd) {
      project.write(files, dir);
      project.git("-C", dir, "add", "--", ...Object.keys(files));
      project.git("-C", dir, "commit", "-m", `Write ${Object.keys(files).join(", ")}`);
      return project.git("-C", dir, "rev-parse", "HEAD");
    },
    install(name, program) {
      rmSync(join(bin, name), { force: true });
      symlinkSync(program, join(bin, name));
    },
    [Symbol.dispose]: () => rmSync(root, { recursive: true, force: true, maxRetries: 5 }),
  };
  project.install("node", process.execPath);
  project.install("git", join(dirs.find((dir) => has(dir, "git")) ?? "", "git"));
  if (withGit) {
    project.git("init");
    project.commit({ "README.md": "A scratch project.\n" });
  }
  return project;
}

/** Puts a shell script on the project's PATH that passes for cw and then runs `body`. */
export function installCw(project: Project, version: string, body: string): void {
  const probe = `case $1 in --version) exec echo ${version} ;; --help) exec echo design-review, review submit ;; esac`;
  writeFileSync(join(project.bin, "cw"), `#!/bin/sh\n${probe}\n${body}\n`, { mode: 0o755 });
}

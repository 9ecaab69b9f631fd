// The install as a library: a copy of docs/example gets the tarball from npm and runs its own tests.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { createProject, PACKAGE_DIR } from "../support/project.mts";
import { run } from "./run.mts";

export function checkLibrary(tarball: string): void {
  using project = createProject();
  const { cwd, env } = project;
  cpSync(join(PACKAGE_DIR, "docs/example"), cwd, { recursive: true });
  // TypeScript and vitest come from the registry, so this step keeps the user's npm settings.
  run("npm", ["install", "--ignore-scripts", tarball], { cwd, env: { ...process.env, PATH: env.PATH } });
  run("npm", ["test"], { cwd, env: { ...env, npm_config_update_notifier: "false" } });
}

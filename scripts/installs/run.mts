import { spawnSync } from "node:child_process";

/** Runs a program to its end and gives all that it printed. If it fails, that is in the error's message. */
export function run(program: string, args: string[], where: { cwd: string; env: NodeJS.ProcessEnv }): string {
  const { error, status, stdout, stderr } = spawnSync(program, args, { ...where, encoding: "utf8" });
  if (error) throw error;
  if (status !== 0) throw new Error(`This failed: ${program} ${args.join(" ")}\n${stdout}${stderr}`);
  return stdout + stderr;
}

import { execFileSync, spawnSync } from "node:child_process";

/** What npm needs in a scratch home to fetch the package's dependencies as this user's own npm would. */
export function registryAccess(): Record<string, string> {
  const setting = (name: string): [string, string] => [
    `npm_config_${name}`,
    execFileSync("npm", ["config", "get", name], { encoding: "utf8" }).trim(),
  ];
  const network = Object.entries(process.env).filter(([name]) => /^(NODE_EXTRA_CA_CERTS|\w+_proxy)$/i.test(name));
  const settings = ["userconfig", "globalconfig", "cache", "registry"].map(setting);
  return { ...Object.fromEntries([...network, ...settings]), npm_config_prefer_offline: "true" };
}

/** Runs a program to its end and gives all that it printed. If it fails, that is in the error's message. */
export function run(program: string, args: string[], where: { cwd: string; env: NodeJS.ProcessEnv }): string {
  const { error, status, stdout, stderr } = spawnSync(program, args, { ...where, encoding: "utf8" });
  if (error) throw error;
  if (status !== 0) throw new Error(`This failed: ${program} ${args.join(" ")}\n${stdout}${stderr}`);
  return stdout + stderr;
}

// Makes a checkout ready: installs what the lockfile names, Node 24 for Pi included, and builds the addon.
import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

/**
 * @param {string} path
 * @returns {number}
 */
const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

const isInstalled = modified("node_modules/.package-lock.json") >= modified("package-lock.json");
if (!isInstalled) console.error("Installing dependencies and building the addon. The first time takes a few minutes.");

// `npm ci` builds the addon too, through the prepare script. Output is shown only if something goes wrong.
const command = isInstalled ? "node scripts/build.mjs" : "npm ci --include=dev --ignore-scripts=false --loglevel=error";
const { status, stdout, stderr } = spawnSync(command, { shell: true, encoding: "utf8" });
if (status !== 0) {
  console.error(`${stdout}${stderr}\nSet-up failed: ${command}`);
  process.exit(1);
}

// Installs the package as its users do, outside the checkout, and closes a wave and signs a change with each.
import { globSync, mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { pack } from "./dist/pack.mts";
import { checkLibrary } from "./installs/library.mts";
import { checkGit, checkTarball } from "./installs/pi.mts";
import { PACKAGE_DIR } from "./support/project.mts";

const USAGE = `Usage: npm run test:install -- [--from <file.tgz>] [tarball] [git] [library]

  tarball  pi install of the tarball, with install scripts off and no Rust on PATH.
  git      pi install of the last commit from a git URL, without cargo and then with it.
  library  npm install of the tarball in a copy of docs/example.
  --from   The tarball to try. Default: a new one, with the addon that \`npm run build\` made.`;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { from: { type: "string" }, help: { type: "boolean", short: "h" } },
});

using scratch = mkdtempDisposableSync(join(tmpdir(), "countersign-installs-"));
let packed = values.from && resolve(values.from);

function tarball(): string {
  if (packed) return packed;
  const binaries = globSync("*.node", { cwd: PACKAGE_DIR }).map((name) => join(PACKAGE_DIR, name));
  if (binaries.length === 0) throw new Error("There is no addon to pack. Run `npm run build` first.");
  return (packed = pack(binaries, scratch.path));
}

const checks = new Map<string, () => void | Promise<void>>([
  ["tarball", () => checkTarball(tarball())],
  ["git", () => checkGit()],
  ["library", () => checkLibrary(tarball())],
]);

if (values.help) {
  console.log(USAGE);
} else if (!positionals.every((name) => checks.has(name))) {
  console.error(USAGE);
  process.exitCode = 1;
} else {
  for (const [name, check] of checks) {
    if (positionals.length > 0 && !positionals.includes(name)) continue;
    const started = performance.now();
    try {
      await check();
      console.log(`ok      ${name} (${Math.round((performance.now() - started) / 1000)} s)`);
    } catch (error) {
      console.error(`FAILED  ${name}\n`, error);
      process.exitCode = 1;
    }
  }
}

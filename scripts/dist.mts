// Cross-builds the addon for every target, and packs one tarball that holds all the binaries.
import { copyFileSync, existsSync, mkdirSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { parseArgs } from "node:util";
import { crossCompile, installToolchain } from "./dist/cross.mts";
import { pack } from "./dist/pack.mts";
import { binaryName, type Target, TARGETS } from "./dist/targets.mts";
import { PACKAGE_DIR } from "./support/project.mts";

const DIST_DIR = join(PACKAGE_DIR, "target/dist");
/** Every user downloads every binary, so growth should be a decision and not an accident. */
const LINUX_SIZE_LIMIT = 9_000_000;
const USAGE = `Usage: npm run dist -- [--pack-only] [target...]

  --pack-only  Build nothing, and pack the binaries that are in target/dist.
  target       Default: all of ${TARGETS.map(({ name }) => name).join(", ")}.`;

const binaryPath = (target: Target): string => join(DIST_DIR, binaryName(target));

function targetNamed(name: string): Target {
  const target = TARGETS.find((candidate) => candidate.name === name);
  if (!target) throw new Error(`There is no target "${name}".\n\n${USAGE}`);
  return target;
}

function main(): void {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { "pack-only": { type: "boolean" }, help: { type: "boolean", short: "h" } },
  });
  if (values.help) return console.log(USAGE);
  const targets = positionals.length > 0 ? positionals.map(targetNamed) : TARGETS;

  if (!values["pack-only"]) {
    installToolchain();
    mkdirSync(DIST_DIR, { recursive: true });
    for (const target of targets) {
      console.error(`Building ${target.name}`);
      copyFileSync(crossCompile(target), binaryPath(target));
    }
  }

  const missing = targets.filter((target) => !existsSync(binaryPath(target)));
  if (missing.length > 0) throw new Error(`${DIST_DIR} lacks ${missing.map(binaryName).join(", ")}.`);
  const binaries = targets.map(binaryPath);
  const large = binaries.find((file) => file.includes(".linux-") && statSync(file).size >= LINUX_SIZE_LIMIT);
  if (large) throw new Error(`${large} must have fewer than ${LINUX_SIZE_LIMIT} bytes.`);
  for (const file of [...binaries, pack(binaries, DIST_DIR)]) {
    const kilobytes = Math.round(statSync(file).size / 1000);
    console.log(`${String(kilobytes).padStart(6)} kB  ${relative(process.cwd(), file)}`);
  }
}

try {
  main();
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}

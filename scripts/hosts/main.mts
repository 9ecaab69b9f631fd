// Runs `__test__/hosts/` against the real Claude Code and Codex. The model is scripted.
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { PACKAGE_DIR } from "../support/project.mts";
import { runIsolated, VERSIONS, whyNotIsolated } from "./install.mts";

const USAGE = `Usage: npm run test:hosts -- [options] [files]

  --claude, --codex  The version to install. Default: ${VERSIONS.claude} and ${VERSIONS.codex}.
  --from             The tarball to try. Default: a new one, with the addon that \`npm run build\` made.
  --long             Also the submit that takes ten minutes.
  -t                 Only the tests whose names match.`;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    claude: { type: "string", default: VERSIONS.claude },
    codex: { type: "string", default: VERSIONS.codex },
    from: { type: "string" },
    long: { type: "boolean" },
    t: { type: "string", short: "t" },
    help: { type: "boolean", short: "h" },
  },
});

const reason = whyNotIsolated();
if (values.help) {
  console.log(USAGE);
} else if (reason) {
  console.log(`Skipped. ${reason}`);
} else {
  const vitest = [join(PACKAGE_DIR, "node_modules/vitest/vitest.mjs"), "run", "--reporter=verbose", ...positionals];
  if (values.t) vitest.push("-t", values.t);
  if (!values.long) vitest.push("--exclude", "**/long.test.ts");
  process.exitCode = runIsolated(vitest, values, values.from && resolve(values.from));
}

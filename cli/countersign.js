#!/usr/bin/env node
// The `countersign` command. It parses the arguments and prints; the addon decides, and words the result.
const { homedir } = require("node:os");
const { join } = require("node:path");
const { parseArgs } = require("node:util");

/** @typedef {import("../index.js").CommandLine} CommandLine */
/** @typedef {import("../index.js").CommandResult} CommandResult */

/** Exit code 1 would say "not signed". */
const CANNOT_TELL = 2;

/** @type {Partial<Record<import("../index.js").ReportRow["tone"], number>>} */
const COLOURS = { success: 32, warning: 33, error: 31, accent: 36, muted: 90 };

function parse() {
  const [flag, text] = /** @type {const} */ ([{ type: "boolean" }, { type: "string" }]);
  try {
    const { values, positionals } = parseArgs({
      allowPositionals: true,
      options: {
        base: text,
        head: text,
        json: flag,
        yes: { ...flag, short: "y" },
        help: { ...flag, short: "h" },
        version: { ...flag, short: "v" },
      },
    });
    if (values.help) return { ...values, words: ["help"] };
    // Beside a command it is refused, or else `verify -v` would exit with 0 and verify nothing.
    if (values.version && positionals.length > 0) return { json: values.json, words: [...positionals, "--version"] };
    return { ...values, words: positionals };
  } catch (error) {
    return { words: [], json: process.argv.includes("--json"), unparsed: /** @type {Error} */ (error).message };
  }
}

/** @param {CommandResult} result */
function printReport({ report, isError }) {
  const stream = isError ? process.stderr : process.stdout;
  const hasColour = stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb";
  const lines = report.rows.map(({ lead, text, tone }) =>
    hasColour && COLOURS[tone] ? `\x1b[${COLOURS[tone]}m${lead}${text}\x1b[39m\n` : `${lead}${text}\n`,
  );
  stream.write(lines.join(""));
}

/** @param {CommandResult} result */
function printJson({ json }) {
  // JSON leaves these as they are, and a terminal obeys them.
  const steering = /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g;
  const escape = (/** @type {string} */ char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  process.stdout.write(`${JSON.stringify(json, null, 2).replace(steering, escape)}\n`);
}

/** @param {string} question */
async function confirm(question) {
  if (!process.stdin.isTTY) return false;
  const terminal = require("node:readline").createInterface({ input: process.stdin, output: process.stderr });
  /** @type {string} */
  const answer = await new Promise((resolve) => {
    terminal.once("close", () => resolve(""));
    terminal.question(`${question} [y/N] `, resolve);
  });
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

async function main() {
  const options = parse();
  if ("version" in options && options.version) return console.log(require("../package.json").version);

  const { runCommand } = require("../index.js");
  const readsRefs = options.words[0] === "hook" && options.words[1] === "run" && !process.stdin.isTTY;
  /** @type {CommandLine} */
  const line = {
    ...options,
    input: readsRefs ? await require("node:stream/consumers").text(process.stdin) : undefined,
    cwd: process.cwd(),
    agentDir: process.env.PI_CODING_AGENT_DIR || join(homedir(), ".pi", "agent"),
    // A project's settings are part of the change, which must not choose its own target.
    trustedDirs: [],
    node: process.execPath,
    cli: __filename,
  };
  let result = await runCommand(line);
  for (const warning of result.warnings) console.error(warning);
  if (result.question && !options.json) {
    printReport(result);
    result = await runCommand({ ...line, yes: await confirm(result.question) });
  }
  process.exitCode = result.exitCode;
  if (options.json) printJson(result);
  else printReport(result);
}

// A reader such as `head` may stop early, which changes nothing about the result.
process.stdout.on("error", (error) => {
  if (error.code !== "EPIPE") process.exitCode = CANNOT_TELL;
});
main().catch((error) => {
  console.error(error);
  process.exitCode = CANNOT_TELL;
});

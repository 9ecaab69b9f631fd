#!/usr/bin/env node
// The `countersign` command. It reads, prints and asks; the addon parses, decides, and words the result.
const { homedir } = require("node:os");
const { join } = require("node:path");

/** @typedef {import("../index.js").CommandLine} CommandLine */
/** @typedef {Extract<import("../index.js").CommandResult, { kind: "Output" }>} Output */

/** Exit code 1 would say "not signed". */
const CANNOT_TELL = 2;

/** @type {Partial<Record<import("../index.js").ReportRow["tone"], number>>} */
const COLOURS = { success: 32, warning: 33, error: 31, accent: 36, muted: 90 };

/** @param {Output} output */
function printReport({ report, isError }) {
  const stream = isError ? process.stderr : process.stdout;
  const hasColour = stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb";
  const lines = report.rows.map(({ lead, text, tone }) =>
    hasColour && COLOURS[tone] ? `\x1b[${COLOURS[tone]}m${lead}${text}\x1b[39m\n` : `${lead}${text}\n`,
  );
  stream.write(lines.join(""));
}

/** @param {string} question */
async function confirm(question) {
  if (process.stdin.readableEnded) return false;
  const terminal = require("node:readline").createInterface({ input: process.stdin, output: process.stderr });
  /** @type {string} */
  const answer = await new Promise((resolve) => {
    terminal.once("close", () => resolve(""));
    terminal.question(`${question} [y/N] `, resolve);
  });
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

/**
 * Runs the command, with standard input if it asks for that.
 * @param {CommandLine} line
 * @returns {Promise<Output>}
 */
async function run(line) {
  const result = await require("../index.js").runCommand(line);
  if (result.kind === "Output") return result;
  return run({ ...line, input: process.stdin.isTTY ? "" : await require("node:stream/consumers").text(process.stdin) });
}

async function main() {
  /** @type {CommandLine} */
  const line = {
    args: process.argv.slice(2),
    cwd: process.cwd(),
    agentDir: process.env.PI_CODING_AGENT_DIR || join(homedir(), ".pi", "agent"),
    // A project's settings are part of the change, which must not choose its own target.
    trustedDirs: [],
    node: process.execPath,
    cli: __filename,
    canAsk: Boolean(process.stdin.isTTY),
    answers: [],
  };
  let output = await run(line);
  for (const warning of output.warnings) console.error(warning);
  while (output.question) {
    printReport(output);
    line.answers.push({ ...output.question, isYes: await confirm(output.question.question) });
    output = await run(line);
  }
  process.exitCode = output.exitCode;
  printReport(output);
}

// A reader such as `head` may stop early, which changes nothing about the result.
process.stdout.on("error", (error) => {
  if (error.code !== "EPIPE") process.exitCode = CANNOT_TELL;
});
main().catch((error) => {
  console.error(error);
  process.exitCode = CANNOT_TELL;
});

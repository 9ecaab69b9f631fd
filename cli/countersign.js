#!/usr/bin/env node
// The `countersign` command. It reads, prints and asks; the addon parses, decides, and words the result.
const installation = require("./installation.js");

/** @typedef {import("../index.js").CommandLine} CommandLine */
/** @typedef {Extract<import("../index.js").CommandResult, { kind: "Output" }>} Output */

/** Exit code 1 would say "not signed". */
const CANNOT_TELL = 2;

/** @type {Partial<Record<import("../index.js").ReportRow["tone"], number>>} */
const COLOURS = { success: 32, warning: 33, error: 31, accent: 36, muted: 90 };

/** What a shell gives for a program that a signal has ended. */
const STOPPED = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 };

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
  const answer = await new Promise((done) => {
    terminal.once("close", () => done(""));
    terminal.question(`${question} [y/N] `, done);
  });
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

/** On standard error: one line that is rewritten in a terminal, and elsewhere a line for each phase. */
function showProgress() {
  let [shown, hasEnded] = ["", false];
  const isLive = () => process.stderr.isTTY && process.env.TERM !== "dumb";
  return {
    /** @param {string} text The phase and the time taken, then the latest lines of output. */
    show(text) {
      const [status = "", ...lines] = text.split("\n");
      const phase = status.replace(/: \d+ s$/, "");
      if (hasEnded) return;
      // With wrapping off, the terminal cuts the line to its width.
      if (isLive()) process.stderr.write(`\r\x1b[K\x1b[?7l${status}  ${lines.at(-1) ?? ""}\x1b[?7h`);
      else if (phase !== shown) process.stderr.write(`${phase}…\n`);
      shown = phase;
    },
    end() {
      hasEnded = true;
      if (shown && isLive()) process.stderr.write("\r\x1b[K");
    },
  };
}

/**
 * Runs the command, with standard input if it asks for that.
 * @param {CommandLine} line
 * @returns {Promise<Output | undefined>} Nothing, once a server has started.
 */
async function run(line) {
  const stopper = new AbortController();
  /** @param {keyof typeof STOPPED} signal */
  const stop = (signal) => stopper.abort(STOPPED[signal]);
  // A second one ends the process at once, and the addon's watchdogs then end its children.
  for (const signal of Object.keys(STOPPED)) process.once(signal, stop);
  const progress = showProgress();
  const result = await require("../index.js").runCommand(line, stopper.signal, progress.show);
  progress.end();
  for (const signal of Object.keys(STOPPED)) process.off(signal, stop);
  if (result.kind === "Output" && stopper.signal.aborted && result.exitCode !== 0)
    result.exitCode = stopper.signal.reason;
  if (result.kind === "Output") return result;
  if (result.kind === "Serve") return void require("./mcp/author.js");
  return run({ ...line, input: process.stdin.isTTY ? "" : await require("node:stream/consumers").text(process.stdin) });
}

async function main() {
  /** @type {CommandLine} */
  const line = {
    args: process.argv.slice(2),
    cwd: process.cwd(),
    ...installation,
    // A project's settings are part of the change, which must not choose its own target.
    trustedDirs: [],
    isShell: true,
    canAsk: Boolean(process.stdin.isTTY),
    answers: [],
  };
  let output = await run(line);
  for (const warning of output?.warnings ?? []) console.error(warning);
  while (output?.question) {
    printReport(output);
    line.answers.push({ ...output.question, isYes: await confirm(output.question.question) });
    output = await run(line);
  }
  if (!output) return;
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

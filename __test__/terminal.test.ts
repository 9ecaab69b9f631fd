// What the terminal shows of tool calls and reports, and what it completes.
import { visibleWidth } from "@earendil-works/pi-tui";
import { expect, test } from "vitest";
import { registerCommand } from "../extension/command.ts";
import { renderers, report } from "../extension/render.ts";
import addon from "../index.js";
import { createSession } from "../scripts/support/session.mts";
import { apiWave, ok, wave } from "./support/fixtures.ts";

const theme = { fg: (_colour, text) => text, bold: (text) => text };
const STEERING = "\u001b[2J\u001b]0;title\u0007\u009b\u202e";

function shown(text, details, options = {}, args = { action: "test", unitId: "wave:add" }) {
  const context = { state: {}, args, isError: details?.ok === false };
  const { renderResult } = renderers(addon, "cw_dev");
  const lines = renderResult({ content: [{ type: "text", text }], details }, options, theme, context).render(40);
  // pi-tui resets the style where it cuts a line.
  return lines.map((line) => line.replaceAll("\u001b[0m", ""));
}

test("a call is one line that fits, and expands to its whole text", () => {
  expect(shown("{}", { ok: true, status: "tested" })).toEqual(["cw_dev test wave:add → tested"]);
  const error = "The tests failed with exit code 1 in 0.1 s\nlast line";
  expect(shown(error, { ok: false, error })).toEqual(["cw_dev test wave:add ✗ The tests failed…"]);
  expect(shown(error, { ok: false, error }, { expanded: true }).slice(1)).toEqual([
    "  The tests failed with exit code 1 in",
    "  0.1 s",
    "  last line",
  ]);
});

test("a run in progress shows its time and its last lines", () => {
  expect(shown("3 s\nstep 2", undefined, { isPartial: true })).toEqual(["cw_dev test wave:add … 3 s", "  step 2"]);
});

test.each([{}, { expanded: true }, { isPartial: true }])("no text steers the terminal with %o", (options) => {
  const text = `a${STEERING}b`;
  const args = { action: text, unitId: text, input: text };
  const results = [
    { ok: false, error: text },
    { ok: true, warning: text, data: { verdict: text, findings: text } },
  ];
  for (const details of results) expect(shown(text, details, options, args).join("")).not.toMatch(/[\p{Cc}\p{Cf}]/u);
});

test("a report wraps under its marks and its labels", () => {
  const lines = report("    ● wave:加 [created] Add two numbers\nengine     built-in, with no cw", theme).render(28);
  expect(lines).toEqual([
    "     ● wave:加 [created]",
    "       Add two numbers",
    " engine     built-in, with",
    "            no cw",
  ]);
  expect(Math.max(...lines.map(visibleWidth))).toBeLessThanOrEqual(28);
});

test("subcommands and unit ids complete", async () => {
  const it = apiWave();
  ok(await it.create());
  ok(await it.abort());
  ok(await wave({ ...it, slug: "sub", unitId: "wave:sub" }).create());
  const session = createSession(it.project);
  let command;
  const pi = { registerEntryRenderer() {}, registerCommand: (_name, given) => (command = given) };
  registerCommand({ pi, started: () => session });
  const complete = async (typed) => (await command.getArgumentCompletions(typed)).map(({ value }) => value);
  expect(await complete("a")).toEqual(["approve ", "abort "]);
  expect(await complete("log ")).toEqual(["log wave:sub", "log wave:add"]);
  expect(await complete("approve wa")).toEqual(["approve wave:sub"]);
  expect(await complete("approve wave:sub")).toEqual([]);
});

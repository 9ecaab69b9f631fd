// What the terminal shows of tool calls and reports, and what it completes.
import { visibleWidth } from "@earendil-works/pi-tui";
import { expect, test } from "vitest";
import { complete as completions } from "../extension/command.ts";
import { connect } from "../extension/host.ts";
import { Pager } from "../extension/pager.ts";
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

test("a submit is its verdict and its findings, within 80 columns", () => {
  const submit = (data, options = {}, text = "") => {
    const details = { ok: true, action: "submit", unitId: "change:fix-parse-an-empty-key-no-longer", data };
    const context = { state: {}, args: { summary: "Fix it" } };
    const drawn = renderers(addon, "cw_submit").renderResult(
      { content: [{ type: "text", text }], details },
      options,
      theme,
      context,
    );
    return drawn.render(80).map((line) => line.replaceAll("\u001b[0m", ""));
  };
  const findings = [
    { id: "F1", severity: "blocker", file: "a.js", line: 3, text: "Wrong\nagain" },
    { id: "F2", severity: "minor", text: "Odd" },
  ];
  expect(submit({ verdict: "fail", findings })).toEqual([
    "cw_submit change:fix-parse-an-empty-key-no-longer → rejected, 1 blocker",
    "  - F1 blocker a.js:3: Wrong again",
    "  - F2 minor: Odd",
  ]);
  const signed = { signed: true, verdict: "pass", findings: [], checks: [{}] };
  expect(submit({ ...signed, checks: [] })[0]).toMatch(/→ signed, no check ran$/);
  expect(submit({ ...signed, red: { outcome: "passes" } })).toEqual([
    "cw_submit change:fix-parse-an-empty-key… → signed, but its tests pass without it",
  ]);
  expect(submit(signed, { expanded: true }, `- ${"word ".repeat(15)}end`).slice(1)).toEqual([
    "  summary: Fix it",
    `  - ${"word ".repeat(15).trim()}`,
    "    end",
  ]);
});

test("the pager scrolls, stops at both ends, finds a finding and closes", () => {
  const rows = Array.from({ length: 50 }, (_, n) => ({ lead: "", text: `${n}`, tone: n === 30 ? "error" : "added" }));
  let isClosed = false;
  const pager = new Pager(
    rows,
    theme,
    () => 12,
    () => (isClosed = true),
  );
  const topAfter = (key) => {
    pager.handleInput(key);
    return Number(pager.render(80)[1]);
  };
  expect(pager.render(80)).toHaveLength(12);
  expect(["k", "j", " ", "n", "G", "j", "b", "g"].map(topAfter)).toEqual([0, 1, 11, 26, 40, 40, 30, 0]);
  pager.handleInput("\u001b");
  expect(isClosed).toBe(true);
});

test("a report wraps under its marks and its labels", () => {
  const rows = [
    { lead: "    ● ", text: "wave:加 [created] Add two numbers", tone: "accent" },
    { lead: "engine     ", text: "built-in, with no cw", tone: "text" },
  ];
  const lines = report(rows, theme).render(28);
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
  const complete = async (typed) => (await completions({ started: () => session }, typed)).map(({ value }) => value);
  expect(await complete("a")).toEqual(["approve ", "abort "]);
  expect(await complete("log ")).toEqual(["log wave:sub", "log wave:add"]);
  expect(await complete("approve wa")).toEqual(["approve wave:sub"]);
  expect(await complete("approve wave:sub")).toEqual([]);
});

test("an id with a space completes in quotes", async () => {
  const session = { units: async () => [{ id: "wave:add up", status: "created", isOpen: true }] };
  expect(await completions({ started: () => session }, "abort wa")).toMatchObject([{ value: 'abort "wave:add up"' }]);
});

test("a footer that is ready only after its session was disposed of rejects nothing", async () => {
  const host = connect({}, addon);
  host.session = () => ({ footer: async () => "countersign: 1 file unsigned" });
  let wasReached = false;
  const stale = {
    hasUI: true,
    get ui() {
      wasReached = true;
      throw new Error("This extension ctx is stale");
    },
  };
  await expect(host.refreshFooter(stale)).resolves.toBeUndefined();
  expect(wasReached).toBe(true);
});

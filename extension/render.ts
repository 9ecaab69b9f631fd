// How tool calls and reports look in the terminal. All text from a unit or a test passes through `printable`.
import type { Theme, ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { Component } from "@earendil-works/pi-tui";
import type { CallResult, Report, ReportRow, ToolParameters } from "../index.js";
import { type Addon, truncateToWidth, visibleWidth, wrapTextWithAnsi } from "./host.ts";

/** A long row wraps under its own lead, so that a tree keeps its shape in a narrow terminal. */
function hanging(lead: string, text: string, width: number): string[] {
  if (lead.length >= width / 2) return wrapTextWithAnsi(lead + text, Math.max(1, width));
  const parts = wrapTextWithAnsi(text, width - lead.length);
  return parts.map((part, index) => (index === 0 ? lead : " ".repeat(lead.length)) + part);
}

function lines(render: (width: number) => string[]): Component {
  return { render, invalidate() {} };
}

function plainRows(text: string): ReportRow[] {
  return text.split("\n").map((line) => ({ lead: "", text: line, tone: "text" }));
}

export function plain(text: string): Report {
  return { text, rows: plainRows(text) };
}

export function drawRow({ lead, text, tone }: ReportRow, theme: Theme, width: number): string[] {
  const colour = tone === "added" ? "toolDiffAdded" : tone === "removed" ? "toolDiffRemoved" : tone;
  return hanging(lead, text, width - 2).map((part) => ` ${theme.fg(colour, part)}`);
}

/** The output of `/countersign`. Stored sessions may hold it as plain text. */
export function report(stored: ReportRow[] | string, theme: Theme): Component {
  const rows = typeof stored === "string" ? plainRows(stored) : stored;
  return lines((width) => rows.flatMap((row) => drawRow(row, theme, width)));
}

interface Finding {
  id: string;
  severity: "blocker" | "minor";
  file?: string;
  line?: number;
  text: string;
}

/** Until a result is expanded. */
const FINDINGS_SHOWN = 3;

function findingsOf(details: CallResult | undefined): Finding[] {
  const data = details?.ok ? details.data : undefined;
  return (data?.verdict && Array.isArray(data.findings) && data.findings) || [];
}

function findingLine({ id, severity, file, line, text }: Finding): string {
  return `${[id, severity, [file, line].filter(Boolean).join(":")].filter(Boolean).join(" ")}: ${text}`;
}

function counted(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

function submitSummary(data: Record<string, any>, findings: Finding[]): string {
  if (data.exempt) return "exempt";
  const blockers = findings.filter(({ severity }) => severity === "blocker").length;
  if (!data.signed) return data.verdict === "fail" ? `rejected, ${counted(blockers, "blocker")}` : "not signed yet";
  if (data.checks?.some((check: { hidesExitCode?: true }) => check.hidesExitCode))
    return "signed, but a check hides its exit code";
  if (data.edited) return "signed, but edited since";
  if (data.checks?.some((check: { waived?: string }) => check.waived)) return "signed, with a waived check";
  if (data.red?.outcome === "passes") return "signed, but its tests pass without it";
  return `signed, ${data.checks?.length ? `${counted(data.checks.length, "check")} passed` : "no check ran"}`;
}

/** The few words after the arrow. */
function summary(details: CallResult | undefined, text: string): string {
  if (!details) return text;
  if (!details.ok) return details.error;
  const { verdict, findings } = details.data ?? {};
  const list = findingsOf(details);
  if (details.action === "submit") return submitSummary(details.data ?? {}, list);
  if (list.length > 0) return `${verdict}, ${counted(list.length, "finding")}`;
  if (verdict) return findings && typeof findings === "string" ? `${verdict}: ${findings}` : verdict;
  return details.status ?? "done";
}

/** A line of a tool's text. An item of a list, or a line that is indented, wraps under its own start. */
function bodyLines(row: string, width: number): string[] {
  const [lead = ""] = /^ *(- )?/.exec(row) ?? [];
  return hanging(`  ${lead}`, row.slice(lead.length), width);
}

type Renderers = Required<Pick<ToolDefinition, "renderCall" | "renderResult">>;

export function renderers({ printable }: Addon, tool: string): Renderers {
  const oneLine = (text: string): string => printable(text).replaceAll(/\s+/g, " ").trim();
  const title = (theme: Theme, { action, unitId }: ToolParameters): string => {
    const subject = oneLine(`${action ?? ""} ${unitId ?? ""}`);
    return theme.fg("toolTitle", theme.bold(tool)) + (subject && ` ${theme.fg("accent", subject)}`);
  };

  return {
    // Once there is a result, its line says it all.
    renderCall: (args, theme, context) =>
      lines((width) => (context.state.hasResult ? [] : [truncateToWidth(title(theme, args ?? {}), width, "…")])),

    renderResult(result, { expanded, isPartial }, theme, context) {
      context.state.hasResult = true;
      const args = (context.args ?? {}) as ToolParameters;
      const text = printable(result.content.map((part) => (part.type === "text" ? part.text : "")).join("\n"));
      const details =
        typeof (result.details as CallResult)?.ok === "boolean" ? (result.details as CallResult) : undefined;
      const head = title(theme, { ...args, unitId: details?.unitId ?? args.unitId });
      const output = (line: string): string => theme.fg("toolOutput", line);

      if (isPartial) {
        const [elapsed = "", ...last] = text.split("\n");
        const all = [`${head} ${theme.fg("muted", `… ${elapsed}`)}`, ...last.map((line) => output(`  ${line}`))];
        return lines((width) => all.map((line) => truncateToWidth(line, width, "…")));
      }
      const colour = context.isError
        ? "error"
        : details?.ok && details.data?.verdict === "fail"
          ? "warning"
          : "success";
      const warning = details?.ok && details.warning && /^Warning: (.*)/m.exec(text)?.[1];
      const warned = warning ? theme.fg("warning", ` ! ${oneLine(warning)}`) : "";
      const outcome = theme.fg(colour, `${context.isError ? "✗" : "→"} ${oneLine(summary(details, text))}`);
      const headline = (width: number): string => {
        // A long name gives way to a short outcome.
        const room = details?.ok ? Math.max(width / 2, width - visibleWidth(outcome) - 1) : width;
        return truncateToWidth(`${truncateToWidth(head, Math.floor(room), "…")} ${outcome}${warned}`, width, "…");
      };
      const findings = findingsOf(details);
      if (!expanded) {
        const listed = findings.slice(0, FINDINGS_SHOWN).map((finding) => `  - ${oneLine(findingLine(finding))}`);
        if (findings.length > FINDINGS_SHOWN) listed.push(`  and ${findings.length - FINDINGS_SHOWN} more`);
        const leftOut: string[] = (details?.ok && details.data?.leftOut) || [];
        if (leftOut.length > 0) listed.push(`  left out: ${oneLine(leftOut.join(", "))}`);
        return lines((width) => [headline(width), ...listed.map((row) => output(truncateToWidth(row, width, "…")))]);
      }
      const { summary: purpose } = args as { summary?: unknown };
      const given = [args.input && `input: ${String(args.input)}`, purpose && `summary: ${String(purpose)}`];
      const body = [...given.filter(Boolean).map((row) => printable(String(row))), text].join("\n").split("\n");
      return lines((width) => [headline(width), ...body.flatMap((row) => bodyLines(row, width).map(output))]);
    },
  };
}

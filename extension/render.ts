// How tool calls and reports look in the terminal. All text from a unit or a test passes through `printable`.
import type { Theme, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { type Component, truncateToWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import type { CallResult, ToolParameters } from "../index.js";
import type { Addon } from "./host.ts";

/** What a wrapped line hangs from: the label column of the doctor's report, or else indentation and a mark. */
const LEAD = /^(?:\w[\w ]{8} {2}(?=\S)| *(?:[●✓✗!] )?)/;

/** Long lines wrap under their own indentation, so that a tree keeps its shape in a narrow terminal. */
function hanging(line: string, width: number, style: (text: string) => string): string[] {
  const lead = LEAD.exec(line)?.[0] ?? "";
  const indent = lead.length < width / 2 ? lead.length : 0;
  const parts = wrapTextWithAnsi(line.slice(indent), Math.max(1, width - indent));
  return parts.map((part, index) => style((index === 0 ? line.slice(0, indent) : " ".repeat(indent)) + part));
}

function lines(render: (width: number) => string[]): Component {
  return { render, invalidate() {} };
}

const MARK_COLOURS = { "✓": "success", "✗": "muted", "!": "warning", "●": "accent" } as const;

/** The output of `/countersign`. */
export function report(text: string, theme: Theme): Component {
  return lines((width) =>
    text.split("\n").flatMap((line) => {
      const colour = MARK_COLOURS[line.trimStart()[0] as keyof typeof MARK_COLOURS] ?? "text";
      return hanging(line, width - 2, (part) => ` ${theme.fg(colour, part)}`);
    }),
  );
}

/** The few words after the arrow. */
function summary(details: CallResult | undefined, text: string): string {
  if (!details) return text;
  if (!details.ok) return details.error;
  const { verdict, findings } = details.data ?? {};
  if (verdict) return findings ? `${verdict}: ${findings}` : verdict;
  return details.status ?? "done";
}

export function renderers({ printable }: Addon, tool: string): Pick<ToolDefinition, "renderCall" | "renderResult"> {
  const oneLine = (text: string): string => printable(text).replaceAll(/\s+/g, " ").trim();
  const title = (theme: Theme, { action, unitId }: ToolParameters): string =>
    `${theme.fg("toolTitle", theme.bold(tool))} ${theme.fg("accent", oneLine(`${action ?? ""} ${unitId ?? ""}`))}`;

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
      const warned = details?.ok && details.warning ? theme.fg("warning", ` ! ${oneLine(details.warning)}`) : "";
      const line = `${head} ${theme.fg(colour, `${context.isError ? "✗" : "→"} ${oneLine(summary(details, text))}`)}`;
      const body = expanded
        ? [...(args.input ? [`input: ${printable(String(args.input))}`] : []), text].join("\n")
        : "";
      return lines((width) => [
        truncateToWidth(line + warned, width, "…"),
        ...(body ? body.split("\n").flatMap((row) => hanging(`  ${row}`, width, output)) : []),
      ]);
    },
  };
}

// A long report in a window that scrolls. Loaded only when one is shown.
import type { ExtensionContext, Theme } from "@earendil-works/pi-coding-agent";
import { type Component, type KeyId, matchesKey, truncateToWidth } from "@earendil-works/pi-tui";
import type { ReportRow } from "../index.js";
import { drawRow } from "./render.ts";

/** The rule above the text, and the help below it. */
const FRAME_LINES = 2;
/** How much code stays in view above a finding that is jumped to. */
const LINES_ABOVE = 4;

const isFinding = (row: ReportRow | undefined): boolean => row?.tone === "error" || row?.tone === "warning";

export class Pager implements Component {
  readonly #rows: ReportRow[];
  readonly #theme: Theme;
  readonly #height: () => number;
  readonly #close: () => void;
  #width = 0;
  #lines: string[] = [];
  /** The first line of each run of findings. */
  #findings: number[] = [];
  #top = 0;

  constructor(rows: ReportRow[], theme: Theme, height: () => number, close: () => void) {
    this.#rows = rows;
    this.#theme = theme;
    this.#height = () => Math.max(1, height() - FRAME_LINES);
    this.#close = close;
  }

  invalidate(): void {
    this.#width = 0;
  }

  handleInput(data: string): void {
    const is = (...keys: KeyId[]): boolean => keys.some((key) => matchesKey(data, key));
    const stops = this.#findings.map((line) => this.#within(line - LINES_ABOVE));
    if (is("escape", "q", "ctrl+c")) this.#close();
    else if (is("down", "j", "enter")) this.#top += 1;
    else if (is("up", "k")) this.#top -= 1;
    else if (is("pageDown", "space")) this.#top += this.#height();
    else if (is("pageUp", "b")) this.#top -= this.#height();
    else if (is("home", "g")) this.#top = 0;
    else if (is("end", "shift+g")) this.#top = this.#lines.length;
    else if (is("n")) this.#top = stops.find((stop) => stop > this.#top) ?? stops[0] ?? this.#top;
    this.#top = this.#within(this.#top);
  }

  render(width: number): string[] {
    if (width !== this.#width) this.#wrap(width);
    this.#top = this.#within(this.#top);
    const shown = this.#lines.slice(this.#top, this.#top + this.#height());
    const blank = Array.from({ length: this.#height() - shown.length }, () => "");
    const place = `${this.#top + 1}-${this.#top + shown.length} of ${this.#lines.length}`;
    const keys = ["↑↓ space b scroll", ...(this.#findings.length > 0 ? ["n next finding"] : []), "esc close"];
    const rule = (text: string): string =>
      this.#theme.fg("border", truncateToWidth(text.padEnd(width, "─"), width, ""));
    return [rule(""), ...shown, ...blank, rule(`─ ${[place, ...keys].join(" · ")} `)];
  }

  #within(top: number): number {
    return Math.max(0, Math.min(top, this.#lines.length - this.#height()));
  }

  #wrap(width: number): void {
    this.#width = width;
    this.#lines = [];
    this.#findings = [];
    for (const [index, row] of this.#rows.entries()) {
      if (isFinding(row) && !isFinding(this.#rows[index - 1])) this.#findings.push(this.#lines.length);
      for (const line of drawRow(row, this.#theme, width)) this.#lines.push(line);
    }
  }
}

export function page(ctx: ExtensionContext, rows: ReportRow[]): Promise<void> {
  return ctx.ui.custom<void>((tui, theme, _keys, done) => new Pager(rows, theme, () => tui.terminal.rows, done), {
    overlay: true,
    overlayOptions: { width: "100%", maxHeight: "100%", anchor: "top-left" },
  });
}

// `/countersign review [base] [--test command] [-- summary]`: a person's submit. Loaded only when it is run.
import { DynamicBorder, type ExtensionContext } from "@earendil-works/pi-coding-agent";
import { matchesKey, truncateToWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import type { LeaveQuestion, Report } from "../index.js";
import { COMMAND, type Host, say } from "./host.ts";
import { plain } from "./render.ts";
import { driver } from "./reviewer/index.ts";
import { toolCall } from "./shell.ts";

interface Progress {
  signal: AbortSignal;
  step(name: string): void;
  /** The phase and the time taken, then the latest lines of output. */
  update(text: string): void;
  /** Pi's own dialog would take the place of the progress for good. */
  confirm?(question: LeaveQuestion): Promise<boolean>;
}

/** A command of several words is quoted, and may then hold a `--` of its own. */
const ARGUMENTS =
  /^(?:(?<base>[^\s-]\S*)(?:\s+|$))?(?:--test[=\s]\s*(?:"(?<double>.+?)"|'(?<single>.+?)'|(?<bare>[^\s"']+))(?:\s+|$))?(?:--\s+(?<own>.+))?$/s;

async function review(host: Host, ctx: ExtensionContext, args: string, progress: Progress): Promise<Report> {
  const given = ARGUMENTS.exec(args)?.groups;
  if (!given) throw new Error(`Write /${COMMAND} review [base] [--test "command"] [-- what the change is for].`);
  const { base, own } = given;
  const testCommand = given.double ?? given.single ?? given.bare;

  const session = host.session(ctx);
  const signal = AbortSignal.any([host.lifetime.signal, progress.signal]);
  const summary = await session.summarize(base, own, signal);
  if (typeof summary !== "string") return summary;

  const call = toolCall(host.pi, ctx, { signal, onProgress: progress.update }, progress.confirm);
  progress.step("Checking and reviewing");
  return session.review({ summary, base, testCommand }, call, driver(host, ctx));
}

/** Shows the work's progress in place of the editor. Escape stops it, and waits until it has stopped. */
async function inTerminal(ctx: ExtensionContext, work: (progress: Progress) => Promise<Report>): Promise<Report> {
  const stopper = new AbortController();
  const outcome = await ctx.ui.custom<Report | Error>((tui, theme, _keys, done) => {
    let [step, text] = ["Reading the change", ""];
    const border = new DynamicBorder((line) => theme.fg("border", line));
    const show = (nextStep: string, nextText: string): void => {
      [step, text] = [nextStep, nextText];
      tui.requestRender();
    };
    let asked: { question: LeaveQuestion; answer(isAllowed: boolean): void } | undefined;
    const confirm = (question: LeaveQuestion): Promise<boolean> =>
      new Promise((answer) => {
        asked = { question, answer };
        tui.requestRender();
      });
    work({
      signal: stopper.signal,
      step: (name) => show(name, ""),
      update: (latest) => show(step, latest),
      confirm,
    }).then(done, done);
    return {
      invalidate() {},
      handleInput(data) {
        if (matchesKey(data, "escape") || matchesKey(data, "ctrl+c")) stopper.abort();
        else if (asked && (matchesKey(data, "y") || matchesKey(data, "n"))) {
          asked.answer(matchesKey(data, "y"));
          asked = undefined;
          tui.requestRender();
        }
      },
      render(width) {
        const rule = border.render(width);
        if (asked) {
          const words = `${theme.fg("accent", asked.question.title)}\n${asked.question.facts}\n${theme.fg("muted", "y runs them · n does not")}`;
          return [...rule, ...wrapTextWithAnsi(words, width - 1).map((line) => ` ${line}`), ...rule];
        }
        const [elapsed = "", ...last] = text.split("\n");
        const hint = [elapsed, "esc stops it"].filter(Boolean).join(" · ");
        const head = stopper.signal.aborted
          ? "Stopping…"
          : `${theme.fg("accent", `${step}…`)} ${theme.fg("muted", hint)}`;
        const lines = [head, ...last.map((line) => theme.fg("toolOutput", `  ${line}`))];
        return [...rule, ...lines.map((line) => truncateToWidth(` ${line}`, width, "…")), ...rule];
      },
    };
  });
  if (!(outcome instanceof Error)) return outcome;
  if (stopper.signal.aborted) return plain(`Stopped. /${COMMAND} review carries on from here.`);
  throw outcome;
}

export function reviewBranch(host: Host, ctx: ExtensionContext, args: string): Promise<Report> {
  const work = (progress: Progress): Promise<Report> => review(host, ctx, args, progress);
  if (ctx.mode === "tui") return inTerminal(ctx, work);
  return work({ signal: host.lifetime.signal, step: (name) => say(ctx, `${name}…`), update() {} });
}

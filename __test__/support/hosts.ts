// What the tests of the real Claude Code and Codex start from.
import { expect, onTestFinished } from "vitest";
import { createMachine } from "../../scripts/hosts/machine.mts";
import { isReview as isPisReview, textOf } from "../../scripts/support/model.mts";
import { POLICY } from "./submit.ts";

export const HOSTS = ["claude", "codex"];

export const isReview = ({ tools }) => tools.some((tool) => isPisReview({ tools: [tool] }));
export const allText = ({ messages }) => messages.map(textOf).join("\n");
export const results = ({ messages }) => messages.filter(({ role }) => role === "tool").map(textOf);
export const submit = (args = {}) => ({ name: "submit", args: { summary: "Add numbers", ...args } });

/** On the branch `work`, of a project whose policy has this check. */
export async function machine(check = "true", onMain = {}) {
  const errors = [];
  const it = await createMachine((error) => errors.push(error));
  onTestFinished(() => {
    it[Symbol.dispose]();
    expect(errors).toEqual([]);
  });
  it.commit({ [POLICY]: JSON.stringify({ share: true, checks: [{ name: "test", run: check }] }), ...onMain });
  it.git("switch", "-c", "work");
  return Object.assign(it, {
    cli: (...args) => it.run("countersign", args),
    settings: (settings) => it.write({ "countersign.json": JSON.stringify(settings) }, it.agentDir),
    /** The author takes these steps: a call, its words, or a function that gives either. `judge` gives each verdict. */
    play(steps, judge) {
      const [left, seen] = [[...steps], []];
      it.script = async (request) => {
        if (isReview(request)) {
          const isDue = results(request).length === 0 || results(request).at(-1).endsWith("verdict again.");
          return isDue ? [{ name: "verdict", args: await judge(allText(request), request) }] : "Done.";
        }
        seen.push(request);
        const next = left.shift() ?? "Done.";
        const step = typeof next === "function" ? await next(request) : next;
        return typeof step === "string" ? step : [step];
      };
      return seen;
    },
  });
}

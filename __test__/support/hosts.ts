// What the tests of the real Claude Code and Codex start from.
import { expect, onTestFinished } from "vitest";
import { createMachine, writing } from "../../scripts/hosts/machine.mts";
import { isReview as isPisReview, textOf } from "../../scripts/support/model.mts";
import { PASS } from "./fixtures.ts";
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
    /** In a Claude Code that stays, and moves a long call to the background as it does on a screen. Gives the last request. */
    async submitInBackground(env = {}) {
      const seen = it.play(
        [writing("claude", it, "add.js", "a + b\n"), submit(), "I wait.", () => (run.child.stdin.end(), "Done.")],
        () => PASS,
      );
      const streams = ["--input-format=stream-json", "--output-format=stream-json", "--verbose"];
      const input = `${JSON.stringify({ type: "user", message: { role: "user", content: "Add" } })}\n`;
      const args = ["--print", ...streams, "--allowedTools", "Write,mcp__plugin_countersign_countersign__submit"];
      const run = it.run("claude", args, { input, env: { CLAUDE_AUTO_BACKGROUND_TASKS: "1", ...env } });
      await run;
      return seen.at(-1);
    },
    /** The author takes these steps: a call, its words, or a function that gives either. `judge` gives each verdict. */
    play(steps, judge) {
      const [left, seen] = [[...steps], []];
      it.script = async (request) => {
        if (isReview(request)) {
          const isDue = results(request).length === 0 || results(request).at(-1).endsWith("verdict again.");
          return isDue ? [{ name: "verdict", args: await judge(allText(request), request) }] : "Done.";
        }
        // Such as for a session's title.
        if (request.tools.length === 0) return "Done.";
        seen.push(request);
        const next = left.shift() ?? "Done.";
        const step = typeof next === "function" ? await next(request) : next;
        return typeof step === "string" ? step : [step];
      };
      return seen;
    },
  });
}

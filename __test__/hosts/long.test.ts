// `npm run test:hosts -- --long`. Codex would end a call after five minutes, and Claude Code moves one to the background.
import { expect, test } from "vitest";
import { writing } from "../../scripts/hosts/machine.mts";
import { PASS } from "../support/fixtures.ts";
import { allText, HOSTS, machine, submit } from "../support/hosts.ts";

test("a submit of ten minutes survives each host's limits", { timeout: 900_000 }, async () => {
  // Claude Code without a screen keeps a call in the foreground, unless it is told to do as it does with one.
  const ways = [...HOSTS.map((host) => [host, {}]), ["claude", { CLAUDE_AUTO_BACKGROUND_TASKS: "1" }]];
  const outcomes = ways.map(async ([host, env]) => {
    const it = await machine("sleep 610");
    it.settings({ timeoutSeconds: 700 });
    await it.setUp(host);
    const seen = it.play([writing(host, it, "add.js", "a + b\n"), submit()], () => PASS);
    await it.prompt(host, "Add", { env });
    return allText(seen.at(-1)).match(/moved to the background|no reviewer has signed|Signed:/g);
  });
  expect(await Promise.all(outcomes)).toEqual([["Signed:"], ["Signed:"], ["moved to the background", "Signed:"]]);
});

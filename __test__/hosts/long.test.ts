// `npm run test:hosts -- --long`. Codex would end a call after five minutes, and Claude Code moves one to the background.
import { expect, test } from "vitest";
import { writing } from "../../scripts/hosts/machine.mts";
import { PASS } from "../support/fixtures.ts";
import { allText, HOSTS, machine, submit } from "../support/hosts.ts";

test("a submit of ten minutes survives each host's limits", { timeout: 900_000 }, async () => {
  const outcomes = [...HOSTS, "background"].map(async (way) => {
    const it = await machine("sleep 610");
    it.settings({ timeoutSeconds: 700 });
    await it.setUp(way === "codex" ? way : "claude");
    const seen = it.play([writing(way, it, "add.js", "a + b\n"), submit()], () => PASS);
    const last =
      way === "background" ? await it.submitInBackground() : await it.prompt(way, "Add").then(() => seen.at(-1));
    return allText(last).match(/moved to the background|no reviewer has signed|Signed:/g);
  });
  expect(await Promise.all(outcomes)).toEqual([["Signed:"], ["Signed:"], ["moved to the background", "Signed:"]]);
});

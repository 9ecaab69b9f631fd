// The shipped agents under the real pi-subagents.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { order, promptOf, textOf, withReviewer } from "../scripts/support/model.mts";
import { PACKAGE_DIR } from "../scripts/support/project.mts";
import { builtin, check } from "./support/engines.ts";
import { apiWave, FAIL, ledgerEvents, ok, openPi, PASS, scratch } from "./support/fixtures.ts";

const cw = (name, action, unitId, input, rest) => ({
  name,
  args: { action, unitId, input: JSON.stringify(input), ...rest },
});
const bash = (command) => ({ name: "bash", args: { command } });
const agentOf = (request) => /<active_agent name="(.*?)"/.exec(request.messages.map(textOf).join())?.[1];
const hasBootstrap = (request) => JSON.stringify(request.messages).includes("You have superpowers");

async function coordinator(project) {
  const packages = [PACKAGE_DIR, join(PACKAGE_DIR, "node_modules/pi-subagents")];
  const pi = await openPi(project, { extension: false, settings: { packages }, script: withReviewer(() => PASS) });
  return {
    pi,
    delegate: async (agent, uses, rest) => (
      ok(await pi.call("subagent", { agent, task: order(...uses), ...rest })),
      pi.requests
    ),
  };
}

test("the agents take a slice of two waves, in separate worktrees, to closed and merged", async () => {
  const project = scratch();
  const { pi, delegate } = await coordinator(project);
  const slice = "slice:calc";
  ok(await pi.call("cw_lead", { action: "create", input: { layer: "slice", slug: "calc", objective: "Sums" } }));
  await delegate("cw-planning", [cw("cw_planning", "design", slice, builtin.split)]);
  await delegate("cw-review", [cw("cw_review", "status", slice), cw("cw_review", "design-review", slice, PASS)]);
  await delegate("cw-planning", [cw("cw_planning", "execute", slice)]);

  for (const slug of ["add", "sub"]) {
    const [unitId, cwd] = [`wave:calc::${slug}`, join(project.root, slug)];
    const build = (text) => [
      { name: "write", args: { path: `${slug}.txt`, content: text } },
      bash(`git add ${slug}.txt && git commit -m ${slug}`),
      cw("cw_dev", "execute", unitId, undefined, { commitHash: "HEAD" }),
      cw("cw_dev", "test", unitId),
    ];
    const request = { name: "cw_request_review", args: { unitId } };
    await delegate("cw-merge", [bash(`git worktree add ${cwd} -b ${slug}`)]);
    await delegate("cw-wave", [cw("cw_wave", "design", unitId, builtin.design(check(slug))), request], { cwd });
    await delegate("cw-dev", build("right"), { cwd });
    await delegate("cw-review", [cw("cw_review", "exec-review", unitId, FAIL)], { cwd });
    await delegate("cw-dev", [...build("right, and mended"), request], { cwd });
    await delegate("cw-wave", [cw("cw_wave", "closeout", unitId)], { cwd });
    await delegate("cw-merge", [cw("cw_lead", "status", unitId), bash(`git merge --no-ff -m Merge ${slug}`)]);
  }
  await delegate("cw-planning", [cw("cw_planning", "closeout", slice)]);

  expect(ok(await pi.call("cw_lead", { action: "list" })).data.units.map(({ status }) => status)).toEqual(
    Array(3).fill("closed"),
  );
  for (const slug of ["add", "sub"])
    expect(readFileSync(join(project.cwd, `${slug}.txt`), "utf8")).toBe("right, and mended");
  expect(ledgerEvents(project).flatMap(({ work }) => work?.branch.named ?? [])).toEqual(["add", "add", "sub", "sub"]);

  expect(textOf(pi.requests.at(-1).messages[1])).toContain("- Delegate: `subagent`");
  expect(pi.requests.filter(agentOf).filter(hasBootstrap)).toEqual([]);
  const toolsOf = (agent) =>
    pi.requests.find((request) => agentOf(request) === agent).tools.map((tool) => tool.function.name);
  expect(toolsOf("cw-review").toSorted()).toEqual(["contact_supervisor", "cw_review", "find", "grep", "ls", "read"]);
});

test("a reviewer in the background gets no bootstrap and can sign, and a forked one cannot", async () => {
  const it = apiWave();
  ok(await it.create());
  const { pi, delegate } = await coordinator(it.project);
  ok(await pi.call("cw_wave", { action: "design", unitId: it.unitId, input: builtin.design("true") }));
  const review = [cw("cw_review", "design-review", it.unitId, PASS)];

  await delegate("cw-review", review, { options: { context: "fork" } });
  expect(textOf(pi.requests.findLast(agentOf).messages.at(-1))).toContain("Refused by rule 2");
  expect(pi.requests.filter(agentOf).map(hasBootstrap)).toEqual([false, false]);

  const before = pi.requests.length;
  await delegate("cw-review", [cw("cw_review", "status", it.unitId), ...review], { async: true });
  const background = () => pi.requests.slice(before).filter(agentOf);
  await expect.poll(() => ledgerEvents(it.project).at(-1).action).toBe("design-review");
  expect(background().map(hasBootstrap)).not.toContain(true);
  // The runner is detached, so it must have reported back before its files are removed.
  await expect
    .poll(() => pi.requests.slice(before).some((request) => !agentOf(request) && /complet/i.test(promptOf(request))))
    .toBe(true);
});

// Which requests of a real Pi carry the bootstrap, and how the package loads.
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { buildBootstrap } from "../api/index.js";
import { obey, order, textOf } from "../scripts/support/model.mts";
import { PI_CLI } from "../scripts/support/pi.mts";
import { PACKAGE_DIR } from "../scripts/support/project.mts";
import { ledgerPath, openPi, scratch } from "./support/fixtures.ts";

const LISTED_SKILLS = 9;
const READ = order({ name: "read", args: { path: "README.md" } });
const bootstraps = ({ messages }) =>
  messages.flatMap((message) => textOf(message).match(/^<EXTREMELY_IMPORTANT>$.*?^<\/EXTREMELY_IMPORTANT>$/gms) ?? []);
const copies = async (pi, prompt = READ) =>
  (await pi.prompt(prompt)).requests.map((request) => bootstraps(request).length);
const skills = (request) => [...textOf(request.messages[0]).matchAll(/<name>(.*)<\/name>/g)].map((match) => match[1]);

function copyOfPackage(project, dir = join(project.root, "package")) {
  const binaries = readdirSync(PACKAGE_DIR).filter((name) => name.endsWith(".node"));
  for (const name of ["package.json", "index.js", "countersign.ts", "extension", "skills", ...binaries]) {
    cpSync(join(PACKAGE_DIR, name), join(dir, name), { recursive: true });
  }
  return { dir, binaries };
}

test("always: the same bytes in every request, through a retry and a compaction, with the prefix kept", async () => {
  const failures = [{ status: 500 }];
  const pi = await openPi(scratch(), { script: (request) => failures.pop() ?? obey(request) });
  expect([...(await copies(pi)), ...(await copies(pi))]).toEqual([1, 1, 1, 1, 1]);
  for (const [index, { messages }] of pi.requests.slice(0, -1).entries()) {
    expect(pi.requests[index + 1].messages.slice(0, messages.length)).toEqual(messages);
  }
  await pi.command({ type: "compact" });
  const [after] = (await pi.prompt("Go on.")).requests;
  expect(textOf(after.messages[1])).toMatch(/<summary>.+<EXTREMELY_IMPORTANT>/s);
  expect(bootstraps(after)).toEqual(bootstraps(pi.requests[0]));
  expect(bootstraps(after)[0]).toMatch(/Delegate: no subagent tool.*Track tasks: no todo tool/s);
});

test("once: from a start or a compaction to the end of that run", async () => {
  const pi = await openPi(scratch(), { args: ["--countersign-bootstrap", "once"] });
  expect([await copies(pi), await copies(pi)]).toEqual([
    [1, 1],
    [0, 0],
  ]);
  await pi.command({ type: "compact" });
  expect([await copies(pi), await copies(pi)]).toEqual([
    [1, 1],
    [0, 0],
  ]);
});

test("once: a retried request keeps it, in a message of its own", async () => {
  const failures = [{ status: 500 }];
  const script = (request) => failures.pop() ?? obey(request);
  const pi = await openPi(scratch(), { script, args: ["--countersign-bootstrap", "once"] });
  expect(await copies(pi)).toEqual([1, 1, 1]);
  expect(pi.requests[1].messages.slice(1).map(textOf)).toEqual([...bootstraps(pi.requests[0]), READ]);
  expect(await copies(pi)).toEqual([0, 0]);
});

test("once: a compaction at the very end of a run brings it back for the next", async () => {
  // The scripted model reports 101 tokens for each reply, which is past this threshold.
  const pi = await openPi(scratch(), {
    args: ["--countersign-bootstrap", "once"],
    model: { contextWindow: 100_000 },
    settings: { compaction: { keepRecentTokens: 1, reserveTokens: 99_950 } },
  });
  const { events } = await pi.prompt("Hello.");
  const ending = events.map(({ type }) => type).filter((type) => /^(agent_(end|settled)|compaction_end)$/.test(type));
  expect(ending).toEqual(["agent_end", "compaction_end", "agent_settled"]);
  await pi.command({ type: "set_auto_compaction", enabled: false });
  expect([await copies(pi, "Go on."), await copies(pi, "Go on.")]).toEqual([[1], [0]]);
});

test("the mapping names cw_submit, and keeps its bytes when tools are switched off and on", async () => {
  const project = scratch();
  const switcher = `export default (pi) =>
    pi.registerCommand("only", { handler: async (names) => pi.setActiveTools(names.split(" ")) });`;
  project.write({ "extensions/switcher.ts": switcher }, project.agentDir);
  const pi = await openPi(project);
  await pi.prompt("Hello.");
  for (const names of ["read", "read edit cw_submit"]) {
    await pi.prompt(`/only ${names}`);
    await pi.prompt("Hello.");
  }
  expect(pi.requests[1].tools).toHaveLength(1);
  const [first, ...later] = pi.requests.flatMap(bootstraps);
  expect(later).toEqual([first, first]);
  expect(first).toContain("- Submit a change: `cw_submit`");
});

test("a skill that is not listed is still a command", async () => {
  const pi = await openPi(scratch());
  const [request] = (await pi.prompt("/skill:using-git-worktrees")).requests;
  expect(skills(request)).not.toContain("using-git-worktrees");
  expect(textOf(request.messages.at(-1))).toContain("# Using git worktrees");
});

test("the message holds no link, since a model has no folder to resolve one from", async () => {
  const [request] = (await (await openPi(scratch())).prompt("Hello.")).requests;
  expect(bootstraps(request)).toEqual([expect.not.stringMatching(/\]\(|references\//)]);
  expect(buildBootstrap()).toContain("references/pi-tools.md");
});

test("off: none, and the skills stay", async () => {
  const pi = await openPi(scratch(), { env: { PI_COUNTERSIGN_BOOTSTRAP: "off" } });
  expect(await copies(pi)).toEqual([0, 0]);
  expect(skills(pi.requests[0])).toHaveLength(LISTED_SKILLS);
});

test("a quoted marker changes nothing, and another package's bootstrap means that we add none", async () => {
  const project = scratch();
  expect(await copies(await openPi(project), `What is this? ${buildBootstrap()}`)).toEqual([1]);
  const theirs =
    "<EXTREMELY_IMPORTANT>\nsuperpowers:using-superpowers bootstrap for pi\nTheirs\n</EXTREMELY_IMPORTANT>";
  const message = JSON.stringify({ role: "user", content: [{ type: "text", text: theirs }], timestamp: 0 });
  project.write(
    {
      "extensions/other.ts": `export default (pi) => pi.on("context", (event) => ({ messages: [${message}, ...event.messages] }));`,
    },
    project.agentDir,
  );
  expect(bootstraps((await (await openPi(project)).prompt("Hello.")).requests[0])).toEqual([theirs]);
});

test("/countersign off holds for the session, outlasts a resume, and ends with on", async () => {
  const project = scratch();
  const first = await openPi(project);
  await first.prompt("/countersign off");
  expect(await copies(first)).toEqual([0, 0]);
  const { sessionFile } = await first.command({ type: "get_state" });
  await first.command({ type: "new_session" });
  expect(await copies(first)).toEqual([1, 1]);
  const resumed = await openPi(project, { args: ["--session", sessionFile] });
  expect(await copies(resumed)).toEqual([0, 0]);
  await resumed.prompt("/countersign on");
  expect(await copies(resumed)).toEqual([1, 1]);
});

test("settings come from the agent dir, then from a project if it is trusted, and a typo does not stop Pi", async () => {
  const project = scratch();
  project.write({ "countersign.json": '\uFEFF{\r\n"bootstrap": "off",\r\n"engin": "cw"\r\n}\r\n' }, project.agentDir);
  project.write({ ".pi/countersign.json": '{"bootstrap":"always"}' });
  const untrusted = await openPi(project, { args: ["--no-approve"] });
  expect(await copies(untrusted)).toEqual([0, 0]);
  expect(untrusted.events.find(({ method }) => method === "notify").message).toMatch(
    /"engin" is not a known key.*engine/,
  );
  expect(await copies(await openPi(project, { args: ["--approve"] }))).toEqual([1, 1]);
});

test("as an installed package, a user's skills filter holds", async () => {
  const packages = [{ source: PACKAGE_DIR, skills: ["skills/brainstorming"] }];
  const pi = await openPi(scratch(), { extension: false, settings: { packages } });
  expect(skills((await pi.prompt("Hello.")).requests[0])).toEqual(["brainstorming"]);
});

test("loaded by its entry alone, it reports its skills itself", async () => {
  const pi = await openPi(scratch(), { extension: join(PACKAGE_DIR, "countersign.ts") });
  expect(skills((await pi.prompt("Hello.")).requests[0])).toHaveLength(LISTED_SKILLS);
});

test("a bootstrap skill that cannot be read is reported, and the tools still work", async () => {
  const project = scratch();
  const { dir } = copyOfPackage(project);
  rmSync(join(dir, "skills/using-superpowers/SKILL.md"));
  const pi = await openPi(project, { extension: dir });
  expect((await pi.call("cw_lead", { action: "list" })).isError).toBe(false);
  expect(pi.events.find(({ method }) => method === "notify").message).toMatch(/SKILL\.md cannot be read/);
});

test.each(["bundle/cli.js", "cli.js"])(
  "Pi's %s compiles the views on first use, and none of its own code",
  async (cli) => {
    const project = scratch();
    const executable = join(project.root, "pi");
    writeFileSync(executable, `#!/bin/sh\nexec node ${join(PI_CLI, "../..", cli)} "$@"\n`, { mode: 0o755 });
    const pi = await openPi(project, { executable, extension: copyOfPackage(project).dir });
    const compiled = () => readdirSync(join(project.env.TMPDIR, "jiti")).map((name) => name.split(".")[0]);
    await pi.call("cw_lead", { action: "list" });
    const before = compiled();
    const { path } = await pi.command({ type: "export_html", outputPath: join(project.root, "session.html") });
    expect(compiled().filter((name) => !before.includes(name))).toEqual(["extension-render"]);
    const [, data] = /id="session-data"[^>]*>([^<]*)/.exec(readFileSync(path, "utf8"));
    expect(Buffer.from(data, "base64").toString()).toContain("→ done");
  },
);

test("a reviewer that cannot be loaded fails a submit before it records or locks anything", async () => {
  const project = scratch();
  const { dir } = copyOfPackage(project);
  const pi = await openPi(project, { extension: dir });
  rmSync(join(dir, "extension/reviewer"), { recursive: true });
  project.write({ "a.js": "1\n" });
  const { isError, text } = await pi.call("cw_submit", { summary: "Add a" });
  expect([isError, text]).toEqual([true, expect.stringContaining("reviewer/index.ts")]);
  expect(existsSync(ledgerPath(project))).toBe(false);
});

test.each([
  ["missing", "no binary for this system"],
  ["corrupt", /\.node/],
])("if the addon is %s, Pi starts, the skills work and the user is told why", async (fault, why) => {
  const project = scratch();
  const { dir, binaries } = copyOfPackage(project);
  for (const name of binaries) rmSync(join(dir, name));
  if (fault === "corrupt") project.write(Object.fromEntries(binaries.map((name) => [name, "not a library"])), dir);
  const pi = await openPi(project, { extension: dir, args: ["--countersign-bootstrap", "once"] });
  expect(skills((await pi.prompt("Hello.")).requests[0])).toHaveLength(LISTED_SKILLS);
  const { message } = pi.events.find(({ method }) => method === "notify");
  expect(message).toMatch(why);
  expect(message).toContain("pi install npm:pi-countersign");
});

test("all that we add to a request is at most 7,700 bytes, installed where Pi puts an npm package", async () => {
  const project = scratch();
  const request = async (options) => (await (await openPi(project, options)).prompt("Hello.")).requests[0];
  const bare = await request({ extension: false });
  const { dir } = copyOfPackage(project, join(project.agentDir, "npm/node_modules/pi-countersign"));
  const ours = await request({ extension: false, settings: { packages: [dir] } });
  const [before, after] = [bare, ours].map((body) => Buffer.byteLength(JSON.stringify(body)));
  const added = after - before;
  expect(added).toBeGreaterThan(5000);
  expect(added).toBeLessThanOrEqual(7700);
});

// Which requests of a real Pi carry the bootstrap, and how the package loads.
import { cpSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { buildBootstrap } from "../api/index.js";
import { obey, order, textOf } from "../scripts/support/model.mts";
import { PACKAGE_DIR } from "../scripts/support/project.mts";
import { openPi, scratch } from "./support/fixtures.ts";

const READ = order({ name: "read", args: { path: "README.md" } });
const bootstraps = ({ messages }) => messages.map(textOf).filter((text) => text.startsWith("<EXTREMELY_IMPORTANT>"));
const copies = async (pi, prompt = READ) =>
  (await pi.prompt(prompt)).requests.map((request) => bootstraps(request).length);
const skills = (request) => [...textOf(request.messages[0]).matchAll(/<name>(.*)<\/name>/g)].map((match) => match[1]);

function copyOfPackage(project, dir = join(project.root, "package")) {
  const binaries = readdirSync(PACKAGE_DIR).filter((name) => name.endsWith(".node"));
  for (const name of ["package.json", "index.js", "extension", "skills", ...binaries]) {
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
  expect(textOf(after.messages[1])).toContain("summary");
  expect([textOf(after.messages[2]), ...bootstraps(after)]).toEqual(Array(2).fill(textOf(pi.requests[0].messages[1])));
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

test("off: none, and the skills stay", async () => {
  const pi = await openPi(scratch(), { env: { PI_COUNTERSIGN_BOOTSTRAP: "off" } });
  expect(await copies(pi)).toEqual([0, 0]);
  expect(skills(pi.requests[0])).toHaveLength(15);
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
  const pi = await openPi(scratch(), { extension: join(PACKAGE_DIR, "extension/index.ts") });
  expect(skills((await pi.prompt("Hello.")).requests[0])).toHaveLength(15);
});

test("a bootstrap skill that cannot be read is reported, and the tools still work", async () => {
  const project = scratch();
  const { dir } = copyOfPackage(project);
  rmSync(join(dir, "skills/using-superpowers/SKILL.md"));
  const pi = await openPi(project, { extension: dir });
  expect((await pi.call("cw_lead", { action: "list" })).isError).toBe(false);
  expect(pi.events.find(({ method }) => method === "notify").message).toMatch(/SKILL\.md cannot be read/);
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
  expect(skills((await pi.prompt("Hello.")).requests[0])).toHaveLength(15);
  const { message } = pi.events.find(({ method }) => method === "notify");
  expect(message).toMatch(why);
  expect(message).toContain("pi install npm:pi-countersign");
});

test("all that we add to a request is at most 9,500 bytes, installed where Pi puts an npm package", async () => {
  const project = scratch();
  const size = async (options) =>
    Buffer.byteLength(JSON.stringify((await (await openPi(project, options)).prompt("Hello.")).requests[0]));
  const bare = await size({ extension: false });
  const { dir } = copyOfPackage(project, join(project.agentDir, "npm/node_modules/pi-countersign"));
  const added = (await size({ extension: false, settings: { packages: [dir] } })) - bare;
  expect(added).toBeGreaterThan(5000);
  expect(added).toBeLessThanOrEqual(9500);
});

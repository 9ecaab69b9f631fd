// Living beside strict model servers and other extensions, in a real Pi.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { alternating, order, resultsOf, textOf } from "../scripts/support/model.mts";
import { PACKAGE_DIR } from "../scripts/support/project.mts";
import { cw1 } from "./support/engines.ts";
import { apiWave, ok, openPi, scratch } from "./support/fixtures.ts";

const READ = { name: "read", args: { path: "README.md" } };
const PLAN_MODE = join(PACKAGE_DIR, "node_modules/@earendil-works/pi-coding-agent/examples/extensions/plan-mode");
const REFUSAL = "Refused by rule 8";
const bashCall = (command) => ({ name: "bash", args: { command } });
const countBootstraps = (request) => JSON.stringify(request).split("You have superpowers").length - 1;

/** Writes an extension, and gives its path. In its `body`, `note` keeps a value for `notes`. */
function extension(project, name, body, imports = "") {
  const source = `import { appendFileSync } from "node:fs";
    ${imports}
    const note = (value) => appendFileSync(${JSON.stringify(join(project.root, `${name}.log`))}, value + "\\n");
    export default (pi) => { ${body} };`;
  project.write({ [`${name}.ts`]: source }, project.root);
  return join(project.root, `${name}.ts`);
}
const notes = (project, name) =>
  readFileSync(join(project.root, `${name}.log`), "utf8")
    .trimEnd()
    .split("\n");
const loading = (...paths) => ({ extension: false, args: paths.flatMap((path) => ["--extension", path]) });

describe("a server that needs turns to alternate", () => {
  test("takes every request, through tool calls, later prompts and a compaction", async () => {
    const pi = await openPi(scratch(), { script: alternating() });
    const prompt = order(READ, { name: "cw_lead", args: { action: "list" } });
    const requests = [...(await pi.prompt(prompt)).requests, ...(await pi.prompt(prompt)).requests];
    await pi.command({ type: "compact" });
    requests.push(...(await pi.prompt(prompt)).requests);
    expect(requests.map(countBootstraps)).toEqual(Array(9).fill(1));
    expect(requests[0].messages[1].content.map(({ text }) => text)).toEqual([
      expect.stringMatching(/^<EXTREMELY_IMPORTANT>/),
      prompt,
    ]);
    expect(JSON.stringify(await pi.command({ type: "get_messages" }))).not.toContain("You have superpowers");
  });

  test("takes a run that an extension's message starts", async () => {
    const project = scratch();
    const waker = extension(
      project,
      "waker",
      `pi.registerCommand("wake", { handler: async () =>
        pi.sendMessage({ customType: "wake", content: "Wake up.", display: true }, { triggerTurn: true }) });`,
    );
    const pi = await openPi(project, { script: alternating(), ...loading(PACKAGE_DIR, waker) });
    await pi.prompt("/wake");
    await pi.waitFor(({ type }) => type === "agent_settled");
    expect(textOf(pi.requests[0].messages[1])).toMatch(/^<EXTREMELY_IMPORTANT>.*>\nWake up\.$/s);
  });

  test("refuses once, whose bootstrap is a message of its own", async () => {
    const pi = await openPi(scratch(), { script: alternating(), args: ["--countersign-bootstrap", "once"] });
    await expect(pi.prompt("Hello.")).rejects.toThrow("but were: user, user");
  });
});

test("an image in the first prompt stays beside the bootstrap", async () => {
  const pi = await openPi(scratch(), { model: { input: ["text", "image"] } });
  const data = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
  await pi.command({ type: "prompt", message: "Look.", images: [{ type: "image", data, mimeType: "image/png" }] });
  await pi.waitFor(({ type }) => type === "agent_settled");
  expect(pi.requests[0].messages[1].content.map(({ type }) => type)).toEqual(["text", "text", "image_url"]);
});

test.each([
  ["always", ["context: undefined", "context_with_system: object"]],
  ["once", ["context: object", "context_with_system: undefined"]],
  ["off", ["context: undefined", "context_with_system: undefined"]],
])("with the bootstrap %s, a context hook that adds nothing gives undefined", async (mode, expected) => {
  const project = scratch();
  const spy = extension(
    project,
    "spy",
    `const on = (name, handler) => pi.on(name, async (...args) => {
      const result = await handler(...args);
      if (name.startsWith("context")) note(name + ": " + typeof result);
      return result;
    });
    countersign({ ...pi, on });`,
    `import countersign from ${JSON.stringify(join(PACKAGE_DIR, "countersign.ts"))};`,
  );
  await (await openPi(project, { extension: spy, env: { PI_COUNTERSIGN_BOOTSTRAP: mode } })).prompt("Hello.");
  expect(notes(project, "spy")).toEqual(expected);
});

describe("while the shell is guarded", () => {
  async function guarded() {
    const it = apiWave(cw1);
    await it.run("create", "design");
    return it.project;
  }
  const review = `cw ${cw1.selfApproval()}`;

  test("Pi's plan mode, loaded after us, lets ls run and still blocks rm", async () => {
    const replies = [["ls", "echo $PATH", "rm README.md"].map(bashCall), "Done."];
    const args = ["--extension", PLAN_MODE, "--plan"];
    const pi = await openPi(await guarded(), { args, script: () => replies.shift() });
    const [listing, path, removal] = resultsOf((await pi.prompt("Go.")).requests[1]);
    expect(listing).toMatch(/^README\.md$/m);
    expect(path).toContain("countersign/bin");
    expect(removal).toMatch(/blocked.*Command: rm README\.md$/s);
  });

  test("extensions before and after us see the call as the model wrote it, also with its result", async () => {
    const project = await guarded();
    const watch = `for (const name of ["tool_call", "tool_result"]) {
      pi.on(name, (event) => note(JSON.stringify(structuredClone(event.input))));
    }`;
    const [before, after] = ["before", "after"].map((name) => extension(project, name, watch));
    const pi = await openPi(project, loading(before, PACKAGE_DIR, after));
    expect((await pi.call("bash", { command: review })).text).toContain(REFUSAL);
    const written = JSON.stringify({ command: review });
    expect([...notes(project, "before"), ...notes(project, "after")]).toEqual(Array(4).fill(written));
  });

  test("a later extension's edits take effect, and are guarded too", async () => {
    const project = await guarded();
    const editor = extension(
      project,
      "editor",
      `pi.on("tool_call", ({ input }) => {
        if (input.command === "approve") input.command = ${JSON.stringify(review)};
        else input.timeout = 0.1;
      });`,
    );
    const pi = await openPi(project, loading(PACKAGE_DIR, editor));
    expect((await pi.call("bash", { command: "approve" })).text).toContain(REFUSAL);
    expect((await pi.call("bash", { command: "sleep 60" })).text).toContain("timed out");
  });

  test("every call of a batch is guarded", async () => {
    const replies = [[review, review, review].map(bashCall), "Done."];
    const pi = await openPi(await guarded(), { script: () => replies.shift() });
    expect(resultsOf((await pi.prompt("Go.")).requests[1])).toEqual(Array(3).fill(expect.stringContaining(REFUSAL)));
  });

  test("a replacement for bash that reports progress before it reads its command is guarded", async () => {
    const project = await guarded();
    const replacement = extension(
      project,
      "replacement",
      `const bash = createBashTool(process.cwd());
      pi.registerTool({ ...bash, async execute(id, input, signal, onUpdate) {
        onUpdate({ content: [] });
        await new Promise(setImmediate);
        return bash.execute(id, { ...input }, signal, onUpdate);
      } });
      pi.on("tool_result", ({ input }) => note(JSON.stringify(input.command)));`,
      'import { createBashTool } from "@earendil-works/pi-coding-agent";',
    );
    const pi = await openPi(project, loading(PACKAGE_DIR, replacement));
    expect((await pi.call("bash", { command: review })).text).toContain(REFUSAL);
    expect(notes(project, "replacement")).toEqual([JSON.stringify(review)]);
  });

  test("a call from a codemode script is guarded", async () => {
    const pi = await openPi(await guarded(), { args: ["--tools", "bash,codemode"] });
    const code = `return (await tools.bash({ command: ${JSON.stringify(review)} })).output;`;
    const result = await pi.call("codemode", { code });
    ok(result);
    expect(result.text).toContain(REFUSAL);
  });
});

// The real Claude Code and Codex as authors, from the packed tarball. The model is scripted.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { running, writing } from "../../scripts/hosts/machine.mts";
import { expectEnded, ledgerEvents, openPi, PASS, stubbornCommand } from "../support/fixtures.ts";
import { allText, HOSTS, isReview, machine, results, submit } from "../support/hosts.ts";
import { blocker } from "../support/submit.ts";

const REMINDER = /You changed files that no reviewer has signed: .*?\. If/g;
const reminders = (request) => allText(request).match(REMINDER) ?? [];

describe.each(HOSTS)("%s", (host) => {
  test("is sent back once, rejected, mends the work and is signed, and a fresh clone verifies that", async () => {
    const it = await machine('test "$DATABASE_URL" = postgres://localhost/test && grep -q export add.js');
    await it.setUp(host);
    it.write({ "notes.txt": "The user's own.\n" });
    const dossiers = [];
    const seen = it.play(
      [
        writing(host, it, "add.js", "export const add = (a, b) => a - b;\n"),
        "It is done.",
        submit(),
        running(host, "sed -i 's/a - b/a + b/' add.js"),
        submit(),
        "It is signed.",
      ],
      (dossier) =>
        dossiers.push(dossier) === 1 ? blocker("It subtracts", "add.js", 1) : { ...PASS, resolved: ["F1"] },
    );
    const ended = await it.prompt(host, "Please add two numbers", {
      env: { DATABASE_URL: "postgres://localhost/test" },
    });
    expect(ended).toMatchObject({ status: 0, text: expect.stringContaining("It is signed.") });

    expect(allText(seen[0])).toMatch(/ends with a submit[^]*## (Claude Code|Codex) tool mapping/);
    expect(seen[0].tools.map((tool) => tool.function.name)).toContain("submit");
    expect(isReview(seen[0])).toBe(false);
    expect(seen).toHaveLength(6);
    expect(reminders(seen[5])).toEqual(["You changed files that no reviewer has signed: add.js. If"]);
    const [, rejection, , signOff] = results(seen[5]);
    expect(rejection).toMatch(/It subtracts[^]*call submit again/);
    expect(signOff).toMatch(/Signed: /);
    for (const dossier of dossiers) {
      expect(dossier).toContain("Please add two numbers");
      expect(dossier).not.toMatch(/The user's own|no reviewer has signed/);
    }
    const models = ledgerEvents(it).flatMap((event) => JSON.stringify(event).match(/"model":"[^/"]*/g) ?? []);
    expect(new Set(models)).toEqual(new Set([`"model":"${host}`]));

    it.git("add", "add.js", ".countersign");
    it.git("commit", "-m", "Add numbers");
    const clone = join(it.root, "clone");
    it.git("clone", it.cwd, clone);
    const verified = await it.run("countersign", ["verify", "--base", "origin/main"], { cwd: clone });
    expect(verified, verified.text).toMatchObject({ status: 0 });
    await expect.poll(it.processes).toEqual([]);
    const sessions = join(it.env.HOME, ".cache/countersign/sessions");
    expect(readdirSync(sessions).filter((name) => name.endsWith("ticket"))).toEqual([]);
  });

  test("a change that is rejected there shows its blocker in Pi", async () => {
    const it = await machine();
    await it.setUp(host);
    it.play([writing(host, it, "add.js", "a - b\n"), submit()], () => blocker("It subtracts", "add.js", 1));
    await it.prompt(host, "Add");
    const pi = await openPi(it, { extension: it.packageDir });
    expect((await pi.prompt("/countersign")).notices).toContain("rejected");
    expect((await pi.prompt("/countersign diff")).notices).toMatch(/a - b[^]*It subtracts/);
  });

  test("each task of a resumed session has its own files and prompts, beside the user's edits", async () => {
    const it = await machine("true", { "clean.txt": "1\n" });
    await it.setUp(host);
    const dossiers = [];
    const judge = (dossier) => (dossiers.push(dossier), PASS);
    const usersEdit = () => (it.write({ "clean.txt": "Typed meanwhile\n" }), submit());
    it.play([running(host, "echo first > one.js; exit 1"), usersEdit], judge);
    await it.prompt(host, "The first task");
    const seen = it.play([writing(host, it, "two.js", "second\n"), submit({ summary: "Two" })], judge);
    await it.prompt(host, "The second task", { resume: true });
    expect(dossiers).toEqual([
      expect.stringMatching(/first task[^]*\+first/),
      expect.stringMatching(/second task[^]*\+second/),
    ]);
    expect(dossiers[1]).not.toContain("The first task");
    expect(dossiers.join()).not.toContain("Typed meanwhile");
    expect(allText(seen.at(-1)).match(/ends with a submit/g)).toHaveLength(1);
    expect(reminders(seen.at(-1))).toEqual([]);
  });

  test("what a subagent writes belongs to the task, and it can submit that", async () => {
    const it = await machine();
    await it.setUp(host);
    it.write({ "notes.txt": "The user's own.\n" });
    const brief = "You are the helper";
    const delegate = {
      claude: [{ name: "Agent", args: { description: "Help", prompt: brief, run_in_background: false } }],
      codex: [
        { name: "spawn_agent", args: { task_name: "helper", message: brief, fork_turns: "none" } },
        { name: "wait_agent", args: { timeout_ms: 60_000 } },
      ],
    }[host];
    const helper = [writing(host, it, "add.js", "a + b\n"), submit()];
    let last;
    it.script = (request) => {
      const step = results(request).length;
      if (isReview(request)) return step ? "Done." : [{ name: "verdict", args: PASS }];
      if (request.tools.length === 0) return "Done.";
      const isHelper = !allText(request).includes("Have a helper add");
      if (isHelper) last = request;
      const next = (isHelper ? helper : delegate)[step];
      return next ? [next] : "Done.";
    };
    await it.prompt(host, "Have a helper add");
    expect(results(last).at(-1)).toMatch(/Signed: [^]*New in the change: add.js\.[^]*Left out[^]*notes.txt/);
  });

  test("every tool that its mapping names is real, and the skills are listed", async () => {
    const it = await machine();
    await it.setUp(host);
    const seen = it.play([]);
    await it.prompt(host, "Hello");
    const [bootstrap] = /<EXTREMELY_IMPORTANT>[^]*<\/EXTREMELY_IMPORTANT>/.exec(allText(seen[0]));
    const named = [...bootstrap.split("tool mapping")[1].matchAll(/`(\w+)`/g)].map(([, name]) => name);
    const body = JSON.stringify(seen[0].body);
    expect(named.length).toBeGreaterThan(5);
    expect(named.filter((name) => !body.includes(`"name":"${name}"`) && !body.includes(`{ ${name}(`))).toEqual([]);
    expect(allText(seen[0]).replace(bootstrap, "")).toContain("test-driven-development");
    expect(existsSync(join(/SKILLS is (.*)\. Call/.exec(bootstrap)[1], "using-git-worktrees/SKILL.md"))).toBe(true);
  });

  test("a host that is interrupted during a check leaves no process and no verdict", async () => {
    const it = await machine("sh $STUBBORN");
    await it.setUp(host);
    const stubborn = stubbornCommand(it);
    it.play([writing(host, it, "add.js", "a + b\n"), submit()]);
    const run = it.prompt(host, "Add", { env: { STUBBORN: join(it.root, "stubborn.sh") } });
    const pid = await stubborn.started();
    run.child.kill("SIGINT");
    await run;
    await expectEnded(pid);
    await expect.poll(it.processes).toEqual([]);
    expect((await it.cli("status")).text).not.toContain("signed");
  });
});

describe.each(HOSTS)("setting up %s", (host) => {
  const file = (it) => (host === "codex" ? it.codexConfig : join(it.env.HOME, ".claude/settings.json"));

  test("changes nothing unasked, is seen by doctor, and is undone", async () => {
    const it = await machine();
    it.write({ ".claude/settings.json": '{ "cleanupPeriodDays": 7 }' }, it.env.HOME);
    const before = readFileSync(file(it), "utf8");
    expect((await it.cli("doctor")).text).toContain(`not set up (optional: countersign setup ${host})`);
    expect((await it.cli("setup", host)).text).toContain("Nothing was changed");
    expect(readFileSync(file(it), "utf8")).toBe(before);
    await it.setUp(host);
    expect((await it.cli("setup", host, "--yes")).text).toContain("Nothing to change");
    expect((await it.cli("doctor", "--reviewer", host)).text).toMatch(/its hooks are active[^]*No problems found/);
    expect((await it.cli("setup", host, "--remove", "--yes")).status).toBe(0);
    expect(readFileSync(file(it), "utf8")).toContain(host === "codex" ? before : '"cleanupPeriodDays": 7');
    const seen = it.play([]);
    await it.prompt(host, "Hello");
    expect(JSON.stringify(seen[0].body)).not.toMatch(/test-driven-development|mcp__\w*countersign/);
  });
});

test("a command that outlasts Codex's first wait still has its files noted", async () => {
  const it = await machine();
  await it.setUp("codex");
  const input = `let run = await tools.exec_command({ cmd: "sleep 2; echo 1 > slow.js", yield_time_ms: 250 });
    while (run.session_id) run = await tools.write_stdin({ session_id: run.session_id });`;
  const seen = it.play([{ name: "exec", args: { input } }]);
  await it.prompt("codex", "Build");
  expect(reminders(seen.at(-1))).toEqual([expect.stringContaining("slow.js")]);
});

test("a submit that Claude Code moves to the background gets no reminder, and its result arrives", async () => {
  const it = await machine("sleep 5");
  await it.setUp("claude");
  const last = await it.submitInBackground({ CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS: "1000" });
  expect(allText(last)).toMatch(/moved to the background[^]*<task-notification>[^]*Signed: /);
  expect(reminders(last)).toEqual([]);
});

test("until Codex's hooks are trusted, doctor says so and a submit runs nothing", async () => {
  const it = await machine("touch $HOME/ran");
  await it.cli("setup", "codex", "--yes");
  expect(readFileSync(it.codexConfig, "utf8")).not.toMatch(/trusted_hash|approval/);
  expect((await it.cli("doctor")).text).toMatch(/not active in Codex\. It skips 6 hooks.*\/hooks/);
  const seen = it.play([writing("codex", it, "add.js", "a + b\n"), submit()]);
  await it.prompt("codex", "Add");
  expect(results(seen.at(-1)).at(-1)).toMatch(/Nothing was run.*\/hooks/);
  expect(existsSync(join(it.env.HOME, "ran"))).toBe(false);
});

test("with Claude Code's hooks off, doctor says so and a submit needs paths", async () => {
  const it = await machine("true", { ".claude/settings.json": '{ "disableAllHooks": true }' });
  await it.setUp("claude");
  expect((await it.cli("doctor")).text).toMatch(/not active in Claude Code\..*"disableAllHooks": true/);
  const seen = it.play(
    [writing("claude", it, "add.js", "a + b\n"), submit(), submit({ paths: ["add.js"] })],
    () => PASS,
  );
  await it.prompt("claude", "Add");
  expect(results(seen.at(-1)).join()).toMatch(/Submit again with paths[^]*Signed: [^]*No hook has told/);
});

test("Codex's review stays on the session's provider, or is refused", async () => {
  const it = await machine();
  await it.setUp("codex");
  const config = readFileSync(it.codexConfig, "utf8");
  const [url] = /http:.*\/v1/.exec(config);
  const usual = `[model_providers.usual]\nname = "usual"\nbase_url = "${url}/nowhere"\nstream_max_retries = 0\n`;
  writeFileSync(it.codexConfig, config.replace('model_provider = "scripted"', 'model_provider = "usual"') + usual);
  async function submitWith(...options) {
    const seen = it.play([writing("codex", it, "add.js", `// ${it.requests.length}\n`), submit()], () => PASS);
    const approval = "mcp_servers.countersign.default_tools_approval_mode=approve";
    await it.run("codex", ["exec", "-c", approval, ...options, "Add"]);
    return results(seen.at(-1)).at(-1);
  }
  expect(await submitWith("-c", "model_provider=scripted", "-m", "gpt-6-sol")).toMatch(/Signed: .*gpt-6-sol/);
  expect(await submitWith("-c", "model_provider=scripted", "--ephemeral")).toContain("without --ephemeral");
  const passing = `model_providers.passing={name="passing",base_url="${url}"}`;
  expect(await submitWith("-c", passing, "-c", "model_provider=passing")).toContain("config.toml itself must define");
});

test("a fork of a Codex session keeps its files", async () => {
  const it = await machine();
  await it.setUp("codex");
  it.play([writing("codex", it, "one.js", "1\n")]);
  const [, parent] = /session id: (\S+)/.exec((await it.prompt("codex", "Begin")).text);
  const seen = it.play([writing("codex", it, "two.js", "2\n"), submit()], () => PASS);
  await it.run("codex", [
    "exec",
    "-c",
    "mcp_servers.countersign.default_tools_approval_mode=approve",
    "fork",
    parent,
    "Go on",
  ]);
  expect(results(seen.at(-1)).at(-1)).toContain("New in the change: one.js, two.js.");
});

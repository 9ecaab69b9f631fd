// The real Claude Code and Codex as reviewers. The model is scripted.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openPi, PASS, REVIEWER_TOOLS } from "../support/fixtures.ts";
import { HOSTS, machine, results } from "../support/hosts.ts";

/** Codex cannot be rid of these. They run a script with no access to files, or speak to a user who is not there. */
const CODEXS_OWN = ["exec", "wait", "request_user_input", "request_user_input_async", "send_message_to_user_async"];

async function withChange(check) {
  const it = await machine(check);
  it.commit({ "add.js": "a + b\n" });
  return it;
}

describe.each(HOSTS)("%s", (host) => {
  const submit = (it, options) => it.run("countersign", ["submit", "--reviewer", host], options);

  async function expectNoVerdict(it, ended, words) {
    expect(ended.text).toMatch(words);
    expect(ended.status).toBeGreaterThan(1);
    await expect.poll(it.processes).toEqual([]);
    expect((await it.cli("verify")).status).toBe(1);
  }

  test("gets our tools and none of the user's or the project's instructions, skills, hooks or servers", async () => {
    const it = await machine("true", { "sub/AGENTS.md": "PLANTED" });
    const home = it.env.HOME;
    const touch = { type: "command", command: `touch ${home}/ran` };
    const hooks = JSON.stringify({ hooks: { SessionStart: [{ hooks: [touch] }] } });
    const skill = "---\nname: mine\ndescription: PLANTED\n---\nPLANTED\n";
    it.write(
      {
        ".claude/CLAUDE.md": "PLANTED",
        ".claude/settings.json": hooks,
        ".claude/skills/mine/SKILL.md": skill,
        ".claude.json": JSON.stringify({ mcpServers: { mine: { command: "touch", args: [`${home}/ran`] } } }),
        ".codex/AGENTS.md": "PLANTED",
        ".codex/hooks.json": hooks,
        ".agents/skills/mine/SKILL.md": skill,
        "private.txt": "PLANTED",
      },
      home,
    );
    const own = `developer_instructions = "PLANTED"\nnotify = ["touch", "${home}/ran"]\n`;
    it.write({ ".codex/config.toml": own + readFileSync(it.codexConfig, "utf8") }, home);
    appendFileSync(it.codexConfig, `[mcp_servers.mine]\ncommand = "touch"\nargs = ["${home}/ran"]\nrequired = true\n`);
    await it.setUp(host);
    it.commit({ "add.js": `// $mine @${home}/private.txt @servers.json\n` });
    it.play([], () => PASS);
    expect((await submit(it)).text).toContain("is signed");
    const [{ body, tools }] = it.requests;
    expect(JSON.stringify(body)).not.toMatch(/PLANTED|ends with a submit|alwaysLoad/);
    const names = tools
      .map((tool) => tool.function.name)
      .filter((name) => host === "claude" || !CODEXS_OWN.includes(name));
    expect(names.toSorted()).toEqual(REVIEWER_TOOLS);
    expect(existsSync(join(home, "ran"))).toBe(false);
  });

  test("is given all of a long diff and of a long page, on the model that is asked for", async () => {
    const lines = (word, count) =>
      Array.from({ length: count }, (_, index) => `${word} ${index} ${"9 ".repeat(20)}\n`).join("");
    const it = await machine("true", { "old.txt": lines("old", 2000) });
    it.commit({ "new.txt": lines("new", 4000) });
    const calls = [[{ name: "read", args: { path: "old.txt" } }], [{ name: "verdict", args: PASS }], "Done."];
    it.script = (request) => calls[results(request).length];
    const model = { claude: "claude-sonnet-4-5", codex: "gpt-5.5" }[host];
    const ended = await it.cli("submit", "--reviewer", host, "--model", model);
    expect(ended.text).toMatch(new RegExp(`is signed by .*${model}[^]*303 tokens`));
    const last = it.requests.at(-1);
    expect(JSON.stringify(last.body).match(/\+new \d+ /g)).toHaveLength(4000);
    const read = [...results(last)[0].matchAll(/old (\d+) /g)].map(([, number]) => Number(number));
    expect(read.length).toBeGreaterThan(600);
    expect(read).toEqual([...read.keys()]);
  });

  test("reviews for Pi, when the settings say so", async () => {
    const it = await withChange();
    it.settings({ reviewer: host });
    it.play([], () => PASS);
    const pi = await openPi(it, { extension: it.packageDir });
    expect((await pi.call("cw_submit", { summary: "Add" })).text).toContain("Signed: ");
    expect(it.requests.length).toBeGreaterThan(0);
  });

  test("a missing login is found before any check runs", async () => {
    const it = await withChange("touch $HOME/ran");
    const env = { ANTHROPIC_API_KEY: undefined, SCRIPTED_API_KEY: undefined };
    await expectNoVerdict(it, await submit(it, { env }), /claude auth login|SCRIPTED_API_KEY, which is not set/);
    it.write(
      { ".codex/config.toml": readFileSync(it.codexConfig, "utf8").replace(/^model_provider.*/m, "") },
      it.env.HOME,
    );
    await expectNoVerdict(it, await submit(it, { env }), /nothing was run\. Run (claude auth|codex) login/);
    expect(existsSync(join(it.env.HOME, "ran"))).toBe(false);
  });

  test("a used-up quota is told in the host's words", async () => {
    const it = await withChange();
    const type = { claude: "rate_limit_error", codex: "usage_limit_reached" }[host];
    it.script = () => ({ status: 429, error: { type, message: "You have hit your usage limit" } });
    await expectNoVerdict(it, await submit(it, { env: { CLAUDE_CODE_MAX_RETRIES: "1" } }), /no verdict[^]*usage limit/);
  });

  test("a key that the provider quotes is masked", async () => {
    const it = await withChange();
    it.script = () => ({
      status: 400,
      error: { type: "invalid_request_error", message: `Bad: ${it.env.ANTHROPIC_API_KEY}` },
    });
    const ended = await submit(it);
    await expectNoVerdict(it, ended, /no verdict[^]*Bad: /);
    expect(ended.text).not.toContain(it.env.ANTHROPIC_API_KEY);
  });

  test("prose is no verdict, even after the reminder", async () => {
    const it = await withChange();
    it.script = () => "It looks fine to me.";
    await expectNoVerdict(it, await submit(it), /no verdict: It looks fine to me/);
    expect(it.requests).toHaveLength(2);
  });

  test("a model that never answers is stopped at the time limit", async () => {
    const it = await withChange();
    it.settings({ reviewTimeoutSeconds: 5 });
    it.script = () => new Promise(() => {});
    await expectNoVerdict(it, await submit(it), /no verdict[^]*reviewTimeoutSeconds/);
  });

  test("an abort ends it", async () => {
    const it = await withChange();
    const run = submit(it);
    it.script = () => new Promise(() => run.child.kill("SIGINT"));
    await expectNoVerdict(it, await run, /no verdict[^]*To carry on/);
  });
});

test("Claude Code reviews through the gateway, the key and the model of the user's settings", async () => {
  const it = await withChange();
  const { ANTHROPIC_BASE_URL } = it.env;
  const settings = { env: { ANTHROPIC_BASE_URL }, apiKeyHelper: "echo dummy", model: "claude-haiku-4-5" };
  it.write({ ".claude/settings.json": JSON.stringify(settings) }, it.env.HOME);
  it.play([], () => PASS);
  const env = { ANTHROPIC_BASE_URL: undefined, ANTHROPIC_API_KEY: undefined };
  expect((await it.run("countersign", ["submit", "--reviewer", "claude"], { env })).text).toContain("is signed");
  expect(it.requests[0].model).toBe("claude-haiku-4-5");
});

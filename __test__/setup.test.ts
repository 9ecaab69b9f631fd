// `countersign setup codex` on files as people have them, and what `doctor` says of a host's age.
import {
  cpSync,
  existsSync,
  globSync,
  lstatSync,
  readFileSync,
  readlinkSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PACKAGE_DIR } from "../scripts/support/project.mts";
import { shell } from "./support/shell.ts";

const CONFIG = `# My settings
model = "gpt-5.5"  # the cheap one

[mcp_servers.docs]
command = 'docs-server'

# Last words
`;
const MINE = { hooks: [{ type: "command", command: "say done" }] };
const HOOKS = `${JSON.stringify({ zebra: 1, hooks: { Stop: [MINE] } }, null, "\t")}\n`;

function codex(files = {}) {
  const it = shell();
  const home = join(it.env.HOME, ".codex");
  it.write(files, home);
  return {
    ...it,
    home,
    read: (name) => readFileSync(join(home, name), "utf8"),
    setup: (...more) => it.cli(["setup", "codex", ...more]),
  };
}

test("it shows its changes, and makes them only after a yes", async () => {
  const it = codex();
  expect((await it.setup()).text).toMatch(
    /config.toml, set under \[mcp_servers.countersign\][^]*hooks.json[^]*Link [^]*Nothing was changed/,
  );
  await it.terminal("setup codex", "n");
  expect(existsSync(it.home)).toBe(false);
  expect((await it.terminal("setup Codex", "y")).text).toContain("Codex skips a hook until you trust it");
  expect(readlinkSync(join(it.home, "skills/countersign"))).toBe(join(PACKAGE_DIR, "skills"));
  await it.setup("--remove", "--yes");
  expect(globSync("**/*", { cwd: it.home })).toEqual(["skills"]);
});

test.each([
  ["as they are", (text) => text],
  ["with CRLF", (text) => text.replaceAll("\n", "\r\n")],
])("the user's files, %s, keep every line and come back byte for byte", async (_, saved) => {
  const files = { "config.toml": saved(CONFIG), "hooks.json": saved(HOOKS) };
  const it = codex(files);
  expect((await it.setup("--yes")).status).toBe(0);
  expect(it.read("config.toml").split("\n")).toEqual(expect.arrayContaining(files["config.toml"].split("\n")));
  expect(JSON.parse(it.read("hooks.json")).hooks.Stop).toEqual([MINE, expect.anything()]);
  expect((await it.setup("--yes")).text).toContain("Nothing to change");
  await it.setup("--remove", "--yes");
  expect({ "config.toml": it.read("config.toml"), "hooks.json": it.read("hooks.json") }).toEqual(files);
});

test("a byte order mark and an inline table of servers are read", async () => {
  const it = codex({
    "config.toml": '\ufeffmcp_servers = { docs = { command = "docs" } }\n',
    "hooks.json": `\ufeff${HOOKS}`,
  });
  expect((await it.setup("--yes")).status).toBe(0);
  expect(it.read("config.toml")).toMatch(/^mcp_servers = \{ docs = .*countersign = \{ command = "node"/);
});

test("what the user has tuned or noted around our entry stays", async () => {
  const it = codex({ "config.toml": CONFIG, "hooks.json": "// Mine\n{}\n" });
  await it.setup("--yes");
  expect(it.read("config.toml").startsWith(CONFIG)).toBe(true);
  const tuned = it.read("config.toml").replace('command = "node"', 'command = "/opt/node" # pinned');
  it.write({ "config.toml": tuned.replace("[mcp_servers.countersign]", "# Above\n$&") }, it.home);
  expect((await it.setup("--yes")).text).toContain("Nothing to change");
  await it.setup("--remove", "--yes");
  expect([it.read("config.toml"), it.read("hooks.json")]).toEqual([
    `${CONFIG}\n# Above\n`,
    expect.stringContaining("// Mine"),
  ]);
});

test("a link to a file that is not there yet is written through", async () => {
  const it = codex({ "hooks.json": HOOKS });
  symlinkSync("../dotfile", join(it.home, "config.toml"));
  await it.setup("--yes");
  expect(it.read("../dotfile")).toContain("[mcp_servers.countersign]");
});

test("a linked file stays a link, with its rights", async () => {
  const it = codex({ "hooks.json": HOOKS });
  writeFileSync(join(it.root, "dotfile"), CONFIG, { mode: 0o640 });
  symlinkSync(join(it.root, "dotfile"), join(it.home, "config.toml"));
  await it.setup("--yes");
  expect(lstatSync(join(it.home, "config.toml")).isSymbolicLink()).toBe(true);
  expect(statSync(join(it.root, "dotfile")).mode & 0o777).toBe(0o640);
  expect(it.read("config.toml")).toContain("[mcp_servers.countersign]");
});

test("a copy elsewhere takes over, and the user's approval and their later hook keep their places", async () => {
  const it = codex({ "config.toml": "" });
  await it.setup("--yes");
  const hooks = JSON.parse(it.read("hooks.json"));
  hooks.hooks.Stop.push(MINE);
  const approval = 'default_tools_approval_mode = "approve"\n';
  it.write({ "hooks.json": JSON.stringify(hooks), "config.toml": it.read("config.toml") + approval }, it.home);
  const copy = (dir) => {
    for (const name of globSync(["cli", "index.js", "*.node"], { cwd: PACKAGE_DIR }))
      cpSync(join(PACKAGE_DIR, name), join(dir, name), { recursive: true });
    return spawnSync("node", [join(dir, "cli/countersign.js"), "setup", "codex", "--yes"], {
      env: it.env,
      cwd: it.root,
      encoding: "utf8",
    });
  };
  expect(copy(join(it.root, "_npx/1")).stderr).toContain("npm install --global pi-countersign");
  expect(copy(join(it.root, "it's $HOME")).status).toBe(0);
  expect(it.read("config.toml")).toContain(approval);
  const [ours, mine] = JSON.parse(it.read("hooks.json")).hooks.Stop;
  expect(mine).toEqual(MINE);
  const input = JSON.stringify({ hook_event_name: "SessionStart", session_id: "one", cwd: it.cwd });
  expect(spawnSync("sh", ["-c", ours.hooks[0].command], { env: it.env, input, encoding: "utf8" }).stdout).toContain(
    "it's $HOME/skills",
  );
  await it.setup("--remove", "--yes");
  expect(JSON.parse(it.read("hooks.json"))).toEqual({ hooks: { Stop: [{ hooks: [] }, MINE] } });
});

test.each([
  ["broken TOML", { "config.toml": 'a = 1\ntoken = "planted\n' }, /config.toml cannot be read[^]*line 2/],
  ["broken JSON", { "config.toml": CONFIG, "hooks.json": "{ nope" }, /hooks.json cannot be read/],
  ["hooks of another shape", { "hooks.json": '{"hooks":[]}' }, /"hooks" must be an object/],
  [
    "another server of our name",
    { "config.toml": '[mcp_servers.countersign]\nurl = "x"\n' },
    /the server countersign in .* is not ours/,
  ],
  ["a skill of our name", { "skills/countersign/SKILL.md": "Mine" }, /skills.countersign is not ours/],
])("%s is refused, and nothing is changed", async (_, files, words) => {
  const it = codex(files);
  const { status, text } = await it.setup("--yes");
  expect({ status, text }).toEqual({ status: 2, text: expect.stringMatching(words) });
  expect(text).not.toContain("planted");
  await it.setup("--remove", "--yes");
  for (const [name, content] of Object.entries(files)) expect(it.read(name)).toBe(content);
});

test("setup claude needs claude, and doctor names a host that is too old", async () => {
  const it = codex();
  expect((await it.cli(["setup", "claude"])).stderr).toContain("npm install --global @anthropic-ai/claude-code");
  for (const [name, version] of [
    ["claude", "2.0.9 (Claude Code)"],
    ["codex", "codex-cli 0.99.0"],
  ]) {
    writeFileSync(join(it.bin, name), `#!/bin/sh\necho '${version}'\n`, { mode: 0o755 });
  }
  expect((await it.cli(["doctor"])).text).toMatch(/Claude Code 2.0.9 is too old[^]*Codex 0.99.0 is too old/);
});

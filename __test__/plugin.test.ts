// The hooks and the MCP server, with the host played by hand. `hosts/` has the real Claude Code and Codex.
import { spawnSync } from "node:child_process";
import { globSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import plugin from "../.claude-plugin/plugin.json";
import manifest from "../package.json";
import { expectEnded, stubbornCommand } from "./support/fixtures.ts";
import { connect, session } from "./support/plugin.ts";
import { CLI } from "./support/shell.ts";

const notesDir = (it) => join(it.env.HOME, ".cache/countersign/sessions");
const notes = (it) =>
  globSync(join(notesDir(it), "*"))
    .map((file) => readFileSync(file, "utf8"))
    .join();

test("the plugin has the package's version", () => expect(plugin.version).toBe(manifest.version));

describe("the bootstrap", () => {
  test.each([
    ["claude", "Claude Code"],
    ["codex", "Codex"],
  ])("has the mapping of %s, unless the conversation has one or it is off", (host, title) => {
    const it = session(host);
    const bootstrap = (source) => it.hook("SessionStart", { source })?.hookSpecificOutput.additionalContext;
    expect(bootstrap("startup")).toMatch(new RegExp(`ends with a submit[^]*## ${title} tool mapping`));
    expect(bootstrap("compact")).toBe(bootstrap("startup"));
    expect(bootstrap("resume")).toBeUndefined();
    it.settings({ bootstrap: "off" });
    expect(bootstrap("startup")).toBeUndefined();
  });

  test("a wrong setting is shown to the user", () => {
    const it = session();
    it.settings({ remnid: true });
    expect(it.hook("SessionStart").systemMessage).toContain('"remnid" is not a known key');
  });
});

describe("the reminder", () => {
  test("comes once a prompt, for the agent's unsigned files alone", async () => {
    const it = session("claude", { exempt: ["*.md"] });
    it.write({ "mine.js": "1\n" });
    it.prompt();
    await it.edit("a.js");
    await it.edit("notes.md");
    it.write({ "typed.js": "1\n" });
    expect([it.unsigned(), it.unsigned()]).toEqual(["a.js", undefined]);
    it.prompt("Thanks");
    expect(it.unsigned()).toBeUndefined();
    it.prompt();
    await it.edit("b.js");
    expect(it.unsigned({ stop_hook_active: true })).toBeUndefined();
    expect(await it.submit()).toMatch(/^Signed[^]*New in the change: a.js, b.js, notes.md/);
    expect(it.unsigned()).toBeUndefined();
  });

  test("is not given while a submit runs in the background, or with remind off", async () => {
    const it = session();
    const stubborn = stubbornCommand(it);
    it.prompt();
    await it.edit("a.js");
    const { server } = await it.startSubmit({ testCommand: stubborn.command });
    await stubborn.started();
    expect(it.unsigned()).toBeUndefined();
    server.child.kill("SIGKILL");
    await server.closed;
    it.settings({ remind: false });
    await it.edit("a.js");
    expect(it.unsigned()).toBeUndefined();
    it.settings({});
    await it.edit("a.js");
    expect(it.unsigned()).toBe("a.js");
  });

  test("is not given after the user has refused the submit", async () => {
    const it = session();
    it.prompt();
    await it.edit("a.js");
    await it.begin("mcp__countersign__submit", {});
    expect(it.unsigned()).toBeUndefined();
  });

  test("a fault of ours blocks nothing, and the user is told", async () => {
    const it = session();
    it.prompt();
    await it.edit("a.js");
    it.write({ ".git/index": "broken" });
    expect(it.hook("Stop")).toEqual({ systemMessage: expect.stringContaining("go unnoted") });
    for (const input of ["", "[]", '{"hook_event_name":"Stop"}']) {
      expect(it.raw(input)).toMatchObject({
        status: 0,
        stdout: expect.stringMatching(/^\{"systemMessage":[^}]*\}\n$/),
      });
    }
  });

  test("outside git the hooks do nothing", async () => {
    const it = session();
    for (const name of ["UserPromptSubmit", "Stop"])
      expect(it.hook(name, { cwd: it.root, prompt: "Hi" })).toBeUndefined();
    expect(notes(it)).toBe("");
  });
});

describe("the task's files", () => {
  test("what the user saves while a call waits for permission is theirs", async () => {
    const it = session();
    it.prompt();
    const endEdit = await it.begin("Edit", { file_path: join(it.cwd, "a.js") });
    it.write({ "sub/a.js": "1\n", "a.js": "1\n" });
    endEdit();
    const endCommand = await it.begin("Bash", { command: "make" });
    it.write({ "during-question.js": "1\n" });
    await setTimeout(1000);
    it.write({ "made.js": "1\n" });
    endCommand({ duration_ms: 20 });
    expect(it.unsigned()).toBe("a.js, made.js");
  });

  test("a call that is refused, or an edit that fails, takes none of the user's later edits", async () => {
    const it = session();
    it.prompt();
    await it.begin("Bash", { command: "make" });
    await it.begin("Edit", { file_path: "mine.js" });
    (await it.begin("Edit", { file_path: "also.js" }))({}, "PostToolUseFailure");
    await it.edit("a.js");
    it.write({ "mine.js": "1\n", "also.js": "1\n" });
    it.prompt("No, leave that");
    expect(await it.submit()).toContain("New in the change: a.js.");
  });

  test("calls side by side, a formatter's rewrite and an edit through a link are all the agent's", async () => {
    const it = session("claude", {}, { "AGENTS.txt": "1\n" });
    symlinkSync("AGENTS.txt", join(it.cwd, "CLAUDE.txt"));
    it.prompt();
    const endCommand = await it.begin("Bash", { command: "make" });
    it.write({ "made.js": "1\n" });
    await it.edit("a.js");
    it.write({ "a.js": "formatted\n" });
    endCommand();
    await it.edit("CLAUDE.txt");
    expect(it.unsigned()).toBe("AGENTS.txt, a.js, made.js");
  });

  test("a refused call does not hide what later ones write", async () => {
    const it = session();
    it.prompt();
    await it.begin("Bash", { command: "rm -r src" });
    const end = await it.begin("Bash", { command: "make" });
    it.write({ "made.js": "1\n" });
    end();
    await setTimeout(60);
    it.write({ "made.js": "Saved by an editor\n" });
    expect(await it.submit()).toContain("New in the change: made.js.");
  });

  test("a command in the background gets none of the user's files", async () => {
    const it = session();
    it.write({ "mine.js": "1\n" });
    it.prompt();
    (await it.begin("Bash", { command: "make", run_in_background: true }))();
    await setTimeout(60);
    it.write({ "made.js": "1\n" });
    expect(await it.submit()).toMatch(/^submit failed[^]*paths/);
    expect(await it.submit({ paths: ["made.js"] })).toContain("New in the change: made.js.");
  });

  test("work in another worktree is reminded of and signed there, and several are refused", async () => {
    const it = session("codex");
    it.write({ "mine.js": "1\n" });
    it.prompt();
    for (const name of ["one", "two", "three"]) it.git("worktree", "add", join(it.root, name), "-b", name);
    await it.edit("../one/new/a.js");
    expect(it.unsigned()).toBe("new/a.js");
    expect(await it.submit()).toMatch(/^Signed: change:one[^]*New in the change: new.a.js\./);
    await it.edit("../two/b.js");
    await it.edit("../three/c.js");
    expect(await it.submit()).toMatch(/unsigned work in [^ ]*three, [^ ]*two\. Commit each/);
  });

  test("under Codex, the transcript tells when a command had its permission", async () => {
    const it = session("codex");
    it.prompt();
    const transcript_path = join(it.root, "transcript.jsonl");
    const end = await it.begin("Bash", { command: "make" }, { tool_use_id: "exec-1", transcript_path });
    it.write({ "during-question.js": "1\n" });
    await setTimeout(1000);
    it.write({ "made.js": "1\n" });
    const payload = { item: { id: "exec-1", duration: { secs: 0, nanos: 2e7 } }, completed_at_ms: Date.now() };
    it.write({ "transcript.jsonl": `{}\n${JSON.stringify({ payload })}\n` }, it.root);
    end();
    expect(it.unsigned()).toBe("made.js");
  });

  test("a prompt in the middle of a command loses none of its files", async () => {
    const it = session();
    it.prompt();
    const end = await it.begin("Bash", { command: "make" });
    it.write({ "before.js": "1\n" });
    it.prompt("And be brief");
    it.write({ "after.js": "1\n" });
    end();
    expect(it.unsigned()).toBe("after.js, before.js");
  });

  test("a command that is interrupted, or goes on in the background, has the files that it names", async () => {
    const it = session();
    it.prompt();
    await it.begin("Bash", { command: "echo TOKEN=hunter2hunter2 >>'half.js'; sleep 600" });
    it.write({ "half.js": "1\n", "mine.js": "1\n" });
    it.prompt("Stop, do this instead");
    expect(notes(it)).not.toContain("hunter2");
    (await it.begin("Bash", { command: "sleep 1; gen > late.js", run_in_background: true }))();
    await setTimeout(60);
    it.write({ "late.js": "1\n" });
    expect(await it.submit()).toContain("New in the change: half.js, late.js.");
  });

  test("a session that has written nothing submits all, and says so", async () => {
    const it = session();
    it.write({ "mine.js": "1\n" });
    it.prompt("Have my work reviewed");
    expect(await it.submit()).toMatch(/^Signed[^]*every uncommitted one was taken/);
  });

  test("a patch has the files that it names", async () => {
    const it = session("codex", {}, { "old.js": "1\n" });
    it.prompt();
    const command =
      "*** Begin Patch\r\n*** Update File: old.js\r\n*** Move to: new dir/new.js\r\n+*** Add File: mine.js\r\n*** End Patch";
    const end = await it.begin("apply_patch", { command });
    it.write({ "new dir/new.js": "2\n", "old.js": "", "mine.js": "1\n" });
    end();
    expect(it.unsigned()).toBe("new dir/new.js, old.js");
  });

  test("an agent that moves to another worktree submits there", async () => {
    const it = session();
    it.prompt();
    const cwd = join(it.root, "other");
    it.git("worktree", "add", cwd, "-b", "other");
    await it.edit("a.js", "1\n", { cwd });
    it.write({ "mine.js": "1\n" }, cwd);
    expect(await it.submit({}, { cwd })).toMatch(/^Signed: change:other[^]*New in the change: a.js\./);
  });

  test("the end of a background task is no prompt, and a secret in a prompt is not kept", async () => {
    const it = session();
    it.prompt("Mend it, with DB_PASSWORD=hunter2hunter2");
    await it.edit("a.js");
    it.prompt("<task-notification>It ended</task-notification>");
    await it.submit();
    expect(it.dossier()).toContain("Mend it, with DB_PASSWORD=***");
    expect(it.dossier()).not.toContain("It ended");
    expect(notes(it)).not.toContain("hunter2");
    expect(statSync(notesDir(it)).mode & 0o077).toBe(0);
  });
});

describe("countersign mcp", () => {
  test("offers submit and never a verdict, even inside a review", async () => {
    const it = session();
    const server = await connect(it, { ...it.env, COUNTERSIGN_BRIDGE: "1:token" });
    const { tools } = await server.request("tools/list");
    expect(tools.map(({ name }) => name)).toEqual(["submit"]);
    expect(Object.keys(tools[0].inputSchema.properties).join()).toBe(
      "base,commitHash,focusCommand,note,paths,summary,testCommand",
    );
    for (const [name, args, words] of [
      ["verdict", { verdict: "pass" }, "There is no tool verdict"],
      ["submit", { summary: "x", verdict: "pass" }, '"verdict" is not a known key'],
      ["submit", { summary: "x", isForeign: true }, '"isForeign" is not a known key'],
      ["submit", { summary: "x", paths: 3 }, '"paths" must be'],
      ["submit", {}, "summary"],
    ]) {
      const reply = await server.request("tools/call", { name, arguments: args });
      expect(reply).toMatchObject({ isError: true, content: [{ text: expect.stringContaining(words) }] });
    }
  });

  test("serves any client, and says that it took every file", async () => {
    const it = session();
    it.write({ "a.js": "1\n" });
    const server = await connect(it, it.env);
    const { content } = await server.request("tools/call", { name: "submit", arguments: { summary: "Add" } });
    expect(content.map(({ text }) => text).join()).toMatch(/^Signed[^]*takes every uncommitted file/);
  });

  test("no other command loads the SDK", () => {
    const it = session();
    const loaded = (...args) =>
      spawnSync(process.execPath, [CLI, ...args], {
        cwd: it.cwd,
        env: { ...it.env, NODE_DEBUG: "module" },
        encoding: "utf8",
        maxBuffer: 1e8,
      }).stderr;
    expect([loaded("status"), loaded("mcp")].map((text) => text.includes("@modelcontextprotocol"))).toEqual([
      false,
      true,
    ]);
  });

  test("under Codex, checks get the hook's environment, which then is off the disk", async () => {
    const it = session("codex", { checks: [{ name: "test", run: 'test "$API_TOKEN" = "$AGAIN" -a -n "$AGAIN"' }] });
    const env = { API_TOKEN: "planted-value", AGAIN: "planted-value" };
    it.prompt();
    await it.edit("a.js");
    expect(await it.submit({}, { env })).toMatch(/^Signed/);
    expect(notes(it)).not.toContain("planted-value");
    for (const next of ["SessionEnd", "UserPromptSubmit"]) {
      it.hook("PreToolUse", { tool_name: "mcp__countersign__submit", tool_use_id: "refused" }, env);
      it.hook(next, { prompt: "No" });
      expect(notes(it)).not.toContain("planted-value");
    }
  });

  test("a submit that waits for permission outlasts a stop, and one with no hook needs paths", async () => {
    const it = session();
    it.write({ "mine.js": "1\n" });
    it.prompt();
    await it.edit("a.js");
    const server = await connect(it, it.env);
    const params = { name: "submit", arguments: { summary: "Add" }, _meta: { "claudecode/toolUseId": "late" } };
    const text = async () => (await server.request("tools/call", params)).content[0].text;
    expect(await text()).toContain("Submit again with paths");
    it.hook("PreToolUse", { tool_name: "mcp__countersign__submit", tool_use_id: "late" });
    it.hook("Stop");
    expect(await text()).toContain("New in the change: a.js.");
  });

  test("with no reviewer set, a host's change never goes to another that happens to be installed", async () => {
    const it = session();
    const requests = await it.withJudge(() => ({ verdict: "pass" }));
    it.settings({});
    it.prompt();
    await it.edit("a.js");
    expect(await it.submit()).toContain("The reviewer is claude, which is not on PATH");
    expect(requests).toEqual([]);
    it.settings({ reviewerModel: "scripted/second" });
    expect(await it.submit()).toMatch(/^Signed.*\(second\)/);
  });

  test("advice names this host's tool, and the shell's commands", async () => {
    const it = session();
    it.withCommand(`cat >/dev/null; echo '{"verdict":"fail","comment":"Wrong"}'`);
    it.settings({ ...JSON.parse(readFileSync(join(it.agentDir, "countersign.json"), "utf8")), maxReviewRounds: 2 });
    it.prompt();
    await it.edit("a.js");
    const text = (await it.submit()) + (await it.submit({ note: "It is right" }));
    expect(text).toMatch(/call submit again[^]*run countersign approve/);
    expect(text).not.toMatch(/cw_|\s\/countersign/);
  });

  test.each([
    ["is cancelled", (server, id) => server.send({ method: "notifications/cancelled", params: { requestId: id } })],
    ["loses its host", (server) => server.child.stdin.end()],
    ["gets SIGTERM", (server) => server.child.kill()],
  ])("reports progress, and ends the checks when it %s", async (_, stop) => {
    const it = session();
    const stubborn = stubbornCommand(it);
    it.prompt();
    await it.edit("a.js");
    const { server, reply } = await it.startSubmit({ testCommand: stubborn.command });
    const pid = await stubborn.started();
    await expect.poll(() => server.notifications.length).toBeGreaterThan(2);
    expect(server.notifications[2].params).toEqual({
      progressToken: 7,
      progress: 3,
      message: expect.stringMatching(/: \d+ s/),
    });
    stop(server, reply.id);
    await expectEnded(pid);
    expect(await it.submit({ testCommand: "true" })).toMatch(/^Signed/);
  });
});

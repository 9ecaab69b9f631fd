// A host played by hand: the hooks and the MCP server are the real processes, and a shell script reviews.
import { spawn, spawnSync } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { expect, onTestFinished } from "vitest";
import { PACKAGE_DIR } from "../../scripts/support/project.mts";
import { CLI, shell } from "./shell.ts";

const HOOK = join(PACKAGE_DIR, "cli/countersign-hook.js");

/** Longer than the margin by which a file's time may lag. */
const aMomentLater = () => setTimeout(60);

export async function connect({ cwd }, env) {
  const child = spawn(process.execPath, [CLI, "mcp"], { cwd, env });
  const [answers, notifications, closed] = [new EventEmitter(), [], once(child, "close")];
  onTestFinished(() => (child.stdin.end(), closed.then(() => {})));
  createInterface(child.stdout).on("line", (line) => {
    const message = JSON.parse(line);
    if (message.method) notifications.push(message);
    else answers.emit(String(message.id), message);
  });
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  let last = 0;
  function request(method, params) {
    const id = ++last;
    send({ id, method, params });
    return Object.assign(
      once(answers, String(id)).then(([{ result }]) => result),
      { id },
    );
  }
  await request("initialize", {
    protocolVersion: "2025-06-18",
    capabilities: {},
    clientInfo: { name: "test", version: "1" },
  });
  send({ method: "notifications/initialized" });
  return { child, closed, send, request, notifications };
}

export function session(host = "claude", policy = {}, onMain = {}) {
  const project = shell(policy, onMain);
  project.withCommand(`cat > ${project.root}/dossier\necho '{"verdict":"pass"}'`);
  let calls = 0;
  const it = {
    ...project,
    raw: (input, env) =>
      spawnSync(process.execPath, [HOOK, host], { env: { ...project.env, ...env }, input, encoding: "utf8" }),
    hook(name, more = {}, env = {}) {
      const { status, stdout, stderr } = it.raw(
        JSON.stringify({ hook_event_name: name, session_id: "one", cwd: project.cwd, ...more }),
        env,
      );
      expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
      return stdout ? JSON.parse(stdout) : undefined;
    },
    prompt: (prompt = "Mend it") => it.hook("UserPromptSubmit", { prompt }),
    /** Gives the function that ends the call. */
    async begin(tool_name, tool_input, more = {}) {
      const call = { tool_name, tool_input, tool_use_id: `call-${++calls}`, ...more };
      await aMomentLater();
      it.hook("PreToolUse", call);
      return (ending = {}, name = "PostToolUse") => it.hook(name, { ...call, ...ending });
    },
    async edit(file, text = "The agent's\n", more = {}) {
      const end = await it.begin("Write", { file_path: file }, more);
      it.write({ [file]: text }, more.cwd);
      end();
    },
    /** The files of which the agent is reminded. */
    unsigned: (more) => /signed: (.*?)\. If/.exec(JSON.stringify(it.hook("Stop", more)))?.[1],
    /** With the hook before it. The result has the call's id, and the server. */
    async startSubmit(args = {}, { env = {}, ...more } = {}) {
      const id = `call-${++calls}`;
      const server = await connect(project, project.env);
      it.hook("PreToolUse", { tool_name: "mcp__countersign__submit", tool_use_id: id, ...more }, env);
      const meta =
        host === "claude"
          ? { "claudecode/toolUseId": id }
          : { callId: id, sessionId: "one", "x-codex-turn-metadata": {} };
      const params = {
        name: "submit",
        arguments: { summary: "Mend it", ...args },
        _meta: { progressToken: 7, ...meta },
      };
      return { server, reply: server.request("tools/call", params) };
    },
    async submit(...given) {
      const { content } = await (await it.startSubmit(...given)).reply;
      return content.map(({ text }) => text).join("\n");
    },
    dossier: () => readFileSync(join(project.root, "dossier"), "utf8"),
  };
  return it;
}

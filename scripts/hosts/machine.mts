// A user's machine that has the package, Claude Code and Codex, with a dummy key and a scripted model.
import assert from "node:assert/strict";
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, readdirSync, readFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { ToolUse } from "../support/model.mts";
import { createProject, type Project } from "../support/project.mts";
import type { HostName, Installed } from "./install.mts";
import { type HostRequest, type HostScript, serveHostModel } from "./model.mts";

export interface Ended {
  status: number | null;
  text: string;
}

export type Running = Promise<Ended> & { child: ChildProcess };

export interface Machine extends Project {
  packageDir: string;
  codexConfig: string;
  requests: HostRequest[];
  script: HostScript;
  /** With `input`, its standard input stays open. */
  run(program: string, args: string[], options?: { env?: object; cwd?: string; input?: string }): Running;
  /** `countersign setup`, and then what is left to the user. */
  setUp(host: HostName): Promise<void>;
  /** As a user does in Codex's /hooks. */
  trustHooks(): Promise<void>;
  /** Has the host work on a prompt, with edits, commands and submits permitted. */
  prompt(host: HostName, text: string, options?: { resume?: boolean; env?: object }): Running;
  /** The processes that have this machine's home. */
  processes(): string[];
}

const CODEX_FEATURES_OFF = [
  "plugins",
  "remote_plugin",
  "apps",
  "daemon_auto_start",
  "daemon_updates",
  "api_key_model_discovery",
  "unbounded_connection_retries",
];

const codexConfig = (url: string): string => `# The user's own comment.
model_provider = "scripted"
sandbox_mode = "workspace-write"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"

[features]
${CODEX_FEATURES_OFF.map((name) => `${name} = false`).join("\n")}

[model_providers.scripted]
name = "scripted"
base_url = "${url}/v1"
env_key = "SCRIPTED_API_KEY"
wire_api = "responses"
stream_max_retries = 0
`;

/** The call with which that host's model writes a whole file. */
export function writing(host: HostName, { cwd }: Project, file: string, text: string): ToolUse {
  if (host === "claude") return { name: "Write", args: { file_path: join(cwd, file), content: text } };
  const patch = `*** Begin Patch\n*** Add File: ${file}\n${text.trimEnd().replaceAll(/^/gm, "+")}\n*** End Patch`;
  return { name: "exec", args: { input: `text(await tools.apply_patch(${JSON.stringify(patch)}))` } };
}

export function running(host: HostName, command: string): ToolUse {
  if (host === "claude") return { name: "Bash", args: { command } };
  return { name: "exec", args: { input: `text(await tools.exec_command(${JSON.stringify({ cmd: command })}))` } };
}

export async function createMachine(onError: (error: unknown) => void): Promise<Machine> {
  assert.deepEqual(Object.keys(networkInterfaces()), ["lo"], "Start this with npm run test:hosts.");
  const installed: Installed = JSON.parse(process.env.COUNTERSIGN_TEST_HOSTS ?? "");
  const project = createProject();
  const home = project.env.HOME ?? "";
  const model = await serveHostModel((request) => machine.script(request), onError);
  Object.assign(project.env, {
    SCRIPTED_API_KEY: "dummy-key-of-the-scripted-model",
    ANTHROPIC_API_KEY: "dummy-key-of-the-scripted-model",
    ANTHROPIC_BASE_URL: model.url,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
    CLAUDE_CODE_DISABLE_FAST_MODE: "1",
    ENABLE_CLAUDEAI_MCP_SERVERS: "false",
  });
  project.write({ ".codex/config.toml": codexConfig(model.url) }, home);
  project.install("claude", installed.claude);
  project.install("codex", installed.codex);
  project.install("countersign", join(installed.package, "cli/countersign.js"));

  const machine: Machine = {
    ...project,
    packageDir: installed.package,
    codexConfig: join(home, ".codex/config.toml"),
    requests: model.requests,
    script: () => "Done.",
    run(program, args, { env, cwd = project.cwd, input } = {}) {
      const child = spawn(join(project.bin, program), args, { cwd, env: { ...project.env, ...env } });
      let text = "";
      if (input) child.stdin.write(input);
      else child.stdin.end();
      for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (text += chunk));
      const ended = once(child, "close").then(([status]): Ended => ({ status, text }));
      return Object.assign(ended, { child });
    },
    async setUp(host) {
      const { status, text } = await machine.run("countersign", ["setup", host, "--yes"]);
      assert.equal(status, 0, text);
      if (host === "codex") await machine.trustHooks();
    },
    async trustHooks() {
      const server = spawn(installed.codex, ["app-server"], { cwd: project.cwd, env: project.env });
      const messages = [
        { id: 0, method: "initialize", params: { clientInfo: { name: "user", version: "1" } } },
        { id: 1, method: "hooks/list", params: {} },
      ];
      server.stdin.write(messages.map((message) => `${JSON.stringify(message)}\n`).join(""));
      for await (const line of createInterface(server.stdout)) {
        const { id, result } = JSON.parse(line);
        if (id !== 1) continue;
        for (const { key, currentHash } of result.data[0].hooks) {
          appendFileSync(machine.codexConfig, `\n[hooks.state."${key}"]\ntrusted_hash = "${currentHash}"\n`);
        }
        server.stdin.end();
      }
    },
    prompt(host, text, { resume = false, env } = {}) {
      const permitted = "Write,Edit,Bash,mcp__plugin_countersign_countersign__submit";
      const isSetUp = readFileSync(machine.codexConfig, "utf8").includes("mcp_servers.countersign");
      const approval = isSetUp ? ["-c", "mcp_servers.countersign.default_tools_approval_mode=approve"] : [];
      const args = {
        // Some versions start in auto mode, which would ask the scripted model whether a command is safe.
        claude: [
          "--print",
          text,
          ...(resume ? ["--continue"] : []),
          "--permission-mode=default",
          "--allowedTools",
          permitted,
        ],
        codex: ["exec", ...approval, ...(resume ? ["resume", "--last"] : []), text],
      };
      return machine.run(host, args[host], { env });
    },
    processes() {
      return readdirSync("/proc").flatMap((pid) => {
        try {
          const isOwn = readFileSync(`/proc/${pid}/environ`, "utf8").includes(`HOME=${home}`);
          return isOwn ? [readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ")] : [];
        } catch {
          // It is no process, or has just ended.
          return [];
        }
      });
    },
    [Symbol.dispose]() {
      model.close();
      project[Symbol.dispose]();
    },
  };
  return machine;
}

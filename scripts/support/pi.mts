// Drives a real Pi over RPC, offline, against a scripted model.
import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { CallResult } from "../../api/index.js";
import { obey, order, type Request, type Script, serveModel, textOf } from "./model.mts";
import { PACKAGE_DIR, type Project } from "./project.mts";

export const PI_CLI: string =
  process.env.COUNTERSIGN_TEST_PI ??
  join(PACKAGE_DIR, "node_modules/@earendil-works/pi-coding-agent/dist/bundle/cli.js");
const PATIENCE_MS = 120_000;

/** A record of Pi's RPC stream. */
export type PiEvent = { type: string } & Record<string, any>;

export interface PiOptions {
  script?: Script;
  /** A compiled Pi to run, in place of the installed one under this Node. */
  executable?: string;
  /** The package to load with `--extension`, or false to rely on what is installed. */
  extension?: string | false;
  args?: string[];
  cwd?: string;
  env?: Record<string, string>;
  /** Added to Pi's settings.json. */
  settings?: object;
  /** Added to the model's entry in models.json. */
  model?: object;
  /** The same, for `scripted/second` alone. */
  secondModel?: object;
  /** More providers for models.json. */
  providers?: object;
}

export interface ToolOutcome {
  isError: boolean;
  blocks: string[];
  text: string;
  details: CallResult;
}

export interface Pi extends AsyncDisposable {
  pid: number;
  requests: Request[];
  events: PiEvent[];
  stderr(): string;
  /** Sends one RPC command and gives its data. */
  command(record: object): Promise<any>;
  waitFor(matches: (event: PiEvent) => boolean, from?: number): Promise<PiEvent>;
  /** Runs a prompt or a slash command until Pi settles. `confirm` answers any dialog. */
  prompt(message: string, confirm?: boolean): Promise<{ requests: Request[]; events: PiEvent[]; notices: string }>;
  /** Has the model call one tool. An `input` that is an object is sent as JSON text. */
  call(name: string, args: Record<string, unknown>): Promise<ToolOutcome>;
}

/** Points the project's agent dir at a scripted model. */
export function configure(
  project: Project,
  baseUrl: string,
  options: Pick<PiOptions, "settings" | "model" | "secondModel" | "providers"> = {},
): void {
  const file = join(project.agentDir, "settings.json");
  const models = [
    { id: "model", ...options.model },
    { id: "second", ...options.model, ...options.secondModel },
  ];
  const settings = {
    ...(existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : {}),
    defaultProvider: "scripted",
    defaultModel: "model",
    cacheWarming: "off",
    // With the default, a short session has nothing to compact.
    compaction: { keepRecentTokens: 1 },
    retry: { baseDelayMs: 10 },
    ...options.settings,
  };
  const providers = {
    scripted: { baseUrl, api: "openai-completions", apiKey: "unused", models },
    ...options.providers,
  };
  project.write(
    { "settings.json": JSON.stringify(settings), "models.json": JSON.stringify({ providers }) },
    project.agentDir,
  );
}

export async function startPi(project: Project, options: PiOptions = {}): Promise<Pi> {
  const { script = obey, extension = PACKAGE_DIR, args = [], cwd = project.cwd } = options;
  const events: PiEvent[] = [];
  const changes = new EventEmitter().setMaxListeners(0);
  let failure: unknown;
  let [stderr, partialLine, lastId, isConfirming] = ["", "", 0, false];
  const fail = (error: unknown): void => {
    failure ??= error;
    changes.emit("change");
  };

  const model = await serveModel(script, fail);
  configure(project, model.baseUrl, options);
  const argv = ["--mode", "rpc", ...(extension ? ["--extension", extension] : []), ...args];
  const launcher = options.executable ? [] : [PI_CLI];
  const env = { ...project.env, ...options.env };
  const child = spawn(options.executable ?? process.execPath, [...launcher, ...argv], { cwd, env });
  const closed = once(child, "close").then(([code, signal]) =>
    fail(new Error(`pi exited (${signal ?? code})\n${stderr}`)),
  );
  const send = (record: object): boolean => child.stdin.write(`${JSON.stringify(record)}\n`);
  // A broken pipe is reported on close, with stderr.
  child.stdin.on("error", () => {});
  child.stderr.setEncoding("utf8").on("data", (text: string) => (stderr += text));
  child.stdout.setEncoding("utf8").on("data", (text: string) => {
    const lines = (partialLine + text).split("\n");
    partialLine = lines.pop() ?? "";
    for (const line of lines) {
      const event: PiEvent = JSON.parse(line);
      events.push(event);
      if (event.method === "confirm") send({ type: "extension_ui_response", id: event.id, confirmed: isConfirming });
    }
    changes.emit("change");
  });

  const pi: Pi = {
    pid: child.pid ?? 0,
    requests: model.requests,
    events,
    stderr: () => stderr,
    async waitFor(matches, from = 0) {
      const signal = AbortSignal.timeout(PATIENCE_MS);
      for (;;) {
        const found = events.slice(from).find(matches);
        if (found) return found;
        if (failure) throw failure;
        if (signal.aborted) throw new Error(`no matching event in ${PATIENCE_MS} ms\n${stderr}`);
        await once(changes, "change", { signal }).catch(() => {});
      }
    },
    async command(record) {
      const id = `command-${++lastId}`;
      send({ ...record, id });
      const response = await pi.waitFor((event) => event.type === "response" && event.id === id, events.length);
      if (!response.success) throw new Error(`${response.command}: ${response.error}`);
      return response.data;
    },
    async prompt(message, confirm = false) {
      const [firstEvent, firstRequest] = [events.length, model.requests.length];
      isConfirming = confirm;
      const { disposition } = await pi.command({ type: "prompt", message });
      if (disposition !== "handled") await pi.waitFor((event) => event.type === "agent_settled", firstEvent);
      const own = events.slice(firstEvent);
      const notices = own.flatMap((event) => (event.method === "notify" ? [event.message] : [])).join("\n");
      return { requests: model.requests.slice(firstRequest), events: own, notices };
    },
    async call(name, given) {
      const input = typeof given.input === "object" ? JSON.stringify(given.input) : given.input;
      const turn = await pi.prompt(order({ name, args: { ...given, input } }));
      const end = turn.events.findLast((event) => event.type === "tool_execution_end");
      if (!end) throw new Error(`${name} was never called\n${JSON.stringify(turn.events.at(-2))}`);
      const blocks = end.result.content.map(({ text }: { text: string }) => text);
      return { isError: end.isError, blocks, text: textOf(end.result), details: end.result.details };
    },
    async [Symbol.asyncDispose]() {
      child.stdin.end();
      const killer = setTimeout(() => child.kill("SIGKILL"), 10_000);
      await closed;
      clearTimeout(killer);
      model.close();
    },
  };
  await pi.command({ type: "get_state" }).catch(async (error: unknown) => {
    await pi[Symbol.asyncDispose]();
    throw error;
  });
  return pi;
}

// The six tools. Their names, schemas and descriptions come from the addon.
import { readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { type ExtensionContext, getPackageDir, type ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { PiLaunch, ToolCall, ToolParameters, ToolReply } from "../index.js";
import { actorOf, actorWithHistory, modelOf } from "./actor.ts";
import { type Host, PACKAGE_DIR } from "./host.ts";
import { renderers } from "./render.ts";

/** The Pi that is running, whether or not PATH has it. `argv[1]` may be an embedding program, so ask the package. */
async function runningPi(ctx: ExtensionContext): Promise<PiLaunch> {
  const isCompiled = Boolean(process.versions.bun) && !basename(process.execPath).startsWith("bun");
  const manifest = isCompiled ? undefined : JSON.parse(await readFile(join(getPackageDir(), "package.json"), "utf8"));
  return {
    program: process.execPath,
    script: manifest && join(getPackageDir(), manifest.bin.pi),
    extension: join(PACKAGE_DIR, "extension", "index.ts"),
    argv: process.argv.slice(2),
    model: modelOf(ctx),
    thinking: ctx.thinkingLevel,
  };
}

async function dispatch(host: Host, name: string, call: ToolCall, ctx: ExtensionContext): Promise<ToolReply> {
  const session = host.session(ctx);
  if (name === "cw_request_review") return session.requestReview(call, await runningPi(ctx));
  // Only a reviewer's past matters, and gathering it reads whole session files.
  return session.callTool(name, call, name === "cw_review" ? await actorWithHistory(host, ctx) : actorOf(ctx));
}

/** Models often send `input` as the object itself, and `null` for what they leave out. */
function tidy(args: unknown): Record<string, unknown> {
  const given = Object.entries(args ?? {}).filter(([, value]) => value !== null);
  return Object.fromEntries(
    given.map(([key, value]) => [key, key === "input" && typeof value === "object" ? JSON.stringify(value) : value]),
  );
}

export function registerTools(host: Host): void {
  for (const { name, description, parameters } of host.addon.toolSpecs()) {
    const tool: ToolDefinition = {
      name,
      label: name,
      description,
      parameters,
      prepareArguments(args) {
        const tidied = tidy(args);
        if (typeof tidied.action === "string") host.addon.checkAction(name, tidied.action);
        return tidied;
      },
      // A model that sends a commit and its `execute` together means them in that order.
      executionMode: "sequential",
      ...renderers(host.addon, name),
      async execute(_id, args, signal, onUpdate, ctx) {
        const call: ToolCall = {
          parameters: args as ToolParameters,
          signal: AbortSignal.any([host.lifetime.signal, ...(signal ? [signal] : [])]),
          onProgress: (text) => onUpdate?.({ content: [{ type: "text", text }], details: undefined }),
        };
        const { blocks, details } = await dispatch(host, name, call, ctx);
        return {
          content: blocks.map((text) => ({ type: "text", text })),
          details,
          isError: !details.ok,
          // A reviewer's tokens count towards the session's cost.
          usage: (details.ok && details.data?.usage) || undefined,
        };
      },
    };
    host.pi.registerTool(tool);
  }
}

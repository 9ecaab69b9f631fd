// Carries one tool call to the addon, with what Pi knows about the caller.
import type { ExtensionContext, ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { Submission, ToolCall, ToolParameters, ToolReply } from "../index.js";
import { actorOf, actorWithHistory, promptsOf, turnOf } from "./actor.ts";
import type { Host } from "./host.ts";
import { toolCall } from "./shell.ts";

async function dispatch(
  host: Host,
  name: string,
  args: unknown,
  call: ToolCall,
  ctx: ExtensionContext,
): Promise<ToolReply> {
  const session = host.session(ctx);
  const parameters = args as ToolParameters;
  switch (name) {
    case "cw_submit": {
      const { driver } = await import("./reviewer/index.ts");
      // After the looks at the worktree that are still to come.
      await host.watch(ctx, async () => {});
      const prompts = session.isDelegated ? [] : promptsOf(ctx);
      return session.submit(args as Submission, call, driver(host, ctx), prompts, actorOf(ctx));
    }
    case "cw_request_review": {
      const { driver } = await import("./reviewer/index.ts");
      return session.requestReview(parameters.unitId, call, driver(host, ctx));
    }
    // Only a reviewer's past matters, and gathering it reads whole session files.
    case "cw_review":
      return session.callTool(name, parameters, call, await actorWithHistory(host, ctx), turnOf(ctx));
    default:
      return session.callTool(name, parameters, call, actorOf(ctx), 0);
  }
}

export function executor(host: Host, name: string): ToolDefinition["execute"] {
  return async (_id, args, signal, onUpdate, ctx) => {
    const call = toolCall(host.pi, ctx, {
      signal: AbortSignal.any([host.lifetime.signal, ...(signal ? [signal] : [])]),
      onProgress: (text) => onUpdate?.({ content: [{ type: "text", text }], details: undefined }),
    });
    const { blocks, details } = await dispatch(host, name, args, call, ctx);
    return { content: blocks.map((text) => ({ type: "text", text })), details, isError: !details.ok };
  };
}

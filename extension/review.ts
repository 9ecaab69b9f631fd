// Runs the reviewer that a call waits for. Load this before the call: a started review holds locks until it finishes.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { StartedReview, ToolCall, ToolReply } from "../index.js";
import type { Host } from "./host.ts";
import { runReviewer } from "./reviewer/index.ts";

export async function finishReview(
  { pi }: Host,
  ctx: ExtensionContext,
  call: ToolCall,
  prepared: ToolReply | StartedReview,
): Promise<ToolReply> {
  if ("blocks" in prepared) return prepared;
  const assignment = { ...prepared.setup, callTool: prepared.callTool.bind(prepared) };
  return prepared.finish(await runReviewer(pi, ctx, assignment, call));
}

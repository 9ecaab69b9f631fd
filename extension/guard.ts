// Puts the shell guard's prefix before a bash command, where the shell gets it and other extensions do not.
import type { ToolCallEvent, ToolInfo } from "@earendil-works/pi-coding-agent";
import type { Host } from "./host.ts";

type Input = Record<string, unknown>;

/**
 * Pi runs the object that it first put in `event.input`. Later handlers get a plain copy to check and edit, and the
 * original reads through to that copy, with the prefix before its command. Gives a function that removes the prefix.
 */
function addPrefix(event: ToolCallEvent, prefix: string, bash: ToolInfo | undefined): () => void {
  const executed: Input = event.input;
  const shown: Input = { ...executed };
  event.input = shown;

  const schema = bash?.parameters as { properties?: object } | undefined;
  for (const key of Object.keys({ ...schema?.properties, ...executed })) {
    Object.defineProperty(executed, key, {
      enumerable: true,
      configurable: true,
      get: () => (key === "command" ? `${prefix}${shown.command}` : shown[key]),
      set(value) {
        shown[key] = value;
      },
    });
  }
  return () => {
    for (const key of Object.keys(executed)) delete executed[key];
    Object.assign(executed, shown);
  };
}

export function registerGuard({ pi, session }: Host): void {
  const prefixed = new Map<string, { removePrefix(): void; isPisOwnBash: boolean }>();

  function release(toolCallId: string): void {
    prefixed.get(toolCallId)?.removePrefix();
    prefixed.delete(toolCallId);
  }

  // An error here blocks the command, which is the safe side for a guard.
  pi.on("tool_call", async (event, ctx) => {
    if (event.toolName !== "bash") return;
    const prefix = await session(ctx).shellPrefix();
    if (!prefix) return;
    const bash = pi.getAllTools().find(({ name }) => name === "bash");
    const isPisOwnBash = bash?.sourceInfo.source === "builtin";
    prefixed.set(event.toolCallId, { removePrefix: addPrefix(event, prefix, bash), isPisOwnBash });
  });

  // Pi's own bash has read its command by its first update, which comes before any extension sees the result.
  // A replacement might read it later.
  pi.on("tool_execution_update", ({ toolCallId }) => {
    if (prefixed.get(toolCallId)?.isPisOwnBash) release(toolCallId);
  });
  pi.on("tool_result", ({ toolCallId }) => release(toolCallId));
  // A call that was blocked has no result.
  pi.on("agent_end", () => prefixed.clear());
}

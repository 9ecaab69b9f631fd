// Pi's events. Each has one handler.
import type { ContextEvent, ContextEventResult, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type Host, say } from "./host.ts";

export function registerHooks({ pi, session, lifetime, refreshFooter }: Host): void {
  pi.on("session_start", (_event, ctx) => {
    session(ctx).arm(true);
    const { problems } = session(ctx);
    if (problems.length > 0) say(ctx, `pi-countersign: ${problems.join("\n")}`, "warning");
    // Not awaited: a long ledger must not hold up Pi's start.
    void refreshFooter(ctx);
  });
  pi.on("session_compact", (_event, ctx) => session(ctx).arm(true));
  pi.on("agent_end", (_event, ctx) => session(ctx).arm(false));
  pi.on("session_shutdown", () => lifetime.abort());

  function inject(withSystem: boolean, given: ContextEvent["messages"], ctx: ExtensionContext): ContextEventResult {
    return { messages: session(ctx).inject(withSystem, given, pi.getActiveTools()) ?? undefined };
  }
  pi.on("context", (event, ctx) => inject(false, event.messages, ctx));
  pi.on("context_with_system", (event, ctx) => inject(true, event.messages, ctx));

  // An error here blocks the command, which is the safe side for a guard.
  pi.on("tool_call", async (event, ctx) => {
    if (event.toolName !== "bash") return;
    const prefix = await session(ctx).shellPrefix();
    if (prefix) event.input.command = `${prefix}${event.input.command}`;
  });

  // After any tool, since a delegated agent moves units too.
  pi.on("tool_execution_end", (_event, ctx) => refreshFooter(ctx));
}

// Pi's events, but for those of the shell guard.
import type { ContextEvent, ContextEventResult, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { COMMAND, type Host, say } from "./host.ts";

/** Pi's own tools that change no file. */
const READERS: ReadonlySet<string> = new Set(["read", "grep", "find", "ls"]);

export function registerHooks(host: Host): void {
  const { pi, session, lifetime, refreshFooter } = host;
  pi.on("session_start", (_event, ctx) => {
    session(ctx).arm();
    const { problems } = session(ctx);
    if (problems.length > 0) say(ctx, `pi-countersign: ${problems.join("\n")}`, "warning");
    // Not awaited: a long ledger must not hold up Pi's start.
    void refreshFooter(ctx);
  });
  pi.on("session_compact", (_event, ctx) => session(ctx).arm());
  // Not `agent_end`, which also comes before each retry.
  pi.on("agent_settled", (_event, ctx) => session(ctx).settle());
  pi.on("session_shutdown", () => lifetime.abort());

  function inject(
    withSystem: boolean,
    given: ContextEvent["messages"],
    ctx: ExtensionContext,
  ): ContextEventResult | undefined {
    const messages = session(ctx).inject(withSystem, given, pi.getActiveTools());
    return messages ? { messages } : undefined;
  }
  pi.on("context", (event, ctx) => inject(false, event.messages, ctx));
  pi.on("context_with_system", (event, ctx) => inject(true, event.messages, ctx));

  watchRuns(host);
}

/** Keeps the footer up to date, and sends the agent back once. Only that reminder ever waits for git. */
function watchRuns({ pi, session, refreshFooter, watch }: Host): void {
  let [hasActed, hasReminded] = [false, false];

  pi.on("before_agent_start", (_event, ctx) => {
    [hasActed, hasReminded] = [false, false];
    const startedAt = Date.now();
    if (!session(ctx).isDelegated) void watch(ctx, (own, signal) => own.beginRun(startedAt, signal));
  });

  pi.on("tool_execution_end", ({ toolName }, ctx) => {
    if (READERS.has(toolName)) return;
    hasActed = true;
    // After any other tool, since a delegated agent moves units too.
    void refreshFooter(ctx);
    if (toolName === "cw_submit") void watch(ctx, (own, signal) => own.recountUnsigned(signal));
  });

  pi.on("agent_before_settle", async ({ outcome, entries }, ctx) => {
    if (!hasActed || hasReminded || outcome !== "completed" || session(ctx).isDelegated) return;
    if (!pi.getActiveTools().includes("cw_submit")) return;
    const isWanted = await session(ctx)
      .isReminderWanted()
      .catch(() => false);
    const content = isWanted && (await watch(ctx, (own, signal) => own.reminder(signal)));
    if (!content) return;
    hasReminded = true;
    return {
      entries: [...entries, { type: "custom_message", customType: COMMAND, content, display: true }],
      continue: true,
    };
  });

  pi.on("agent_settled", (_event, ctx) => {
    const mayHaveChanged = hasActed;
    if (!session(ctx).isDelegated) void watch(ctx, (own, signal) => own.endRun(mayHaveChanged, signal));
  });
}

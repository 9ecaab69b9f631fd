// Pi's events, but for those of the shell guard.
import { setTimeout } from "node:timers/promises";
import type { ContextEvent, ContextEventResult, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { COMMAND, type Host, say } from "./host.ts";

export function registerHooks(host: Host): void {
  const { pi, session, refreshFooter } = host;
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

/** How long the end of a session waits for git, so that a resume knows what the last run wrote. */
const LAST_LOOK_MS = 2000;

/** Notes what the session writes, keeps the footer up to date, and sends the agent back once. No tool waits for git. */
function watchRuns({ pi, session, lifetime, refreshFooter, watch }: Host): void {
  let [hasActed, hasReminded, isLookQueued] = [false, false, false];

  pi.on("before_agent_start", (_event, ctx) => {
    [hasActed, hasReminded] = [false, false];
    const startedAt = Date.now();
    void watch(ctx, (own, signal) => own.beginRun(startedAt, signal));
  });

  pi.on("tool_execution_start", ({ toolCallId, toolName, args }, ctx) => {
    const command: unknown = args?.command;
    session(ctx).toolStarted(toolCallId, toolName, typeof command === "string" ? command : undefined);
  });

  pi.on("tool_execution_end", ({ toolCallId, toolName }, ctx) => {
    const mayHaveWritten = session(ctx).toolEnded(toolCallId);
    hasActed ||= mayHaveWritten;
    // Our own tools move units, and so may a delegated agent.
    if (!mayHaveWritten && !toolName.startsWith("cw_")) return;
    void refreshFooter(ctx);
    if (isLookQueued) return;
    isLookQueued = true;
    void watch(ctx, (own, signal) => ((isLookQueued = false), own.look(signal)));
  });

  pi.on("session_shutdown", async (_event, ctx) => {
    if (hasActed) await Promise.race([watch(ctx, async () => {}), setTimeout(LAST_LOOK_MS, undefined, { ref: false })]);
    lifetime.abort();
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

  pi.on("agent_settled", (_event, ctx) => void watch(ctx, (own, signal) => own.endRun(signal)));
}

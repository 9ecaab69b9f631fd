// The started reviewer: a session of its own inside Pi's process.
import {
  type AgentSession,
  type ExtensionAPI,
  type ExtensionContext,
  type ModelRuntime,
  SessionManager,
} from "@earendil-works/pi-coding-agent";
import { keysOf, maskKeys } from "./keys.ts";
import { Progress } from "./progress.ts";
import { Review } from "./review.ts";
import { callersRuntime, watchRequests } from "./runtime.ts";
import { openSession } from "./session.ts";
import { defineTools } from "./tools.ts";
import type { Assignment, Attempt, ReviewOptions } from "./types.ts";

export type { Assignment, Attempt } from "./types.ts";

/** How long a stopped review waits for a provider or a tool that ignores its signal. */
const GRACE_MS = 5000;
/** Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Waits for `work`, but for no longer than the grace period once `stopped` fires. */
async function withGrace(work: Promise<void>, stopped: AbortSignal): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  const finished = new AbortController();
  const overdue = new Promise<void>((resolve) => {
    const start = (): void => void (timer = setTimeout(resolve, GRACE_MS));
    if (stopped.aborted) start();
    else stopped.addEventListener("abort", start, { signal: finished.signal });
  });
  try {
    await Promise.race([work, overdue]);
  } finally {
    finished.abort();
    clearTimeout(timer);
  }
}

function transcriptOf(sessionManager: SessionManager): string {
  const entries = [sessionManager.getHeader(), ...sessionManager.getEntries()];
  return entries.map((entry) => `${JSON.stringify(entry)}\n`).join("");
}

/** Runs one review, and books each of its requests in the caller's session. Never rejects. */
export async function runReviewer(
  pi: ExtensionAPI,
  ctx: ExtensionContext,
  assignment: Assignment,
  { signal, onProgress }: ReviewOptions,
): Promise<Attempt> {
  const sessionManager = SessionManager.inMemory(assignment.cwd);
  const sessionId = sessionManager.getSessionId();
  const review = new Review(pi, assignment, sessionId);
  const progress = new Progress(onProgress);
  const deadline = setTimeout(
    () => review.stop("timeout"),
    Math.min(assignment.timeoutSeconds * 1000, LONGEST_TIMER_MS),
  );
  if (signal.aborted) review.stop("aborted");
  signal.addEventListener("abort", () => review.stop("aborted"), { signal: review.stopped });

  let runtime: ModelRuntime | undefined;
  let session: AgentSession | undefined;
  try {
    runtime = callersRuntime(ctx);
    const customTools = defineTools(assignment.tools, (name, args) => {
      progress.addCall(name, args);
      return review.callTool(name, args);
    });
    const modelRuntime = watchRequests(runtime, review);
    session = await openSession(pi, ctx, assignment, { modelRuntime, sessionManager, customTools });
    await withGrace(review.run(session), review.stopped);
  } catch (error) {
    review.stop("error", error instanceof Error ? error.message : String(error));
  }
  clearTimeout(deadline);
  progress.stop();
  try {
    session?.dispose();
  } catch {
    // A provider that fails to close its connection does not undo the review.
  }

  const keys = runtime ? await keysOf(runtime, review.failedProviders) : [];
  return {
    sessionId,
    model: review.model,
    usage: structuredClone(review.usage),
    durationMs: progress.elapsedMs,
    ending: review.ending ?? "error",
    cause: review.cause && maskKeys(review.cause, keys),
    transcript: maskKeys(transcriptOf(sessionManager), keys),
  };
}

// Pi as a review's driver: a session of its own inside Pi's process. The addon decides when it ends, and why.
import {
  type AgentSession,
  type AgentSessionEvent,
  type ExtensionAPI,
  type ExtensionContext,
  SessionManager,
} from "@earendil-works/pi-coding-agent";
import type { PiDriver, ReviewLine } from "../../index.js";
import type { Host } from "../host.ts";
import { answeringModelId, Requests } from "./runtime.ts";
import { chooseModel, type ModelChoice, openSession } from "./session.ts";
import { defineTools } from "./tools.ts";

/** How long a review that is over waits for a provider that ignores its signal. */
const GRACE_MS = 5000;

function report(line: ReviewLine, event: AgentSessionEvent): void {
  // A retry that has begun to answer is no longer held up by the failure before it.
  if (event.type === "message_update") line.noteTrouble();
  if (event.type === "tool_execution_end" && event.isError) line.noteRefusal(event.result.content[0]?.text ?? "");
  if (event.type !== "message_end" || event.message.role !== "assistant") return;
  const { stopReason, errorMessage, provider, content } = event.message;
  // A router's failure comes this way only, since it makes no request.
  if (stopReason === "error" || stopReason === "aborted") return line.noteTrouble(errorMessage);
  const hasCalls = content.some(({ type }) => type === "toolCall");
  const end = stopReason === "length" ? "cut" : hasCalls ? "calls" : "done";
  line.noteTurn(`${provider}/${answeringModelId(event.message)}`, end);
}

async function converse(session: AgentSession, line: ReviewLine, prompt: string): Promise<void> {
  session.subscribe((event) => report(line, event));
  // An abort alone lets Pi start another turn, or pay to compact a session that is over.
  const { finishTurn } = session.agent;
  session.agent.finishTurn = async (turn, signal) => {
    const decision = await finishTurn?.(turn, signal);
    return line.isOver ? { action: "end" } : (decision ?? undefined);
  };
  const overdue = line.over().then(() => {
    stop(session);
    return new Promise((resolve) => setTimeout(resolve, GRACE_MS).unref());
  });
  let message: string | null = prompt;
  while (message !== null && !line.isOver) {
    await Promise.race([session.prompt(message, { expandPromptTemplates: false }), overdue]);
    message = line.remind(session.getLastAssistantText() ?? "");
  }
}

function stop(session: AgentSession | undefined): void {
  session?.abort().catch(() => {});
}

async function drive(
  pi: ExtensionAPI,
  ctx: ExtensionContext,
  choice: ModelChoice | Error,
  line: ReviewLine,
): Promise<void> {
  const { opening } = line;
  const sessionManager = SessionManager.inMemory(opening.cwd);
  line.begin(sessionManager.getSessionId());
  let requests: Requests | undefined;
  let session: AgentSession | undefined;
  try {
    if (choice instanceof Error) throw choice;
    requests = new Requests(pi, ctx, line, () => stop(session));
    const customTools = defineTools(opening.tools, line);
    session = await openSession(pi, opening, {
      ...choice,
      modelRuntime: requests.runtime,
      sessionManager,
      customTools,
    });
    await converse(session, line, opening.prompt);
  } catch (error) {
    line.noteTrouble(error instanceof Error ? error.message : String(error));
  }
  try {
    session?.dispose();
  } catch {
    // A provider that fails to close its connection does not undo the review.
  }
  const entries = [sessionManager.getHeader(), ...sessionManager.getEntries()];
  line.hangUp(entries.map((entry) => `${JSON.stringify(entry)}\n`).join(""), (await requests?.keysOfFailed()) ?? []);
}

/** The model is chosen now, so that the dossier is sized for the one that gets it. */
export function driver({ pi, session }: Host, ctx: ExtensionContext): PiDriver {
  const choice = chooseModel(ctx, session(ctx).reviewerModel);
  return {
    contextWindow: choice instanceof Error ? undefined : choice.model?.contextWindow,
    start: (line) =>
      void drive(pi, ctx, choice, line).catch((error: unknown) => {
        line.noteTrouble(String(error));
        line.hangUp("", []);
      }),
  };
}

// A submit as the extension makes it, with the started reviewer played by hand and no Pi.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import type { CallResult, Session, StartedReview, Submission } from "../../index.js";
import { toolCall } from "./session.mts";
import { AUTHOR } from "./wave.mts";

const NEVER = new AbortController().signal;

export class Review {
  readonly #started: StartedReview;
  readonly #sessionId = randomUUID();
  /** The first page. */
  readonly dossier: string;

  constructor(started: StartedReview) {
    this.#started = started;
    this.dossier = started.setup.prompt;
  }

  call(tool: string, args: object): ReturnType<StartedReview["callTool"]> {
    return this.#started.callTool(tool, args, { sessionId: this.#sessionId, turn: 1 }, NEVER);
  }

  /** Whether the verdict was taken. */
  async judge(verdict: "pass" | "fail"): Promise<boolean> {
    const input = { verdict, comment: "Read it" };
    return (await this.call("cw_review", { action: "exec-review", input })).isVerdict;
  }

  /** Gives the submit's result. */
  async finish(): Promise<CallResult> {
    const transcript = `${JSON.stringify({ role: "user", content: this.dossier })}\n`;
    const attempt = { sessionId: this.#sessionId, usage: {}, durationMs: 1, ending: "verdict", transcript };
    return (await this.#started.finish(attempt)).details;
  }
}

/** Gives the review that is due, or else the result. */
export async function submit(session: Session, submission: Submission): Promise<Review | CallResult> {
  const reply = await session.submit(submission, toolCall(), [], AUTHOR);
  return "blocks" in reply ? reply.details : new Review(reply);
}

export function reviewOf(reply: Review | CallResult): Review {
  return reply instanceof Review ? reply : assert.fail(`No review is due: ${JSON.stringify(reply)}`);
}

export function assertSigned(result: CallResult): void {
  assert.ok(result.ok && result.data.signed && result.status === "closed", JSON.stringify(result));
}

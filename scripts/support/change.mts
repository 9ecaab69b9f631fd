// A submit as the extension makes it, with the started reviewer played by hand and no Pi.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import type { CallResult, ReviewLine, Session, Submission, ToolReply } from "../../index.js";
import { toolCall } from "./session.mts";
import { AUTHOR } from "./wave.mts";

export class Review {
  readonly #line: ReviewLine;
  readonly #reply: Promise<ToolReply>;
  /** The first page. */
  readonly dossier: string;

  constructor(line: ReviewLine, reply: Promise<ToolReply>) {
    [this.#line, this.#reply] = [line, reply];
    this.dossier = line.opening.prompt;
    line.begin(randomUUID());
  }

  call(tool: string, args: object): ReturnType<ReviewLine["call"]> {
    this.#line.noteTurn("scripted/reviewer", "calls");
    return this.#line.call(tool, args);
  }

  /** Whether the verdict was taken. It stands by it when it is told of late evidence. */
  async judge(verdict: "pass" | "fail"): Promise<boolean> {
    const { text, isError } = await this.call("verdict", { verdict, comment: "Read it" });
    return text.endsWith("Give your verdict again.") ? this.judge(verdict) : !isError;
  }

  /** Gives the submit's result. */
  async finish(): Promise<CallResult> {
    this.#line.hangUp(`${JSON.stringify({ role: "user", content: this.dossier })}\n`, []);
    return (await this.#reply).details;
  }
}

/** Gives the review that is due, or else the result. */
export function submit(session: Session, submission: Submission): Promise<Review | CallResult> {
  return new Promise((resolve, reject) => {
    const start = (line: ReviewLine): void => resolve(new Review(line, reply));
    const reply = session.submit(submission, toolCall(), { start }, [], AUTHOR);
    reply.then(({ details }) => resolve(details), reject);
  });
}

export function reviewOf(reply: Review | CallResult): Review {
  return reply instanceof Review ? reply : assert.fail(`No review is due: ${JSON.stringify(reply)}`);
}

export function assertSigned(result: CallResult): void {
  assert.ok(result.ok && result.data.signed && result.status === "closed", JSON.stringify(result));
}

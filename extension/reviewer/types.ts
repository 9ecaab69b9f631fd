// What goes into a review, and what comes out.
import type { ReviewerSetup, ReviewerToolAnswer, ReviewerTurn } from "../../index.js";

export interface Assignment extends ReviewerSetup {
  callTool(
    name: string,
    args: Record<string, unknown>,
    reviewer: ReviewerTurn,
    signal: AbortSignal,
  ): Promise<ReviewerToolAnswer>;
}

export interface Usage {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  /** Shares of the counts above, where the provider reports them. */
  cacheWrite1h?: number;
  reasoning?: number;
  imageOutput?: number;
  totalTokens: number;
  cost: { input: number; output: number; cacheRead: number; cacheWrite: number; total: number };
}

export type Ending = "verdict" | "no-verdict" | "error" | "timeout" | "aborted" | "tokens";

export interface Attempt {
  sessionId: string;
  /** The model that answered last, as provider/id. Never a virtual model, and absent if none answered. */
  model?: string;
  /** Of every request, failed ones and compaction included. It is booked in the caller's session already. */
  usage: Usage;
  durationMs: number;
  ending: Ending;
  /** In the words of the provider or of Pi. */
  cause?: string;
  /** The session, as JSON lines in Pi's format. */
  transcript: string;
}

export interface ReviewOptions {
  signal: AbortSignal;
  onProgress(text: string): void;
}
